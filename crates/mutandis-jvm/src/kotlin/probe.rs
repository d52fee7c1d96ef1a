//! Probes for a Kotlin site.

use mutandis_core::evidence::probe::{Probe, Wrap};
use mutandis_core::suppression::Rules;
use mutandis_core::{Mutant, Operator, Selection, SourceFile, Strength};

use super::candidate::Shape;
use super::find::find;
use super::outline::member_of;
use super::syntax::{Node, Tree};
use super::types::declaration_of;
use crate::evidence::probing::{PROBE, Spot};
use crate::language::Language;

/// A literal says little by itself, so the probe takes in these around it.
const COMBINING: &[&str] = &[
    "additive_expression",
    "multiplicative_expression",
    "comparison_expression",
    "equality_expression",
    "prefix_expression",
];

fn outward(node: Node) -> impl Iterator<Item = Node> {
    node.outward()
}

pub fn probes(sources: &[SourceFile], source: &SourceFile, mutant: &Mutant) -> Vec<Probe> {
    let found = find(&Language::Kotlin.among(sources), &Selection::set(Strength::All), &Rules::default());
    let candidate = found.mutants.iter().find(|(own, _)| own.id == mutant.id).map(|(_, candidate)| candidate);
    let (Some(candidate), Ok(tree)) = (candidate, Tree::parse(&source.text)) else { return Vec::new() };
    let Some(mut host) = tree.root().descendants().filter(|node| node.range() == candidate.host).last()
    else {
        return Vec::new();
    };
    if matches!(candidate.shape, Shape::Unswitchable | Shape::Reassigned(_))
        || member_of(host).is_some_and(|own| own.has_modifier("const"))
    {
        return Vec::new();
    }
    while let Some(outer) =
        host.parent().filter(|own| mutant.operator == Operator::Literal && own.is_any(COMBINING))
    {
        host = outer;
    }
    let target = host.child(0).filter(|own| host.is("assignment") && own.children().len() == 1);
    let statement = |before: &str| {
        let own =
            outward(host).find(|own| own.parent_is("statements") || own.is("control_structure_body"))?;
        let after =
            target.map_or(String::new(), |target| format!("; {PROBE}.pass(true, {}); Unit", target.text()));
        Some(match own.is("control_structure_body") {
            true if own.text().starts_with('{') => {
                Wrap::new(own.start()..own.start() + 1, "", format!(" {before}; "))
            }
            true => Wrap::new(own.range(), format!("{{ {before}; "), format!("{after} }}")),
            false => Wrap::new(own.range(), format!("{before}; "), after),
        })
    };
    let value = match candidate.shape {
        Shape::Statement | Shape::Branch(_) => {
            host.last_child().filter(|own| host.is("jump_expression") && own.start() == candidate.edit.start)
        }
        _ => Some(host),
    };
    let spot = Spot {
        language: Language::Kotlin,
        value: value.map(Node::range),
        inputs: inputs(host),
        statement: &statement,
        approaches: approaches(host),
    };
    spot.probes()
}

/// Reading it runs no getter and no delegate.
fn is_stored(declaration: Node) -> bool {
    let next =
        declaration.parent().and_then(|own| own.children().skip_while(|other| *other != declaration).nth(1));
    !declaration.has_modifier("open")
        && (!declaration.is("property_declaration")
            || declaration.after("=").is_some()
                && declaration.find("getter").or(next.filter(|own| own.is("getter"))).is_none())
}

/// The variables that `host` reads, or else the parameters of its function.
fn inputs(host: Node) -> Vec<String> {
    let is_variable = |node: &Node| {
        let is_inside = |other: Node| host.range().contains(&other.start());
        let is_label =
            node.parent().is_some_and(|own| own.is("value_argument") && own.last_child() != Some(*node));
        let is_it = node.text() == "it"
            && !node.ancestors().take_while(|own| is_inside(*own)).any(|own| own.is("lambda_literal"));
        node.is_any(&["simple_identifier", "interpolated_identifier"])
            && !(node.parent_is("navigation_suffix") || node.is_callee() || is_label)
            && declaration_of(*node).map_or(is_it, |declared| is_stored(declared) && !is_inside(declared))
    };
    let read: Vec<String> =
        host.descendants().filter(is_variable).map(|node| node.text().to_owned()).collect();
    let parameters =
        host.ancestors().find_map(|own| own.find("function_value_parameters")).filter(|_| read.is_empty());
    let is_plain = |own: &Node| {
        own.is("parameter") && own.declared_type().is_some_and(|written| !written.text().contains("->"))
    };
    parameters.map_or(read, |all| {
        all.children().filter(is_plain).filter_map(Node::name).map(str::to_owned).collect()
    })
}

/// Marks at the start of each list of statements around `host`, and at the statement that holds it.
fn approaches(host: Node) -> Vec<Wrap> {
    let holders = outward(host).filter(|own| own.parent_is("statements"));
    let mut statements: Vec<Node> =
        holders.flat_map(|own| [Some(own), own.parent().and_then(|all| all.child(0))]).flatten().collect();
    statements.dedup();
    let is_tied = |own: Node| own.is_any(&["label", "annotation"]) || own.text().starts_with("contract");
    statements.retain(|&own| {
        !is_tied(own) && !own.previous_sibling().is_some_and(|before| before.is_any(&["label", "annotation"]))
    });
    let mark = |(own, level): (Node, usize)| Wrap::new(own.range(), format!("{PROBE}.near({level}); "), "");
    statements.into_iter().rev().zip(2..).map(mark).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_shows_stored_variables_and_never_a_getter_or_a_delegate() {
        let text = "class A(val own: Int) {\n    val lazily by lazy { 0 }\n    val got: Int\n        get() = 0\n    \
                    fun f(a: Int) = g(key = a).a * own * lazily * got\n}\n";
        let sources = [SourceFile::new("A.kt", text)];
        let found = find(&[&sources[0]], &Selection::set(Strength::Default), &Rules::default());
        let (mutant, _) = found.mutants.iter().rfind(|own| own.0.operator == Operator::Arithmetic).unwrap();
        let probed = probes(&sources, &sources[0], mutant)[0].render(&sources[0], Some(mutant)).text;
        assert!(
            probed.contains(".before(\"a;own\", a, own), g(key = a).a * own * lazily / got)"),
            "{probed}"
        );
    }
}
