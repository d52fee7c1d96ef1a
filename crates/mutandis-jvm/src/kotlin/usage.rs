//! Where an expression stands: whether its value is used, and whether it must stay as it is.

use super::syntax::Node;

/// Library functions that do nothing with their lambda's result.
const IGNORE_RESULT: &[&str] = &[
    "forEach",
    "forEachIndexed",
    "onEach",
    "apply",
    "also",
    "repeat",
    "buildString",
    "buildList",
    "buildSet",
    "buildMap",
    "launch",
    "thread",
    "forEachLine",
    "onSuccess",
    "onFailure",
    "collect",
];
/// Library functions whose result is their lambda's.
const PASS_RESULT_ON: &[&str] = &["let", "run", "with", "use", "synchronized", "withLock", "withContext"];

pub fn is_discarded(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match parent.kind() {
        "statements" => parent.last_child() != Some(node) || is_discarded(parent),
        "function_body" => node.is("statements"),
        "anonymous_initializer" | "secondary_constructor" | "finally_block" => true,
        "for_statement" | "while_statement" | "do_while_statement" => node.is("control_structure_body"),
        "if_expression" => {
            node.is("control_structure_body") && (parent.find("else").is_none() || is_discarded(parent))
        }
        "when_entry" => node.is("control_structure_body") && parent.parent().is_some_and(is_discarded),
        "control_structure_body" | "try_expression" | "catch_block" => is_discarded(parent),
        "lambda_literal" => parent.call_of_lambda().is_some_and(|outer| {
            let name = outer.call().map_or("", |call| call.name.text());
            IGNORE_RESULT.contains(&name) || (PASS_RESULT_ON.contains(&name) && is_discarded(outer))
        }),
        _ => false,
    }
}

/// Annotations and contracts are read by the compiler, not run.
pub fn is_inert(node: Node) -> bool {
    node.is_any(&["annotation", "file_annotation", "import_list", "package_header"])
        || (node.is("class_declaration") && node.has_modifier("annotation"))
        || node.is("property_declaration")
            && node.find("variable_declaration").is_some_and(|own| own.text().starts_with("serialVersionUID"))
        || node.call().is_some_and(|call| {
            call.name.text() == "contract" && call.receiver.is_none() && call.lambda.is_some()
        })
}

/// The largest expression around `node` that is made of integer literals alone. It takes its type
/// from its context, as in `val x: Long = 60 * 1000`, and only as a whole.
pub fn constant_around(node: Node) -> Node {
    node.ancestors().take_while(|&outer| is_made_of_integers(outer)).last().unwrap_or(node)
}

pub fn is_made_of_integers(node: Node) -> bool {
    node.descendants().all(|part| match part.kind() {
        "simple_identifier" => {
            part.parent_is("infix_expression")
                && ["shl", "shr", "ushr", "and", "or", "xor"].contains(&part.text())
        }
        kind => {
            ["integer_literal", "hex_literal", "bin_literal", "(", ")", "+", "-", "*", "/", "%"]
                .contains(&kind)
                || ["prefix", "parenthesized", "additive", "multiplicative", "infix"]
                    .contains(&kind.trim_end_matches("_expression"))
        }
    })
}
