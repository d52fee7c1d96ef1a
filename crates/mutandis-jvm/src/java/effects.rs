//! Which Java expressions can be left out without a trace. They may throw, since a hit that throws counts as a change.

use super::syntax::{Node, STRING, is_primitive};
use crate::sameness::Guard;

/// Final classes whose methods have no effects, as long as all their arguments are primitives or strings.
const CALCULATORS: &[&str] =
    &["String", "Math", "Character", "Boolean", "Byte", "Short", "Integer", "Long", "Float", "Double"];
const OTHER_HARMLESS_CALLS: &[&str] = &[
    "java.lang.String.equals",
    "java.lang.Enum.name",
    "java.lang.Enum.ordinal",
    "java.util.Objects.isNull",
    "java.util.Objects.nonNull",
    "java.util.Optional.isEmpty",
    "java.util.Optional.isPresent",
];

/// What must hold at run time for evaluating `node` to have no effect. It is absent if that cannot be told.
pub fn guards(node: Node) -> Option<Vec<Guard>> {
    let mut guards = Vec::new();
    is_harmless(node, &mut guards).then_some(guards)
}

fn is_harmless(node: Node, guards: &mut Vec<Guard>) -> bool {
    let mut parts = node.children().filter(|part| part.role() != "Type");
    let has_no_effect_itself = match node.kind() {
        "METHOD_INVOCATION" => return is_harmless_call(node, guards),
        "IDENTIFIER" | "MEMBER_SELECT" => node.is_marked("inert"),
        // Joining an object to a string calls its `toString`.
        "PLUS" => is_primitive(node.type_name()),
        "PARENTHESIZED" | "CONDITIONAL_EXPRESSION" | "ARRAY_ACCESS" | "TYPE_CAST" | "INSTANCE_OF" => true,
        "UNARY_PLUS" | "UNARY_MINUS" | "BITWISE_COMPLEMENT" | "LOGICAL_COMPLEMENT" => true,
        _ => node.is_literal() || node.get("LeftOperand").is_some(),
    };
    has_no_effect_itself && parts.all(|part| is_harmless(part, guards))
}

fn is_harmless_call(call: Node, guards: &mut Vec<Guard>) -> bool {
    let Some(((receiver, _), (class, method))) = call.call().zip(call.name().rsplit_once('.')) else {
        return false;
    };
    let is_simple = |argument: Node| is_primitive(argument.type_name()) || argument.type_name() == STRING;
    let calculates = class.strip_prefix("java.lang.").is_some_and(|class| CALCULATORS.contains(&class))
        && !["random", "intern"].contains(&method)
        && call.all("Arguments").all(is_simple);
    if !calculates && !OTHER_HARMLESS_CALLS.contains(&call.name()) {
        let asks_for_size = class.starts_with("java.")
            && ["size", "isEmpty", "length"].contains(&method)
            && call.get("Arguments").is_none();
        match receiver.filter(|&receiver| asks_for_size && is_variable(receiver)) {
            Some(receiver) => guards.push(Guard::Container(receiver.text().split_whitespace().collect())),
            None => return false,
        }
    }
    receiver.into_iter().chain(call.all("Arguments")).all(|part| is_harmless(part, guards))
}

/// A guard can read it again, even where the original has not.
fn is_variable(node: Node) -> bool {
    node.is("IDENTIFIER") && node.name() != "super" || node.text().strip_prefix("this.") == Some(node.name())
}
