//! Switching the mutant of a named constant at each place that reads it, since no switch can stand in its definition.
//!
//! That is the same as the edit only if the constant is a plain number, and every mention of its name just reads its value
//! at run time. Any other constant's mutants get a build.
#![allow(non_upper_case_globals)]

use std::collections::HashMap;

use clang_sys::*;

use crate::candidate::{Candidate, Shape};
use crate::clang::Class;
use crate::evaluation::varies;
use crate::operators::is_tested;
use crate::same_value::Same;
use crate::syntax::Node;

const NUMBERS: &[CXCursorKind] = &[
    CXCursor_IntegerLiteral,
    CXCursor_FloatingLiteral,
    CXCursor_CharacterLiteral,
    CXCursor_CXXBoolLiteralExpr,
];

/// For the index of each constant that can be switched, the nodes that read it.
pub struct Constants<'t>(HashMap<usize, Vec<Node<'t>>>);

impl<'t> Constants<'t> {
    /// `nodes` are those that libclang has understood. `is_at_run_time` says whether a switch can stand at one.
    pub fn among(nodes: &[Node<'t>], is_at_run_time: impl Fn(Node) -> bool) -> Self {
        let constants = Vec::from_iter(nodes.iter().copied().filter(|&node| is_a_plain_number(node)));
        let Some(unit) = constants.first().map(|constant| constant.tree.unit) else {
            return Self(HashMap::new());
        };
        let name_of = |constant: Node| unit.token_at(constant.cursor().location());
        let mut mentions: HashMap<&str, Vec<usize>> =
            constants.iter().map(|&constant| (unit.spelling(name_of(constant)), Vec::new())).collect();
        for token in 0..unit.tokens.len() {
            mentions.get_mut(unit.spelling(token)).into_iter().for_each(|tokens| tokens.push(token));
        }
        let references = nodes.iter().filter(|node| node.kind() == CXCursor_DeclRefExpr);
        let by_last_token: HashMap<usize, Node> =
            references.map(|&node| (node.end().wrapping_sub(1), node)).collect();
        let with_its_reads = |&constant: &Node<'t>| {
            let name = name_of(constant);
            let block = constant.outward().find(|outer| outer.kind() == CXCursor_CompoundStmt);
            let is_in_scope =
                |token: &&usize| **token != name && block.is_none_or(|block| block.tokens().contains(token));
            let read = |token: &usize| {
                let node = *by_last_token.get(token)?;
                let is_this_one = node.cursor().referenced()?.location() == constant.cursor().location();
                (is_this_one && is_at_run_time(node) && only_reads(node)).then_some(node)
            };
            let reads = mentions[unit.spelling(name)].iter().filter(is_in_scope).map(read);
            Some((constant.index, reads.collect::<Option<_>>()?))
        };
        Self(constants.iter().filter_map(with_its_reads).collect())
    }

    /// If the candidate edits such a constant, a candidate for each place that reads it.
    pub fn reads_of(&self, edit: &Candidate<'t>) -> Option<Vec<Candidate<'t>>> {
        let (host, unit) = (edit.host, edit.host.tree.unit);
        let constant = host.outward().find(|outer| outer.kind() == CXCursor_VarDecl)?;
        let (reads, value) = (self.0.get(&constant.index)?, constant.children().next_back()?);
        let [before, after] =
            [value.start()..host.start(), host.end()..value.end()].map(|tokens| unit.joined(tokens));
        let at = |&read: &Node<'t>| Candidate {
            host: read,
            shape: Shape::Expression,
            arm: [
                &b"(__typeof__("[..],
                &unit.joined(read.tokens()),
                b"))(",
                &before,
                &edit.arm,
                &after,
                b")",
            ]
            .join(&b' '),
            same: Same::Never,
            ..edit.clone()
        };
        Some(reads.iter().map(at).collect())
    }
}

/// Whether the node defines a constant as one number, which no edit can keep from compiling. No unit may be able to use the
/// constant without seeing that, and an attribute may show it to the linker.
fn is_a_plain_number(node: Node) -> bool {
    let is_a_number = |value: Node| {
        let value = value.bare();
        let signed = value
            .children()
            .next()
            .filter(|_| value.kind() == CXCursor_UnaryOperator && value.word(0) == "-");
        signed.map_or(value, Node::bare).is(NUMBERS)
    };
    let (cursor, is_a_member) =
        (node.cursor(), |outer: Node| outer.is(&[CXCursor_ClassDecl, CXCursor_StructDecl]));
    node.kind() == CXCursor_VarDecl
        && matches!(node.class(), Class::Boolean | Class::Integer | Class::Float)
        && cursor.own_type().is_constant()
        && !cursor.own_type().is_volatile()
        && cursor.initialiser().is_some()
        && node.children().next_back().is_some_and(is_a_number)
        && (!cursor.is_external() || node.parent().is_some_and(is_a_member))
        && !cursor.children().iter().any(|child| child.is_an_attribute())
}

/// Whether the use takes the constant's value, and nothing there needs that to be known to the compiler.
fn only_reads(node: Node) -> bool {
    let unit = node.tree.unit;
    let expressions = || node.outward().take_while(|outer| outer.cursor().is_expression());
    let is_copied = |outer: Node| outer.is_implicit() && !outer.cursor().own_type().is_constant();
    let holder = node.outward().skip(1).find(|outer| outer.kind() != CXCursor_ParenExpr);
    // In C, a switch widens a narrow number.
    let keeps_its_type = node.tree.is_cpp || node.enclosed().cursor().own_type().bits() >= 32;
    // C++ checks that a constant between braces fits.
    let start = expressions().last().map_or(node.start(), Node::start);
    let is_in_braces =
        (start..node.start()).any(|token| unit.spelling(token) == "{" && unit.closing(token) > node.start());
    // A branch that a constant rules out may name a function that no library has.
    let fixed = expressions().take_while(|outer| !varies(unit, outer.cursor(), 0)).last().unwrap_or(node);
    let picks_a_branch = is_tested(fixed)
        || fixed.parent().is_none_or(|outer| outer.kind() == CXCursor_SwitchStmt)
        || fixed.tokens().any(|token| matches!(unit.spelling(token), "?" | "&&" | "||" | "and" | "or"));
    holder.is_some_and(is_copied) && keeps_its_type && !is_in_braces && !picks_a_branch
}
