//! `call-removal`: a call whose result is unused goes.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::java::candidate::{Candidate, Shape};
use crate::java::flow::may_feed_a_catch;
use crate::java::syntax::Node;

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    node.call().filter(|(_, callee)| !["this", "super"].contains(&callee.name()))?;
    let parent = node.parent()?;
    let kept = if may_feed_a_catch(node) { format!("if (false) {};", node.text()) } else { String::new() };
    let candidate = match parent.kind() {
        "EXPRESSION_STATEMENT" if !["Initializer", "Update"].contains(&parent.role()) => {
            Candidate::statements(Operator::CallRemoval, parent, &kept)
        }
        "LAMBDA_EXPRESSION" if node.type_name() == "void" => Candidate::new(
            Operator::CallRemoval,
            Shape::SkippedBody,
            node,
            node.range(),
            &format!("{{{kept}}}"),
        ),
        _ => return None,
    };
    Some(vec![candidate.says(format!("{} is removed", excerpt(node.text())))])
}
