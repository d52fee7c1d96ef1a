//! The operators. Each proposes edits for one node.
#![allow(non_upper_case_globals)]

mod binary;
mod call_removal;
mod condition;
mod literal;
mod return_value;
mod unary;

pub use self::condition::is_tested;
use crate::candidate::Candidate;
use crate::syntax::Node;

pub fn propose(node: Node) -> impl Iterator<Item = Candidate> {
    let operators = [
        binary::propose,
        unary::propose,
        literal::propose,
        condition::propose,
        call_removal::propose,
        return_value::propose,
    ];
    operators.into_iter().flat_map(move |propose| propose(node)).flatten()
}
