//! The syntax tree of the project's own code in one unit, over its preprocessed tokens.
#![allow(non_upper_case_globals)]

use std::ops::Range;

use clang_sys::*;
use mutandis_core::source::DEEPEST_NESTING;
use mutandis_core::tree::Arena;

use crate::clang::{Class, Cursor, Parsed};
use crate::text::origins::Origins;
use crate::text::preprocessed::Preprocessed;

pub const FUNCTIONS: &[CXCursorKind] = &[
    CXCursor_FunctionDecl,
    CXCursor_CXXMethod,
    CXCursor_Constructor,
    CXCursor_Destructor,
    CXCursor_ConversionFunction,
    CXCursor_FunctionTemplate,
    CXCursor_LambdaExpr,
];
const CLASSES: &[CXCursorKind] = &[
    CXCursor_ClassDecl,
    CXCursor_StructDecl,
    CXCursor_UnionDecl,
    CXCursor_ClassTemplate,
    CXCursor_ClassTemplatePartialSpecialization,
];

pub struct Tree<'a> {
    pub unit: &'a Preprocessed,
    pub origins: &'a Origins<'a>,
    pub is_cpp: bool,
    entries: Arena<Entry>,
    /// The first token of each node that is nested too deeply to be read.
    pub too_deep: Vec<usize>,
}

struct Entry {
    cursor: Cursor,
    tokens: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    pub tree: &'t Tree<'t>,
    pub index: usize,
}

impl<'a> Tree<'a> {
    /// Leaves out the declarations that hold none of the tokens in `own`, which ascend.
    pub fn new(parsed: &Parsed, unit: &'a Preprocessed, origins: &'a Origins<'a>, own: &[usize]) -> Self {
        let is_cpp = unit.predefined("__cplusplus").is_some();
        let mut tree = Self { unit, origins, is_cpp, entries: Arena::default(), too_deep: Vec::new() };
        let mut pending: Vec<_> =
            parsed.root().children().into_iter().rev().map(|top| (top, None, 0)).collect();
        while let Some((cursor, parent, depth)) = pending.pop() {
            let extent = cursor.extent();
            let start = unit.token_at(extent.start);
            let tokens = start..unit.tokens.partition_point(|token| token.start < extent.end).max(start);
            let is_own =
                own.get(own.partition_point(|&token| token < start)).is_some_and(|&next| next < tokens.end);
            if depth > DEEPEST_NESTING {
                tree.too_deep.push(start);
            } else if is_own || parent.is_some() && cursor.is_expression() {
                let index = tree.entries.push(Entry { cursor, tokens }, parent);
                pending
                    .extend(cursor.children().into_iter().rev().map(|child| (child, Some(index), depth + 1)));
            }
        }
        tree
    }

    pub fn nodes(&'a self) -> impl Iterator<Item = Node<'a>> {
        self.entries.indices().map(|index| Node { tree: self, index })
    }
}

mutandis_core::navigable!(Entry);

impl<'t> Node<'t> {
    pub fn cursor(self) -> Cursor {
        self.entry().cursor
    }

    pub fn kind(self) -> CXCursorKind {
        self.cursor().kind()
    }

    pub fn is(self, kinds: &[CXCursorKind]) -> bool {
        kinds.contains(&self.kind())
    }

    pub fn class(self) -> Class {
        self.cursor().own_type().class()
    }

    pub fn tokens(self) -> Range<usize> {
        self.entry().tokens.clone()
    }

    pub fn start(self) -> usize {
        self.entry().tokens.start
    }

    pub fn end(self) -> usize {
        self.entry().tokens.end
    }

    /// The token that is `offset` after the node's first.
    pub fn word(self, offset: isize) -> &'t str {
        self.tree.unit.spelling(self.start().wrapping_add_signed(offset))
    }

    pub fn is_last_child(self) -> bool {
        self.parent().and_then(|parent| parent.children().next_back()) == Some(self)
    }

    /// A conversion or a temporary that nobody wrote.
    pub fn is_implicit(self) -> bool {
        self.kind() == CXCursor_UnexposedExpr && self.children().any(|child| child.tokens() == self.tokens())
    }

    /// The expression as it is written, before any conversion.
    pub fn written(self) -> Self {
        self.children().next().filter(|_| self.is_implicit()).map_or(self, Self::written)
    }

    /// The same, without its parentheses.
    pub fn bare(self) -> Self {
        let node = self.written();
        node.children().next().filter(|_| node.kind() == CXCursor_ParenExpr).map_or(node, Self::bare)
    }

    /// The node with the conversions around it.
    pub fn converted(self) -> Self {
        self.parent().filter(|parent| parent.is_implicit()).map_or(self, Self::converted)
    }

    /// The same, with its parentheses.
    pub fn enclosed(self) -> Self {
        let node = self.converted();
        node.parent().filter(|parent| parent.kind() == CXCursor_ParenExpr).map_or(node, Self::enclosed)
    }

    /// The operands and the sign of a binary operator, built in or overloaded.
    pub fn operands(self) -> Option<(Self, &'t str, Self)> {
        let (left, right) = (self.children().next()?, self.children().next_back()?);
        let is_operator = match self.kind() {
            CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator => true,
            CXCursor_CallExpr => self.children().count() == 3,
            _ => false,
        };
        let is_infix = left.end() + 1 == right.start() && (left.start()..right.end()) == self.tokens();
        (is_operator && is_infix).then(|| (left, usual_sign(self.tree.unit.spelling(left.end())), right))
    }

    /// What a call calls, as it is written, with dots between its parts.
    pub fn callee(self) -> Option<String> {
        let callee = self.children().next().filter(|_| self.kind() == CXCursor_CallExpr)?;
        let unit = self.tree.unit;
        let is_call = callee.start() == self.start()
            && unit.spelling(callee.end()) == "("
            && unit.closing(callee.end()) + 1 == self.end();
        let part = |token| match unit.spelling(token) {
            "::" | "->" => ".",
            other => other,
        };
        is_call.then(|| callee.tokens().map(part).collect())
    }

    /// Whether it stands where a statement does.
    pub fn is_statement(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        match parent.kind() {
            // The last one of `({ … })` gives its value.
            CXCursor_CompoundStmt => {
                !(self.is_last_child()
                    && parent.parent().is_some_and(|outer| outer.kind() == CXCursor_StmtExpr))
            }
            CXCursor_IfStmt => matches!(self.word(-1), ")" | "else"),
            CXCursor_DoStmt => self.word(-1) == "do",
            CXCursor_CaseStmt..=CXCursor_ForStmt | CXCursor_LabelStmt | CXCursor_CXXForRangeStmt => {
                self.is_last_child()
            }
            _ => false,
        }
    }

    /// The enclosing function with its classes, and the same with the variable that the node helps to set.
    pub fn names(self) -> (String, String) {
        let holder = |kinds: &[CXCursorKind]| self.outward().filter(|outer| outer.is(kinds)).last();
        let function = holder(&FUNCTIONS[..FUNCTIONS.len() - 1]);
        let variable = holder(&[CXCursor_VarDecl, CXCursor_FieldDecl]);
        let owners =
            std::iter::successors(function.or(variable).map(Node::cursor), |inner| inner.owner()).skip(1);
        let classes: Vec<Cursor> = owners.take_while(|owner| CLASSES.contains(&owner.kind())).collect();
        let parts = classes.into_iter().rev().chain(function.map(Node::cursor)).map(|part| {
            let name = part.name();
            // The constructor of a template has its parameters in its name, and a class with no name its path.
            let end = name.find(['<', '(']).filter(|_| !name.starts_with("operator"));
            name[..end.unwrap_or(name.len())].to_owned()
        });
        let function = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        let declaration =
            format!("{function} {}", variable.map(|variable| variable.cursor().name()).unwrap_or_default());
        (function, declaration)
    }
}

/// C++ also spells some signs as words.
pub fn usual_sign(spelling: &str) -> &str {
    match spelling {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        "bitand" => "&",
        "bitor" => "|",
        "xor" => "^",
        "compl" => "~",
        other => other,
    }
}
