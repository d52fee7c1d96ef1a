//! From source files to mutants.

use std::collections::HashSet;
use std::ops::Range;

use mutandis_core::id::IdMint;
use mutandis_core::source::{DEEPEST_NESTING, Skipped};
use mutandis_core::suppression::{Rule, Suppressions};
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
    let lines = |range: &Range<usize>| {
        source.line_of(range.start)..=source.line_of(range.end.saturating_sub(1).max(range.start))
    };
    let unsound = soundness::unsound_regions(tree);
    found.skipped.extend(unsound.iter().map(|region| Skipped {
        file: source.path.clone(),
        lines: Some(lines(region).into_inner()),
        reason: "Mutandis cannot parse it".into(),
    }));
    let comments =
        tree.comments.iter().map(|comment| (source.line_of(comment.start), &source.text[comment.clone()]));
    let suppressions = Suppressions::from_comments(comments);
    let unknown = suppressions.unknown_names.iter();
    found.warnings.extend(unknown.map(|(line, name)| {
        format!("{}:{line}: `{name}` in this nomut comment is not an operator", source.path)
    }));

    let mut mint = IdMint::new(&source.path);
    let mut edits = HashSet::new();
    for (site, candidate) in candidates(tree, index, &unsound) {
        let original = &source.text[candidate.edit.clone()];
        let replacement = render(&candidate.replacement, &source.text);
        if original == replacement || !edits.insert((candidate.edit.clone(), replacement.clone())) {
            continue;
        }
        // Every candidate takes its id, so that ids do not depend on the selection.
        let (function, declaration) = outline::names_around(site);
        let id = mint.mint(&declaration, &source.text[candidate.host.clone()], &[original, &replacement]);
        if !selection.includes(candidate.operator, candidate.strength) {
            continue;
        }
        let logs = || {
            rules.contains(&Rule::Logging)
                && std::iter::once(site).chain(site.ancestors()).any(logging::is_logging)
        };
        let ignored_by = match suppressions.covers(lines(&candidate.edit), candidate.operator) {
            true => Some("comment"),
            false => logs().then_some(Rule::Logging.name()),
        };
        let mutant = Mutant {
            id,
            file: source.path.clone(),
            line: source.line_of(candidate.edit.start),
            function,
            operator: candidate.operator,
            start: candidate.edit.start,
            end: candidate.edit.end,
            original: original.to_owned(),
            replacement,
            description: candidate.describe(&source.text),
            ignored_by: ignored_by.map(str::to_owned),
        };
        found.mutants.push((mutant, candidate));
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
