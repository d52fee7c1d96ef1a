//! Literals that a macro also uses with an encoding before them, as `L##x` does in code that is compiled for two widths.
#![allow(non_upper_case_globals)]

use std::collections::HashMap;

use clang_sys::*;
use mutandis_core::Operator;

use crate::candidate::Candidate;
use crate::clang::Class;
use crate::syntax::Node;

/// The unit's literals that have an encoding, by their tokens.
pub struct Prefixed<'t>(HashMap<usize, Node<'t>>);

impl<'t> Prefixed<'t> {
    /// A string counts only where it is a pointer. Elsewhere its length is part of its type.
    pub fn among(nodes: impl Iterator<Item = Node<'t>>) -> Self {
        let is_fit = |node: &Node| {
            let is_a_pointer =
                || node.kind() == CXCursor_StringLiteral && node.enclosed().class() == Class::Pointer;
            node.tokens().len() == 1
                && node.word(0).starts_with(['L', 'u', 'U'])
                && (node.kind() == CXCursor_CharacterLiteral || is_a_pointer())
        };
        Self(nodes.filter(is_fit).map(|node| (node.start(), node)).collect())
    }

    /// If the candidate edits a literal, the same edit for each copy that has a prefix.
    pub fn copies_of(&self, edit: &Candidate<'t>) -> Vec<Candidate<'t>> {
        let new = edit.arm.trim_ascii();
        let is_plain = edit.operator == Operator::Literal
            && edit.host.tokens().len() == 1
            && matches!(new, [b'"' | b'\'', ..]);
        let copies = edit.host.tree.origins.copies(edit.token).filter(|_| is_plain).unwrap_or_default();
        let at = |&token: &usize| {
            let host = *self.0.get(&token)?;
            let prefix = host.word(0).split(['"', '\'']).next()?;
            Some(Candidate { host, token, arm: [prefix.as_bytes(), new].concat(), ..edit.clone() })
        };
        copies.iter().filter_map(at).collect()
    }
}
