//! `condition`: the condition of an `if` is always true, or always false.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::kotlin::candidate::{Candidate, Shape, in_place_of};
use crate::kotlin::effects;
use crate::kotlin::flow::{establishes_facts, facts};
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::sameness::Value;

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let condition = node.condition().filter(|condition| !condition.is_literal())?;
    let known = facts(condition);
    let must_run = known.any() || establishes_facts(condition);
    let force = |value: bool| match must_run {
        true => forced(Operator::Condition, condition, value),
        false => Candidate::new(Operator::Condition, condition, condition, [value.to_string().as_str()])
            .same_when(effects::sameness(condition, Value::Truth(value)))
            .says(always(condition, value)),
    };
    let possible = [(true, !known.when_true), (false, !known.when_false)];
    Some(possible.into_iter().filter(|&(_, possible)| possible).map(|(value, _)| force(value)).collect())
}

/// The condition still runs, so the compiler keeps what it learns on the side that is now dead.
pub fn forced(operator: Operator, condition: Node, value: bool) -> Candidate {
    let loose = condition.is_any(&["disjunction_expression", "if_expression"])
        || condition.descendants().any(|inner| inner.is("jump_expression"));
    let mut pieces =
        if loose { vec!["(".into(), condition.into(), ")".into()] } else { vec![condition.into()] };
    pieces.push(if value { " || true" } else { " && false" }.into());
    Candidate::new(operator, condition, condition, in_place_of(condition, pieces))
        .shaped(Shape::Forced(value))
        .says(always(condition, value))
}

fn always(condition: Node, value: bool) -> String {
    format!("{} is always {value}", excerpt(condition.text()))
}

/// Whether forcing `check` forces a whole `if` the same way, which this operator already does.
pub fn is_forced_with_its_if(check: Node, value: bool) -> bool {
    let passes_on =
        ["parenthesized_expression", if value { "disjunction_expression" } else { "conjunction_expression" }];
    let whole = check.ancestors().take_while(|outer| outer.is_any(&passes_on)).last().unwrap_or(check);
    whole.parent().and_then(Node::condition) == Some(whole)
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_plain_condition_is_forced_both_ways() {
        assert_in_body("if (a > b) g()", "condition", &["if (true) g()", "if (false) g()"]);
    }

    #[test]
    fn a_smart_cast_allows_only_the_way_that_keeps_it() {
        assert_in_body("if (n != null) g(n.length)", "condition", &["if (n != null && false) g(n.length)"]);
        assert_in_body(
            "if (n == null || x) return\ng(n.length)",
            "condition",
            &["if ((n == null || x) || true) return"],
        );
    }
}
