//! Regions: the bodies and loops that are compiled twice, so that they run as plain code while all of their sites are off.
#![allow(non_upper_case_globals)]

use std::ops::Range;

use clang_sys::*;

use crate::clang::Class;
use crate::syntax::Node;

/// A second copy of code with one of these would have variables or symbols of its own.
const NOT_REPEATABLE: &[&str] =
    &["static", "thread_local", "_Thread_local", "__thread", "asm", "__asm", "__asm__", "__label__"];
/// In C++, it would also have types of its own.
const TYPES: &[&str] = &["class", "struct", "union", "enum"];
pub const LOOPS: &[CXCursorKind] =
    &[CXCursor_WhileStmt, CXCursor_DoStmt, CXCursor_ForStmt, CXCursor_CXXForRangeStmt];

pub struct Region {
    pub tokens: Range<usize>,
    /// The labels that it defines. It is absent if the region cannot have a plain copy.
    pub labels: Option<Vec<String>>,
}

impl Region {
    /// Two copies of a body would keep a compiler from building its result in place.
    pub fn of_a_body(body: Node) -> Self {
        let result = body.parent().map(|function| function.cursor().result_type());
        let may_be_an_object =
            result.is_none_or(|result| result.is_record() || result.class() == Class::Unknown);
        Self {
            tokens: body.tokens(),
            labels: labels(body).filter(|_| !(body.tree.is_cpp && may_be_an_object)),
        }
    }

    /// Switches keep an optimiser from unrolling or vectorising an innermost loop. So such a loop is a region of its own,
    /// which is plain even while another site of its function is not.
    pub fn of_a_loop(node: Node) -> Option<Self> {
        let unit = node.tree.unit;
        // A pragma must stay next to its loops.
        let follows_a_pragma =
            |outer: Node| outer.is(LOOPS) && unit.after_pragmas.binary_search(&outer.start()).is_ok();
        let is_fit = repeats(node)
            && unit.predefined("__OPTIMIZE__").is_some()
            && !node.descendants().skip(1).any(|part| repeats(part) || is_entered_from_outside(part, node))
            && !node.outward().any(follows_a_pragma);
        is_fit
            .then(|| Self { tokens: statement(node), labels: labels(node) })
            .filter(|region| region.labels.is_some())
    }
}

/// Whether it is a loop, other than a macro's `do … while (0)`.
fn repeats(node: Node) -> bool {
    let ending = || [3, 2].map(|back| node.tree.unit.spelling(node.end() - back));
    node.is(LOOPS) && !(node.kind() == CXCursor_DoStmt && matches!(ending(), ["(", "0" | "false"]))
}

fn is_entered_from_outside(part: Node, region: Node) -> bool {
    match part.kind() {
        CXCursor_CaseStmt | CXCursor_DefaultStmt => part
            .outward()
            .find(|outer| outer.kind() == CXCursor_SwitchStmt)
            .is_none_or(|switch| switch.index < region.index),
        kind => kind == CXCursor_LabelStmt,
    }
}

fn labels(node: Node) -> Option<Vec<String>> {
    let (unit, is_cpp) = (node.tree.unit, node.tree.is_cpp);
    let is_unique = |word: &str| NOT_REPEATABLE.contains(&word) || is_cpp && TYPES.contains(&word);
    let has_a_directive = [&unit.after_pragmas, &unit.breaks].iter().any(|tokens| {
        tokens
            .get(tokens.partition_point(|&token| token <= node.start()))
            .is_some_and(|&next| next < node.end())
    });
    // The address of a label may be kept from one call for the next.
    let is_repeatable = !has_a_directive
        && !node.tokens().any(|token| is_unique(unit.spelling(token)))
        && !node.descendants().any(|part| part.is(&[CXCursor_LambdaExpr, CXCursor_AddrLabelExpr]));
    let labels = node.descendants().filter(|part| part.kind() == CXCursor_LabelStmt);
    is_repeatable.then(|| labels.map(|label| label.word(0).to_owned()).collect())
}

/// With the semicolon that libclang leaves out.
fn statement<'t>(node: Node<'t>) -> Range<usize> {
    let is_complete = |node: &Node| node.is(&[CXCursor_CompoundStmt, CXCursor_NullStmt, CXCursor_DeclStmt]);
    let ends_as_its_child = |node: &Node| !node.cursor().is_expression() && !is_complete(node);
    let last = |node: &Node<'t>| {
        node.children().next_back().filter(|last| ends_as_its_child(node) && last.end() == node.end())
    };
    let is_complete = std::iter::successors(Some(node), last).last().is_some_and(|last| is_complete(&last));
    node.start()..node.end() + usize::from(!is_complete)
}
