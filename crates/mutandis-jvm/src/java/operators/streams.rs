//! `functional` and `first-last`: a stream loses a stage, or a call becomes its opposite.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::java::candidate::Candidate;
use crate::java::flow::may_feed_a_catch;
use crate::java::syntax::{Node, UNKNOWN};

const STAGES: &[&str] = &["filter", "distinct", "sorted", "limit", "skip", "peek", "takeWhile", "dropWhile"];

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let (Some(receiver), callee) = node.call()? else { return None };
    if node.parent()?.is("EXPRESSION_STATEMENT") {
        return None;
    }
    let name = callee.name();
    let is_optional_filter = name == "filter" && receiver.type_name() == "java.util.Optional";
    if STAGES.contains(&name) && (is_stream(receiver) || is_optional_filter) && !may_feed_a_catch(node) {
        let stage = receiver.range().end..node.range().end;
        let removed = format!("{} is removed", excerpt(&node.tree.text[stage.clone()]));
        return Some(vec![Candidate::within(Operator::Functional, node, stage, "").says(removed)]);
    }
    let is_collection = node.name().starts_with("java.util.");
    let (last, first) = (name.replace("First", "Last"), name.replace("Last", "First"));
    let (operator, new) = match name {
        "anyMatch" if is_stream(receiver) => (Operator::Functional, "allMatch"),
        "allMatch" | "noneMatch" if is_stream(receiver) => (Operator::Functional, "anyMatch"),
        "min" if is_stream(receiver) => (Operator::FirstLast, "max"),
        "max" if is_stream(receiver) => (Operator::FirstLast, "min"),
        "getFirst" | "peekFirst" | "pollFirst" | "removeFirst" if is_collection => {
            (Operator::FirstLast, last.as_str())
        }
        "getLast" | "peekLast" | "pollLast" | "removeLast" if is_collection => {
            (Operator::FirstLast, first.as_str())
        }
        _ => return None,
    };
    let end = callee.range().end;
    Some(vec![Candidate::within(operator, node, end - name.len()..end, new)])
}

fn is_stream(node: Node) -> bool {
    match (node.type_name(), node.call()) {
        (UNKNOWN, Some((Some(receiver), callee))) => {
            let is_stage = STAGES.contains(&callee.name())
                || callee.name().starts_with("map")
                || callee.name() == "flatMap";
            callee.name() == "stream" && node.get("Arguments").is_none() || is_stage && is_stream(receiver)
        }
        (name, _) => name.starts_with("java.util.stream.") && name.ends_with("Stream"),
    }
}
