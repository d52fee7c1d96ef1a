//! `loop-control`: `break` and `continue` trade places.

use mutandis_core::Operator;

use crate::candidate::Candidate;
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let other = match site.kind() {
        "break_statement" => "continue",
        "continue_statement" => "break",
        _ => return None,
    };
    Some(vec![Candidate::new(Operator::LoopControl, site, site.node, other)])
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn each_becomes_the_other() {
        assert_mutants(
            "for a in b:\n  if a: break\n  continue\n",
            "loop-control",
            &["if a: continue", "break"],
        );
    }
}
