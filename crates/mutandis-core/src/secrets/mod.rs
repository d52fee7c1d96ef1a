//! Keeping secrets out of everything that Mutandis prints or stores.
//!
//! The engines work with real names and output. Those are masked as they leave the process. A label names the
//! variable that holds its secret, so a later run can put the secret back, even one that has changed meanwhile.

mod finding;
mod forms;
mod masking;

use std::sync::{LazyLock, RwLock};

use serde_json::Value;

pub use self::finding::is_secret_variable;
use self::masking::{LABEL, Secrets, Style};

/// Fewer bytes of a secret may be in a text by chance.
pub const SHORTEST: usize = 6;

static KNOWN: LazyLock<RwLock<Secrets>> = LazyLock::new(|| RwLock::new(of_the_environment()));

/// Our own environment variables, as far as they are text.
pub fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

fn of_the_environment() -> Secrets {
    let (mut secrets, mut variables) = (Secrets::default(), Vec::from_iter(variables()));
    // Where two variables hold one secret, every run must choose the same label.
    variables.sort();
    variables.iter().for_each(|(name, value)| secrets.add_variable(name, value));
    secrets
}

/// Reads the environment again, and also finds the secrets inside `texts`, each of which comes after its name.
pub fn learn(texts: &[(&str, &str)]) {
    let mut secrets = of_the_environment();
    texts.iter().for_each(|(name, text)| secrets.add_those_inside(name, text));
    *KNOWN.write().unwrap() = secrets;
}

/// For a log, a message or a command.
pub fn masked(text: &str) -> String {
    KNOWN.read().unwrap().masked(text, Style::Text)
}

/// Two tests' names never become one.
pub fn mask_names<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let known = KNOWN.read().unwrap();
    names.into_iter().for_each(|name| *name = known.masked(name, Style::Name));
}

/// For a value that the program had. It cannot be put back.
pub fn masked_value(text: &str) -> String {
    KNOWN.read().unwrap().masked(text, Style::Value)
}

/// The text as it was before it was masked, as far as its secrets are known now.
pub fn revealed(text: &str) -> String {
    KNOWN.read().unwrap().revealed(text)
}

/// Whether `bytes` have the whole of any secret that is searched for.
pub fn are_in(bytes: &[u8]) -> bool {
    KNOWN.read().unwrap().are_in(bytes)
}

/// Whether an option or a `NAME=VALUE` looks as if it holds a secret, even one that is not known.
pub fn seems_to_hold_one(text: &str) -> bool {
    let (name, value) = text.trim_start_matches("-D").split_once('=').unwrap_or(("", text));
    is_secret_variable(&name.replace(['.', '-'], "_"), value) || !finding::inside(value).is_empty()
}

pub fn has_a_label(text: &str) -> bool {
    LABEL.is_match(text)
}

/// Masks every string as a name.
pub fn mask_json(value: &mut Value) {
    // An id or a hash may share some digits with a secret, and must not change when the secret does.
    let is_a_hash = |text: &str| text.trim_start_matches('m').bytes().all(|byte| byte.is_ascii_hexdigit());
    for_each_string(value, &|text| mask_names((!is_a_hash(text)).then_some(text)));
}

pub fn reveal_json(value: &mut Value) {
    for_each_string(value, &|text| *text = revealed(text));
}

fn for_each_string(value: &mut Value, change: &dyn Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_string(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| for_each_string(field, change)),
        _ => {}
    }
}

/// Each variable that holds a secret, with other letters in that secret's place.
pub fn variables_with_other_secrets() -> impl Iterator<Item = (String, String)> {
    let other = |letter: char| match letter {
        '9' => '0',
        'f' | 'z' | 'F' | 'Z' => char::from(letter as u8 - 5),
        _ if letter.is_ascii_alphanumeric() => char::from(letter as u8 + 1),
        _ => letter,
    };
    variables().filter_map(move |(name, value)| {
        let secrets = match finding::is_secret_variable(&name, &value) {
            true => vec![value.as_str()],
            false => finding::inside(&value).into_iter().map(|(_, secret)| secret).collect(),
        };
        let changed = secrets.into_iter().fold(value.clone(), |text, secret| {
            // In a URL, the last place is the password's even if the user or the scheme has the same letters.
            let place = text.rfind(&format!("{secret}@")).or(text.rfind(secret));
            let scrambled: String = secret.chars().map(other).collect();
            place.map_or(text.clone(), |at| [&text[..at], &scrambled, &text[at + secret.len()..]].concat())
        });
        (changed != value).then_some((name, changed))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_that_a_build_passes_on_is_told_from_its_other_options() {
        let secrets =
            ["API_TOKEN=k8Qz1Lm4Xw", "-Ddb.password=correcthorse", "db.url=postgres://app:k8Qz1Lm4@db/shop"];
        assert_eq!(secrets.map(seems_to_hold_one), [true; 3]);
        assert_eq!(["PWD=/my shop", "-Dfile.encoding=UTF-8", "-ea"].map(seems_to_hold_one), [false; 3]);
    }
}
