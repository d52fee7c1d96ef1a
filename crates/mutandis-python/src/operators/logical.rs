//! `logical`: `and` and `or` trade places.

use mutandis_core::Operator;

use crate::candidate::{Candidate, regrouped};
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let token = (site.kind() == "boolean_operator").then(|| site.field("operator"))??;
    Some(vec![regrouped(Operator::Logical, site, if token.kind() == "and" { "or" } else { "and" })?])
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn a_chain_keeps_its_grouping() {
        assert_mutants(
            "x = a or b or c\ny = a and b\n",
            "logical",
            &["x = (a or b) and c", "x = (a and b) or c", "y = a or b"],
        );
    }
}
