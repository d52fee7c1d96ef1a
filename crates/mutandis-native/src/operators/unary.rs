//! `unary-removal` and `unary-replacement`.

use clang_sys::*;
use mutandis_core::{Operator, Strength};

use super::condition::is_tested;
use crate::candidate::{Candidate, Shape};
use crate::clang::Class;
use crate::same_value::Same;
use crate::syntax::{Node, usual_sign};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let operand = node.children().next().filter(|_| node.kind() == CXCursor_UnaryOperator)?;
    let token = if operand.start() == node.start() { operand.end() } else { node.start() };
    let sign = usual_sign(node.tree.unit.spelling(token));
    let (own, inner) = (node.cursor().own_type(), operand.written().cursor().own_type());
    let removal = |left| {
        let description = format!("the {sign} of {} is removed", written(node)?);
        Some(Candidate::token(Operator::UnaryRemoval, node, token, left)?.says(description))
    };
    // A bare operand could be of a narrower type, or bind a reference, and a switch would hide that.
    let is_literal = operand.bare().is(&[CXCursor_IntegerLiteral, CXCursor_FloatingLiteral]);
    let may_be_bare = is_computed_with(node)
        || own.is_like(inner) && (!node.tree.is_cpp || is_literal || is_returned(node));
    let replacement = |new| Candidate::token(Operator::UnaryReplacement, node, token, new);
    let candidate = match sign {
        "++" | "--" if inner.class() != Class::Boolean => {
            // A loop that steps the wrong way only crashes, or hangs.
            let in_step = |outer: Node| {
                outer.parent().is_some_and(|parent| parent.kind() == CXCursor_ForStmt)
                    && !outer.is_last_child()
            };
            let strength = if node.outward().any(in_step) { Strength::Stronger } else { Strength::Default };
            replacement(if sign == "++" { "--" } else { "++" })?.only_in(strength)
        }
        "+" if inner.class() != Class::Pointer => replacement("-")?,
        "!" if is_tested(node) => return Some(vec![removal("")?.shaped(Shape::Truth)]),
        "!" if inner.class() == Class::Boolean && may_be_bare => removal("")?,
        "!" => Candidate::token(Operator::UnaryRemoval, node, token, "!!")?,
        "-" if own.class() == Class::Integer => {
            removal(if may_be_bare { "" } else { "+" })?.same(Same::WhenTruthIs(operand, false))
        }
        "-" | "~" if own.class() != Class::Unknown => removal(if may_be_bare { "" } else { "+" })?,
        _ => return None,
    };
    Some(vec![candidate.shaped(if own.class() == Class::Unknown {
        Shape::Overloaded
    } else {
        Shape::Expression
    })])
}

/// Whether a built-in operator takes its value.
fn is_computed_with(node: Node) -> bool {
    node.enclosed().parent().is_some_and(|parent| {
        parent.is(&[CXCursor_BinaryOperator, CXCursor_CompoundAssignOperator])
            && parent.class() != Class::Unknown
            && parent.operands().is_some_and(|(_, sign, _)| sign != ",")
    })
}

/// Whether a function returns it as a value of its own type.
fn is_returned(node: Node) -> bool {
    node.parent().is_some_and(|parent| parent.kind() == CXCursor_ReturnStmt)
}

fn written(node: Node) -> Option<String> {
    let span = node.tree.origins.span(node.tokens())?;
    Some(mutandis_core::mutant::excerpt(&node.tree.origins.files[span.file].source.text[span.bytes]))
}
