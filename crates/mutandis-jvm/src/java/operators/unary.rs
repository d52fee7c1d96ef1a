//! `unary-removal` and `unary-replacement`.

use mutandis_core::mutant::excerpt;
use mutandis_core::{Operator, Strength};

use crate::java::candidate::{Candidate, Shape};
use crate::java::flow::binds;
use crate::java::syntax::{Node, is_primitive, is_whole};
use crate::sameness::{Sameness, Value};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let (operand, whole) = (node.get("Expression")?, node.range());
    let first = whole.start..whole.start + 1;
    let candidate = match node.kind() {
        "LOGICAL_COMPLEMENT" | "UNARY_MINUS" | "BITWISE_COMPLEMENT" if !binds(node) => {
            // The sign also unboxes and widens, so where that could show, a harmless sign stays.
            let keeps_type = is_primitive(operand.type_name()) && operand.type_name() == node.type_name();
            let left = match node.kind() {
                "LOGICAL_COMPLEMENT" if keeps_type || is_tested(node) => "",
                "LOGICAL_COMPLEMENT" => "!!",
                _ if keeps_type => "",
                _ => "+",
            };
            let sameness = (node.is("UNARY_MINUS") && is_whole(operand))
                .then(|| Sameness::when(operand.range(), Value::Zero));
            Candidate::expression(Operator::UnaryRemoval, node, &format!("{left}{}", operand.text()))
                .same_when(node, sameness)
                .says(format!("{} becomes {}", excerpt(node.text()), excerpt(operand.text())))
        }
        "UNARY_PLUS" => Candidate::within(Operator::UnaryReplacement, node, first, "-"),
        kind if kind.ends_with("CREMENT") => {
            let sign = if kind.starts_with("PREFIX") {
                whole.start..whole.start + 2
            } else {
                whole.end - 2..whole.end
            };
            let new = if kind.ends_with("INCREMENT") { "--" } else { "++" };
            // A loop whose counter runs the wrong way is caught by any test that runs it.
            let steps_a_loop = node.parent()?.role() == "Update";
            Candidate::new(Operator::UnaryReplacement, Shape::Effect, node, sign, new)
                .only_in(if steps_a_loop { Strength::Stronger } else { Strength::Default })
        }
        _ => return None,
    };
    Some(vec![candidate])
}

fn is_tested(node: Node) -> bool {
    let node = node.with_parentheses();
    node.role() == "Condition"
        || node.parent().is_some_and(|parent| parent.is_any(&["CONDITIONAL_AND", "CONDITIONAL_OR"]))
}
