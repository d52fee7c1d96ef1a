//! `branch-removal`: a branch of a `when` is no longer taken, or does nothing.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::kotlin::candidate::{Candidate, Piece, Shape};
use crate::kotlin::effects;
use crate::kotlin::flow::{establishes_facts, facts};
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::usage::is_discarded;
use crate::sameness::Value;

pub fn propose(entry: Node, index: &Index) -> Option<Vec<Candidate>> {
    let condition = entry.is("when_entry").then(|| entry.find("when_condition"))??;
    let (when, body) = (entry.parent()?, entry.find("control_structure_body")?);
    let label = excerpt(&entry.file_text()[entry.start()..entry.find("->")?.start()]);
    let otherwise = when
        .children()
        .find(|other| other.find("else").is_some())
        .and_then(|other| other.find("control_structure_body"));
    let mut removal = Candidate::new(Operator::BranchRemoval, body, entry, [""])
        .says(format!("the branch for {label} is removed"));

    if let Some(rest) = entry.file_text()[entry.end()..].trim_start().strip_prefix(';') {
        removal.edit.end = entry.file_text().len() - rest.len();
    }
    if when.find("when_subject").is_none() {
        let removable = !facts(condition.child(0)?).when_false
            && !establishes_facts(condition)
            && (otherwise.is_some() || is_discarded(when));
        let tested = condition.child(0).filter(|&tested| !facts(tested).any());
        let sameness = tested.and_then(|tested| effects::sameness(tested, Value::Truth(false)));
        return removable.then(|| {
            vec![Candidate { host: condition.range(), sameness, ..removal.shaped(Shape::Skipped) }]
        });
    }
    let candidate = match otherwise {
        Some(otherwise) if otherwise.text() == body.text() => return None,
        Some(otherwise) if has_distinct_literals(when) && !excludes_null(entry) => {
            removal.shaped(Shape::Branch(vec![otherwise.into()]))
        }
        Some(_) if narrows_for_else(when) => return None,
        // A later branch might match too, so removing this one need not lead to `else`.
        Some(otherwise) => {
            replace_body(body, otherwise.into()).says(format!("the branch for {label} does what else does"))
        }
        None if is_discarded(when) && can_be_emptied(body, index) => {
            replace_body(body, "{}".into()).says(format!("the branch for {label} does nothing"))
        }
        None => return None,
    };
    Some(vec![candidate])
}

fn replace_body(body: Node, new: Piece) -> Candidate {
    Candidate::new(Operator::BranchRemoval, body, body, [new.clone()]).shaped(Shape::Branch(vec![new]))
}

fn conditions(when: Node) -> impl Iterator<Item = Node> {
    when.children()
        .flat_map(Node::children)
        .filter(|child| child.is_any(&["when_condition", "guard_condition"]))
}

fn has_distinct_literals(when: Node) -> bool {
    let mut seen = std::collections::HashSet::new();
    conditions(when).all(|condition| {
        condition.child(0).is_some_and(Node::is_literal)
            && !condition.text().contains('$')
            && seen.insert(condition.text())
    })
}

fn excludes_null(entry: Node) -> bool {
    entry.children().any(|condition| condition.is("when_condition") && condition.text() == "null")
}

/// Past `null ->` or `!is T ->`, the `else` branch may rely on a smart cast.
fn narrows_for_else(when: Node) -> bool {
    conditions(when).any(|condition| condition.text() == "null" || condition.text().starts_with("!is"))
}

fn can_be_emptied(body: Node, index: &Index) -> bool {
    let last = body.find("statements").unwrap_or(body).last_child();
    let is_idle = |last: Node| ["}", "Unit"].contains(&last.text());
    let leaves = |last: Node| {
        last.descendants().any(|inner| {
            inner.is("jump_expression")
                || inner.call().is_some_and(|call| index.may_never_return(call.name.text()))
        })
    };
    last.is_some_and(|last| !is_idle(last) && !leaves(last)) && !establishes_facts(body)
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_branch_for_a_literal_is_removed() {
        assert_in_body(
            "g(when (a) { 1 -> x; 2 -> z; else -> z })",
            "branch-removal",
            &["g(when (a) {  2 -> z; else -> z })"],
        );
    }

    #[test]
    fn a_branch_that_may_overlap_another_does_what_else_does() {
        assert_in_body("g(when (o) {\nis A -> x\nelse -> z\n})", "branch-removal", &["is A -> z"]);
    }

    #[test]
    fn an_exhaustive_statement_keeps_its_branch_but_empties_it() {
        assert_in_body(
            "when (e) {\nE.A -> g()\nE.B -> return\nE.C -> {}\n}",
            "branch-removal",
            &["E.A -> {}"],
        );
    }

    #[test]
    fn a_branch_that_rules_out_null_for_the_others_stays() {
        assert_in_body("g(when {\nn == null -> x\na > b -> y\nelse -> n.length\n})", "branch-removal", &[""]);
    }
}
