//! What keeps a mutant from being tried: `nomut` comments, and named rules.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::collector::Proposal;
use crate::ignores::Ignores;
use crate::names::{Names, expressions};
use crate::pattern;
use crate::selection::{Kind, Variety, named};
use crate::{Operator, Result, Rule};

/// All that the settings say about code to leave alone.
#[derive(Debug, Default)]
pub struct Rules {
    named: Vec<Rule>,
    calls: Names,
    comparisons: RegexSet,
    pub ignores: Ignores,
}

impl Rules {
    pub fn parse(names: &[String], calls: &[String], comparisons: &[String]) -> Result<Self> {
        let comparisons = expressions(comparisons, "^(?:", ")")?;
        Ok(Self {
            named: Rule::parse(names)?,
            calls: Names::new(calls)?,
            comparisons,
            ignores: Ignores::default(),
        })
    }

    pub fn every_named() -> Self {
        Self { named: Rule::ALL.to_vec(), ..Self::default() }
    }

    /// A pattern may be for the condition as it is written, or with single quotes and a space around each sign.
    pub fn skips_comparison(&self, operator: Operator, condition: &str) -> bool {
        static SIGN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*([<>=!]=|[<>])\s*|\s+"));
        let is_match = |text: &str| self.comparisons.is_match(text);
        !self.comparisons.is_empty()
            && matches!(operator, Operator::Relational | Operator::Logical | Operator::Condition)
            && (is_match(condition)
                || is_match(&SIGN.replace_all(condition, " $1 ").replace("  ", " ").replace('"', "'")))
    }

    /// The name of the rule or the setting that covers it. `text` is that of its file.
    pub fn covering(&self, proposal: &Proposal, variety: Variety, text: &str) -> Option<&'static str> {
        let named =
            self.named.iter().find(|rule| rule.covers(proposal, variety, text)).map(|rule| rule.name());
        named.or_else(|| proposal.calls.iter().any(|call| self.calls.matches(call)).then_some("skip-calls"))
    }
}

static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:^|//|/\*|#)[\s*]*(?:pragma:\s*no mutate\b|nomut\b(?:\s*:\s*([\w-]+(?:\s*,\s*[\w-]+)*))?)",
    )
});

/// The `nomut` comments of one file.
#[derive(Debug, Default)]
pub struct Suppressions {
    /// Lines, with the one kind of change that is switched off on them, or `None` for all.
    spans: Vec<(RangeInclusive<usize>, Option<Kind>)>,
    /// Lines that name something that is no operator.
    pub unknown_names: Vec<(usize, String)>,
}

impl Suppressions {
    /// Reads a file's comments, each with its line, in source order.
    pub fn from_comments<'a>(comments: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let mut found = Self::default();
        let mut open = None;
        for (line, comment) in comments {
            let Some(directive) = DIRECTIVE.captures(comment) else { continue };
            for name in directive.get(1).map_or("all", |names| names.as_str()).split(',').map(str::trim) {
                match (name.to_lowercase().as_str(), named(name).as_slice()) {
                    ("all", _) => found.spans.push((line..=line, None)),
                    ("start" | "on", _) => open = open.or(Some(line)),
                    ("end" | "off", _) => found.spans.push((open.take().unwrap_or(line)..=line, None)),
                    (_, []) => found.unknown_names.push((line, name.to_owned())),
                    (_, kinds) => found.spans.extend(kinds.iter().map(|&kind| (line..=line, Some(kind)))),
                }
            }
        }
        found.spans.extend(open.map(|first| (first..=usize::MAX, None)));
        found
    }

    /// Whether a comment covers any of the `lines` that a mutant spans.
    pub fn covers(&self, lines: RangeInclusive<usize>, kind: Kind) -> bool {
        self.spans.iter().any(|(span, only)| {
            span.start() <= lines.end() && lines.start() <= span.end() && only.is_none_or(|only| only == kind)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn covered(comments: &[(usize, &str)], operator: Operator) -> Vec<usize> {
        let suppressions = Suppressions::from_comments(comments.iter().copied());
        (1..=6).filter(|&line| suppressions.covers(line..=line, (operator, Variety::Plain))).collect()
    }

    #[test]
    fn each_whole_line_form_covers_its_line() {
        for comment in ["// nomut", "# nomut: all", "/* pragma: no mutate */", "//NOMUT", "# noqa # nomut"] {
            assert_eq!(covered(&[(2, comment)], Operator::Literal), [2], "{comment}");
        }
    }

    #[test]
    fn prose_that_mentions_nomut_covers_nothing() {
        assert!(
            covered(&[(2, "// see nomut in the docs"), (3, "// nomutation")], Operator::Literal).is_empty()
        );
    }

    #[test]
    fn named_operators_are_the_only_ones_covered() {
        let comments = [(2, "// nomut: Literal, call-removal")];
        assert_eq!(covered(&comments, Operator::CallRemoval), [2]);
        assert!(covered(&comments, Operator::Arithmetic).is_empty());
    }

    #[test]
    fn a_range_includes_both_ends_and_an_open_one_runs_to_the_end() {
        assert_eq!(covered(&[(2, "// nomut: start"), (4, "// nomut: end")], Operator::Literal), [2, 3, 4]);
        assert_eq!(
            covered(&[(1, "// nomut: on"), (2, "// nomut: off"), (5, "// nomut: on")], Operator::Literal),
            [1, 2, 5, 6]
        );
    }

    #[test]
    fn a_mistyped_name_is_kept_for_the_report() {
        assert_eq!(
            Suppressions::from_comments([(3, "// nomut: litral")]).unknown_names,
            [(3, "litral".into())]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_comment_covers_a_line_above_it(
            comments in prop::collection::vec("(//|#|/\\*|nomut|:|,| |start|off|all|Number|é|İ|-){0,9}", 1..5),
        ) {
            let lines = comments.iter().enumerate().map(|(at, text)| (at + 2, text.as_str()));
            let first = lines.clone().find(|(_, text)| text.contains("nomut")).map_or(99, |(line, _)| line);
            let found = Suppressions::from_comments(lines);
            prop_assert!(!found.covers(1..=first - 1, (Operator::Literal, Variety::Number)));
        }
    }
}
