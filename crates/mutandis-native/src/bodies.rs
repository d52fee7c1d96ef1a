//! The bodies of a file's functions, and those of a unit that can note each entry.
#![allow(non_upper_case_globals)]

use std::collections::HashMap;
use std::ops::Range;

use clang_sys::*;
use mutandis_core::footprint;

use crate::regions::Region;
use crate::syntax::{FUNCTIONS, Node};
use crate::text::lexer::{self, Kind, Token};

/// With one of these in its head, a function has more to its body than what it does when it runs.
const TELLING_HEAD: &[&str] = &["auto", "decltype", "constexpr", "consteval", "naked", "__naked__"];
const TELLING_BODY: &[&str] = &[
    "define",
    "undef",
    "include",
    "pragma",
    "_Pragma",
    "__COUNTER__",
    "asm",
    "__asm__",
    "co_await",
    "co_yield",
    "co_return",
];
const ENDS_OF_HEADS: &[&str] = &[")", "const", "noexcept", "override", "final"];

/// Whatever looks like a function's body, braces included. A unit marks only those that prove to be.
pub fn written(text: &str) -> Vec<Range<usize>> {
    let mut is_directive = false;
    let code = |token: &Token| {
        is_directive = if token.starts_line { &text[token.range()] == "#" } else { is_directive };
        !is_directive && token.kind != Kind::Comment
    };
    let mut tokens = lexer::tokens(text.as_bytes()).filter(code);
    let (mut bodies, mut head) = (Vec::new(), Vec::new());
    while let Some(token) = tokens.next() {
        let spelling = &text[token.range()];
        if spelling == "{" && head.last().is_some_and(|last| ENDS_OF_HEADS.contains(last)) {
            let mut depth = 1;
            let close = tokens.find(|inner| {
                depth += i32::from(&text[inner.range()] == "{") - i32::from(&text[inner.range()] == "}");
                depth == 0
            });
            let is_plain = |body: &Range<usize>| {
                let code = &text[body.clone()];
                !head.iter().any(|word| TELLING_HEAD.contains(word))
                    && !lexer::tokens(code.as_bytes()).any(|own| TELLING_BODY.contains(&&code[own.range()]))
            };
            bodies.extend(close.map(|close| token.start..close.end).filter(is_plain));
        }
        if ["{", "}", ";"].contains(&spelling) { head.clear() } else { head.push(spelling) }
    }
    bodies
}

pub struct Entry {
    pub region: Region,
    pub file: String,
    /// Among the file's bodies.
    pub index: usize,
}

impl Entry {
    pub fn slot(&self) -> usize {
        footprint::slot(&self.file, self.index)
    }
}

/// Of `blocks`, which run at run time only, those that are bodies as they are written.
pub fn entries<'t>(blocks: impl Iterator<Item = Node<'t>>) -> Vec<Entry> {
    let mut by_file = HashMap::new();
    let entry = |block: Node| {
        let is_function = |outer: Node| outer.is(FUNCTIONS) && outer.kind() != CXCursor_LambdaExpr;
        let origins = block
            .parent()
            .filter(|&outer| block.kind() == CXCursor_CompoundStmt && is_function(outer))?
            .tree
            .origins;
        let span = origins.span(block.tokens()).filter(|_| origins.is_written(block.start()))?;
        let source = origins.files[span.file].source;
        let bodies = by_file.entry(span.file).or_insert_with(|| written(&source.text));
        let index = bodies.binary_search_by_key(&span.bytes.start, |own| own.start).ok()?;
        (bodies[index] == span.bytes).then(|| Entry {
            region: Region::of_a_body(block),
            file: source.path.clone(),
            index,
        })
    };
    blocks.filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_that_acts_without_running_is_left_out() {
        let text = "#define A(x) { x }\nnamespace n { struct S { int f() const { if (a) { b; } } }; }\n\
                    constexpr int g() { 1; }\nauto h() { 2; }\nint i() {\n#undef A\n}\nint t[] = { 3 };\nvoid j() /* c */ { '}'; }";
        let bodies: Vec<&str> = written(text).into_iter().map(|body| &text[body]).collect();
        assert_eq!(bodies, ["{ if (a) { b; } }", "{ '}'; }"]);
    }
}
