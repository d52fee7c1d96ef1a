//! `arithmetic`, `bitwise`, `relational`, `logical` and `assignment`: one sign becomes another.

use mutandis_core::Operator;
use mutandis_core::operator::other_signs;

use crate::java::candidate::{Candidate, Shape};
use crate::java::constants::may_be_constant;
use crate::java::effects;
use crate::java::flow::binds;
use crate::java::syntax::{Node, STRING, UNKNOWN, is_primitive, is_whole};
use crate::sameness::{Sameness, Signs, Value};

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
            let ignores_zero = matches!((sign, new), ("+=", "-") | ("-=", "+") | ("<<=" | ">>=" | ">>>=", _));
            let sameness = (ignores_zero && is_whole(left) && is_whole(right))
                .then(|| Sameness::when(right.range(), Value::Zero));
            change.only_in(strength).same_when(right, sameness).says(format!("{sign} becomes {new}="))
        };
        return Some(other_signs(sign.strip_suffix('=')?).1.into_iter().map(assign).collect());
    }
    let (operator, others) = other_signs(sign);
    let swap = |(new, strength)| {
        Some(Candidate::swap(operator, node, new)?.only_in(strength).same_when(node, sameness(node, new)))
    };
    others.into_iter().map(swap).collect()
}

fn sameness(node: Node, new: &str) -> Option<Sameness> {
    let (left, range, right) = node.operands()?;
    let sign = &node.tree.text[range];
    if ["&&", "||"].contains(&sign) {
        return Some(Sameness::of_logic(node.range(), sign, effects::guards(right)?));
    }
    if ["<<", ">>", ">>>"].contains(&sign) {
        return (is_whole(right) && !may_be_constant(right))
            .then(|| Sameness::when(right.range(), Value::Zero));
    }
    let signs = Signs::of(sign, new)?;
    // Arithmetic with a constant nearly always changes. And javac's time doubles with each call that it finds in another.
    let is_simple = |operand: Node| {
        !may_be_constant(operand) && operand.descendants().all(|part| part.get("LeftOperand").is_none())
    };
    let is_comparable = |operand: Node| {
        (is_primitive(operand.type_name()) || operand.type_name() == UNKNOWN)
            && operand.type_name() != "boolean"
            && (signs == Signs::Boundary || is_simple(operand))
    };
    (is_comparable(left) && is_comparable(right)).then(|| Sameness::Operands {
        first: left.range(),
        second: right.range(),
        signs,
    })
}

/// With one operand from a library, javac gives no type to the sum.
fn is_text(node: Node) -> bool {
    let node = node.without_parentheses();
    let returns_text = node.call().is_some_and(|(_, callee)| callee.name() == "toString");
    node.type_name() == STRING || returns_text || node.is("PLUS") && node.children().any(is_text)
}
