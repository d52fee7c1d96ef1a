//! `exception`: a new exception of another type is thrown.

use mutandis_core::Operator;

use crate::java::candidate::{Candidate, Shape};
use crate::java::flow::may_feed_a_catch;
use crate::java::syntax::{Node, STRING};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let made = node.get("Expression").filter(|made| node.is("THROW") && made.is("NEW_CLASS"))?;
    let old = made.get("Identifier")?.text();
    let new = if old.rsplit('.').next() == Some("RuntimeException") { "Error" } else { "RuntimeException" };
    let message = made.get("Arguments").filter(|first| first.type_name() == STRING).map_or("", Node::text);
    let thrown = format!("new {new}({message})");
    let candidate = if may_feed_a_catch(node) {
        Candidate::statements(
            Operator::Exception,
            node,
            &format!("if (true) throw {thrown}; else {}", node.text()),
        )
    } else {
        Candidate::new(Operator::Exception, Shape::Statement, node, made.range(), &thrown)
    };
    Some(vec![candidate.says(format!("{old} becomes {new}"))])
}
