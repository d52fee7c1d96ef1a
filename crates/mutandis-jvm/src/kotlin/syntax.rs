//! A parsed file, as a tree without comments in which a parent is one step away.

use std::ops::Range;
use std::sync::LazyLock;

use mutandis_core::source::DEEPEST_NESTING;
use mutandis_core::tree::Arena;

pub const LOOPS: &[&str] = &["for_statement", "while_statement", "do_while_statement"];

pub struct Tree<'s> {
    pub text: &'s str,
    entries: Arena<Entry>,
    pub comments: Vec<Range<usize>>,
}

struct Entry {
    kind: &'static str,
    range: Range<usize>,
    faulty: bool,
}

#[derive(Debug)]
pub struct TooDeep;

pub static LANGUAGE: LazyLock<tree_sitter::Language> =
    LazyLock::new(|| tree_sitter_kotlin_sg::LANGUAGE.into());

impl<'s> Tree<'s> {
    /// `parsed` may be of a text that differs from `text` in its blank space.
    pub fn of(text: &'s str, parsed: &tree_sitter::Tree) -> Result<Self, TooDeep> {
        let mut tree = Self { text, entries: Arena::default(), comments: Vec::new() };
        let mut cursor = parsed.walk();
        let mut open: Vec<usize> = Vec::new();
        loop {
            let node = cursor.node();
            if matches!(node.kind(), "line_comment" | "multiline_comment") {
                tree.comments.push(node.byte_range());
            } else {
                let index = tree.push(node, open.last().copied());
                if cursor.goto_first_child() {
                    open.push(index);
                    if open.len() > DEEPEST_NESTING {
                        return Err(TooDeep);
                    }
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(closed) = open.pop() else { return Ok(tree) };
                tree.close(closed);
                cursor.goto_parent();
            }
        }
    }

    fn push(&mut self, node: tree_sitter::Node, parent: Option<usize>) -> usize {
        let kind = LANGUAGE.node_kind_for_id(node.kind_id()).unwrap_or("ERROR");
        // A missing token may be one that the grammar hides, so it shows only in its parent.
        let hides_fault = node.has_error() && !node.children(&mut node.walk()).any(|child| child.has_error());
        let faulty = node.is_error() || node.is_missing() || hides_fault;
        self.entries.push(Entry { kind, range: node.byte_range(), faulty }, parent)
    }

    /// The grammar lets some nodes take in the comments and blank space after them.
    fn close(&mut self, index: usize) {
        let Some(&last) = self.entries.children(index).last() else { return };
        let end = self.entries[last].range.end;
        let mut rest = self.text[end..self.entries[index].range.end].trim_start();
        while let Some(comment) =
            self.comments.iter().rev().take_while(|comment| comment.start >= end).find(|comment| {
                comment.start == self.entries[index].range.end - rest.len() && !rest.is_empty()
            })
        {
            rest = rest.get(comment.len()..).unwrap_or_default().trim_start();
        }
        if rest.is_empty() || (rest == ";" && self.entries[index].kind != "string_literal") {
            self.entries[index].range.end = end;
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: usize,
}

mutandis_core::navigable!(Entry);

const BINARY: &[&str] = &[
    "multiplicative_expression",
    "additive_expression",
    "range_expression",
    "infix_expression",
    "elvis_expression",
    "check_expression",
    "comparison_expression",
    "equality_expression",
    "conjunction_expression",
    "disjunction_expression",
    "as_expression",
];

/// A call, such as `receiver.name(arguments) { lambda }`.
pub struct Call<'t> {
    pub receiver: Option<Node<'t>>,
    pub name: Node<'t>,
    pub arguments: Vec<Node<'t>>,
    pub lambda: Option<Node<'t>>,
}

impl<'t> Node<'t> {
    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn is_any(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    pub fn is_faulty(self) -> bool {
        self.entry().faulty
    }

    pub fn is_binary(self) -> bool {
        self.is_any(BINARY)
    }

    pub fn is_literal(self) -> bool {
        self.kind().ends_with("_literal")
            && !self.is_any(&["lambda_literal", "object_literal", "collection_literal"])
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn start(self) -> usize {
        self.entry().range.start
    }

    pub fn end(self) -> usize {
        self.entry().range.end
    }

    pub fn text(self) -> &'t str {
        &self.tree.text[self.range()]
    }

    pub fn file_text(self) -> &'t str {
        self.tree.text
    }

    pub fn parent_is(self, kind: &str) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    /// From the parent outward.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        self.outward().skip(1)
    }

    pub fn child(self, position: usize) -> Option<Self> {
        self.children().nth(position)
    }

    pub fn last_child(self) -> Option<Self> {
        self.children().next_back()
    }

    pub fn find(self, kind: &str) -> Option<Self> {
        self.children().find(|child| child.is(kind))
    }

    /// The child that follows the first child of `kind`.
    pub fn after(self, kind: &str) -> Option<Self> {
        self.children().skip_while(|child| !child.is(kind)).nth(1)
    }

    pub fn previous_sibling(self) -> Option<Self> {
        let siblings = self.tree.entries.children(self.parent()?.index);
        Some(self.at(siblings[siblings.binary_search(&self.index).ok()?.checked_sub(1)?]))
    }

    /// The nodes of `scope` that come after this one and all below it.
    pub fn following_in(self, scope: Self) -> impl Iterator<Item = Self> {
        let end = |node: Self| self.tree.entries.subtree(node.index).end;
        (end(self)..end(scope)).map(move |index| self.at(index))
    }

    /// The left operand, the operator and the right operand.
    pub fn operands(self) -> Option<(Self, Self, Self)> {
        (self.is_binary() || self.is("assignment")).then_some(())?;
        Some((self.child(0)?, self.child(1)?, self.last_child()?))
    }

    pub fn unparenthesized(self) -> Self {
        match self.child(1) {
            Some(inner) if self.is("parenthesized_expression") => inner.unparenthesized(),
            _ => self,
        }
    }

    pub fn has_modifier(self, modifier: &str) -> bool {
        self.modifier(modifier).is_some()
    }

    pub fn modifier(self, modifier: &str) -> Option<Self> {
        self.find("modifiers")?.children().find(|child| child.text() == modifier)
    }

    /// The name of a declaration or a parameter.
    pub fn name(self) -> Option<&'t str> {
        let holder = self.find("variable_declaration").unwrap_or(self);
        holder
            .children()
            .find(|child| child.is_any(&["simple_identifier", "type_identifier"]))
            .map(Self::text)
    }

    /// The written type of a declaration or a parameter.
    pub fn declared_type(self) -> Option<Self> {
        self.find("variable_declaration").unwrap_or(self).after(":")
    }

    /// The condition of an `if`.
    pub fn condition(self) -> Option<Self> {
        self.is("if_expression").then(|| self.after("("))?
    }

    /// The grammar reads `f(x) { }` as a call of `f(x)`; this is the whole call.
    pub fn call(self) -> Option<Call<'t>> {
        self.is("call_expression").then_some(())?;
        let (callee, suffix) = (self.child(0)?, self.child(1)?);
        let lambda = suffix.find("annotated_lambda").and_then(|lambda| lambda.find("lambda_literal"));
        if callee.is("call_expression") && suffix.find("value_arguments").is_none() {
            return callee.call().map(|call| Call { lambda, ..call });
        }
        let (receiver, name) = match callee.kind() {
            "navigation_expression" => (callee.child(0), callee.child(1)?.find("simple_identifier")?),
            "simple_identifier" => (None, callee),
            _ => return None,
        };
        let arguments = suffix.find("value_arguments").into_iter().flat_map(Self::children);
        let arguments =
            arguments.filter(|child| child.is("value_argument")).filter_map(Self::last_child).collect();
        Some(Call { receiver, name, arguments, lambda })
    }

    /// Whether this is only the first part of a call with a trailing lambda.
    pub fn is_callee(self) -> bool {
        self.parent().is_some_and(|parent| parent.is("call_expression") && parent.child(0) == Some(self))
    }

    /// The call that a lambda trails.
    pub fn call_of_lambda(self) -> Option<Self> {
        self.parent().filter(|parent| parent.is("annotated_lambda"))?.parent()?.parent()
    }
}
