//! Types that are evident from the text. A wrong guess costs a compile, never a verdict.

use super::index::Index;
use super::syntax::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Number,
    Char,
    Text,
    Nothing,
    Named(String),
    Unknown,
}

const NUMBERS: &[&str] = &["Int", "Long", "Short", "Byte", "Double", "Float", "UInt", "ULong"];
const MAKE_TEXT: &[&str] = &[
    "toString",
    "joinToString",
    "substring",
    "substringBefore",
    "substringAfter",
    "trim",
    "trimEnd",
    "trimStart",
    "trimIndent",
    "trimMargin",
    "padStart",
    "padEnd",
    "repeat",
    "replace",
    "uppercase",
    "lowercase",
    "format",
    "buildString",
    "removePrefix",
    "removeSuffix",
];
/// Following a chain of variables further than this gains nothing.
const DEEPEST_LOOKUP: usize = 24;

impl Type {
    pub fn written(node: Node) -> Self {
        match base_name(node) {
            name if NUMBERS.contains(&name) => Self::Number,
            "Char" => Self::Char,
            "String" | "CharSequence" => Self::Text,
            "Nothing" => Self::Nothing,
            name => Self::Named(name.to_owned()),
        }
    }
}

/// `List` for `kotlin.collections.List<Int>?`.
pub fn base_name(written: Node<'_>) -> &str {
    let head = written.text().split(['<', '?']).next().unwrap_or_default();
    head.rsplit('.').next().unwrap_or_default().trim()
}

/// The type of a value that shows it without any lookup.
pub fn of_simple_value(node: Node) -> Type {
    match node.kind() {
        "string_literal" => Type::Text,
        "character_literal" => Type::Char,
        "integer_literal" | "long_literal" | "hex_literal" | "bin_literal" | "real_literal"
        | "unsigned_literal" => Type::Number,
        "jump_expression" => Type::Nothing,
        _ => Type::Unknown,
    }
}

pub fn type_of(node: Node, index: &Index) -> Type {
    infer(node, index, DEEPEST_LOOKUP)
}

fn infer(node: Node, index: &Index, depth: usize) -> Type {
    let of = |inner: Option<Node>| {
        inner.filter(|_| depth > 0).map_or(Type::Unknown, |inner| infer(inner, index, depth - 1))
    };
    let or = |first: Type, second: &dyn Fn() -> Type| if first == Type::Unknown { second() } else { first };
    match node.kind() {
        "parenthesized_expression" | "prefix_expression" => of(node.child(1)),
        "postfix_expression" | "multiplicative_expression" => of(node.child(0)),
        "directly_assignable_expression" if node.children().len() == 1 => of(node.child(0)),
        "elvis_expression" => or(of(node.child(0)), &|| {
            Some(of(node.last_child())).filter(|kind| *kind != Type::Nothing).unwrap_or(Type::Unknown)
        }),
        "if_expression" => of(node.find("control_structure_body").and_then(|body| body.child(0))),
        "as_expression" => node.last_child().map_or(Type::Unknown, Type::written),
        "additive_expression" => match (of(node.last_child()), node.child(1).map(Node::text)) {
            (Type::Text, _) => Type::Text,
            (Type::Char, Some("-")) => Type::Number,
            _ => of(node.child(0)),
        },
        "indexing_expression" if of(node.child(0)) == Type::Text => Type::Char,
        "simple_identifier" => match declaration_of(node) {
            Some(declaration) => {
                declaration.declared_type().map_or_else(|| of(declaration.after("=")), Type::written)
            }
            None => index.property_type(node.text()),
        },
        "navigation_expression" | "directly_assignable_expression" => {
            match node.last_child().and_then(Node::name) {
                Some("size" | "length" | "lastIndex" | "code" | "ordinal") => Type::Number,
                name => name.map_or(Type::Unknown, |name| index.property_type(name)),
            }
        }
        "call_expression" => match node.call().map(|call| call.name.text()) {
            Some(name) if MAKE_TEXT.contains(&name) => Type::Text,
            Some("toChar") => Type::Char,
            Some(name) if name.strip_prefix("to").is_some_and(|name| NUMBERS.contains(&name)) => Type::Number,
            Some(name) if name.starts_with(char::is_uppercase) => Type::Named(name.to_owned()),
            Some(name) if name.ends_with("MapOf") || name == "mapOf" => Type::Named("Map".into()),
            Some(name) if name.ends_with("ArrayOf") || name == "arrayOf" => Type::Named("Array".into()),
            name => name.map_or(Type::Unknown, |name| index.function_type(name)),
        },
        _ => of_simple_value(node),
    }
}

/// The variable, parameter or property in this file that an identifier refers to.
pub fn declaration_of(identifier: Node) -> Option<Node> {
    identifier.ancestors().find_map(|scope| {
        let holder = match scope.kind() {
            "function_declaration" | "secondary_constructor" | "anonymous_function" => {
                scope.find("function_value_parameters")?
            }
            "lambda_literal" => scope.find("lambda_parameters")?,
            "class_declaration" => scope.find("primary_constructor")?,
            "statements" | "class_body" | "enum_class_body" | "source_file" | "for_statement" => scope,
            _ => return None,
        };
        holder.children().rev().find(|child| {
            child.is_any(&["property_declaration", "parameter", "class_parameter", "variable_declaration"])
                && (!scope.is("statements") || child.end() <= identifier.start())
                && child.name() == Some(identifier.text())
        })
    })
}
