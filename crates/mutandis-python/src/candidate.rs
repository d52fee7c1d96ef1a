//! What an operator proposes: an edit, and where to count that it ran.

use std::ops::Range;

use mutandis_core::words::is_in_a_word;
use mutandis_core::{Operator, Strength};

use crate::spans;
use crate::syntax::{Node, Site};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Host {
    /// An expression that is evaluated whenever the edit matters, from its start to its end.
    Expression(usize, usize),
    /// The start of a simple statement.
    Statement(usize),
}

impl Host {
    /// The same, or the nearest code that can stand in brackets. `site` is that of its mutant.
    pub fn enclosable(&self, site: Site) -> Self {
        let Self::Expression(start, end) = *self else { return self.clone() };
        let span = match site.outward().find(|outer| outer.node.byte_range() == (start..end)) {
            Some(host) => spans::enclosable(host),
            None => spans::without_stars(site.file, start..end),
        };
        Self::Expression(span.start, span.end)
    }
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub operator: Operator,
    pub strength: Strength,
    pub edit: Range<usize>,
    pub replacement: String,
    pub description: Option<String>,
    pub host: Host,
}

impl Candidate {
    /// Replaces `edited`, which is part of the expression at `site`.
    pub fn new(operator: Operator, site: Site, edited: Node, replacement: &str) -> Self {
        Self::spanning(operator, site, edited.byte_range(), replacement)
    }

    /// A space keeps the replacement from fusing with a word beside it, as in `return-x`.
    pub fn spanning(operator: Operator, site: Site, edit: Range<usize>, replacement: &str) -> Self {
        let (before, after) = (&site.file[..edit.start], &site.file[edit.end..]);
        let gap = |fuses: bool| if fuses { " " } else { "" };
        let first = replacement.chars().chain(after.chars()).next();
        let replacement = [
            gap(before.ends_with(is_in_a_word)
                && first.is_some_and(|first| is_in_a_word(first) || first == '"' || first == '\'')),
            replacement,
            gap(replacement.ends_with(is_in_a_word) && after.starts_with(is_in_a_word)),
        ];
        Self {
            operator,
            strength: Strength::Default,
            edit,
            replacement: replacement.concat(),
            description: None,
            host: host_of(site),
        }
    }

    pub fn only_in(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    pub fn says(self, description: String) -> Self {
        Self { description: Some(description), ..self }
    }
}

/// No call can stand in a pattern, between joined strings, or in an f-string that echoes its code.
fn host_of(site: Site) -> Host {
    if let Some(pattern) = site.outward().filter(|outer| outer.kind() == "case_pattern").last() {
        let subject = pattern
            .outward()
            .find(|outer| outer.kind() == "match_statement")
            .and_then(|statement| statement.field("subject"));
        let subject = subject.unwrap_or(site.node);
        return Host::Expression(subject.start_byte(), subject.end_byte());
    }
    let host = site
        .outward()
        .filter(|outer| ["string", "concatenated_string"].contains(&outer.kind()))
        .last()
        .unwrap_or(site);
    match host.kind() {
        "break_statement" | "continue_statement" | "augmented_assignment" => {
            Host::Statement(host.node.start_byte())
        }
        _ => Host::Expression(host.node.start_byte(), host.node.end_byte()),
    }
}

/// `node` as an operand of any binary operator.
pub fn operand(site: Site, node: Node) -> String {
    let loose = ["binary_operator", "unary_operator", "boolean_operator", "not_operator", "await"]
        .contains(&node.kind());
    if loose { format!("({})", site.text_of(node)) } else { site.text_of(node).to_owned() }
}

/// `site`, which is a binary operation, with a sign that binds differently from its own.
pub fn regrouped(operator: Operator, site: Site, sign: &str) -> Option<Candidate> {
    let (left, token, right) = (site.field("left")?, site.field("operator")?, site.field("right")?);
    let between = [
        &site.file[left.end_byte()..token.start_byte()],
        sign,
        &site.file[token.end_byte()..right.start_byte()],
    ]
    .concat();
    let whole = [operand(site, left), between, operand(site, right)].concat();
    let is_operand =
        site.parent_is(&["binary_operator", "unary_operator", "boolean_operator", "not_operator"]);
    let candidate = match whole.len() + token.byte_range().len() == site.text().len() + sign.len()
        && !is_operand
    {
        true => Candidate::new(operator, site, token, sign),
        false => {
            Candidate::new(operator, site, site.node, &if is_operand { format!("({whole})") } else { whole })
        }
    };
    Some(candidate.says(format!("{} becomes {sign}", site.text_of(token))))
}
