//! A file's syntax tree, as javac describes it.
//!
//! Kinds are the names in javac's `Tree.Kind`. A node's role is the getter by which its parent gives it.

use std::ops::Range;

use mutandis_core::tree::Arena;

use super::lexing::{bare_code, on_one_line};

const FIELDS: usize = 8;
pub const STRING: &str = "java.lang.String";
/// The type of whatever comes from a library.
pub const UNKNOWN: &str = "?";
pub const LOOPS: &[&str] = &["FOR_LOOP", "ENHANCED_FOR_LOOP", "WHILE_LOOP", "DO_WHILE_LOOP"];

pub struct Tree {
    pub text: String,
    /// The text without comments and quotations.
    pub code: String,
    entries: Arena<Entry>,
}

struct Entry {
    kind: String,
    role: String,
    range: Range<usize>,
    type_name: String,
    name: String,
    mark: String,
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    pub tree: &'t Tree,
    index: usize,
}

impl Tree {
    /// `fields` are those that `Describer.java` lists.
    pub fn read(text: &str, fields: &[String]) -> Result<Self, String> {
        let units = text.char_indices().flat_map(|(at, letter)| std::iter::repeat_n(at, letter.len_utf16()));
        let offsets: Vec<usize> = units.chain([text.len()]).collect();
        let offset = |field: &String| offsets.get(field.parse::<usize>().ok()?).copied();
        let (mut entries, mut open): (Arena<Entry>, Vec<usize>) = Default::default();
        for [depth, kind, role, start, end, type_name, name, mark] in fields.as_chunks::<FIELDS>().0 {
            let (Ok(depth), Some(start), Some(end)) = (depth.parse(), offset(start), offset(end)) else {
                return Err("javac places some code outside it".into());
            };
            open.truncate(depth);
            let [kind, role, type_name, name, mark] = [kind, role, type_name, name, mark].map(String::clone);
            let entry = Entry { kind, role, range: start..end, type_name, name, mark };
            open.push(entries.push(entry, open.last().copied()));
        }
        Ok(Self { text: text.to_owned(), code: bare_code(text), entries })
    }

    /// `code` is made of parts of this file.
    pub fn on_one_line(&self, code: &str) -> String {
        on_one_line(code, |block| {
            self.nodes().find(|node| node.is("STRING_LITERAL") && node.text() == block).map(Node::name)
        })
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.entries.indices().map(|index| Node { tree: self, index })
    }
}

mutandis_core::navigable!(Entry);

impl<'t> Node<'t> {
    pub fn kind(self) -> &'t str {
        &self.entry().kind
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn is_any(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    pub fn role(self) -> &'t str {
        &self.entry().role
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn text(self) -> &'t str {
        &self.tree.text[self.range()]
    }

    /// Erased and qualified. A method's is what it returns.
    pub fn type_name(self) -> &'t str {
        &self.entry().type_name
    }

    /// For a literal its value, for a new array its type, and for a call the qualified name of its method, if that is known.
    pub fn name(self) -> &'t str {
        &self.entry().name
    }

    /// `Facts.java` says what each mark means.
    pub fn is_marked(self, mark: &str) -> bool {
        self.entry().mark.split(' ').any(|word| word == mark)
    }

    /// What a static final field or a local constant is known by, at its declaration and at its reads.
    pub fn field(self) -> Option<&'t str> {
        self.entry().mark.split(' ').find(|word| word.starts_with('#'))
    }

    pub fn all(self, role: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.role() == role)
    }

    pub fn get(self, role: &str) -> Option<Self> {
        self.all(role).next()
    }

    pub fn without_parentheses(self) -> Self {
        self.get("Expression").filter(|_| self.is("PARENTHESIZED")).map_or(self, Self::without_parentheses)
    }

    pub fn with_parentheses(self) -> Self {
        self.parent().filter(|parent| parent.is("PARENTHESIZED")).map_or(self, Self::with_parentheses)
    }

    pub fn is_literal(self) -> bool {
        self.kind().ends_with("_LITERAL")
    }

    /// The operands of a binary operator or an assignment, and the range of the sign between them.
    pub fn operands(self) -> Option<(Self, Range<usize>, Self)> {
        let (left, right) = match self.get("LeftOperand") {
            Some(left) => (left, self.get("RightOperand")?),
            None if self.kind().ends_with("ASSIGNMENT") => (self.get("Variable")?, self.get("Expression")?),
            None => return None,
        };
        let between = self.tree.code.get(left.range().end..right.range().start)?;
        let start = left.range().end + between.len() - between.trim_start().len();
        Some((left, start..start + between.trim().len(), right))
    }

    /// The receiver of a call, and the node that ends with the method's name.
    pub fn call(self) -> Option<(Option<Self>, Self)> {
        let callee = self.get("MethodSelect")?;
        Some((callee.get("Expression"), callee))
    }

    /// Whether other statements can stand beside this one without new braces.
    pub fn is_in_a_list(self) -> bool {
        self.role() == "Statements"
    }

    /// The names around this node, such as `Price.total`. Only the second form names a field.
    pub fn names(self) -> (String, String) {
        let is_type = |node: Self| node.is_any(&["CLASS", "ENUM", "INTERFACE", "RECORD", "ANNOTATION_TYPE"]);
        let named: Vec<Self> = self
            .outward()
            .filter(|&node| is_type(node) || node.role() == "Members")
            .filter(|node| !["", "<init>"].contains(&node.name()))
            .collect();
        let join = |with_fields: bool| {
            let kept = named.iter().rev().filter(|node| with_fields || !node.is("VARIABLE"));
            kept.map(|node| node.name()).collect::<Vec<_>>().join(".")
        };
        (join(false), join(true))
    }
}

pub fn is_primitive(type_name: &str) -> bool {
    ["boolean", "byte", "short", "char", "int", "long", "float", "double"].contains(&type_name)
}

/// Whether the node is an `int` or a `long`.
pub fn is_whole(node: Node) -> bool {
    ["int", "long"].contains(&node.type_name())
}
