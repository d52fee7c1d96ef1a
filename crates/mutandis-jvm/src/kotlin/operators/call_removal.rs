//! `call-removal`: a call whose result is not used goes.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use super::return_value::declared_result;
use crate::kotlin::candidate::{Candidate, Shape};
use crate::kotlin::flow::establishes_facts;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::usage::is_discarded;

const BUILDERS: &[&str] =
    &["buildList", "buildSet", "buildMap", "sequence", "iterator", "flow", "channelFlow", "callbackFlow"];
const FEEDERS: &[&str] = &["add", "put", "yield", "emit", "send", "trySend"];

pub fn propose(node: Node, index: &Index) -> Option<Vec<Candidate>> {
    if !node.is("call_expression")
        || !is_discarded(node)
        || establishes_facts(node)
        || types_its_builder(node)
    {
        return None;
    }
    let never_returns = node.call().is_some_and(|call| index.may_never_return(call.name.text()));
    // As in `synchronized(lock) { return value }`.
    let ends_the_function = node.parent()?.last_child() == Some(node)
        && node
            .descendants()
            .any(|inner| inner.is("return") && inner.parent().is_some_and(|jump| jump.children().len() > 1));
    // A lambda on the next line would otherwise join the statement before.
    let alone = node.parent_is("statements") && !node.file_text()[node.end()..].trim_start().starts_with('{');
    let candidate = Candidate::new(Operator::CallRemoval, node, node, [if alone { "" } else { "Unit" }]);
    (!never_returns && !ends_the_function).then(|| {
        vec![candidate.shaped(Shape::Statement).says(format!("{} is removed", excerpt(node.text())))]
    })
}

/// `buildList { add(x) }` takes its element type from its only `add`.
fn types_its_builder(node: Node) -> bool {
    let is_builder = |outer: &Node| outer.call().is_some_and(|call| BUILDERS.contains(&call.name.text()));
    let Some(builder) = node.ancestors().filter_map(Node::call_of_lambda).find(is_builder) else {
        return false;
    };
    let is_typed = builder.child(1).is_some_and(|suffix| suffix.find("type_arguments").is_some())
        || declared_result(builder).is_some()
        || builder
            .parent()
            .is_some_and(|parent| parent.is("property_declaration") && parent.declared_type().is_some());
    let feeds = |inner: &Node| {
        inner.call().is_some_and(|call| FEEDERS.iter().any(|start| call.name.text().starts_with(start)))
    };
    let (inside, outside): (Vec<Node>, Vec<Node>) =
        builder.descendants().filter(feeds).partition(|feeder| node.range().contains(&feeder.start()));
    !is_typed && !inside.is_empty() && outside.is_empty()
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::{assert_in_body, assert_mutants};

    #[test]
    fn a_statement_goes_and_a_bare_branch_keeps_a_body() {
        assert_in_body(
            "g(); val x = h()\nif (x) g() else y = 1",
            "call-removal",
            &["; val x = h()", "if (x) Unit else y = 1"],
        );
    }

    #[test]
    fn the_last_call_of_a_lambda_stays_unless_its_result_is_ignored() {
        assert_in_body(
            "val x = xs.map { g(it) }.also { h(it) }",
            "call-removal",
            &["val x = xs.map { g(it) }.also {  }"],
        );
    }

    #[test]
    fn calls_that_the_compiler_learns_from_stay() {
        assert_in_body("requireNotNull(n)\nif (n.isEmpty()) error(s)", "call-removal", &[]);
        assert_mutants("fun stop(): Nothing = throw E()\nfun f(): Int {\nstop()\n}\n", "call-removal", &[]);
    }

    #[test]
    fn the_only_call_that_gives_a_builder_its_type_stays() {
        assert_mutants(
            "val x = buildList { add(a) }\nval y = buildList<A> { add(a) }\n",
            "call-removal",
            &["val y = buildList<A> {  }"],
        );
    }
}
