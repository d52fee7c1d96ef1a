//! `relational`: a comparison moves its boundary, or gives the opposite answer.

use mutandis_core::Operator;
use mutandis_core::Strength::Default;
use mutandis_core::operator::other_comparisons;

use super::condition::{forced, is_forced_with_its_if};
use crate::kotlin::candidate::Candidate;
use crate::kotlin::flow::facts;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::usage::is_made_of_integers;
use crate::sameness::{Sameness, Signs};

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let (left, token, right) = node
        .is_any(&["comparison_expression", "equality_expression", "check_expression"])
        .then(|| node.operands())??;
    let known = facts(node);
    if known.any() {
        let value = known.when_false;
        return (!is_forced_with_its_if(node, value))
            .then(|| vec![forced(Operator::Relational, node, value)]);
    }
    // The grammar splits `!is` and `!in` in two.
    let edit = token.start()..right.previous_sibling()?.end();
    let sign = &node.file_text()[edit.clone()];
    let signs = match sign {
        "===" => &[("!==", Default)],
        "!==" => &[("===", Default)],
        "in" => &[("!in", Default)],
        "!in" => &[("in", Default)],
        "is" => &[("!is", Default)],
        "!is" => &[("is", Default)],
        sign => other_comparisons(sign),
    };
    let mutate = |&(new, strength): &(&str, _)| Candidate {
        edit: edit.clone(),
        sameness: Signs::of(sign, new).and_then(|signs| sameness(left, right, signs)),
        ..Candidate::new(Operator::Relational, node, token, [new]).only_in(strength)
    };
    Some(signs.iter().map(mutate).collect())
}

fn sameness(left: Node, right: Node, signs: Signs) -> Option<Sameness> {
    let against = |operand: Node, literal: Node| {
        let literal =
            Some(format!("({}).toLong()", literal.text())).filter(|text| !text.contains(['\n', '\r']))?;
        Some(Sameness::Against { operand: operand.range(), literal })
    };
    match [left, right].map(is_made_of_integers) {
        [false, false] => Some(Sameness::Operands { first: left.range(), second: right.range(), signs }),
        [false, true] => against(left, right),
        [true, false] => against(right, left),
        [true, true] => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn an_ordering_moves_its_boundary_and_other_checks_are_negated() {
        assert_in_body(
            "g(a < b)\ng(a == b)\ng(c !in s)\ng(n is String)",
            "relational",
            &["g(a <= b)", "g(a != b)", "g(c in s)", "g(n !is String)"],
        );
    }

    #[test]
    fn a_null_check_that_later_code_needs_is_forced_and_not_negated() {
        assert_in_body(
            "g(n != null && n.isEmpty())",
            "relational",
            &["g((n != null && false) && n.isEmpty())"],
        );
    }
}
