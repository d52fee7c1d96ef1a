//! From source files to mutants.

use std::ops::Range;

use mutandis_core::collector::{Collector, Proposal};
use mutandis_core::source::{DEEPEST_NESTING, Skipped};
use mutandis_core::suppression::Rule;
use mutandis_core::{Mutant, Selection, SourceFile};

use super::candidate::{Candidate, render};
use super::index::Index;
use super::syntax::{Node, Tree};
use super::{layout, logging, operators, outline, soundness, usage};

#[derive(Default)]
pub struct Found {
    pub mutants: Vec<(Mutant, Candidate)>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

pub fn find(sources: &[SourceFile], selection: &Selection, rules: &[Rule]) -> Found {
    let mut found = Found::default();
    let mut index = Index::default();
    let mut trees = Vec::new();
    for source in sources {
        match Tree::parse(&source.text) {
            Ok(tree) => {
                index.add(&tree);
                trees.push((source, tree));
            }
            Err(_) => found.skipped.push(Skipped::file(
                &source.path,
                format!("it nests more than {DEEPEST_NESTING} levels deep"),
            )),
        }
    }
    for (source, tree) in
        trees.iter().filter(|(source, tree)| layout::is_written_for_production(&source.path, tree))
    {
        find_in_file(source, tree, &index, selection, rules, &mut found);
    }
    found
}

fn find_in_file(
    source: &SourceFile,
    tree: &Tree,
    index: &Index,
    selection: &Selection,
    rules: &[Rule],
    found: &mut Found,
) {
    let unsound = soundness::unsound_regions(tree);
    found.skipped.extend(unsound.iter().map(|region| Skipped {
        file: source.path.clone(),
        lines: Some(source.lines_of(region).into_inner()),
        reason: "Mutandis cannot parse it".into(),
    }));
    let mut collector = Collector::new(source, &tree.comments, selection, rules);
    found.warnings.extend(collector.warnings());
    for (site, candidate) in candidates(tree, index, &unsound) {
        let (function, declaration) = outline::names_around(site);
        let mutant = collector.collect(Proposal {
            operator: candidate.operator,
            strength: candidate.strength,
            edit: candidate.edit.clone(),
            replacement: render(&candidate.replacement, &source.text),
            description: candidate.description.clone(),
            site: candidate.host.clone(),
            function,
            declaration,
            rule: std::iter::once(site)
                .chain(site.ancestors())
                .any(logging::is_logging)
                .then_some(Rule::Logging),
        });
        found.mutants.extend(mutant.map(|mutant| (mutant, candidate)));
    }
}

/// In source order, each with the node that an operator proposed it for.
fn candidates<'t>(tree: &'t Tree, index: &Index, unsound: &[Range<usize>]) -> Vec<(Node<'t>, Candidate)> {
    let mut candidates = Vec::new();
    let mut resume = 0;
    for node in tree.root().descendants() {
        if node.start() < resume {
            continue;
        }
        if usage::is_inert(node)
            || unsound.iter().any(|region| region.start <= node.start() && node.end() <= region.end)
        {
            resume = node.end();
            continue;
        }
        candidates.extend(operators::propose(node, index).into_iter().map(|candidate| (node, candidate)));
    }
    candidates.sort_by_key(|(_, candidate)| (candidate.edit.start, candidate.strength));
    candidates
}
