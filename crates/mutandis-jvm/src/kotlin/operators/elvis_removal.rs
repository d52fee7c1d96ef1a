//! `elvis-removal`: `x ?: fallback` becomes `x!!`. Plain `x` would rarely compile.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::kotlin::candidate::{Candidate, Piece, Shape};
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let (value, _, fallback) = node.is("elvis_expression").then(|| node.operands())??;
    // The fallback may be what makes the variable's type wide enough for its later values.
    let types_a_variable = node.parent().is_some_and(|parent| {
        parent.find("binding_pattern_kind").is_some_and(|kind| kind.text() == "var")
            && parent.declared_type().is_none()
    });
    if types_a_variable && !fallback.is_literal() && !fallback.is("jump_expression") {
        return None;
    }
    let mut candidate = if value.is_binary() || value.is("prefix_expression") {
        Candidate::new(Operator::ElvisRemoval, node, node, ["(".into(), Piece::from(value), ")!!".into()])
    } else {
        Candidate {
            edit: value.end()..node.end(),
            ..Candidate::new(Operator::ElvisRemoval, node, node, ["!!"])
        }
    };
    candidate.host = fallback.range();
    Some(vec![
        candidate.shaped(Shape::NullFailure).says(format!("?: {} becomes !!", excerpt(fallback.text()))),
    ])
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_fallback_becomes_an_assertion() {
        assert_in_body(
            "val x = n ?: return\ng(y as? Int ?: 0)\nvar z = n ?: other",
            "elvis-removal",
            &["val x = n!!", "g((y as? Int)!!)"],
        );
    }
}
