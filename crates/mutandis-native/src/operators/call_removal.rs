//! `call-removal`: a call whose result is unused goes.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::candidate::{Candidate, Shape};
use crate::syntax::Node;

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let is_hint = |callee: &str| {
        ["__builtin_unreachable", "__builtin_prefetch"].contains(&callee)
            || callee.starts_with("__builtin_va_")
    };
    if !node.is_statement()
        || is_hint(&node.written().callee()?)
        || node.tree.unit.spelling(node.end()) != ";"
    {
        return None;
    }
    let removal = Candidate::new(Operator::CallRemoval, node, node.tokens(), "(void)0")?;
    let description = format!("{} is removed", excerpt(removal.original()));
    Some(vec![removal.shaped(Shape::Statement).says(description)])
}
