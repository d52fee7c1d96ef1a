//! Keeping the values of environment variables out of a suggested test, and secret ones out of the evidence.

use std::sync::LazyLock;

use mutandis_core::evidence::call::{Check, Effect};
use mutandis_core::evidence::value::Form;
use regex::Regex;

/// A shorter value may be there by chance.
const SHORTEST: usize = 8;

static SECRET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i)key|token|secret|pass|credential|auth").expect("a valid pattern"));
static VARIABLES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let all = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    all.filter(|(_, value)| value.len() >= SHORTEST).collect()
});

/// Such a test would fail elsewhere, and could put a secret in the project. `cache` holds the copies.
pub fn is_of_this_machine(check: &Check, cache: &str) -> bool {
    let (mut values, mut texts): (Vec<_>, _) =
        (check.calls.iter().flat_map(|call| &call.arguments).collect(), Vec::new());
    for effect in [&check.today, &check.mutated] {
        match effect {
            Effect::Returned(value) => values.push(value),
            Effect::Threw { message, .. } => texts.push(message),
            _ => {}
        }
    }
    let parts = values.into_iter().flat_map(|value| value.parts());
    texts.extend(parts.filter_map(|part| if let Form::Text(text) = &part.form { Some(text) } else { None }));
    texts.iter().any(|text| text.contains(cache) || VARIABLES.iter().any(|(_, value)| text.contains(value)))
}

pub fn masked(text: &str) -> String {
    VARIABLES
        .iter()
        .filter(|(name, _)| SECRET.is_match(name))
        .fold(text.to_owned(), |text, (name, value)| without(text, name, value))
}

/// A probe may have cut the value short.
fn without(text: String, name: &str, value: &str) -> String {
    let starts = (SHORTEST..=value.len().min(text.len())).rev().filter_map(|length| value.get(..length));
    starts.fold(text, |text, start| text.replace(start, &format!("${name}")))
}
