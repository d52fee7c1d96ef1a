//! Keeping the values of environment variables, and all secrets, out of a suggested test.

use std::sync::LazyLock;

use mutandis_core::evidence::call::{Check, Effect};
use mutandis_core::evidence::value::Form;
use mutandis_core::secrets::{self, SHORTEST, masked_value};

static VALUES: LazyLock<Vec<String>> = LazyLock::new(|| {
    secrets::variables().map(|(_, value)| value).filter(|value| value.len() > SHORTEST).collect()
});

/// Such a test would fail elsewhere, and could put a secret in the project. `cache` holds the copies.
pub fn is_of_this_machine(check: &Check, cache: &str) -> bool {
    let (mut values, mut texts): (Vec<_>, _) =
        (check.calls.iter().flat_map(|call| &call.arguments).collect(), Vec::new());
    for effect in [&check.today, &check.mutated] {
        match effect {
            Effect::Returned(value) => values.push(value),
            Effect::Threw { message, .. } | Effect::Warned { message, .. } => texts.push(message.clone()),
            _ => {}
        }
    }
    texts.extend(values.into_iter().flat_map(|value| value.parts()).filter_map(|part| match &part.form {
        Form::Text(text) => Some(text.clone()),
        // A PIN is a secret too.
        Form::Integer(number) => Some(number.to_string()).filter(|digits| masked_value(digits) != *digits),
        _ => None,
    }));
    let holds_a_variable = |text: &str| VALUES.iter().any(|value| text.contains(value));
    texts.iter().any(|text| text.contains(cache) || holds_a_variable(text) || masked_value(text) != *text)
}
