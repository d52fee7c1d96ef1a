//! Mutants in the values of static fields, switched where the field is read.
//!
//! A switch in the initialiser would run once, at load time, and any test might then notice it. A constant cannot even
//! hold a switch. At the reads, such a mutant is like any other: the trace shows its tests, and they run in a warm process.
//! That needs every read to be known, so a field stays as it is if anything else may get at it.

mod constant;
mod exposure;
mod readers;
mod table;

use std::collections::HashMap;
use std::path::Path;

use self::exposure::Exposure;
pub use self::readers::Readers;
use super::candidate::Candidate;
use super::syntax::{Node, Tree};
use crate::woven::Plan;

/// A file that javac could read, with those of its mutants that are wanted.
pub struct File<'a> {
    pub path: &'a str,
    pub tree: &'a Tree,
    pub mutants: &'a [(usize, &'a Candidate)],
}

/// A node, with the index of its file.
type Place<'a> = (usize, Node<'a>);

struct Fields<'a> {
    files: &'a [File<'a>],
    /// Static final fields and local constants, by the ids that javac gives them.
    declarations: HashMap<&'a str, Place<'a>>,
    reads: HashMap<&'a str, Vec<Place<'a>>>,
    /// The names that javac could not resolve, each with its files.
    unresolved: HashMap<&'a str, Vec<usize>>,
    exposure: Exposure<'a>,
}

/// Changes the plans, which are those of `files` in order. `project` is a built copy.
pub fn weave_at_reads(files: &[File], project: &Path, plans: &mut [Plan]) {
    let fields = Fields::of(files, project);
    let mut declarations: Vec<Place> = fields.declarations.values().copied().collect();
    declarations.sort_by_key(|&(file, declaration)| (file, declaration.range().end));
    for (file, declaration) in declarations {
        let Some(value) = declaration.get("Initializer") else { continue };
        let is_inside =
            |&&(_, candidate): &&(usize, &Candidate)| value.range().contains(&candidate.edit.start);
        let mutants: Vec<(usize, &Candidate)> =
            files[file].mutants.iter().filter(is_inside).copied().collect();
        if mutants.is_empty() {
            continue;
        }
        if declaration.is_marked("folded") {
            constant::weave(&fields, (file, declaration), &mutants, plans);
        } else {
            table::weave(&fields, (file, declaration), &mutants, &mut plans[file]);
        }
    }
}

impl<'a> Fields<'a> {
    fn of(files: &'a [File<'a>], project: &'a Path) -> Self {
        let variables = files.iter().flat_map(|file| file.tree.nodes()).filter(|node| node.is("VARIABLE"));
        let names = variables.filter(|variable| variable.field().is_some()).map(Node::name).collect();
        let exposure = Exposure::new(project, files.iter().map(|file| file.path).collect(), names);
        let (declarations, reads, unresolved) = Default::default();
        let mut fields = Self { files, declarations, reads, unresolved, exposure };
        for (at, file) in files.iter().enumerate() {
            for node in
                file.tree.nodes().filter(|node| node.is_any(&["VARIABLE", "IDENTIFIER", "MEMBER_SELECT"]))
            {
                match node.field() {
                    _ if ["QualifiedIdentifier", "MethodSelect"].contains(&node.role()) => {}
                    Some(id) if node.is("VARIABLE") => drop(fields.declarations.insert(id, (at, node))),
                    Some(id) => fields.reads.entry(id).or_default().push((at, node)),
                    None if node.is_marked("unknown") => {
                        fields.unresolved.entry(node.name()).or_default().push(at)
                    }
                    None => {}
                }
            }
        }
        fields
    }

    /// All reads of the variable. There are none if some may be unknown.
    fn reads_of(&self, (file, declaration): Place<'a>) -> Option<&[Place<'a>]> {
        let is_local = declaration.role() != "Members";
        let is_private = is_local || declaration.is_marked("private");
        let mut unresolved = self.unresolved.get(declaration.name()).into_iter().flatten();
        let file_name = |file: &File<'a>| file.path.rsplit('/').next();
        // Of two classes with one name, javac knows only the first.
        let has_a_twin =
            || self.files.iter().filter(|other| file_name(other) == file_name(&self.files[file])).count() > 1;
        let is_annotated = declaration.all("Modifiers").flat_map(Node::descendants).any(|part| {
            part.role() == "AnnotationType" && !["Deprecated", "SuppressWarnings"].contains(&part.name())
        });
        let owner = declaration.parent().map_or("", Node::name);
        let is_hidden = !is_annotated
            && !unresolved.any(|&other| other == file || !is_private)
            && (is_private || !has_a_twin())
            && (is_local || !self.exposure.may_read(owner, declaration.name(), is_private));
        let reads = self.reads.get(declaration.field()?).map_or(&[][..], Vec::as_slice);
        (is_hidden && reads.iter().all(|&(_, read)| is_plain_read(read, declaration))).then_some(reads)
    }
}

/// Whether the read is only a name, which cannot mean a field that a library's class passes down.
fn is_plain_read(read: Node, declaration: Node) -> bool {
    if let Some(qualifier) = read.get("Expression") {
        return qualifier.is_marked("type");
    }
    let holds_it = |outer: &Node| declaration.outward().any(|around| around == *outer);
    let inherits = |class: Node| {
        let mut parents = class.all("ExtendsClause").chain(class.all("ImplementsClause"));
        parents.any(|parent| parent.type_name() == super::syntax::UNKNOWN)
    };
    !read.outward().take_while(|outer| !holds_it(outer)).any(inherits)
}

/// `node`'s text, with the edit of `candidate`, on one line.
fn edited(node: Node, candidate: &Candidate) -> String {
    node.tree.on_one_line(&candidate.applied_to(&node.tree.text, node.range()))
}

/// Whether a constant expression may divide by zero, and so throw as its class loads.
fn may_throw(code: &str) -> bool {
    let code = super::lexing::bare_code(code);
    code.split(['/', '%'])
        .skip(1)
        .any(|divisor| !divisor.trim_start().starts_with(|digit| ('1'..='9').contains(&digit)))
}
