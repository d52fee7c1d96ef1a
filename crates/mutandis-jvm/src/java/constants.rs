//! Constant expressions. A switch makes one an ordinary expression, which can change the program.

use super::syntax::{LOOPS, Node, STRING, UNKNOWN, is_primitive};

const NARROW: &[&str] =
    &["byte", "short", "char", "java.lang.Byte", "java.lang.Short", "java.lang.Character", UNKNOWN];

/// With the binary operators, these make a constant of constants.
const COMBINING: &[&str] = &[
    "PARENTHESIZED",
    "CONDITIONAL_EXPRESSION",
    "UNARY_PLUS",
    "UNARY_MINUS",
    "BITWISE_COMPLEMENT",
    "LOGICAL_COMPLEMENT",
];

pub fn may_be_constant(node: Node) -> bool {
    match node.kind() {
        "NULL_LITERAL" => false,
        "IDENTIFIER" => node.is_marked("constant"),
        "MEMBER_SELECT" => {
            node.is_marked("constant")
                && node.descendants().all(|part| part.is_any(&["MEMBER_SELECT", "IDENTIFIER"]))
        }
        "TYPE_CAST" => has_simple_type(node) && node.all("Expression").all(may_be_constant),
        _ if node.is_any(COMBINING) => node.children().all(may_be_constant),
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
    let around = node.outward().take_while(|&outer| may_be_constant(outer));
    around.filter(|outer| !outer.is("PARENTHESIZED")).last().unwrap_or(node)
}

/// Whether the program could still compile, and yet differ, if `host` were no constant.
pub fn must_stay_constant(host: Node) -> bool {
    may_be_constant(host) && constancy_matters(host)
}

/// Whether a constant condition would make the `?:` `chooser` a constant, where that matters.
pub fn would_become_constant(chooser: Node) -> bool {
    let completes = |part: &Node| {
        part.parent().is_some_and(|outer| {
            let is_other = |other: &Node| other.range() != part.range();
            (outer.get("LeftOperand").is_some() || outer.is_any(COMBINING))
                && outer.children().filter(is_other).all(may_be_constant)
        })
    };
    let mut around = chooser.get("Condition").into_iter().flat_map(Node::outward);
    around.find(|part| !completes(part)).is_some_and(constancy_matters)
}

fn constancy_matters(host: Node) -> bool {
    let placed = host.with_parentheses();
    let Some(parent) = placed.parent() else { return false };
    // Between a `char` and an `int` constant that fits one, the result is a `char`.
    let is_value =
        |part: &Node| ["TrueExpression", "FalseExpression", "Body", "Value"].contains(&part.role());
    let narrows = |chooser: Node| {
        let values = chooser.descendants().filter(|part| is_value(part) && !part.is_any(&["BLOCK", "THROW"]));
        ["int", UNKNOWN].contains(&host.type_name())
            && values.chain([chooser]).any(|part| NARROW.contains(&part.type_name()))
    };
    match parent.kind() {
        _ if placed.role() == "Guard" || placed.role() == "Condition" && parent.is_any(LOOPS) => true,
        "VARIABLE" => parent.is_marked("final") && has_simple_type(parent),
        "CONDITIONAL_EXPRESSION" => placed.role() != "Condition" && narrows(parent),
        "CASE" | "YIELD" => parent.outward().find(|outer| outer.is("SWITCH_EXPRESSION")).is_some_and(narrows),
        _ => false,
    }
}

/// The type of the variable that takes `host`, if only a constant of its own type fits there, as in `byte b = 5`.
pub fn narrowed_to(host: Node) -> Option<&'static str> {
    let placed = host.with_parentheses();
    let parent = placed.parent().filter(|_| may_be_constant(host) && is_primitive(host.type_name()))?;
    let target = match (parent.kind(), placed.role()) {
        ("VARIABLE", _) | ("ASSIGNMENT", "Expression") => parent.type_name(),
        ("NEW_ARRAY", "Initializers") => parent.name().strip_suffix("[]")?,
        ("RETURN", _) => {
            parent.outward().find(|outer| outer.is_any(&["METHOD", "LAMBDA_EXPRESSION"]))?.type_name()
        }
        _ => return None,
    };
    ["byte", "short", "char"].into_iter().find(|&narrow| narrow == target && narrow != host.type_name())
}
