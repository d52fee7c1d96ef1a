//! Edits that leave a local variable without a value.
//!
//! What such a variable holds depends on how the function's frame is laid out, which weaving changes.

use clang_sys::*;

use crate::candidate::{Candidate, Shape};
use crate::syntax::{FUNCTIONS, Node};

/// Whether the edit drops the first use of a variable that was declared with no value.
pub fn drops_a_first_use(candidate: &Candidate) -> bool {
    let host = candidate.host;
    let is_returned = host.kind() == CXCursor_ReturnStmt;
    matches!(candidate.shape, Shape::Truth | Shape::Statement)
        && !is_returned
        && host.outward().find(|outer| outer.is(FUNCTIONS)).is_some_and(|function| {
            function.descendants().filter(|own| own.index < host.index && is_unset(*own)).any(|variable| {
                let name = variable.cursor().location();
                let names_it = |node: &Node| {
                    node.kind() == CXCursor_DeclRefExpr
                        && node.cursor().referenced().is_some_and(|named| named.location() == name)
                };
                let first = function.descendants().find(names_it);
                first.is_some_and(|first| host.tokens().contains(&first.start()))
            })
        })
}

fn is_unset(node: Node) -> bool {
    let (cursor, unit) = (node.cursor(), node.tree.unit);
    let has_value = || {
        (unit.token_at(cursor.location())..node.end()).any(|at| matches!(unit.spelling(at), "=" | "(" | "{"))
    };
    node.kind() == CXCursor_VarDecl
        && node.parent().is_some_and(|parent| parent.kind() == CXCursor_DeclStmt)
        && !cursor.is_static_variable()
        && cursor.own_type().is_plain_data()
        && !has_value()
}
