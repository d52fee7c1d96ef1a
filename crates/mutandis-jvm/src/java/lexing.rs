//! Telling comments and quoted text from code, without a parser.

use std::ops::Range;
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::{Captures, Regex};

static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//[^\r\n]*|/\*.*?\*/"#)
});

pub fn comments(text: &str) -> Vec<Range<usize>> {
    NOT_CODE
        .find_iter(text)
        .filter(|found| found.as_str().starts_with('/'))
        .map(|found| found.range())
        .collect()
}

/// `text` with spaces for its comments and quoted text, and with every offset unchanged.
pub fn bare_code(text: &str) -> String {
    NOT_CODE.replace_all(text, |found: &Captures| " ".repeat(found[0].len())).into_owned()
}

/// `quoted` gives the plain string literal for a text block.
pub fn on_one_line<'a>(code: &str, quoted: impl Fn(&str) -> Option<&'a str>) -> String {
    let flat = NOT_CODE.replace_all(code, |found: &Captures| match &found[0] {
        comment if comment.starts_with('/') => " ".to_owned(),
        block if block.starts_with("\"\"\"") => {
            quoted(block).map_or(block.to_owned(), |plain| with_letters_of(block, plain))
        }
        other => other.to_owned(),
    });
    flat.replace(['\r', '\n'], " ")
}

/// Puts back the letters of `block` that javac has escaped in `plain`. The build may read their bytes as others.
fn with_letters_of(block: &str, plain: &str) -> String {
    block.matches(|letter: char| !letter.is_ascii()).fold(plain.to_owned(), |plain, letter| {
        plain.replace(&letter.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>(), letter)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn quotes_and_comments_hide_each_other() {
        let code = "f('\"', \"// \\\"\", // it's\r\n/* \" */ \"\"\"\n\"a\" \\\"\"\" \"\"\")";
        assert_eq!(comments(code).len(), 2);
        assert_eq!(bare_code(code).replace([' ', '\r', '\n'], ""), "f(,,)");
        assert_eq!(on_one_line(code, |_| Some("B")), "f('\"', \"// \\\"\",      B)");
    }

    #[test]
    fn a_text_block_keeps_its_letters_as_they_are_written() {
        let flat = on_one_line("\"\"\"\né \\u00fc\"\"\"", |_| Some(r#""\u00e9 \u00fc""#));
        assert_eq!(flat, r#""é \u00fc""#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_keeps_its_offsets_and_loses_its_comments(text in "(\"|\"\"\"|'|\\\\|/|\\*|\n|\r|a|é){0,24}") {
            let bare = bare_code(&text);
            prop_assert_eq!(bare.len(), text.len());
            prop_assert!(comments(&text).into_iter().all(|own| bare[own].trim().is_empty()));
        }
    }
}
