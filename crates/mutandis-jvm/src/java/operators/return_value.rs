//! `return-value`: a method returns the plainest value of its type, and a predicate a fixed answer.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::java::candidate::{Candidate, Shape};
use crate::java::effects;
use crate::java::flow::may_feed_a_catch;
use crate::java::syntax::{Node, STRING, is_primitive};
use crate::sameness::{Sameness, Value};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let value = match node.kind() {
        "RETURN" => node.get("Expression")?,
        "LAMBDA_EXPRESSION" => {
            node.get("Body").filter(|body| body.type_name() == "boolean" && !may_feed_a_catch(*body))?
        }
        _ => return None,
    };
    let owner = node.outward().find(|outer| outer.is_any(&["METHOD", "LAMBDA_EXPRESSION"]))?;
    // What another lambda returns may decide its type.
    let returned = match owner.type_name() {
        own if owner.is("METHOD") => own,
        own if own.starts_with("java.util.function.") && own.ends_with("Predicate") => "boolean",
        _ => return None,
    };
    let returns = |new: &&str| {
        let candidate = if !node.is("RETURN") {
            Candidate::expression(Operator::ReturnValue, value, new)
        } else if may_feed_a_catch(value) {
            Candidate::statements(
                Operator::ReturnValue,
                node,
                &format!("if (true) return {new}; else {}", node.text()),
            )
        } else {
            Candidate::new(Operator::ReturnValue, Shape::Statement, node, value.range(), new)
        };
        let plain = new.trim_start_matches("java.util.").trim_start_matches("stream.");
        candidate
            .same_when(value, sameness(value, new))
            .says(format!("{plain} is returned instead of {}", excerpt(value.text())))
    };
    Some(
        plainest(returned)
            .iter()
            .filter(|new| !is_already(value.without_parentheses(), new))
            .map(returns)
            .collect(),
    )
}

/// A boxed value, a string or a collection may equal the new one and still be another object.
fn sameness(value: Node, new: &str) -> Option<Sameness> {
    let is = match (new, value.type_name()) {
        ("true" | "false", "boolean") => Value::Truth(new == "true"),
        ("0" | "0L" | "0f" | "0d", "int" | "long" | "float" | "double") => Value::Zero,
        ("null", type_name) if !is_primitive(type_name) => Value::Null,
        _ => return None,
    };
    Some(Sameness::Value { of: value.range(), is, guards: effects::guards(value)? })
}

fn plainest(type_name: &str) -> &'static [&'static str] {
    match type_name {
        "boolean" | "java.lang.Boolean" => &["true", "false"],
        "java.lang.Byte" | "java.lang.Short" | "java.lang.Character" | "java.lang.Integer" => &["0"],
        "java.lang.Long" => &["0L"],
        "java.lang.Float" => &["0f"],
        "java.lang.Double" => &["0d"],
        STRING => &["\"\""],
        "java.util.Optional" => &["java.util.Optional.empty()"],
        "java.util.stream.Stream" => &["java.util.stream.Stream.empty()"],
        "java.util.List" | "java.util.Collection" | "java.lang.Iterable" => {
            &["java.util.Collections.emptyList()"]
        }
        "java.util.Set" => &["java.util.Collections.emptySet()"],
        "java.util.Map" => &["java.util.Collections.emptyMap()"],
        _ if is_primitive(type_name) => &["0"],
        _ => &["null"],
    }
}

fn is_already(value: Node, new: &str) -> bool {
    match value.name() {
        "0" | "0.0" => new.starts_with('0'),
        "TRUE" | "FALSE" if value.type_name() == "java.lang.Boolean" => {
            new.eq_ignore_ascii_case(value.name())
        }
        "java.util.List.of" | "java.util.Set.of" | "java.util.Map.of" => {
            value.get("Arguments").is_none() && new != "null"
        }
        name if value.is_literal() => name == new,
        name => new.strip_suffix("()") == Some(name),
    }
}
