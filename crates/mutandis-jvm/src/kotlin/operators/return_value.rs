//! `return-value`: a function returns an empty value of its declared type.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::kotlin::candidate::Candidate;
use crate::kotlin::effects;
use crate::kotlin::index::Index;
use crate::kotlin::outline::property_of;
use crate::kotlin::syntax::Node;
use crate::kotlin::types::base_name;
use crate::kotlin::usage::is_made_of_integers;
use crate::sameness::{Sameness, Value};

pub fn propose(node: Node, index: &Index) -> Option<Vec<Candidate>> {
    let written = declared_result(node)?;
    let never_returns = node.is("jump_expression")
        || node.call().is_some_and(|call| index.may_never_return(call.name.text()));
    if node.is_literal() || never_returns {
        return None;
    }
    let values = match base_name(written) {
        _ if written.is("nullable_type") => &["null"][..],
        _ if !written.is("user_type") => &[],
        "Boolean" => &["true", "false"],
        "Int" | "Short" | "Byte" => &["0"],
        "Long" => &["0L"],
        "Double" => &["0.0"],
        "Float" => &["0f"],
        "String" | "CharSequence" => &["\"\""],
        "List" | "Collection" | "Iterable" => &["emptyList()"],
        "Set" => &["emptySet()"],
        "Map" => &["emptyMap()"],
        "Sequence" => &["emptySequence()"],
        "MutableList" => &["mutableListOf()"],
        "MutableSet" => &["mutableSetOf()"],
        "MutableMap" => &["mutableMapOf()"],
        _ => &[],
    };
    let mutate = |&value: &&str| {
        Candidate::new(Operator::ReturnValue, node, node, [value])
            .same_when(sameness(node, value, base_name(written)))
            .says(format!("{value} is returned instead of {}", excerpt(node.text())))
    };
    Some(values.iter().map(mutate).collect())
}

/// A string or a collection may equal the new one and still be another object.
fn sameness(value: Node, new: &str, type_name: &str) -> Option<Sameness> {
    match (new, type_name) {
        ("null", _) => effects::is_variable(value).then(|| Sameness::when(value.range(), Value::Null)),
        (_, "Boolean") => effects::sameness(value, Value::Truth(new == "true")),
        (_, "Int" | "Long" | "Float" | "Double") if !is_made_of_integers(value) => {
            effects::sameness(value, Value::Zero)
        }
        _ => None,
    }
}

/// The written result type of the function or getter that `value` is returned from.
pub fn declared_result(value: Node) -> Option<Node> {
    let before = value.previous_sibling()?;
    (before.is("return") || (before.is("=") && value.parent_is("function_body"))).then_some(())?;
    let function = value.ancestors().find(|outer| outer.is("function_body"))?.parent()?;
    if function.is("getter") { property_of(function)?.declared_type() } else { function.declared_type() }
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_mutants;

    #[test]
    fn the_declared_type_picks_the_value() {
        assert_mutants(
            "fun a(): List<Int> = g()\nfun b(): Long? {\nreturn g()\n}\nval c: Boolean\nget() = g()\nfun d() = g()\nfun e(): Int = TODO()\n",
            "return-value",
            &["fun a(): List<Int> = emptyList()", "return null", "get() = true", "get() = false"],
        );
    }

    #[test]
    fn a_value_does_not_fuse_with_its_keyword() {
        assert_mutants("fun a(): Int {\nreturn(x)\n}\n", "return-value", &["return 0"]);
    }
}
