//! `condition`: the condition of an `if` or a `?:` is always false, or always true.

use clang_sys::*;
use mutandis_core::mutant::excerpt;
use mutandis_core::{Operator, Strength};

use crate::candidate::{Candidate, Shape};
use crate::same_value::Same;
use crate::syntax::Node;

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let is_literal = node.bare().is(&[CXCursor_IntegerLiteral, CXCursor_CXXBoolLiteralExpr]);
    if !is_condition(node)
        || is_literal
        || !node.parent()?.is(&[CXCursor_IfStmt, CXCursor_ConditionalOperator])
    {
        return None;
    }
    let force = |(value, strength): (bool, Strength)| {
        let forced = Candidate::new(Operator::Condition, node, node.tokens(), truth(node, value))?;
        let description = format!("{} is always {value}", excerpt(forced.original()));
        Some(
            forced
                .same(Same::WhenTruthIs(node, value))
                .shaped(Shape::Truth)
                .only_in(strength)
                .says(description),
        )
    };
    [(false, Strength::Default), (true, Strength::Stronger)].into_iter().map(force).collect()
}

pub fn truth(node: Node, value: bool) -> &'static str {
    [["0", "1"], ["false", "true"]][usize::from(node.tree.is_cpp)][usize::from(value)]
}

fn is_condition(node: Node) -> bool {
    let Some(parent) = node.parent().filter(|_| node.cursor().is_expression()) else { return false };
    let (before, after) = (node.word(-1), node.tree.unit.spelling(node.end()));
    match parent.kind() {
        CXCursor_ConditionalOperator => node.start() == parent.start() && after == "?",
        CXCursor_IfStmt | CXCursor_WhileStmt | CXCursor_DoStmt => matches!(before, "(" | ";") && after == ")",
        CXCursor_ForStmt => before == ";" && after == ";",
        _ => false,
    }
}

/// Whether only the truth of the expression matters.
pub fn is_tested(node: Node) -> bool {
    let node = node.enclosed();
    let is_logical = |parent: Node| {
        parent.kind() == CXCursor_BinaryOperator && matches!(parent.operands(), Some((_, "&&" | "||", _)))
    };
    is_condition(node) || node.parent().is_some_and(is_logical)
}
