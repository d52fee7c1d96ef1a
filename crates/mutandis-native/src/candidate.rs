//! What an operator proposes: an edit of a written file, and the code that stands for it in the unit.

use std::ops::Range;

use mutandis_core::{Operator, Strength};

use crate::same_value::Same;
use crate::syntax::Node;
use crate::text::origins::Span;

/// What the arm is to its host. The weaver has one encoding for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Another expression of the same type.
    Expression,
    /// Another expression, whose type only the compiler can compare with the host's.
    Overloaded,
    /// Another expression, where only its truth matters.
    Truth,
    /// Another statement, without its semicolon.
    Statement,
}

#[derive(Clone)]
pub struct Candidate<'t> {
    pub operator: Operator,
    pub strength: Strength,
    pub edit: Span,
    pub replacement: String,
    /// Absent when "this becomes that" says it best.
    pub description: Option<String>,
    pub host: Node<'t>,
    pub shape: Shape,
    pub arm: Vec<u8>,
    /// The first of the unit's tokens that the edit changes.
    pub token: usize,
    pub same: Same<'t>,
}

impl<'t> Candidate<'t> {
    /// Replaces `tokens` of the expression `host`. Absent unless a file spells them out.
    pub fn new(operator: Operator, host: Node<'t>, tokens: Range<usize>, new: &str) -> Option<Self> {
        let (unit, origins) = (host.tree.unit, host.tree.origins);
        let edit = origins.span(tokens.clone())?;
        let text = &origins.files[edit.file].source.text;
        let (before, after) = (&text[..edit.bytes.start], &text[edit.bytes.end..]);
        // Later code keeps its line numbers, which `__LINE__` shows to the tests.
        let breaks: String = text[edit.bytes.clone()].matches(['\r', '\n']).collect();
        let replacement = match new {
            "" => gap(before, after).to_owned(),
            _ => [gap(before, new), new, &breaks, gap(new, after)].concat(),
        };
        let (start, end) = (unit.joined(host.start()..tokens.start), unit.joined(tokens.end..host.end()));
        let parts = [start, new.into(), unit.breaks_in(tokens.clone()), end];
        Some(Self {
            operator,
            strength: Strength::Default,
            edit,
            replacement,
            description: None,
            host,
            shape: Shape::Expression,
            arm: parts.join(&b' '),
            token: tokens.start,
            same: Same::Never,
        })
    }

    /// Replaces one token that a file has as it is.
    pub fn token(operator: Operator, host: Node<'t>, token: usize, new: &str) -> Option<Self> {
        Self::new(operator, host, token..token + 1, new).filter(|_| host.tree.origins.is_written(token))
    }

    pub fn original(&self) -> &'t str {
        &self.host.tree.origins.files[self.edit.file].source.text[self.edit.bytes.clone()]
    }

    pub fn only_in(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    pub fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub fn same(self, same: Same<'t>) -> Self {
        Self { same, ..self }
    }

    pub fn says(self, description: String) -> Self {
        Self { description: Some(description), ..self }
    }
}

/// A space, if the two would otherwise fuse into other tokens.
fn gap(left: &str, right: &str) -> &'static str {
    let both = |kind: fn(char) -> bool| left.ends_with(kind) && right.starts_with(kind);
    let is_exponent = left.ends_with(['e', 'E']) && left.starts_with("0") && right.starts_with(['+', '-']);
    let fuses = both(|letter| letter.is_alphanumeric() || "_\"'".contains(letter))
        || both(|letter| "+-*/&|<>".contains(letter));
    if fuses || is_exponent { " " } else { "" }
}
