//! From syntax trees to mutants.

use mutandis_core::collector::{Collector, Proposal};
use mutandis_core::source::Skipped;
use mutandis_core::suppression::Rules;
use mutandis_core::{Rule, Selection, SourceFile};

use super::analyser::Trees;
use super::candidate::Candidate;
use super::constants::may_be_constant;
use super::syntax::{LOOPS, Node, Tree};
use super::{lexing, logging, operators};
use crate::language::Found;
use crate::layout;

pub fn find(
    sources: &[&SourceFile],
    trees: &Trees,
    selection: &Selection,
    rules: &Rules,
) -> Found<Candidate> {
    let mut found = Found::default();
    for (source, tree) in sources.iter().zip(trees.iter()) {
        match tree {
            Ok(tree) => find_in_file(source, tree, selection, rules, &mut found),
            Err(reason) => found.skipped.push(Skipped::file(&source.path, reason)),
        }
    }
    found
}

fn find_in_file(
    source: &SourceFile,
    tree: &Tree,
    selection: &Selection,
    rules: &Rules,
    found: &mut Found<Candidate>,
) {
    let comments = lexing::comments(&source.text);
    let code = tree.code.find(char::is_alphabetic).unwrap_or(0);
    let header = comments
        .iter()
        .take_while(|comment| comment.start < code)
        .map(|comment| &source.text[comment.clone()]);
    let imports = tree.nodes().filter(|node| node.role() == "QualifiedIdentifier").map(Node::text);
    if !layout::is_written_for_production(&source.path, header, imports) {
        return;
    }
    let mut collector = Collector::new(source, &comments, selection, rules);
    found.warnings.extend(collector.warnings());
    for (site, candidate) in candidates(tree) {
        let (function, declaration) = site.names();
        let mutant = collector.collect(Proposal {
            operator: candidate.operator,
            strength: candidate.strength,
            edit: candidate.edit.clone(),
            replacement: candidate.replacement.clone(),
            description: candidate.description.clone(),
            site: candidate.host.clone(),
            function,
            declaration,
            rule: site.outward().any(logging::is_logging).then_some(Rule::Logging),
            calls: site.outward().flat_map(callees).collect(),
            inner_loop: site.outward().find(|outer| outer.is_any(super::syntax::LOOPS)).map(Node::range),
        });
        found.mutants.extend(mutant.map(|mutant| (mutant, candidate)));
    }
}

/// What a call calls: as it is written, and by its class.
fn callees(node: Node) -> Vec<String> {
    let made = node.get("Identifier").filter(|_| node.is("NEW_CLASS"));
    let class = made.and_then(|own| own.text().split('<').next()).map(str::to_owned);
    node.call()
        .map_or(Vec::from_iter(class), |(_, callee)| vec![callee.text().to_owned(), node.name().to_owned()])
}

/// In source order, each with the node that an operator proposed it for.
fn candidates(tree: &Tree) -> Vec<(Node<'_>, Candidate)> {
    let mut candidates = Vec::new();
    let mut nodes = tree.nodes();
    while let Some(node) = nodes.next() {
        if is_inert(node) {
            nodes.by_ref().take(node.descendants().count() - 1).for_each(drop);
        } else {
            candidates.extend(operators::propose(node).into_iter().map(|candidate| (node, candidate)));
        }
    }
    candidates.sort_by_key(|(_, candidate)| (candidate.edit.start, candidate.strength));
    candidates
}

/// Code that only the compiler or a tool reads, and constants that decide what is reachable.
pub fn is_inert(node: Node) -> bool {
    let parent_is = |kinds| node.parent().is_some_and(|parent| parent.is_any(kinds));
    let is_generated = |modifiers: Node| {
        modifiers.descendants().any(|part| part.role() == "AnnotationType" && part.name() == "Generated")
    };
    match node.role() {
        _ if node.is_any(&["MODIFIERS", "ANNOTATION", "TYPE_ANNOTATION", "CONSTANT_CASE_LABEL"]) => true,
        "DefaultValue" => true,
        "Expression" | "Expressions" if parent_is(&["CASE"]) => true,
        "Condition" => parent_is(LOOPS) && may_be_constant(node),
        _ => {
            node.is("VARIABLE") && node.name() == "serialVersionUID"
                || node.all("Modifiers").any(is_generated)
        }
    }
}
