//! `return-value`: a function or a lambda returns `None`.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::candidate::Candidate;
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let is_result = (site.parent_is(&["return_statement"]) && !site.node.is_extra())
        || (site.parent_is(&["lambda"]) && site.is_field("body"));
    let is_constant = ["none", "true", "false", "integer", "float"].contains(&site.kind());
    let says = format!("None is returned instead of {}", excerpt(site.text()));
    (is_result && !is_constant)
        .then(|| vec![Candidate::new(Operator::ReturnValue, site, site.node, "None").says(says)])
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn a_constant_is_left_to_the_literal_operator() {
        assert_mutants(
            "def f():\n  g = lambda a: a\n  if g: return True\n  return(a), b\n",
            "return-value",
            &["g = lambda a: None", "return None"],
        );
    }
}
