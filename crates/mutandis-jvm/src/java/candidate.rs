//! The shapes of Java's edits, and making candidates of them.

use std::ops::Range;

use mutandis_core::Operator;
use mutandis_core::operator::binding;
use mutandis_core::splice::splice_within;

use super::constants::{constant_around, may_be_constant, must_stay_constant, narrowed_to};
use super::syntax::Node;
use crate::sameness::Sameness;

/// What the edit does to its host. The weaver has one encoding for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Another expression of the same type.
    Expression,
    /// Another constant, which the compiler narrows to this type.
    Narrowed(&'static str),
    /// Another expression of the same type, which can stand as a statement.
    Effect,
    /// Another statement.
    Statement,
    /// The host is a lambda's body, and does not run.
    SkippedBody,
    /// The condition is evaluated, and then taken to be this.
    Forced(bool),
    /// The host is the value of a switch's branch, with its semicolon. This statement runs instead.
    Branch(String),
    /// The switch is left before the host.
    Break,
    /// No switch can stand here without changing the unmutated program.
    Unswitchable,
}

pub type Candidate = crate::candidate::Candidate<Shape, String>;

impl Candidate {
    /// Replaces `edit` within `host`, with spaces where the new text would fuse with its neighbours.
    pub fn new(operator: Operator, shape: Shape, host: Node, edit: Range<usize>, replacement: &str) -> Self {
        let text = &host.tree.text;
        let gap = |left: Option<char>, right: Option<char>| {
            let both = |kind: fn(char) -> bool| left.is_some_and(kind) && right.is_some_and(kind);
            if both(|letter| letter.is_alphanumeric() || "_$".contains(letter))
                || both(|letter| "+-*/".contains(letter))
            {
                " "
            } else {
                ""
            }
        };
        let before = gap(text[..edit.start].chars().next_back(), replacement.chars().next());
        let after = gap(replacement.chars().next_back(), text[edit.end..].chars().next());
        let replacement = [before, replacement, after].concat();
        // Within an expression, the call that makes a statement would change the type of a `?:`.
        let is_statement =
            host.parent().is_some_and(|parent| parent.is_any(&["EXPRESSION_STATEMENT", "LAMBDA_EXPRESSION"]));
        let shape = if shape == Shape::Effect && !is_statement { Shape::Expression } else { shape };
        Self::of(operator, shape, host.range(), edit, replacement)
    }

    /// Replaces `edit` within the expression `node`, whose type stays.
    pub fn within(operator: Operator, node: Node, edit: Range<usize>, replacement: &str) -> Self {
        let host = constant_around(node);
        let shape = if must_stay_constant(host) {
            Shape::Unswitchable
        } else {
            narrowed_to(host).map_or(Shape::Expression, Shape::Narrowed)
        };
        Self::new(operator, shape, host, edit, replacement)
    }

    pub fn expression(operator: Operator, node: Node, replacement: &str) -> Self {
        Self::within(operator, node, node.range(), replacement)
    }

    /// Replaces a statement with any number of them.
    pub fn statements(operator: Operator, node: Node, replacement: &str) -> Self {
        let replacement = match replacement {
            _ if node.is_in_a_list() => replacement.to_owned(),
            "" => "{}".to_owned(),
            _ => format!("{{ {replacement} }}"),
        };
        Self::new(operator, Shape::Statement, node, node.range(), &replacement)
    }

    /// Gives the binary operator `node` another sign, with parentheses if that binds differently.
    pub fn swap(operator: Operator, node: Node, new: &str) -> Option<Self> {
        let (left, sign, right) = node.operands()?;
        let old = &node.tree.text[sign.clone()];
        let is_operand = node.parent().is_some_and(is_binary);
        let is_lone = !is_operand && !is_binary(left) && !is_binary(right);
        let candidate = if binding(old) == binding(new) || is_lone {
            Self::within(operator, node, sign, new)
        } else {
            let operand = |part: Node| {
                if is_binary(part) { format!("({})", part.text()) } else { part.text().to_owned() }
            };
            let rebuilt = format!("{} {new} {}", operand(left), operand(right));
            Self::expression(operator, node, &if is_operand { format!("({rebuilt})") } else { rebuilt })
        };
        Some(candidate.says(format!("{old} becomes {new}")))
    }

    /// That part of `text`, with the edit made.
    pub fn applied_to(&self, text: &str, part: Range<usize>) -> String {
        splice_within(text, part, [(self.edit.clone(), &self.replacement)])
    }

    /// A call around a part of a constant expression would change the unmutated program.
    pub fn same_when(self, node: Node, sameness: Option<Sameness>) -> Self {
        Self { sameness: sameness.filter(|_| !may_be_constant(node)), ..self }
    }
}

fn is_binary(node: Node) -> bool {
    node.get("LeftOperand").is_some() || node.is("INSTANCE_OF")
}
