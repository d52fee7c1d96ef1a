//! `call-removal` and `call-result`: a call does not happen, and gives `None`.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::candidate::Candidate;
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let is_call = match site.kind() {
        "call" => !site.parent_is(&["await", "decorator"]),
        "await" => site.node.named_child(0).is_some_and(|awaited| awaited.kind() == "call"),
        _ => false,
    };
    if !is_call || is_dereferenced(site) {
        return None;
    }
    Some(vec![match site.parent_is(&["expression_statement"]) {
        true => Candidate::new(Operator::CallRemoval, site, site.node, "None")
            .says(format!("{} is removed", excerpt(site.text()))),
        false => Candidate::new(Operator::CallResult, site, site.node, "None"),
    }])
}

/// `None` would raise at once there, which shows only that the line runs.
pub fn is_dereferenced(site: Site) -> bool {
    site.is_field("object")
        || site.is_field("function")
        || (site.parent_is(&["subscript"]) && site.is_field("value"))
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn a_statement_is_removed_with_its_await() {
        assert_mutants("async def f():\n  await g()\n  x = g()\n", "call-removal", &["None"]);
    }

    #[test]
    fn a_result_becomes_none_unless_that_could_only_raise() {
        assert_mutants("x = g().h()\n", "call-result", &["x = None"]);
    }
}
