//! `not-null-assertion`: `x!!.f()` becomes `x?.f()`, where a null result does no harm.

use mutandis_core::mutant::excerpt;
use mutandis_core::{Operator, Strength};

use super::return_value::declared_result;
use crate::kotlin::candidate::{Candidate, Piece, Shape};
use crate::kotlin::flow::is_used_later;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::usage::is_discarded;
use crate::sameness::{Sameness, Value};

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let (value, token) = node.is("postfix_expression").then(|| node.child(0).zip(node.child(1)))??;
    if token.text() != "!!" || is_used_later(value) {
        return None;
    }
    // Where the type may differ, so may the overload that is called.
    let sameness = |shape: &Shape| {
        (*shape != Shape::LooselyTyped).then(|| Sameness::when(value.range(), Value::NotNull))
    };
    let access = node
        .parent()
        .filter(|parent| parent.is_any(&["navigation_expression", "directly_assignable_expression"]));
    let Some(access) = access.filter(|access| {
        access.children().len() == 2 && access.child(1).is_some_and(|suffix| suffix.text().starts_with('.'))
    }) else {
        let (shape, strength) = if tolerates_null(node) {
            (Shape::Expression, Strength::Default)
        } else {
            (Shape::LooselyTyped, Strength::All)
        };
        let says = format!("{0}!! becomes {0}", excerpt(value.text()));
        return Some(vec![
            Candidate::new(Operator::NotNullAssertion, node, token, [""])
                .says(says)
                .same_when(sameness(&shape))
                .only_in(strength)
                .shaped(shape),
        ]);
    };
    let mut whole = access;
    while whole.is_callee() || whole.is("directly_assignable_expression") {
        whole = whole.parent()?;
    }
    let (shape, strength) = match () {
        () if whole.is("assignment") || is_discarded(whole) => (Shape::Statement, Strength::Default),
        () if tolerates_null(whole) => (Shape::Expression, Strength::Default),
        () => (Shape::LooselyTyped, Strength::All),
    };
    // A line break may stand between `!!` and the dot.
    let dot = access.child(1)?.start();
    let candidate = Candidate::new(
        Operator::NotNullAssertion,
        whole,
        token,
        [Piece::Source(token.end()..dot), "?".into()],
    );
    Some(vec![
        Candidate { edit: token.start()..dot, ..candidate }
            .says("!!. becomes ?.".into())
            .same_when(sameness(&shape))
            .shaped(shape)
            .only_in(strength),
    ])
}

fn tolerates_null(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    parent.is_any(&["equality_expression", "interpolated_expression"])
        || (parent.is("elvis_expression") && parent.child(0) == Some(node))
        || declared_result(node).is_some_and(|written| written.is("nullable_type"))
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::{assert_in_body, assert_mutants};

    #[test]
    fn an_assertion_becomes_a_safe_call_where_null_can_go() {
        assert_in_body(
            "x!!.close()\ng(y!!.size)\ng(z!!.size == 1)",
            "not-null-assertion",
            &["x?.close()", "g(z?.size == 1)"],
        );
        assert_mutants("fun f(x: A?): A? = x!!\n", "not-null-assertion", &["fun f(x: A?): A? = x"]);
    }

    #[test]
    fn an_assertion_that_later_code_relies_on_is_left_alone() {
        assert_in_body("n!!.trim()\ng(n.length)", "not-null-assertion", &[]);
    }
}
