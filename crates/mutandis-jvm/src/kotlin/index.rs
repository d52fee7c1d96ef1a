//! What the whole project declares, by bare name. It stands in for name resolution.

use std::collections::HashMap;

use super::outline::member_of;
use super::syntax::{Node, Tree};
use super::types::{Type, of_simple_value};

#[derive(Default)]
pub struct Index {
    functions: HashMap<String, Vec<Type>>,
    properties: HashMap<String, Vec<Type>>,
}

impl Index {
    pub fn add(&mut self, tree: &Tree) {
        for node in tree.root().descendants() {
            let (table, value) = match node.kind() {
                "function_declaration" => {
                    (&mut self.functions, node.find("function_body").and_then(|body| body.after("=")))
                }
                "property_declaration" if member_of(node) == Some(node) => {
                    (&mut self.properties, node.after("="))
                }
                "class_parameter" => (&mut self.properties, None),
                _ => continue,
            };
            let kind = node
                .declared_type()
                .map(Type::written)
                .or(value.map(of_simple_value))
                .unwrap_or(Type::Unknown);
            table.entry(Node::name(node).unwrap_or_default().to_owned()).or_default().push(kind);
        }
    }

    pub fn declares_function(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub fn may_never_return(&self, function: &str) -> bool {
        ["error", "TODO", "fail", "exitProcess"].contains(&function)
            || self.functions.get(function).is_some_and(|types| types.contains(&Type::Nothing))
    }

    pub fn function_type(&self, name: &str) -> Type {
        agreed(self.functions.get(name))
    }

    pub fn property_type(&self, name: &str) -> Type {
        agreed(self.properties.get(name))
    }
}

fn agreed(types: Option<&Vec<Type>>) -> Type {
    match types.map(Vec::as_slice) {
        Some([first, rest @ ..]) if rest.iter().all(|other| other == first) => first.clone(),
        _ => Type::Unknown,
    }
}
