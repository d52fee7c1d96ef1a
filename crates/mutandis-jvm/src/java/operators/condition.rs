//! `condition`: the condition of an `if` or a `?:` is always false, or always true.

use mutandis_core::mutant::excerpt;
use mutandis_core::{Operator, Strength};

use crate::java::candidate::{Candidate, Shape};
use crate::java::constants::would_become_constant;
use crate::java::effects;
use crate::java::flow::{binds_when, may_feed_a_catch};
use crate::java::syntax::Node;
use crate::sameness::{Sameness, Value};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let condition = node
        .get("Condition")
        .filter(|_| node.is_any(&["IF", "CONDITIONAL_EXPRESSION"]))?
        .without_parentheses();
    let code = condition.text();
    let is_folded = node.is("CONDITIONAL_EXPRESSION") && would_become_constant(node);
    let force = |(value, strength): (bool, Strength)| {
        let sign = if value { "||" } else { "&&" };
        let candidate = if binds_when(condition, !value) {
            let kept = format!("({code}) {sign} {value}");
            Candidate::new(Operator::Condition, Shape::Forced(value), condition, condition.range(), &kept)
        } else if may_feed_a_catch(condition) {
            Candidate::expression(Operator::Condition, condition, &format!("{value} {sign} ({code})"))
        } else {
            Candidate::expression(Operator::Condition, condition, &value.to_string())
        };
        let shape = if is_folded { Shape::Unswitchable } else { candidate.shape.clone() };
        let is = Value::Truth(value);
        let sameness =
            effects::guards(condition).map(|guards| Sameness::Value { of: condition.range(), is, guards });
        Candidate { shape, ..candidate }
            .same_when(condition, sameness)
            .only_in(strength)
            .says(format!("{} is always {value}", excerpt(code)))
    };
    // A branch that uses a pattern's variables cannot be taken without them.
    let values = [(false, Strength::Default), (true, Strength::Stronger)];
    Some(values.into_iter().filter(|&(value, _)| !binds_when(condition, value)).map(force).collect())
}
