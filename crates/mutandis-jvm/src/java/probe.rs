//! Probes for a Java site.

use mutandis_core::evidence::probe::{Probe, Wrap};
use mutandis_core::suppression::Rules;
use mutandis_core::{Mutant, Operator, Result, Selection, SourceFile, Strength};

use super::analyser::Analyser;
use super::candidate::Shape;
use super::find::find;
use super::syntax::{Node, Tree};
use crate::evidence::probing::{PROBE, Spot};
use crate::language::Language;

pub fn probes(analyser: &Analyser, sources: &[SourceFile], mutant: &Mutant) -> Result<Vec<Probe>> {
    let files = Language::Java.among(sources);
    let trees = analyser.trees(&files)?;
    let found = find(&files, &trees, &Selection::set(Strength::All), &Rules::default());
    let candidate = found.mutants.iter().find(|(own, _)| own.id == mutant.id).map(|(_, candidate)| candidate);
    let tree = files.iter().zip(trees.iter()).find(|(source, _)| source.path == mutant.file);
    let (Some(candidate), Some((_, Ok(tree)))) = (candidate, tree) else { return Ok(Vec::new()) };
    let Some(mut host) = tree.nodes().find(|node| node.range() == candidate.host) else {
        return Ok(Vec::new());
    };

    let combines =
        |outer: &Node| outer.get("LeftOperand").is_some() && !outer.kind().starts_with("CONDITIONAL");
    while let Some(outer) =
        host.with_parentheses().parent().filter(combines).filter(|_| mutant.operator == Operator::Literal)
    {
        host = outer;
    }
    let value = match candidate.shape {
        // The value of a constant is copied into other classes, and so into code that has no probe.
        Shape::Unswitchable => return Ok(Vec::new()),
        Shape::Expression | Shape::Narrowed(_) | Shape::Effect | Shape::Forced(_) => Some(host),
        _ => host
            .get("Expression")
            .filter(|own| host.is("RETURN") && own.range().start <= candidate.edit.start),
    };
    let is_statement = |node: &Node| {
        ["Statements", "Statement", "ThenStatement", "ElseStatement"].contains(&node.role())
            && !is_constructor_call(*node)
    };
    let statement = |before: &str| match host.outward().find(is_statement) {
        _ if candidate.shape == Shape::SkippedBody => {
            Some(Wrap::new(host.range(), format!("{{ {before}; "), "; }"))
        }
        Some(own) if own.is_in_a_list() => Some(Wrap::new(own.range(), format!("{before}; "), "")),
        own => own.map(|own| Wrap::new(own.range(), format!("{{ {before}; "), " }")),
    };
    let spot = Spot {
        language: Language::Java,
        value: value
            .map(|own| own.without_parentheses().range())
            .filter(|own| own.start <= candidate.edit.start),
        inputs: inputs(tree, host),
        statement: &statement,
        approaches: approaches(host),
    };
    Ok(spot.probes())
}

fn is_constructor_call(statement: Node) -> bool {
    let callee = statement.get("Expression").and_then(Node::call);
    callee.is_some_and(|(_, callee)| ["this", "super"].contains(&callee.name()))
}

/// The variables that `host` reads, or else the parameters of its method.
fn inputs(tree: &Tree, host: Node) -> Vec<String> {
    let declares = |node: Node, name: &str| node.is("VARIABLE") && node.name() == name;
    let is_variable = |node: &Node| {
        let is_own_field =
            node.is("MEMBER_SELECT") && node.get("Expression").is_some_and(|own| own.text() == "this");
        let is_overwritten =
            node.role() == "Variable" && node.parent().is_some_and(|own| own.is("ASSIGNMENT"));
        (node.is("IDENTIFIER") || is_own_field)
            && node.role() != "MethodSelect"
            && !is_overwritten
            && tree.nodes().any(|other| declares(other, node.name()))
            && !host.descendants().any(|other| declares(other, node.name()))
    };
    let read: Vec<String> =
        host.descendants().filter(is_variable).map(|node| node.text().to_owned()).collect();
    let method = host.outward().find(|outer| outer.is("METHOD")).filter(|_| read.is_empty());
    method.map_or(read, |method| method.all("Parameters").map(|own| own.name().to_owned()).collect())
}

/// Marks at the start of each list of statements around `host`, and at the statement that holds it.
fn approaches(host: Node) -> Vec<Wrap> {
    let holders = host.outward().take_while(|own| own.role() != "Members").filter(|own| own.is_in_a_list());
    let first = |own: Node<'_>| {
        own.parent()?.all("Statements").find(|own| !is_constructor_call(*own)).map(Node::range)
    };
    let holders = holders.filter(|own| !is_constructor_call(*own));
    let mut starts: Vec<_> = holders.flat_map(|own| [own.range()].into_iter().chain(first(own))).collect();
    starts.dedup();
    starts
        .into_iter()
        .rev()
        .zip(2..)
        .map(|(range, level)| Wrap::new(range, format!("{PROBE}.near({level}); "), ""))
        .collect()
}
