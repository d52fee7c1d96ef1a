//! Regular expressions that are part of Mutandis's own code.

use regex::Regex;

/// It panics if `text` is no valid pattern, so a user's pattern must not be given to it.
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}
