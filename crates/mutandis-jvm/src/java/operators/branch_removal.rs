//! `branch-removal`: a switch's branch does nothing, or does what `default` does.

use mutandis_core::mutant::excerpt;
use mutandis_core::{Operator, Strength};

use crate::java::candidate::{Candidate, Shape};
use crate::java::flow::may_feed_a_catch;
use crate::java::syntax::Node;

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let switch = node.parent().filter(|_| node.is("CASE") && !node.text().starts_with("default"))?;
    let first = node.get("Body").or(node.get("Statements"))?;
    let label = excerpt(
        node.tree.text[node.range().start..first.range().start].trim_end().trim_end_matches([':', '-', '>']),
    );
    let candidate = if switch.is("SWITCH") {
        does_nothing(node, first)?.says(format!("{} does nothing", label.trim_end()))
    } else {
        does_the_default(switch, first)?.says(format!("{} does what default does", label.trim_end()))
    };
    // Code after the switch may need every branch to give a variable its value.
    let assigns = node
        .descendants()
        .any(|part| part.is("ASSIGNMENT") && part.all("Variable").any(|target| target.is("IDENTIFIER")));
    Some(vec![candidate.only_in(if assigns { Strength::All } else { Strength::Stronger })])
}

/// Code after the switch may rely on a branch that never ends, so only one that does is emptied.
fn does_nothing(case: Node, first: Node) -> Option<Candidate> {
    let mut last = case.children().last()?;
    while last.is("BLOCK") {
        last = last.children().last()?;
    }
    let start = first.range().start;
    // It may be the only way to reach what follows that loop, or its condition.
    let leaves_a_loop = |part: Node| {
        part.is("CONTINUE") || part.is("BREAK") && part.text().trim_end_matches([';', ' ']) != "break"
    };
    match first.role() {
        "Statements" if last.is("BREAK") && last.range().start > start => Some(Candidate::new(
            Operator::BranchRemoval,
            Shape::Break,
            first,
            start..start,
            "if (true) break; ",
        )),
        "Body"
            if first.is("BLOCK")
                && !last.is_any(&["RETURN", "THROW", "CONTINUE"])
                && !may_feed_a_catch(first)
                && !first.descendants().any(leaves_a_loop) =>
        {
            Some(Candidate::statements(Operator::BranchRemoval, first, ""))
        }
        _ => None,
    }
}

/// The branches together may decide the switch's type, so this one's must not be the last of its own.
fn does_the_default(switch: Node, value: Node) -> Option<Candidate> {
    let bodies = || switch.all("Cases").filter_map(|case| case.get("Body"));
    let default =
        bodies().find(|body| body.parent().is_some_and(|case| case.text().starts_with("default")))?;
    let alike =
        bodies().filter(|body| body.type_name() == value.type_name() && !body.is_any(&["BLOCK", "THROW"]));
    let fits = default.is("THROW") || default.type_name() == value.type_name() && !default.is("BLOCK");
    let is_plain = value.role() == "Body" && !value.is_any(&["BLOCK", "THROW"]) && !may_feed_a_catch(value);
    if !is_plain || !fits || alike.count() < 2 || default.text() == value.text() {
        return None;
    }
    let semicolon = value.range().end + value.tree.code[value.range().end..].find(';')?;
    let whole = value.range().start..semicolon + 1;
    let (written, statement) = match default.text() {
        thrown if default.is("THROW") => (thrown.to_owned(), thrown.to_owned()),
        other => (format!("{other};"), format!("yield {other};")),
    };
    let candidate =
        Candidate::new(Operator::BranchRemoval, Shape::Branch(statement), value, whole.clone(), &written);
    Some(Candidate { host: whole, ..candidate })
}
