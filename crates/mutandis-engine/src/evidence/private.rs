//! Keeping the values of environment variables out of a suggested test, and secret ones out of the evidence.

use std::sync::LazyLock;

use mutandis_core::evidence::call::{Check, Effect};
use mutandis_core::evidence::value::Form;
use regex::Regex;

/// A shorter value may be there by chance.
const SHORTEST: usize = 6;

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)(key|token|secret|pass(word|wd|phrase)?|credential)s?(_|$)").expect("a valid pattern")
});
static VARIABLES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let all = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    all.collect()
});

/// Such a test would fail elsewhere, and could put a secret in the project. `cache` holds the copies.
pub fn is_of_this_machine(check: &Check, cache: &str) -> bool {
    let (mut values, mut texts): (Vec<_>, _) =
        (check.calls.iter().flat_map(|call| &call.arguments).collect(), Vec::new());
    for effect in [&check.today, &check.mutated] {
        match effect {
            Effect::Returned(value) => values.push(value),
            Effect::Threw { message, .. } | Effect::Warned { message, .. } => texts.push(message),
            _ => {}
        }
    }
    let parts = values.into_iter().flat_map(|value| value.parts());
    texts.extend(parts.filter_map(|part| if let Form::Text(text) = &part.form { Some(text) } else { None }));
    let holds_a_variable =
        |text: &str| VARIABLES.iter().any(|(_, value)| value.len() > SHORTEST && text.contains(value));
    texts.iter().any(|&text| text.contains(cache) || holds_a_variable(text) || masked(text) != *text)
}

fn secrets() -> impl Iterator<Item = &'static (String, String)> {
    static SECRETS: LazyLock<Vec<&(String, String)>> =
        LazyLock::new(|| VARIABLES.iter().filter(|(name, _)| SECRET.is_match(name)).collect());
    SECRETS.iter().copied()
}

/// Each secret with other letters. A result that is made from one then fails to repeat.
pub fn other_secrets() -> impl Iterator<Item = (String, String)> {
    let other = |letter: char| match letter {
        '9' => '0',
        'f' | 'z' | 'F' | 'Z' => char::from(letter as u8 - 5),
        _ if letter.is_ascii_alphanumeric() => char::from(letter as u8 + 1),
        _ => letter,
    };
    secrets().map(move |(name, value)| (name.clone(), value.chars().map(other).collect()))
}

pub fn masked(text: &str) -> String {
    secrets().fold(text.to_owned(), |text, (name, value)| without(&text, name, value))
}

/// Code takes secrets apart, and probes escape and cut them, so any stretch of one counts.
fn without(text: &str, name: &str, secret: &str) -> String {
    let (letters, secret): (Vec<char>, _) = (text.chars().collect(), secret.to_lowercase());
    let mut is_secret = vec![false; letters.len()];
    for (at, stretch) in letters.windows(SHORTEST).enumerate() {
        if secret.contains(&stretch.iter().collect::<String>().to_lowercase()) {
            is_secret[at..at + SHORTEST].fill(true);
        }
    }
    let shown = |(at, letter): (usize, &char)| match is_secret[at] {
        false => letter.to_string(),
        true if at > 0 && is_secret[at - 1] => String::new(),
        true => format!("${name}"),
    };
    letters.iter().enumerate().map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_stretch_of_a_secret_is_hidden() {
        assert_eq!(
            without("a = 'é-value-12'; b = 'user'", "KEY", "user:é-value-123456"),
            "a = '$KEY'; b = 'user'"
        );
    }
}
