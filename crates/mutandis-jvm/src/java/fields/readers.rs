//! Tests that name a constant. The compiler copies its value into them too, so they are woven with the production code.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use mutandis_core::backend::Workdir;
use mutandis_core::{Mutant, SourceFile};

use crate::declaration::words;
use crate::java::analyser::{Analyser, Trees};
use crate::language::Language;
use crate::{build, encoding};

/// Java files that are not among the production sources.
#[derive(Default)]
pub struct Readers {
    pub sources: Vec<SourceFile>,
    /// Those of the production files, and then of these, from one analysis. There are none if that has failed.
    pub trees: Option<Trees>,
}

impl Readers {
    /// Finds the files of `copy` that name a constant which holds one of `mutants`. It reads their originals, since opening a
    /// source of the copy would count as the doing of its build.
    pub fn find(analyser: &Analyser, copy: &Workdir, production: &[SourceFile], mutants: &[&Mutant]) -> Self {
        let files = Language::Java.among(production);
        let Ok(trees) = analyser.trees(&files) else { return Self::default() };
        let mut names = HashSet::new();
        let mut by_file: HashMap<&String, Vec<&Mutant>> = HashMap::new();
        mutants.iter().for_each(|mutant| by_file.entry(&mutant.file).or_default().push(mutant));
        for (source, tree) in files.iter().zip(trees.iter()) {
            let in_file = by_file.get(&source.path).into_iter().flatten();
            let starts: Vec<usize> =
                in_file.filter_map(|mutant| Some(source.span_of(mutant)?.start)).collect();
            let nodes = tree.iter().filter(|_| !starts.is_empty()).flat_map(|tree| tree.nodes());
            let constants = nodes.filter(|node| {
                node.role() == "Members" && node.is_marked("folded") && !node.is_marked("private")
            });
            names.extend(
                constants
                    .filter(|node| starts.iter().any(|start| node.range().contains(start)))
                    .map(|node| node.name()),
            );
        }
        let project = &copy.origin;
        let is_copied =
            |path: &Path| path.strip_prefix(project).is_ok_and(|path| copy.project.join(path).exists());
        let entries = walkdir::WalkDir::new(project).sort_by_file_name().into_iter();
        let entries = entries
            .filter_entry(|entry| {
                !names.is_empty() && is_copied(entry.path()) && !build::detect::is_output(entry.path())
            })
            .flatten();
        let java = entries.filter(|entry| {
            entry.file_type().is_file() && Language::of(entry.path()) == Some(Language::Java)
        });
        let known: HashSet<&str> = files.iter().map(|source| source.path.as_str()).collect();
        let sources = java.map(|entry| encoding::compiled(project, entry.path())).filter(|source| {
            !known.contains(source.path.as_str()) && !words(&source.text).is_disjoint(&names)
        });
        Self { sources: sources.collect(), trees: None }
    }

    /// It reads no file, so the build may run meanwhile.
    pub fn analysed(self, analyser: &Analyser, production: &[SourceFile]) -> Self {
        let all: Vec<&SourceFile> =
            Language::Java.among(production).into_iter().chain(&self.sources).collect();
        let trees = if self.sources.is_empty() { None } else { analyser.analyse(&all).ok() };
        Self { trees, ..self }
    }
}
