//! From a source file to its mutants.

use std::collections::HashMap;
use std::ops::Range;

use mutandis_core::collector::{Collector, Proposal};
use mutandis_core::mutant::excerpt;
use mutandis_core::source::{DEEPEST_NESTING, Skipped};
use mutandis_core::suppression::Rules;
use mutandis_core::{Mutant, Operator, Rule, Selection, SourceFile, Strength};

use crate::candidate::Host;
use crate::comparison::{self, Comparison};
use crate::defaults::{self, DefaultArgument};
use crate::operators;
use crate::poodle::Edit;
use crate::snippet::Snippet;
use crate::syntax::{self, parts, walk};

pub struct Found {
    pub mutants: Vec<(Mutant, Place)>,
    /// Those of the user's own mutators, which may change any text and so have no place for a probe.
    pub custom: Vec<Mutant>,
    pub warnings: Vec<String>,
    /// Where the first statement after the docstring and the `__future__` imports starts.
    pub code_start: usize,
}

/// Where a mutant is, in the file's text.
pub struct Place {
    pub edit: Range<usize>,
    pub host: Host,
    pub snippet: Snippet,
    pub comparison: Option<Comparison>,
    pub default: Option<DefaultArgument>,
}

pub fn find(source: &SourceFile, selection: &Selection, rules: &Rules) -> Result<Found, Skipped> {
    find_with(source, selection, rules, Vec::new())
}

pub fn find_with(
    source: &SourceFile,
    selection: &Selection,
    rules: &Rules,
    edits: Vec<Edit>,
) -> Result<Found, Skipped> {
    let tree = syntax::parse(&source.text);
    let root = tree.root_node();
    let (mut comments, mut fault) = (Vec::new(), None);
    walk(root, &source.text, |site| {
        comments.extend((site.kind() == "comment").then(|| site.node.byte_range()));
        if site.outer.len() > DEEPEST_NESTING {
            fault = Some(format!("it nests more than {DEEPEST_NESTING} levels deep"));
        } else if fault.is_none()
            && (site.node.is_error()
                || site.node.is_missing()
                || site.kind() == "print_statement" && !site.text().contains(">>"))
        {
            fault = Some(format!("it has a syntax error on line {}", source.line_of(site.node.start_byte())));
        }
        fault.is_none()
    });
    if let Some(reason) = fault.or(root.has_error().then(|| "it has a syntax error".to_owned())) {
        return Err(Skipped::file(&source.path, reason));
    }

    let statements = parts(root);
    let futures: Vec<_> = statements
        .iter()
        .filter(|statement| statement.kind() == "future_import_statement")
        .map(|import| import.byte_range())
        .collect();
    let mut proposals = Vec::new();
    walk(root, &source.text, |site| {
        if site.is_inert() {
            return false;
        }
        for candidate in operators::propose(site) {
            let (function, declaration) = site.names();
            let place = Place {
                edit: candidate.edit.clone(),
                host: candidate.host.enclosable(site),
                snippet: Snippet::around(site, &futures),
                comparison: comparison::around(site, &candidate.edit),
                default: defaults::around(site),
            };
            let proposal = Proposal {
                operator: candidate.operator,
                strength: candidate.strength,
                site: match candidate.host {
                    Host::Expression(start, end) => start..end,
                    Host::Statement(_) => site.node.byte_range(),
                },
                edit: candidate.edit,
                replacement: candidate.replacement,
                description: candidate.description,
                function,
                declaration,
                rule: site.is_logging().then_some(Rule::Logging),
                calls: site.callees().map(str::to_owned).collect(),
                inner_loop: site
                    .outer
                    .iter()
                    .rfind(|outer| ["for_statement", "while_statement"].contains(&outer.kind()))
                    .map(|outer| outer.byte_range()),
            };
            proposals.push((proposal, place));
        }
        true
    });
    proposals.sort_by_key(|(proposal, _)| (proposal.edit.start, proposal.strength));

    let mut collector = Collector::new(source, &comments, selection, rules);
    let mutants = proposals
        .into_iter()
        .filter_map(|(proposal, place)| Some((collector.collect(proposal)?, place)))
        .collect();
    let custom = custom(source, root, edits, &mut collector);
    let is_preamble = |(at, statement): &(usize, &syntax::Node)| {
        statement.kind() == "future_import_statement"
            || (*at == 0
                && statement.kind() == "expression_statement"
                && statement.child(0).is_some_and(|first| first.kind().ends_with("string")))
    };
    let code_start = statements
        .iter()
        .enumerate()
        .find(|entry| !is_preamble(entry))
        .map_or(source.text.len(), |(_, first)| first.start_byte());
    Ok(Found { mutants, custom, warnings: collector.warnings().collect(), code_start })
}

/// They are collected last, so they change no other mutant's id.
fn custom(
    source: &SourceFile,
    root: syntax::Node,
    mut edits: Vec<Edit>,
    collector: &mut Collector,
) -> Vec<Mutant> {
    edits.sort_by_key(|edit| edit.range.start);
    let (mut mutants, mut spared) = (Vec::new(), HashMap::new());
    for Edit { mutator, range, replacement } in edits {
        let (mut function, mut declaration, mut rule, mut calls) = Default::default();
        walk(root, &source.text, |site| {
            let holds = site.node.start_byte() <= range.start && range.end <= site.node.end_byte();
            if holds {
                (function, declaration) = site.names();
                (rule, calls) =
                    (site.is_logging().then_some(Rule::Logging), site.callees().map(str::to_owned).collect());
            }
            holds
        });
        let lines = spared.entry(mutator.to_lowercase()).or_insert_with(|| collector.lines_naming(&mutator));
        let is_spared = lines.iter().any(|line| source.lines_of(&range).contains(line));
        let description =
            format!("{} becomes {} ({mutator})", excerpt(&source.text[range.clone()]), excerpt(&replacement));
        let proposal = Proposal {
            operator: Operator::Custom,
            strength: Strength::Default,
            site: range.clone(),
            edit: range,
            replacement,
            description: Some(description),
            function,
            declaration,
            rule,
            calls,
            inner_loop: None,
        };
        let spare = |mutant: Mutant| Mutant {
            ignored_by: mutant.ignored_by.or(is_spared.then(|| "comment".into())),
            ..mutant
        };
        mutants.extend(collector.collect(proposal).map(spare));
    }
    mutants
}
