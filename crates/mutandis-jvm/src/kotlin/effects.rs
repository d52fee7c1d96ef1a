//! Which Kotlin expressions can be left out without a trace. They may throw, since a hit that throws counts as a change.
//!
//! Types are not known here, and any operator or property may be a call. So an expression may only read plain variables,
//! and guards check at run time that those hold values of the standard library.

use super::outline::property_of;
use super::syntax::Node;
use super::types::declaration_of;
use crate::sameness::{Guard, Sameness, Value};

const SIZES: &[&str] = &["size", "length", "isEmpty", "isNotEmpty"];

/// For a mutant that puts `is` in the place of `node`.
pub fn sameness(node: Node, is: Value) -> Option<Sameness> {
    Some(Sameness::Value { of: node.range(), is, guards: guards(node)? })
}

/// What must hold at run time for evaluating `node` to have no effect. It is absent if that cannot be told.
pub fn guards(node: Node) -> Option<Vec<Guard>> {
    let mut guards = Vec::new();
    is_scalar(node, &mut guards).then_some(guards)
}

/// Whether `node` gives a number, a character, a boolean, a string or an enum's entry, with no effect.
fn is_scalar(node: Node, guards: &mut Vec<Guard>) -> bool {
    let mut guard = |variable: Node, guard: fn(String) -> Guard| {
        let guard = guard(variable.text().to_owned());
        guards.extend((!guards.contains(&guard)).then_some(guard));
        is_variable(variable)
    };
    if let Some((left, sign, right)) = node.operands() {
        return match sign.text() {
            "==" | "!=" if is_null(left) || is_null(right) => is_operand(left) && is_operand(right),
            "===" | "!==" => is_operand(left) && is_operand(right),
            "is" | "!is" | "!" => node.find("in").is_none() && is_variable(left),
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" | "+" | "-" | "*" | "/" | "%" => {
                is_scalar(left, guards) && is_scalar(right, guards)
            }
            _ => false,
        };
    }
    match node.kind() {
        "simple_identifier" if is_constant(node) => true,
        "simple_identifier" => guard(node, Guard::Scalar),
        "parenthesized_expression" => node.child(1).is_some_and(|inner| is_scalar(inner, guards)),
        "prefix_expression" => {
            node.child(0).is_some_and(|sign| ["!", "-"].contains(&sign.text()))
                && node.child(1).is_some_and(|inner| is_scalar(inner, guards))
        }
        "navigation_expression" | "call_expression" => {
            sized(node).is_some_and(|sized| guard(sized, Guard::Container))
        }
        "string_literal" => !node.text().contains('$'),
        _ => node.is_literal(),
    }
}

/// The `xs` of `xs.size` or `xs.isEmpty()`.
fn sized(node: Node) -> Option<Node> {
    let access = match node.call() {
        Some(call) if call.arguments.is_empty() && call.lambda.is_none() => node.child(0)?,
        Some(_) => return None,
        None => node,
    };
    let suffix = access.child(1).filter(|_| access.is("navigation_expression"))?;
    SIZES.contains(&suffix.text().strip_prefix('.')?).then(|| access.child(0))?
}

fn is_null(node: Node) -> bool {
    node.text() == "null"
}

fn is_operand(node: Node) -> bool {
    is_null(node) || is_variable(node)
}

/// Whether reading `node` runs no getter and no delegate.
pub fn is_variable(node: Node) -> bool {
    if !node.is("simple_identifier") {
        return node.text() == "this";
    }
    let Some(declaration) = declaration_of(node) else {
        return node.text() == "it" && node.ancestors().any(|outer| outer.is("lambda_literal"));
    };
    if declaration.find("property_delegate").is_some() || declaration.has_modifier("lateinit") {
        return false;
    }
    let is_local =
        declaration.is_any(&["parameter", "variable_declaration"]) || declaration.parent_is("statements");
    is_local || is_field(declaration) && is_in_plain_sight(node, declaration)
}

fn is_field(property: Node) -> bool {
    let Some(owner) = property.parent().filter(|owner| !owner.is("source_file")) else { return false };
    let has_getter = |member: Node| member.is("getter") && property_of(member) == Some(property);
    property.find("binding_pattern_kind").is_some()
        && (property.is("class_parameter") || property.find("=").is_some())
        && !["open", "override"].iter().any(|modifier| property.has_modifier(modifier))
        && property.find("modifiers").is_none_or(|modifiers| modifiers.find("annotation").is_none())
        && !owner.children().chain(property.children()).any(has_getter)
}

/// Whether no other receiver stands between a name and the class of its property. That one might have the name too.
fn is_in_plain_sight(name: Node, property: Node) -> bool {
    let is_extension = |member: Node| {
        member.is_any(&["function_declaration", "property_declaration"])
            && member.children().any(|part| part.is_any(&["receiver_type", "."]))
    };
    let brings_a_receiver = |outer: Node| {
        outer.is_any(&["lambda_literal", "anonymous_function", "object_literal", "enum_entry"])
            || outer.is_any(&["class_declaration", "object_declaration", "companion_object"])
            || is_extension(outer)
            || outer.is_any(&["getter", "setter"]) && property_of(outer).is_none_or(is_extension)
    };
    !name.ancestors().take_while(|outer| !outer.range().contains(&property.start())).any(brings_a_receiver)
}

/// Whether the name is that of a `const val` in this file, and of nothing else there.
fn is_constant(name: Node) -> bool {
    if !name.text().starts_with(char::is_uppercase) {
        return false;
    }
    let declares = |node: &Node| {
        node.is_any(&["property_declaration", "class_parameter", "parameter"])
            && node.name() == Some(name.text())
    };
    let root = name.ancestors().last().unwrap_or(name);
    let mut declarations = root.descendants().filter(declares).peekable();
    declarations.peek().is_some() && declarations.all(|declaration| declaration.has_modifier("const"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kotlin::syntax::Tree;

    /// The guards for the condition of the only `if`, or a question mark.
    fn guards_in(members: &str) -> String {
        let text = format!("class A(val field: Int, open val loose: Int, given: Int) {{\n{members}\n}}\n");
        let tree = Tree::parse(&text).unwrap();
        let condition = tree.root().descendants().find_map(Node::condition).unwrap();
        guards(condition).map_or("?".into(), |guards| format!("{guards:?}").replace('"', ""))
    }

    #[test]
    fn operators_and_sizes_need_values_of_the_standard_library() {
        let of = |condition| guards_in(&format!("fun f(a: X, b: X) {{ if ({condition}) g() }}"));
        assert_eq!(of("a < b + 1 && !(a == field)"), "[Scalar(a), Scalar(b), Scalar(field)]");
        assert_eq!(of("a.isEmpty() || b.size > 1"), "[Container(a), Container(b)]");
        assert_eq!(of("a == null || b !is String || a === b"), "[]");
        for condition in
            ["a.ok", "a.check()", "a in b", "a !in b", "a[0] == 1", "++a > 1", "a == \"$b\"", "a?.size == 1"]
        {
            assert_eq!(of(condition), "?", "{condition}");
        }
    }

    #[test]
    fn a_property_that_may_run_code_is_not_read() {
        for members in [
            "fun f() { if (loose > 0) g() }",
            "fun f() { if (given > 0) g() }",
            "fun f() { if (inherited > 0) g() }",
            "val x by lazy { 1 }\nfun f() { if (x > 0) g() }",
            "fun f() { val x by lazy { 1 }\nif (x > 0) g() }",
            "val x = 1\nget() = count()\nfun f() { if (x > 0) g() }",
            "val x: Int get() = count()\nfun f() { if (x > 0) g() }",
            "fun f() { with(other) { if (field > 0) g() } }",
            "fun Other.f() { if (field > 0) g() }",
            "val Other.x: Int\nget() = if (field > 0) 1 else 2",
            "val Other.x: Int get() = if (field > 0) 1 else 2",
            "inner class B : Other() { fun f() { if (field > 0) g() } }",
        ] {
            assert_eq!(guards_in(members), "?", "{members}");
        }
    }
}
