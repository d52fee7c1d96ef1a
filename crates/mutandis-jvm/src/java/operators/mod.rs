//! The operators. Each looks at one node, and proposes edits that should compile on their own.

mod binary;
mod branch_removal;
mod call_removal;
mod condition;
mod exception;
mod literal;
mod return_value;
mod streams;
mod unary;

use super::candidate::Candidate;
use super::syntax::Node;

/// An operator gives `None` for a node that is not its kind of site.
type Propose = fn(Node) -> Option<Vec<Candidate>>;

const OPERATORS: &[Propose] = &[
    binary::propose,
    unary::propose,
    literal::propose,
    exception::propose,
    streams::propose,
    call_removal::propose,
    condition::propose,
    return_value::propose,
    branch_removal::propose,
];

pub fn propose(node: Node) -> Vec<Candidate> {
    OPERATORS.iter().filter_map(|operator| operator(node)).flatten().collect()
}
