//! A Kotlin file's declarations.

use super::syntax::{Node, Tree};
use crate::declaration::{Declaration, Reach};

const MEMBERS: &[&str] = &[
    "function_declaration",
    "property_declaration",
    "getter",
    "setter",
    "anonymous_initializer",
    "secondary_constructor",
];
const OWNERS: &[&str] = &["class_declaration", "object_declaration", "companion_object", "enum_entry"];

/// The outermost function, property or initialiser that holds `node`.
pub fn member_of(node: Node) -> Option<Node> {
    node.outward().filter(|node| node.is_any(MEMBERS)).last()
}

/// An accessor on a line of its own is a sibling of its property.
pub fn property_of(accessor: Node) -> Option<Node> {
    let before = std::iter::successors(accessor.previous_sibling(), |node| node.previous_sibling());
    let own = accessor.parent().filter(|parent| parent.is("property_declaration"));
    own.or_else(|| before.take(2).find(|node| node.is("property_declaration")))
}

/// Whether initialising `owner`, a file or a class body, calls any code before it gets to `offset`.
pub fn runs_code_before(owner: Node, offset: usize) -> bool {
    let runs_code = |member: Node| {
        let has_value = member
            .after("=")
            .is_some_and(|value| value.descendants().any(|part| part.kind().ends_with("identifier")))
            || member.find("property_delegate").is_some();
        member.is("anonymous_initializer")
            || (member.is("property_declaration") && has_value && !member.has_modifier("const"))
    };
    let extends_a_class =
        |child: Node| child.is("delegation_specifier") && child.find("constructor_invocation").is_some();
    owner.children().filter(|member| member.start() < offset).any(runs_code)
        || owner.parent().is_some_and(|class| class.children().any(extends_a_class))
}

/// The names around `node`, such as `Price.total`. A property's initialiser is no function, so
/// the property's name is in the second form alone.
pub fn names_around(node: Node) -> (String, String) {
    let (mut function, mut declaration) = (Vec::new(), Vec::new());
    for outer in node.ancestors() {
        match outer.kind() {
            "property_declaration" if member_of(outer) == Some(outer) => declaration.extend(outer.name()),
            "getter" | "setter" => {
                let name = property_of(outer).and_then(Node::name);
                function.extend(name);
                declaration.extend(name.into_iter().chain([outer.kind()]));
            }
            kind if kind == "function_declaration" || OWNERS.contains(&kind) => {
                function.extend(outer.name());
                declaration.extend(outer.name());
            }
            _ => {}
        }
    }
    let join = |names: Vec<&str>| names.into_iter().rev().collect::<Vec<_>>().join(".").replace('`', "");
    (join(function), join(declaration))
}

pub fn declarations(text: &str) -> Vec<Declaration> {
    let Ok(tree) = Tree::parse(text) else { return Vec::new() };
    let members =
        tree.root().descendants().filter(|&node| node.is_any(MEMBERS) && member_of(node) == Some(node));
    members.map(declaration).collect()
}

fn declaration(member: Node) -> Declaration {
    let named =
        if member.is_any(&["getter", "setter"]) { property_of(member).unwrap_or(member) } else { member };
    let has = |modifier| {
        [member, named].into_iter().chain(member.children()).any(|node| node.has_modifier(modifier))
    };
    let has_block = named.find("function_body").is_some_and(|body| body.text().starts_with('{'));
    let infers = named.is_any(&["function_declaration", "property_declaration"])
        && named.declared_type().is_none()
        && !has_block;
    let reach = match () {
        () if has("inline") || has("const") => Reach::Copied,
        () if infers => Reach::Inferred,
        () => Reach::Contained,
    };
    let name = named.name().unwrap_or_default().replace('`', "");
    Declaration {
        name,
        range: member.range(),
        reach,
        is_operator: has("operator"),
        is_private: named.has_modifier("private"),
    }
}
