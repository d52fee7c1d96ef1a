//! Patterns for dotted names, such as those of functions and calls.

use regex::RegexSet;

use crate::{Error, Result};

/// The user's regular expressions, each between `start` and `end`.
pub fn expressions(patterns: &[String], start: &str, end: &str) -> Result<RegexSet> {
    let invalid = |pattern: &str, cause: regex::Error| {
        let cause = cause.to_string();
        Error::input(format!(
            "`{pattern}` is not a valid regular expression: {}",
            cause.rsplit("error: ").next().unwrap_or_default()
        ))
    };
    patterns
        .iter()
        .try_for_each(|own| regex::Regex::new(own).map(drop).map_err(|cause| invalid(own, cause)))?;
    RegexSet::new(patterns.iter().map(|own| format!("{start}{own}{end}")))
        .map_err(|cause| invalid(&patterns.join(" "), cause))
}

/// A pattern matches any run of whole parts. `*` stands for any text within a part, and `**` for any at all.
/// One that ends in `()` must match at the end.
#[derive(Clone, Debug, Default)]
pub struct Names(RegexSet);

impl Names {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        let expression = |pattern: &String| {
            let (name, end) =
                pattern.trim().strip_suffix("()").map_or((pattern.trim(), r"($|\.)"), |own| (own, "$"));
            format!(r"(^|\.){}{end}", regex::escape(name).replace(r"\*\*", ".*").replace(r"\*", "[^.]*"))
        };
        RegexSet::new(patterns.into_iter().map(expression))
            .map(Self)
            .map_err(|cause| Error::input(format!("the name patterns cannot be used: {cause}")))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_parts_anywhere_in_a_name() {
        let matches = |pattern: &str| Names::new(&[pattern.to_owned()]).unwrap().matches("Cart.Line.total");
        assert_eq!(
            ["Cart", "total", "Line.total", "Cart.*", "*.to*", "*ine", "C**al"].map(matches),
            [true; 7]
        );
        assert_eq!(["Car", "Cart.total", "C*total", "total.*", "(", "L.ne"].map(matches), [false; 6]);
    }
}
