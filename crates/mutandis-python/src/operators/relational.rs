//! `relational`: a comparison moves its boundary, or gives the opposite answer.

use mutandis_core::Operator;
use mutandis_core::Strength::Default;
use mutandis_core::operator::other_comparisons;

use crate::candidate::Candidate;
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    (site.kind() == "comparison_operator").then_some(())?;
    let mut candidates = Vec::new();
    for token in site.node.children_by_field_name("operators", &mut site.node.walk()) {
        let signs = match token.kind() {
            "in" => &[("not in", Default)],
            "not in" => &[("in", Default)],
            "is" => &[("is not", Default)],
            "is not" => &[("is", Default)],
            sign => other_comparisons(sign),
        };
        candidates.extend(signs.iter().map(|&(new, strength)| {
            Candidate::new(Operator::Relational, site, token, new).only_in(strength)
        }));
    }
    Some(candidates)
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn each_link_of_a_chain_is_a_site() {
        assert_mutants(
            "a < b not  in c is d\n",
            "relational",
            &["a <= b not  in c is d", "a < b in c is d", "a < b not  in c is not d"],
        );
    }
}
