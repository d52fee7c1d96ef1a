//! `subscript`: looking an item up gives `None`.

use mutandis_core::Operator;

use super::call::is_dereferenced;
use crate::candidate::Candidate;
use crate::syntax::Site;

const GROUPS: &[&str] = &[
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
    "expression_list",
    "tuple",
    "list",
    "parenthesized_expression",
];

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let is_read = site.kind() == "subscript" && !is_dereferenced(site) && !is_target(site);
    // As in `List[int]` and `Generic[T]`.
    let names_a_type = || {
        site.text()
            .split('[')
            .next()
            .and_then(|head| head.rsplit('.').next())
            .is_some_and(|name| name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase))
    };
    (is_read && !names_a_type()).then(|| vec![Candidate::new(Operator::Subscript, site, site.node, "None")])
}

fn is_target(site: Site) -> bool {
    let whole = site.outward().find(|outer| !outer.parent_is(GROUPS)).unwrap_or(site);
    whole.parent_is(&["delete_statement", "as_pattern_target"])
        || (whole.is_field("left")
            && whole.parent_is(&["assignment", "augmented_assignment", "for_statement", "for_in_clause"]))
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn only_an_item_that_is_read_becomes_none() {
        assert_mutants(
            "a[i], b = c[i], d\ndel a[i], a[j]\na[i] += b\nT = List[int]\n",
            "subscript",
            &["a[i], b = None, d"],
        );
    }
}
