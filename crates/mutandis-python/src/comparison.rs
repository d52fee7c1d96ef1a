//! Expressions in which the trace can tell whether a mutant gives another value. `sameness.py` evaluates them.

use std::ops::Range;

use crate::spans;
use crate::syntax::{Node, Site, parts};

const OPERATIONS: &[&str] = &["comparison_operator", "boolean_operator", "not_operator", "binary_operator"];
/// The trace reads a function's variables, which disturbs the dictionary that these calls share.
const VARIABLE_READERS: &[&str] = &["locals", "vars(", "exec(", "eval("];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Comparison {
    pub start: usize,
    pub end: usize,
    /// Only its truth is used.
    pub is_condition: bool,
}

/// The largest expression around an edit that can have effects only through the objects that its names stand for.
pub fn around(site: Site, edit: &Range<usize>) -> Option<Comparison> {
    let whole = site.outward().take_while(|outer| is_simple(*outer, outer.node)).last()?;
    let (start, end, is_condition) = (whole.node.start_byte(), whole.node.end_byte(), whole.is_condition());
    let has_no_room = whole.outward().any(|outer| ["case_pattern", "interpolation"].contains(&outer.kind()));
    let is_useful = is_condition || OPERATIONS.contains(&whole.kind());
    (is_useful
        && !has_no_room
        && spans::enclosable(whole) == (start..end)
        && start <= edit.start
        && edit.end <= end
        && can_read_variables(*site.functions().last()?))
    .then_some(Comparison { start, end, is_condition })
}

pub fn can_read_variables(function: Site) -> bool {
    !VARIABLE_READERS.iter().any(|name| function.text().contains(name))
}

fn is_simple(site: Site, node: Node) -> bool {
    let text_of = |field| node.child_by_field_name(field).map_or("", |part| site.text_of(part));
    let has_simple_parts = |node| parts(node).into_iter().all(|part| is_simple(site, part));
    match node.kind() {
        // In a class, a name with two underscores stands for another.
        "identifier" => !site.text_of(node).starts_with("__"),
        "integer" | "float" | "true" | "false" | "none" => true,
        "string" => parts(node).iter().all(|part| part.kind() != "interpolation"),
        "binary_operator" => {
            !["**", "<<", ">>", "@"].contains(&text_of("operator")) && has_simple_parts(node)
        }
        "call" => ["len", "isinstance"].contains(&text_of("function")) && has_simple_parts(node),
        "argument_list" if node.parent().is_none_or(|call| call.kind() != "call") => false,
        "argument_list"
        | "attribute"
        | "subscript"
        | "tuple"
        | "parenthesized_expression"
        | "unary_operator" => has_simple_parts(node),
        kind => OPERATIONS.contains(&kind) && has_simple_parts(node),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::found;

    fn compared(body: &str) -> Vec<String> {
        let text = format!("def f(a):\n    {body}\n");
        let places = found(&text, "relational").mutants.into_iter().map(|(_, place)| place.comparison);
        places.map(|whole| whole.map_or("", |whole| &text[whole.start..whole.end]).to_owned()).collect()
    }

    #[test]
    fn a_comparison_reaches_as_far_as_nothing_is_called() {
        assert_eq!(compared("if a.b and len(a[0]) < 2: pass"), ["a.b and len(a[0]) < 2"]);
        assert_eq!(compared("return g(a) or a < 2 or g(a) < 2"), ["a < 2", ""]);
        assert_eq!(compared("return a < 2, locals()"), [""]);
    }
}
