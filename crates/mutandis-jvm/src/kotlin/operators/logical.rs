//! `logical`: `&&` and `||` trade places.

use mutandis_core::Operator;

use crate::kotlin::candidate::{Candidate, Piece, in_place_of};
use crate::kotlin::effects;
use crate::kotlin::flow::{establishes_facts, facts};
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::sameness::Sameness;

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let (left, token, right) = node.operands()?;
    let new = match token.text() {
        "&&" => "||",
        "||" => "&&",
        _ => return None,
    };
    if facts(node).any() || facts(left).any() || establishes_facts(right) {
        return None;
    }
    let regrouped = |side: Node| {
        if side.is("disjunction_expression") {
            vec!["(".into(), side.into(), ")".into()]
        } else {
            vec![side.into()]
        }
    };
    let candidate = if node.parent_is("conjunction_expression")
        || [left, right].iter().any(|side| side.is("disjunction_expression"))
    {
        let middle = vec![
            Piece::Source(left.end()..token.start()),
            new.into(),
            Piece::Source(token.end()..right.start()),
        ];
        let pieces = in_place_of(node, [regrouped(left), middle, regrouped(right)].concat());
        Candidate::new(Operator::Logical, node, node, pieces).says(format!("{} becomes {new}", token.text()))
    } else {
        Candidate::swap(Operator::Logical, node, token, new)
    };
    let sameness =
        effects::guards(right).map(|guards| Sameness::of_logic(node.range(), token.text(), guards));
    Some(vec![candidate.same_when(sameness)])
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_chain_keeps_its_grouping() {
        assert_in_body("g(x && y && z)", "logical", &["g((x || y) && z)", "g(x && y || z)"]);
        assert_in_body("g(x || y || z)", "logical", &["g((x || y) && z)", "g(x && y || z)"]);
    }

    #[test]
    fn an_operator_that_carries_a_smart_cast_is_left_alone() {
        assert_in_body("g(n != null && n.isEmpty())", "logical", &[]);
    }
}
