//! The `logging` rule: calls to a logger, and the checks that guard them.

use super::syntax::Node;
use crate::logging::logs;

pub fn is_logging(node: Node) -> bool {
    is_logger_call(node) || guards_only_logging(node)
}

/// A chain such as `log.atInfo().log("…")` counts as a whole.
fn is_logger_call(node: Node) -> bool {
    node.call().is_some_and(|call| {
        call.receiver
            .is_some_and(|receiver| logs(receiver.text(), call.name.text()) || is_logger_call(receiver))
    })
}

fn guards_only_logging(node: Node) -> bool {
    let only_logs = |body: Node| body.find("statements").unwrap_or(body).children().all(is_logger_call);
    let has_no_effect = |condition: Node| {
        let is_query = |name: &str| name.starts_with("is");
        condition.descendants().all(|inner| {
            !inner.is_any(&["++", "--"]) && inner.call().is_none_or(|call| is_query(call.name.text()))
        })
    };
    node.condition().is_some_and(has_no_effect)
        && node.children().filter(|child| child.is("control_structure_body")).all(only_logs)
}
