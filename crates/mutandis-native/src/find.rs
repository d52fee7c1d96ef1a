//! From one unit's syntax tree to the changes in it.
#![allow(non_upper_case_globals)]

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use clang_sys::*;
use mutandis_core::collector::Proposal;
use mutandis_core::source::Skipped;
use mutandis_core::{Operator, Rule, pattern};
use regex::Regex;

use crate::bodies::{self, Entry};
use crate::candidate::{Candidate, Shape};
use crate::constants::Constants;
use crate::evaluation::{self, Evaluation, varies};
use crate::mentions::Mentions;
use crate::prefixes::Prefixed;
use crate::regions::{LOOPS, Region};
use crate::syntax::{Node, Tree};
use crate::unread::unread;
use crate::unset::drops_a_first_use;
use crate::{formats, operators};

static LOGGING: LazyLock<Regex> = LazyLock::new(|| {
    let levels = "trace|debug|info|notice|warn|warning|err|error|critical|fatal";
    pattern(&format!(r"^(syslog|[DV]?LOG|(?i:(\w+_)?(spd)?log(ger)?_?\.?_?({levels})))$"))
});

/// One edit of one file. A macro may put it in several places of the unit.
pub struct Change<'t> {
    pub file: usize,
    pub proposal: Proposal,
    /// Those where a switch can stand, each with whether the compiler may evaluate it.
    pub places: Vec<(Candidate<'t>, bool)>,
    /// The places for its switches, if they stand apart from the edit: where a constant is read, or around a call.
    moved: Option<Vec<(Candidate<'t>, bool)>>,
    /// Why the switches do not even show when the edit acts.
    pub flaw: Option<&'static str>,
    /// Why they show that, but do not do just what the edit does.
    pub doubt: Option<&'static str>,
    /// The names of other units' symbols that this unit may no longer need after the edit.
    pub last_uses: Vec<String>,
}

impl<'t> Change<'t> {
    /// Where a run's switches stand. `mut-gen` uses only `places`.
    pub fn switches(&self) -> &[(Candidate<'t>, bool)] {
        self.moved.as_deref().unwrap_or(&self.places)
    }
}

pub struct Found<'t> {
    pub changes: Vec<Change<'t>>,
    pub loops: Vec<Region>,
    pub entries: Vec<Entry>,
    pub skipped: Vec<Skipped>,
}

/// `own` are the project's tokens, and `errors` the offsets of what libclang did not understand.
pub fn find<'t>(tree: &'t Tree<'t>, own: &[usize], errors: &[(usize, String)]) -> Found<'t> {
    let (evaluations, unevaluated) = (evaluation::of_nodes(tree), evaluation::unevaluated(tree.unit, own));
    let (skipped, unread) = unread(tree, own, errors);
    let (mut edits, mut indices, mut loops) =
        (Vec::<Vec<(Candidate, Evaluation)>>::new(), HashMap::new(), Vec::new());
    let understood = Vec::from_iter(
        tree.nodes().filter(|node| !unread.contains(&node.index) && !unevaluated.contains(&node.start())),
    );
    for &node in &understood {
        let evaluation = evaluations[node.index];
        if evaluation == Evaluation::RunTime {
            loops.extend(Region::of_a_loop(node));
        }
        if evaluation == Evaluation::Inert || tree.origins.files.is_empty() {
            continue;
        }
        for candidate in operators::propose(node) {
            let index = *indices
                .entry((candidate.edit.clone(), candidate.replacement.clone()))
                .or_insert(edits.len());
            edits.resize_with(edits.len().max(index + 1), Vec::new);
            // The tree holds some expressions twice.
            if edits[index].iter().all(|(other, _)| other.token != candidate.token) {
                edits[index].push((candidate, evaluation));
            }
        }
    }
    let prefixed = Prefixed::among(
        understood.iter().copied().filter(|node| evaluations[node.index] != Evaluation::Inert),
    );
    for places in &mut edits {
        let copies =
            prefixed.copies_of(&places[0].0).into_iter().map(|copy| (evaluations[copy.host.index], copy));
        places.extend(copies.map(|(evaluation, copy)| (copy, evaluation)));
    }
    let resolvers = evaluation::resolvers(tree.unit, own);
    let constants = Constants::among(&understood, |node| {
        evaluations[node.index] == Evaluation::RunTime && resolvers.is_empty()
    });
    let mentions = Mentions::of(tree);
    let mut changes: Vec<Change> = edits
        .into_iter()
        .map(|places| change(places, &unevaluated, &resolvers, &constants, &mentions))
        .collect();
    changes.sort_by_cached_key(|change| (change.file, order(&change.proposal)));
    let runs_plainly = |node: &Node| {
        node.kind() == CXCursor_CompoundStmt
            && evaluations[node.index] == Evaluation::RunTime
            && !unread.contains(&node.index)
            && resolvers.is_empty()
    };
    Found { changes, loops, entries: bodies::entries(tree.nodes().filter(runs_plainly)), skipped }
}

/// Every unit must give the changes of a file in one order.
pub fn order(proposal: &Proposal) -> impl Ord + use<> {
    (proposal.edit.start, proposal.strength, Reverse(proposal.edit.end), proposal.replacement.clone())
}

fn change<'t>(
    places: Vec<(Candidate<'t>, Evaluation)>,
    unevaluated: &HashSet<usize>,
    resolvers: &[&str],
    constants: &Constants<'t>,
    mentions: &Mentions,
) -> Change<'t> {
    let first = &places[0].0;
    let (host, origins) = (first.host, first.host.tree.origins);
    let has = |evaluation| places.iter().any(|place| place.1 == evaluation);
    let is_covered = |token: &usize| {
        places.iter().any(|(candidate, _)| candidate.token == *token)
            || unevaluated.contains(token) && host.kind() != CXCursor_StringLiteral
    };
    let is_in_a_host = |token: usize| {
        unevaluated.contains(&token)
            || places.iter().any(|(candidate, _)| candidate.host.tokens().contains(&token))
    };
    let is_complete = origins.copies(first.token).is_some_and(|copies| copies.iter().all(is_covered))
        && origins.made_from(&first.edit).all(is_in_a_host);
    // Only the outer of two such switches would act.
    let is_nested = places.iter().any(|(outer, _)| {
        places
            .iter()
            .any(|(inner, _)| inner.token != outer.token && outer.host.tokens().contains(&inner.token))
    });
    let (function, declaration) = host.names();
    let is_resolver = resolvers.contains(&function.as_str());
    let moved = match places[..] {
        [(_, Evaluation::CompileTime)] => constants.reads_of(first),
        [(_, Evaluation::RunTime)] => formats::around_its_call(first).map(|call| vec![call]),
        _ => None,
    };
    let moved = moved.map(|places| places.into_iter().map(|place| (place, false)).collect());
    let flaw = match () {
        () if is_nested => Some("a macro repeats it within one expression"),
        () if is_resolver => Some("the loader runs it"),
        () if origins.counts(&first.edit) => Some("it uses __COUNTER__"),
        () if has(Evaluation::CompileTime) && moved.is_none() => Some("it is part of a constant"),
        () if has(Evaluation::Either) => Some("the compiler may evaluate it"),
        () if !is_complete => Some("a macro also uses it in another way"),
        () if first.operator != Operator::Literal && is_constant_in_braces(host) => {
            Some("its value may not fit between its braces")
        }
        () => places.iter().find_map(|(place, _)| mentions.flaw(place)),
    };
    let last_uses = mentions.last_uses(first);
    let doubt = drops_a_first_use(first).then_some("it may leave a variable with no value");
    let calls: Vec<String> = host
        .outward()
        .filter_map(|outer| outer.written().callee())
        .chain(origins.macros_around(first.token))
        .collect();
    let site =
        origins.span(host.tokens()).filter(|span| span.file == first.edit.file).unwrap_or(first.edit.clone());
    let proposal = Proposal {
        operator: first.operator,
        strength: first.strength,
        edit: first.edit.bytes.clone(),
        replacement: first.replacement.clone(),
        description: first.description.clone(),
        site: site.bytes,
        function,
        declaration,
        rule: calls
            .iter()
            .any(|call| LOGGING.is_match(call))
            .then_some(Rule::Logging)
            .or(keeps_a_loop_going(first).then_some(Rule::LoopStep)),
        calls,
        inner_loop: host
            .outward()
            .find(|&outer| outer.is(LOOPS))
            .and_then(|outer| origins.span(outer.tokens()))
            .filter(|span| span.file == first.edit.file)
            .map(|span| span.bytes),
    };
    let file = first.edit.file;
    // Until C++14, a `constexpr` function is one statement.
    let is_early = host.tree.unit.predefined("__cplusplus").is_some_and(|version| version < "2014");
    let adds_a_statement = is_early && has(Evaluation::Either) && first.shape == Shape::Statement;
    let is_switchable = !(has(Evaluation::CompileTime) || adds_a_statement || is_nested || is_resolver);
    let places =
        places.into_iter().filter(|_| is_switchable).map(|(own, when)| (own, when == Evaluation::Either));
    Change { file, proposal, places: places.collect(), moved, flaw, doubt, last_uses }
}

/// Whether the edit turns a loop's whole condition into `n >= 0`, for an `n` that has no sign.
fn keeps_a_loop_going(edit: &Candidate) -> bool {
    let (counter, zero) = match (edit.host.operands(), edit.replacement.trim()) {
        (Some((left, ">", right)), ">=") | (Some((right, "<", left)), "<=") => (left, right.bare()),
        _ => return false,
    };
    let condition = edit.host.enclosed();
    counter.bare().cursor().own_type().is_unsigned()
        && zero.kind() == CXCursor_IntegerLiteral
        && zero.word(0).trim_end_matches(['u', 'U', 'l', 'L']) == "0"
        && condition.parent().is_some_and(|outer| outer.is(LOOPS) && !condition.is_statement())
}

/// There C++ checks that a constant fits, which it cannot do behind a switch.
fn is_constant_in_braces(host: Node) -> bool {
    let constants = host.outward().take_while(|outer| outer.cursor().is_expression());
    let mut constants = constants.take_while(|outer| !varies(host.tree.unit, outer.cursor(), 0));
    let is_in_braces = |outer: Node| outer.parent().is_some_and(|list| list.kind() == CXCursor_InitListExpr);
    let is_negated_literal = host.kind() == CXCursor_UnaryOperator && host.tokens().len() == 2;
    host.tree.is_cpp && !is_negated_literal && host.outward().any(is_in_braces) && constants.any(is_in_braces)
}
