//! The operators. Each looks at one node.

mod binary;
mod call;
mod condition;
mod decorator_removal;
mod literal;
mod logical;
mod loop_control;
mod relational;
mod return_value;
mod subscript;
mod unary;

use crate::candidate::Candidate;
use crate::syntax::Site;

/// An operator gives `None` for a node that is not its kind of site.
type Propose = fn(Site) -> Option<Vec<Candidate>>;

/// Where two propose the same edit, the earlier one keeps it.
const OPERATORS: &[Propose] = &[
    binary::propose,
    relational::propose,
    logical::propose,
    unary::propose,
    literal::propose,
    loop_control::propose,
    return_value::propose,
    call::propose,
    subscript::propose,
    condition::propose,
    decorator_removal::propose,
];

pub fn propose(site: Site) -> Vec<Candidate> {
    OPERATORS
        .iter()
        .filter(|_| site.node.is_named())
        .filter_map(|operator| operator(site))
        .flatten()
        .collect()
}
