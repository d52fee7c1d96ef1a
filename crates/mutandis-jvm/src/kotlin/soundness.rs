//! The parts of a file that the grammar rejects, or is known to misread.

use std::ops::Range;

use super::outline::member_of;
use super::syntax::{Node, Tree};

/// Each region is a whole member declaration where there is one. They are in order, and apart.
pub fn unsound_regions(tree: &Tree) -> Vec<Range<usize>> {
    let widen = |node: Node| {
        if node.is_faulty() { member_of(node).unwrap_or(node).range() } else { statement_of(node).range() }
    };
    let mut regions: Vec<Range<usize>> =
        tree.root().descendants().filter(|&node| is_rejected(node) || is_misread(node)).map(widen).collect();
    regions.sort_by_key(|region| region.start);
    regions.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    regions
}

/// The grammar wants a separator before the brace in `class A { fun f() = 1 }`, and supplies one.
fn is_rejected(node: Node) -> bool {
    node.is_faulty() && (node.is("ERROR") || !node.is_any(&["class_body", "enum_class_body", "source_file"]))
}

fn statement_of(node: Node) -> Node {
    let is_whole = |node: &Node| {
        node.parent().is_none_or(|parent| parent.is_any(&["statements", "class_body", "source_file"]))
    };
    node.outward().find(is_whole).unwrap_or(node)
}

/// Where two statements are read as one, the start of the second.
pub fn joined_statement(node: Node) -> Option<Node> {
    let (first, second) = (node.child(0)?, node.child(1)?);
    let may_join = node.is("call_expression") && second.text().starts_with('(')
        || node.is_any(&[
            "indexing_expression",
            "additive_expression",
            "infix_expression",
            "postfix_expression",
        ]);
    let is_on_a_new_line = || node.file_text()[first.end()..second.start()].contains('\n');
    (may_join && is_on_a_new_line() && !is_in_brackets(node)).then_some(second)
}

fn is_misread(node: Node) -> bool {
    let (Some(first), Some(second)) = (node.child(0), node.child(1)) else { return false };
    match node.kind() {
        // Type arguments, read as comparisons.
        "comparison_expression" => {
            let chained = node.children().any(|child| child.is("comparison_expression"));
            let tight = second.text() == "<" && first.end() == second.start();
            let names_type =
                node.last_child().is_some_and(|right| right.text().starts_with(char::is_uppercase));
            chained
                || (tight
                    && names_type
                    && node.file_text()[second.end()..].lines().next().is_some_and(|rest| rest.contains('>')))
        }
        _ if joined_statement(node).is_some() => true,
        // An operator that binds more widely than Kotlin's.
        "prefix_expression" => second.is_binary() && !first.is_any(&["annotation", "label"]),
        _ => {
            node.is_binary()
                && first.is_any(&["if_expression", "jump_expression"])
                && !first.text().ends_with('}')
        }
    }
}

/// Line breaks mean nothing within round or square brackets.
fn is_in_brackets(node: Node) -> bool {
    let mut inner = node;
    for outer in node.ancestors() {
        match outer.kind() {
            "statements" | "class_body" | "when_entry" => return false,
            "parenthesized_expression" | "value_arguments" | "indexing_suffix" | "when_subject" => {
                return true;
            }
            "if_expression" | "while_statement" | "do_while_statement" | "for_statement"
                if !inner.is("control_structure_body") =>
            {
                return true;
            }
            _ => inner = outer,
        }
    }
    false
}
