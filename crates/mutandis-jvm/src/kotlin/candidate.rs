//! The shapes of Kotlin's edits, and making candidates of them.

use std::ops::Range;

use mutandis_core::Operator;

use super::syntax::Node;
use super::usage::constant_around;
use crate::sameness::Sameness;

/// Part of a replacement. Source is kept apart so that the weaver can put it on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Source(Range<usize>),
}

impl From<&str> for Piece {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Node<'_>> for Piece {
    fn from(node: Node) -> Self {
        Self::Source(node.range())
    }
}

/// `text` is the file, or the file on one line.
pub fn render(pieces: &[Piece], text: &str) -> String {
    pieces
        .iter()
        .map(|piece| match piece {
            Piece::Text(own) => own.as_str(),
            Piece::Source(range) => &text[range.clone()],
        })
        .collect()
}

/// What the edit does to its host. The weaver has one encoding for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Another expression of the same type.
    Expression,
    /// Another expression, whose type might differ.
    LooselyTyped,
    /// Another statement.
    Statement,
    /// The condition is evaluated, and then taken to be this.
    Forced(bool),
    /// The condition is not evaluated, and its branch is not taken.
    Skipped,
    /// Reaching the host throws, as `!!` does on null.
    NullFailure,
    /// The body of a branch does this instead.
    Branch(Vec<Piece>),
    /// The host declares the variable of this name, which then starts with another value.
    Reassigned(String),
    /// No switch can stand here without changing the unmutated program.
    Unswitchable,
}

pub type Candidate = crate::candidate::Candidate<Shape, Vec<Piece>>;

impl Candidate {
    /// Replaces `edited`, within the expression `host`.
    pub(super) fn new(
        operator: Operator,
        host: Node,
        edited: Node,
        replacement: impl IntoIterator<Item = impl Into<Piece>>,
    ) -> Self {
        // As in `return(x)`, where `0` would fuse with the keyword.
        let follows_word = edited.file_text()[..edited.start()].ends_with(char::is_alphanumeric);
        let mut replacement: Vec<Piece> = replacement.into_iter().map(Into::into).collect();
        if follows_word && render(&replacement, edited.file_text()).starts_with(char::is_alphanumeric) {
            replacement.insert(0, " ".into());
        }
        Self::of(operator, Shape::Expression, constant_around(host).range(), edited.range(), replacement)
    }

    /// Replaces an operator, with a space where the new one would fuse with its neighbour.
    pub(super) fn swap(operator: Operator, host: Node, token: Node, new: &str) -> Self {
        let text = token.file_text();
        let fuses = |neighbour: Option<char>| {
            if neighbour.is_some_and(|letter| "+-*/".contains(letter)) { " " } else { "" }
        };
        let spaced = [
            fuses(text[..token.start()].chars().next_back()),
            new,
            fuses(text[token.end()..].chars().next()),
        ]
        .concat();
        Self::new(operator, host, token, [spaced.as_str()]).says(format!("{} becomes {new}", token.text()))
    }

    pub(super) fn same_when(self, sameness: Option<Sameness>) -> Self {
        Self { sameness, ..self }
    }
}

/// `node`, in parentheses unless it binds tighter than any binary operator.
pub(super) fn operand(node: Node) -> Vec<Piece> {
    let loose = node.is_binary() || node.is_any(&["if_expression", "jump_expression"]);
    if loose { vec!["(".into(), node.into(), ")".into()] } else { vec![node.into()] }
}

/// `pieces`, in parentheses if they take the place of an operand.
pub(super) fn in_place_of(node: Node, pieces: Vec<Piece>) -> Vec<Piece> {
    if node.parent().is_some_and(Node::is_binary) {
        [vec!["(".into()], pieces, vec![")".into()]].concat()
    } else {
        pieces
    }
}
