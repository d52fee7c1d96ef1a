//! The operators. Each looks at one node, and proposes edits that should compile on their own.

mod arithmetic;
mod assignment;
mod branch_removal;
mod call_removal;
mod condition;
mod elvis_removal;
mod exception;
mod first_last;
mod functional;
mod label_removal;
mod literal;
mod logical;
mod not_null_assertion;
mod relational;
mod return_value;
mod unary_removal;
mod unary_replacement;

use super::candidate::Candidate;
use super::index::Index;
use super::syntax::Node;

/// An operator gives `None` for a node that is not its kind of site.
type Propose = fn(Node, &Index) -> Option<Vec<Candidate>>;

const OPERATORS: &[Propose] = &[
    arithmetic::propose,
    relational::propose,
    assignment::propose,
    logical::propose,
    unary_removal::propose,
    unary_replacement::propose,
    not_null_assertion::propose,
    elvis_removal::propose,
    literal::propose,
    exception::propose,
    branch_removal::propose,
    label_removal::propose,
    first_last::propose,
    functional::propose,
    call_removal::propose,
    condition::propose,
    return_value::propose,
];

pub fn propose(node: Node, index: &Index) -> Vec<Candidate> {
    OPERATORS.iter().filter_map(|operator| operator(node, index)).flatten().collect()
}
