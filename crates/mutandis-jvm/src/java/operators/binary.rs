//! `arithmetic`, `bitwise`, `relational`, `logical` and `assignment`: one sign becomes another.

use mutandis_core::Operator;
use mutandis_core::operator::other_signs;

use crate::java::candidate::{Candidate, Shape};
use crate::java::flow::binds;
use crate::java::syntax::{Node, STRING};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let (left, range, right) = node.operands()?;
    let sign = &node.tree.text[range.clone()];
    if sign.starts_with('+') && [node, left, right].into_iter().any(is_text) || binds(left) || binds(right) {
        return None;
    }
    if node.kind().ends_with("ASSIGNMENT") {
        let assign = |(new, strength)| {
            let change =
                Candidate::new(Operator::Assignment, Shape::Effect, node, range.clone(), &format!("{new}="));
            change.only_in(strength).says(format!("{sign} becomes {new}="))
        };
        return Some(other_signs(sign.strip_suffix('=')?).1.into_iter().map(assign).collect());
    }
    let (operator, others) = other_signs(sign);
    others
        .into_iter()
        .map(|(new, strength)| Some(Candidate::swap(operator, node, new)?.only_in(strength)))
        .collect()
}

/// With one operand from a library, javac gives no type to the sum.
fn is_text(node: Node) -> bool {
    let node = node.without_parentheses();
    let returns_text = node.call().is_some_and(|(_, callee)| callee.name() == "toString");
    node.type_name() == STRING || returns_text || node.is("PLUS") && node.children().any(is_text)
}
