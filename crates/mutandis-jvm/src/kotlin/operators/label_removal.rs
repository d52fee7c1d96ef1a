//! `label-removal`: a jump loses its label, and so goes somewhere else.

use mutandis_core::{Operator, Strength};

use crate::kotlin::candidate::Candidate;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::types::base_name;

use crate::kotlin::syntax::LOOPS;
/// Library functions whose lambda may return from the function around it.
const INLINE: &[&str] = &[
    "forEach",
    "forEachIndexed",
    "onEach",
    "let",
    "run",
    "apply",
    "also",
    "with",
    "use",
    "repeat",
    "synchronized",
];

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let label = node.is("jump_expression").then(|| node.find("label"))??;
    let keyword = node.child(0)?.text().trim_end_matches('@');
    let strength = if keyword == "return" {
        strength_of_return(node, label)?
    } else {
        leaves_an_outer_loop(node, label).then_some(Strength::Default)?
    };
    let candidate = Candidate::new(Operator::LabelRemoval, node, node, [keyword]).only_in(strength);
    Some(vec![Candidate { edit: node.start()..label.end(), ..candidate }])
}

fn leaves_an_outer_loop(jump: Node, label: Node) -> bool {
    let own = jump.ancestors().find(|outer| outer.is_any(LOOPS)).and_then(Node::previous_sibling);
    own.is_none_or(|own| own.text().trim_end_matches('@') != label.text())
}

fn strength_of_return(jump: Node, label: Node) -> Option<Strength> {
    let function =
        jump.ancestors().find(|outer| outer.is_any(&["function_declaration", "anonymous_function"]))?;
    let mut lambdas =
        jump.ancestors().take_while(|&outer| outer != function).filter(|outer| outer.is("lambda_literal"));
    let is_inlined = |lambda: Node| {
        lambda.call_of_lambda().and_then(Node::call).is_some_and(|call| INLINE.contains(&call.name.text()))
    };
    if function.name() == Some(label.text()) || !function.find("function_body")?.text().starts_with('{') {
        return None;
    }
    let returns_unit = function.declared_type().is_none_or(|written| base_name(written) == "Unit");
    match (jump.last_child() == Some(label), returns_unit) {
        (true, true) if lambdas.all(is_inlined) => Some(Strength::Default),
        (false, false) => Some(Strength::All),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_return_from_an_inline_lambda_leaves_the_function() {
        assert_in_body(
            "xs.forEach {\nif (it) return@forEach\n}\nlaunch {\nreturn@launch\n}",
            "label-removal",
            &["if (it) return"],
        );
    }

    #[test]
    fn a_label_on_the_nearest_loop_changes_nothing_and_is_left_alone() {
        assert_in_body(
            "outer@ for (x in xs) {\nfor (y in ys) { continue@outer }\nbreak@outer\n}",
            "label-removal",
            &["for (y in ys) { continue }"],
        );
    }
}
