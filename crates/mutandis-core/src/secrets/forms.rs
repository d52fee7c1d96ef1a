//! The ways in which code and test runners spell a secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const IN_A_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Each spelling, after the words that a label has for it. Some may be equal.
pub fn of(secret: &str) -> Vec<(String, String)> {
    let in_a_url = utf8_percent_encode(secret, IN_A_URL).to_string();
    let in_json = serde_json::Value::from(secret).to_string();
    let in_xml = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")]
        .iter()
        .fold(secret.to_owned(), |text, (letter, entity)| text.replace(letter, entity));
    let named = [
        ("", secret.to_owned()),
        (" in lower case", secret.to_ascii_lowercase()),
        (" in upper case", secret.to_ascii_uppercase()),
        (" decoded", percent_decode_str(secret).decode_utf8_lossy().into_owned()),
        (" in a path", in_a_url.replace("%2F", "/")),
        (" in a form", in_a_url.replace("%20", "+")),
        (" in a URL", in_a_url),
        (" in XML", in_xml),
        (" in JSON", in_json[1..in_json.len() - 1].to_owned()),
        (" as bytes", secret.as_bytes().escape_ascii().to_string()),
        (" escaped", escaped(secret, |letter| format!("\\{}", hexadecimal_as_in_python(letter)))),
        (" escaped as in Java", escaped(secret, |letter| format!("\\u{letter:04x}"))),
    ];
    let named = named.into_iter().map(|(words, text)| (words.to_owned(), text));
    // What comes before a secret, such as a user's name, shifts its letters in base64 in one of three ways.
    let shifted = |shift: usize| {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..shift], secret.as_bytes()].concat());
        (format!(" in base64 {shift}"), encoded[(shift * 4).div_ceil(3)..].to_owned())
    };
    named.chain((0..3).map(shifted)).collect()
}

fn escaped(secret: &str, beyond_ascii: fn(u32) -> String) -> String {
    let escape = |letter: char| match letter {
        '\'' | '"' => letter.to_string(),
        _ if letter.is_ascii() => (letter as u8).escape_ascii().to_string(),
        _ => beyond_ascii(letter.into()),
    };
    secret.chars().map(escape).collect()
}

fn hexadecimal_as_in_python(letter: u32) -> String {
    match letter {
        ..0x100 => format!("x{letter:02x}"),
        0x100..0x10000 => format!("u{letter:04x}"),
        _ => format!("U{letter:08x}"),
    }
}
