//! The `logging` rule: calls to a logger, and the checks that guard them.

use super::syntax::Node;
use crate::logging::logs;

pub fn is_logging(node: Node) -> bool {
    is_logger_call(node) || guards_only_logging(node)
}

/// A chain such as `log.atInfo().log("…")` counts as a whole.
fn is_logger_call(node: Node) -> bool {
    let Some((Some(receiver), callee)) = node.call() else { return false };
    logs(receiver.text(), callee.name())
        || receiver.type_name().ends_with(".Logger") && logs("log", callee.name())
        || is_logger_call(receiver)
}

fn only_logs(statement: Node) -> bool {
    match statement.kind() {
        "BLOCK" => statement.children().all(only_logs),
        _ => statement.is("EXPRESSION_STATEMENT") && statement.children().all(is_logger_call),
    }
}

fn guards_only_logging(node: Node) -> bool {
    let has_no_effect = |part: Node| {
        !["CREMENT", "ASSIGNMENT"].iter().any(|end| part.kind().ends_with(end))
            && part.call().is_none_or(|(_, callee)| callee.name().starts_with("is"))
    };
    node.is("IF")
        && node.children().all(|part| match part.role() {
            "Condition" => part.descendants().all(has_no_effect),
            _ => only_logs(part),
        })
}
