//! The code of a unit that libclang did not understand.
#![allow(non_upper_case_globals)]

use std::collections::HashSet;

use clang_sys::*;
use mutandis_core::source::{DEEPEST_NESTING, Skipped};

use crate::syntax::{FUNCTIONS, Node, Tree};

/// The declarations whose trees cannot be trusted, and all of their nodes.
pub fn unread(tree: &Tree, own: &[usize], errors: &[(usize, String)]) -> (Vec<Skipped>, HashSet<usize>) {
    let unit = tree.unit;
    let errors = errors
        .iter()
        .map(|(offset, text)| (unit.token_at(*offset), format!("libclang cannot read it: {text}")));
    let deep = tree
        .too_deep
        .iter()
        .map(|&token| (token, format!("it nests more than {DEEPEST_NESTING} levels deep")));
    let dropped = tree.nodes().filter_map(first_dropped);
    let dropped = dropped.map(|token| (token, "libclang cannot read a declaration that it uses".to_owned()));
    let (mut skipped, mut nodes) = (Vec::new(), HashSet::new());
    for (token, reason) in
        deep.chain(errors).chain(dropped).filter(|(token, _)| own.binary_search(token).is_ok())
    {
        let holder = tree.nodes().find(|node| node.is(FUNCTIONS) && node.tokens().contains(&token));
        if holder.is_some_and(|holder| nodes.contains(&holder.index)) {
            continue;
        }
        nodes.extend(holder.into_iter().flat_map(Node::descendants).map(|node| node.index));
        let tokens = holder.map_or(token..token + 1, Node::tokens);
        let lines = Some((unit.places[tokens.start].line, unit.places[tokens.end - 1].line));
        skipped.extend(tree.origins.source_at(tokens.start).map(|source| Skipped {
            file: source.path.clone(),
            lines,
            reason,
        }));
    }
    for written in &tree.origins.files {
        let reason = "Mutandis cannot follow its macros";
        let lost = |&lines| Skipped { lines: Some(lines), ..Skipped::file(&written.source.path, reason) };
        skipped.extend(written.lost.iter().map(lost));
    }
    (skipped, nodes)
}

/// After an error, as in another compiler's headers, libclang silently drops what depends on it.
fn first_dropped(node: Node) -> Option<usize> {
    if node.is(FUNCTIONS) && node.cursor().is_invalid() {
        return Some(node.start());
    }
    if node.kind() != CXCursor_CompoundStmt {
        return None;
    }
    let ends = [node.start() + 1].into_iter().chain(node.children().map(Node::end));
    let starts = node.children().map(Node::start).chain([node.end()]);
    let is_end = |token: usize| node.tree.unit.spelling(token) == ";";
    ends.zip(starts).flat_map(|(from, to)| from + 1..to).find(|&token| is_end(token) && !is_end(token - 1))
}
