//! What the compiler learns from code, and would no longer learn if an edit removed it.

use super::syntax::Node;

/// Whether a condition brings pattern variables into scope when it has `value`.
pub fn binds_when(condition: Node, value: bool) -> bool {
    let passes_on = |value| condition.children().any(|part| binds_when(part, value));
    match condition.kind() {
        "INSTANCE_OF" => value && condition.descendants().any(|part| part.is("BINDING_PATTERN")),
        "PARENTHESIZED" => passes_on(value),
        "LOGICAL_COMPLEMENT" => passes_on(!value),
        "CONDITIONAL_AND" => value && passes_on(value),
        "CONDITIONAL_OR" => !value && passes_on(value),
        _ => false,
    }
}

pub fn binds(condition: Node) -> bool {
    binds_when(condition, true) || binds_when(condition, false)
}

/// Whether a `catch` may compile only because of what `code` throws. The woven program keeps that
/// code, so an edit must keep it too, or it could be judged although it does not compile.
pub fn may_feed_a_catch(code: Node) -> bool {
    let is_guarded = |outer: Node| {
        ["Block", "Resources"].contains(&outer.role())
            && outer
                .parent()
                .is_some_and(|attempt| attempt.all("Catches").any(|clause| clause.is_marked("checked")))
    };
    code.outward().any(is_guarded)
        && code.descendants().any(|part| part.is_marked("throws") || part.is("THROW"))
}
