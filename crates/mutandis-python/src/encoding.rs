//! The coding line of PEP 263.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

/// It is on the first line, or on the second if the first holds no code.
static CODING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\A(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
        .expect("a valid pattern")
});

pub fn declared(bytes: &[u8]) -> Result<&'static Encoding, String> {
    let Some(found) = CODING.captures(bytes) else { return Ok(UTF_8) };
    let name = String::from_utf8_lossy(&found[1]).to_lowercase();
    // Python ignores the difference between `latin-1`, `latin_1` and `latin1`.
    let spellings = [name.clone(), name.replace('_', "-"), name.replace(['-', '_'], "")];
    let known = spellings.iter().find_map(|label| Encoding::for_label(label.as_bytes()));
    known
        .or(spellings[1].starts_with("utf-8-").then_some(UTF_8))
        .ok_or_else(|| format!("Mutandis does not know its encoding, {name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_before_any_code_on_the_first_two_lines_counts() {
        let name = |text: &str| declared(text.as_bytes()).map(Encoding::name);
        assert_eq!(name("#!/bin/python\r\n# -*- coding: latin-1 -*-\n"), Ok("windows-1252"));
        assert_eq!(name("# vim: set fileencoding=shift_jis :\n"), Ok("Shift_JIS"));
        assert_eq!(name("x = 1\n# coding: latin-1\n"), Ok("UTF-8"));
        assert_eq!(name("\n\n# coding: latin-1\n"), Ok("UTF-8"));
        assert_eq!(name("# a\r# coding: latin-1\r"), Ok("windows-1252"));
        assert_eq!(name("# a\rx = 1\r# coding: latin-1\r"), Ok("UTF-8"));
        assert!(name("# coding: rot13\n").unwrap_err().contains("rot13"));
    }
}
