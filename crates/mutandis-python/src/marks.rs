//! A second text for each source, in which a function notes that it was entered.
//!
//! The agent loads it in place of the first, which stays on disk as it is. Every line keeps its number.

use std::ops::Range;

use mutandis_core::footprint::slot;
use mutandis_core::splice::splice;
use mutandis_core::{Mutant, SourceFile};

use crate::candidate::Host;
use crate::spans;
use crate::syntax::{Node, Site, parse, parts, walk};

const MARKS: &str = "__mutandis_entered__";
/// Decorators with these in their names compile a function's bytecode or source.
const COMPILERS: &[&str] = &["jit", "vectorize", "numba", "torch", "cython"];

pub struct Function {
    pub body: Range<usize>,
    mark: Mark,
}

enum Mark {
    BeforeStatement(usize),
    AfterDocstring(usize),
    Around(Range<usize>),
}

/// The outermost functions. A generator is left out, since a call of one need not enter it.
pub fn functions(text: &str) -> Vec<Function> {
    let (tree, mut functions) = (parse(text), Vec::new());
    walk(tree.root_node(), text, |site| {
        if site.kind() != "function_definition" {
            return !tree.root_node().has_error() && !site.kind().ends_with("expression_statement");
        }
        functions.extend(plain_body(site).and_then(function));
        false
    });
    functions
}

fn plain_body(function: Site<'_>) -> Option<Node<'_>> {
    let decorators = &function.file[function.decorated().node.start_byte()..function.node.start_byte()];
    let is_plain =
        !function.text().contains("yield") && !COMPILERS.iter().any(|name| decorators.contains(name));
    function.field("body").filter(|_| is_plain)
}

/// A place for a probe that runs before anything else in a function.
pub fn entry(function: Site) -> Option<Host> {
    let statements = parts(plain_body(function)?);
    let first = *statements.first()?;
    let is_text = may_be_a_docstring(first) && first.child(0)?.kind() == "string";
    match mark_before(if is_text { *statements.get(1)? } else { first })? {
        _ if may_be_a_docstring(first) && !is_text => None,
        Mark::BeforeStatement(start) => Some(Host::Statement(start)),
        Mark::Around(span) => Some(Host::Expression(span.start, span.end)),
        Mark::AfterDocstring(_) => None,
    }
}

fn may_be_a_docstring(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement
            .child(0)
            .is_some_and(|value| value.kind().ends_with("string") || value.kind().starts_with("paren"))
}

/// Tests can read a docstring without a call, so it is no part of the body.
fn function(block: Node) -> Option<Function> {
    let first = *parts(block).first()?;
    let (start, mark) = match may_be_a_docstring(first) {
        true => (first.end_byte(), Mark::AfterDocstring(first.end_byte())),
        false => (first.start_byte(), mark_before(first)?),
    };
    Some(Function { body: start..block.end_byte(), mark })
}

fn mark_before(statement: Node) -> Option<Mark> {
    let around = |field| statement.child_by_field_name(field).map(|own| Mark::Around(own.byte_range()));
    match statement.kind() {
        "if_statement" | "while_statement" => around("condition"),
        "for_statement" => around("right"),
        "try_statement" => mark_before(*parts(statement.child_by_field_name("body")?).first()?),
        "with_statement" => {
            let value = parts(*parts(statement).first()?).first()?.child_by_field_name("value")?;
            let manager = if value.kind() == "as_pattern" { value.child(0)? } else { value };
            (manager.kind() != "tuple").then(|| Mark::Around(manager.start_byte()..spans::end_of(manager)))
        }
        "match_statement" => None,
        kind if kind.ends_with("_definition") => None,
        _ => Some(Mark::BeforeStatement(statement.start_byte())),
    }
}

/// The text with its marks, and with the edits of `mutants`. A function that one of those changes has no mark.
pub fn marked(source: &SourceFile, functions: &[Function], mutants: &[&Mutant]) -> String {
    let edit = |mutant: &&Mutant| Some((source.span_of(mutant)?, mutant.replacement.clone()));
    let mut edits: Vec<(Range<usize>, String)> = mutants.iter().filter_map(edit).collect();
    let changed: Vec<Range<usize>> = edits.iter().map(|(span, _)| span.clone()).collect();
    for (index, Function { body, mark }) in functions.iter().enumerate() {
        let slot = slot(&source.path, index);
        match mark {
            _ if changed.iter().any(|span| span.start <= body.end && body.start <= span.end) => {}
            Mark::BeforeStatement(at) => edits.push((*at..*at, format!("{MARKS}[{slot}] = 1; "))),
            Mark::AfterDocstring(at) => edits.push((*at..*at, format!("; {MARKS}[{slot}] = 1"))),
            Mark::Around(Range { start, end }) => edits.extend([
                (*start..*start, format!(" {MARKS}.__setitem__({slot}, 1) or (")),
                (*end..*end, ")".to_owned()),
            ]),
        }
    }
    edits.sort_by_key(|(span, _)| span.start);
    splice(&source.text, edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_comes_before_anything_that_a_function_does_and_moves_no_line() {
        let text = "def a():\n  'doc'\n  f()\nclass B:\n  def b(x):\n    try:\n      for y in x, 1: pass\n    finally: g()\n\
                    def c(): return 1\ndef d():\n  yield\n@njit\ndef e(): pass\ndef f():\n  def g(): pass\n";
        let (source, functions) = (SourceFile::new("a.py", text), functions(text));
        let bodies: Vec<&str> = functions.iter().map(|own| text[own.body.clone()].trim()).collect();
        assert_eq!(bodies, ["f()", "try:\n      for y in x, 1: pass\n    finally: g()", "return 1"]);

        let [a, b, c] = [0, 1, 2].map(|index| slot("a.py", index));
        let expected = text
            .replace("'doc'", &format!("'doc'; {MARKS}[{a}] = 1"))
            .replace("x, 1", &format!(" {MARKS}.__setitem__({b}, 1) or (x, 1)"))
            .replace("return", &format!("{MARKS}[{c}] = 1; return"));
        assert_eq!(marked(&source, &functions, &[]), expected);
    }
}
