//! `unary-removal` and `unary-replacement`.

use clang_sys::*;
use mutandis_core::{Operator, Strength};

use super::condition::is_tested;
use crate::candidate::{Candidate, Shape};
use crate::clang::Class;
use crate::syntax::{Node, usual_sign};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let operand = node.children().next().filter(|_| node.kind() == CXCursor_UnaryOperator)?;
    let token = if operand.start() == node.start() { operand.end() } else { node.start() };
    let sign = usual_sign(node.tree.unit.spelling(token));
    let (own, inner) = (node.cursor().own_type(), operand.written().cursor().own_type());
    let removal = || {
        let description = format!("the {sign} of {} is removed", written(node)?);
        Some(Candidate::token(Operator::UnaryRemoval, node, token, "")?.says(description))
    };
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
        "!" if is_tested(node) => return Some(vec![removal()?.shaped(Shape::Truth)]),
        "!" if inner.class() == Class::Boolean => removal()?,
        "!" => Candidate::token(Operator::UnaryRemoval, node, token, "!!")?,
        // In C++, the operand's narrower type could choose another overload.
        "-" | "~" if !node.tree.is_cpp || own.is_like(inner) && own.class() != Class::Unknown => removal()?,
        _ => return None,
    };
    Some(vec![candidate.shaped(if own.class() == Class::Unknown {
        Shape::Overloaded
    } else {
        Shape::Expression
    })])
}

fn written(node: Node) -> Option<String> {
    let span = node.tree.origins.span(node.tokens())?;
    Some(mutandis_core::mutant::excerpt(&node.tree.origins.files[span.file].source.text[span.bytes]))
}
