//! Constant expressions. A switch makes one an ordinary expression, which can change the program.

use super::syntax::{Node, STRING, UNKNOWN, is_primitive};

const NARROW: &[&str] =
    &["byte", "short", "char", "java.lang.Byte", "java.lang.Short", "java.lang.Character", UNKNOWN];

pub fn may_be_constant(node: Node) -> bool {
    match node.kind() {
        "NULL_LITERAL" => false,
        "IDENTIFIER" => node.is_marked("constant"),
        "MEMBER_SELECT" => {
            node.is_marked("constant")
                && node.descendants().all(|part| part.is_any(&["MEMBER_SELECT", "IDENTIFIER"]))
        }
        "TYPE_CAST" => has_simple_type(node) && node.all("Expression").all(may_be_constant),
        "PARENTHESIZED"
        | "CONDITIONAL_EXPRESSION"
        | "UNARY_PLUS"
        | "UNARY_MINUS"
        | "BITWISE_COMPLEMENT"
        | "LOGICAL_COMPLEMENT" => node.children().all(may_be_constant),
        _ => node.is_literal() || node.get("LeftOperand").is_some() && node.children().all(may_be_constant),
    }
}

fn has_simple_type(node: Node) -> bool {
    is_primitive(node.type_name()) || node.type_name() == STRING
}

/// The whole constant expression that `node` is part of, or else `node`. Switching the whole keeps
/// each arm a constant, so that its strings stay interned.
pub fn constant_around(node: Node) -> Node {
    // The parentheses of an `if` or a `switch` must stay outside.
    let mut around = node.outward().take_while(|&outer| may_be_constant(outer)).collect::<Vec<_>>();
    around.retain(|outer| !outer.is("PARENTHESIZED"));
    around.last().copied().unwrap_or(node)
}

/// Whether the program could still compile, and yet differ, if `host` were no constant.
pub fn must_stay_constant(host: Node) -> bool {
    let Some(parent) = host.with_parentheses().parent().filter(|_| may_be_constant(host)) else {
        return false;
    };
    // Between a `char` and an `int` constant, the result is a `char`.
    let narrows =
        |chooser: Node| ["int", UNKNOWN].contains(&host.type_name()) && NARROW.contains(&chooser.type_name());
    match parent.kind() {
        "VARIABLE" => parent.is_marked("final") && has_simple_type(parent),
        "CONDITIONAL_EXPRESSION" => host.with_parentheses().role() != "Condition" && narrows(parent),
        "CASE" | "YIELD" => parent.outward().find(|outer| outer.is("SWITCH_EXPRESSION")).is_some_and(narrows),
        _ => false,
    }
}
