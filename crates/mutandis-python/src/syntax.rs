//! A parsed file, and questions about where a node stands.

use std::borrow::Cow;
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;
pub use tree_sitter::Node;

static LOGGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(\w+\.)*(?i:_*log|\w*logger|logging)\.(trace|debug|info|warn|warning|error|exception|critical|fatal|log)$",
    )
});

/// Python also ends a line at a carriage return that stands alone, and the grammar does not. No offset changes.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.match_indices('\r').all(|(at, _)| text[at..].starts_with("\r\n")) {
        return text.into();
    }
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n").into()
}

pub fn parse(text: &str) -> tree_sitter::Tree {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar suits this tree-sitter");
    parser.parse(&*with_line_feeds(text), None).expect("parsing is never cancelled")
}

/// A node with the text of its file, and the nodes around it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub node: Node<'a>,
    pub file: &'a str,
    /// From the root inward.
    pub outer: &'a [Node<'a>],
}

/// Calls `visit` on each node in source order. It returns whether to go below that node.
pub fn walk(root: Node, file: &str, mut visit: impl FnMut(Site) -> bool) {
    let (mut cursor, mut outer) = (root.walk(), Vec::new());
    loop {
        let node = cursor.node();
        if visit(Site { node, file, outer: &outer }) && cursor.goto_first_child() {
            outer.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if outer.pop().is_none() {
                return;
            }
            cursor.goto_parent();
        }
    }
}

/// The named children, without comments.
pub fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

impl<'a> Site<'a> {
    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn text(self) -> &'a str {
        self.text_of(self.node)
    }

    pub fn text_of(self, node: Node) -> &'a str {
        &self.file[node.byte_range()]
    }

    pub fn field(self, name: &str) -> Option<Node<'a>> {
        self.node.child_by_field_name(name)
    }

    pub fn parent(self) -> Option<Self> {
        let (&node, outer) = self.outer.split_last()?;
        Some(Self { node, outer, ..self })
    }

    /// This site and those around it, from the inside out.
    pub fn outward(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |site| site.parent())
    }

    pub fn parent_is(self, kinds: &[&str]) -> bool {
        self.outer.last().is_some_and(|parent| kinds.contains(&parent.kind()))
    }

    /// Whether this is that field of its parent.
    pub fn is_field(self, name: &str) -> bool {
        self.parent().and_then(|parent| parent.field(name)) == Some(self.node)
    }

    /// Whether this is all of a condition, of which only the truth is used.
    pub fn is_condition(self) -> bool {
        self.parent().is_some_and(|parent| match parent.kind() {
            "if_statement" | "elif_clause" | "while_statement" => self.is_field("condition"),
            "if_clause" => !self.node.is_extra(),
            "conditional_expression" => parts(parent.node).get(1) == Some(&self.node),
            _ => false,
        })
    }

    /// Code that says something about the program, and is no part of its behaviour.
    pub fn is_inert(self) -> bool {
        let field_text = |name| self.field(name).map_or("", |node| self.text_of(node));
        match self.kind() {
            "type" | "type_parameter" | "type_alias_statement" | "format_specifier" => true,
            "expression_statement" => {
                matches!(parts(self.node)[..], [only] if ["string", "concatenated_string"].contains(&only.kind()))
            }
            "assignment" | "augmented_assignment" => {
                field_text("left") == "__all__" || field_text("type").ends_with("TypeAlias")
            }
            "decorated_definition" => parts(self.node).iter().any(|part| {
                ["@overload", "@typing.overload", "@t.overload"].contains(&self.text_of(*part).trim())
            }),
            _ => {
                let guard = self
                    .parent()
                    .filter(|parent| parent.kind() == "if_statement")
                    .and_then(|parent| parent.field("condition"));
                let is_for_types = guard
                    .is_some_and(|guard| self.text_of(guard).rsplit('.').next() == Some("TYPE_CHECKING"));
                is_for_types && (self.is_field("condition") || self.is_field("consequence"))
            }
        }
    }

    /// What the calls that hold this site call.
    pub fn callees(self) -> impl Iterator<Item = &'a str> {
        let calls = self.outward().filter(|site| site.kind() == "call");
        calls.filter_map(|site| Some(site.text_of(site.field("function")?)))
    }

    pub fn is_logging(self) -> bool {
        self.callees().any(|callee| LOGGER.is_match(callee))
    }

    /// The functions whose bodies hold this site, outermost first. Defaults and decorators belong
    /// to the scope around their function.
    pub fn functions(self) -> Vec<Self> {
        let is_body = |site: &Self| site.parent_is(&["function_definition"]) && site.is_field("body");
        let mut functions: Vec<Self> = self.outward().filter(is_body).filter_map(Self::parent).collect();
        functions.reverse();
        functions
    }

    /// A definition with its decorators.
    pub fn decorated(self) -> Self {
        self.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(self)
    }

    /// The names around the site, such as `Price.total`, and the same with the variable that a
    /// statement outside any function assigns.
    pub fn names(self) -> (String, String) {
        let name = |site: Self| match site.kind() {
            "function_definition" | "class_definition" if site.parent_is(&["decorated_definition"]) => None,
            "decorated_definition" => site.field("definition")?.child_by_field_name("name"),
            "function_definition" | "class_definition" => site.field("name"),
            _ => None,
        };
        let mut names: Vec<&str> = self.outward().filter_map(name).map(|name| self.text_of(name)).collect();
        names.reverse();
        let function = names.join(".");
        let assigned = self
            .outward()
            .filter(|site| site.kind() == "assignment" && site.functions().is_empty())
            .find_map(|site| site.field("left"));
        let declaration = format!("{function} {}", assigned.map_or("", |target| self.text_of(target)));
        (function, declaration)
    }
}
