//! `functional`: one higher-order function of the library stands in for another.

use mutandis_core::Operator;
use mutandis_core::Strength::{All, Default, Stronger};

use crate::kotlin::candidate::{Candidate, Shape};
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;

pub fn propose(node: Node, index: &Index) -> Option<Vec<Candidate>> {
    let call = node.call().filter(|_| !node.is_callee())?;
    let has_function =
        call.lambda.is_some() || matches!(call.arguments[..], [only] if only.text().contains("::"));
    let names = match call.name.text() {
        "any" if !has_function => &[("none", Default)][..],
        "none" if !has_function => &[("any", Default)],
        _ if !has_function => &[],
        "any" => &[("all", Default), ("none", Stronger)],
        "all" => &[("any", Default), ("none", Stronger)],
        "none" => &[("any", Default), ("all", Stronger)],
        "filter" => &[("filterNot", Default), ("map", All)],
        "filterNot" => &[("filter", Default)],
        "takeIf" => &[("takeUnless", Default)],
        "takeUnless" => &[("takeIf", Default)],
        "takeWhile" => &[("dropWhile", Default)],
        "dropWhile" => &[("takeWhile", Default)],
        "map" => &[("filter", All), ("forEach", All)],
        "forEach" => &[("map", All)],
        _ => &[],
    };
    let mutate = |&(name, strength): &(&str, _)| {
        let shape = if strength == All { Shape::LooselyTyped } else { Shape::Expression };
        Some(renamed(Operator::Functional, node, name, index)?.only_in(strength).shaped(shape))
    };
    Some(names.iter().filter_map(mutate).collect())
}

/// The call under another name, unless the name is the project's own or labels its lambda.
pub fn renamed(operator: Operator, node: Node, new: &str, index: &Index) -> Option<Candidate> {
    let call = node.call()?;
    let name = call.name.text();
    let is_own = index.declares_function(name) && !index.declares_function(new);
    let is_label = call.lambda.is_some_and(|lambda| lambda.text().contains(&format!("@{name}")));
    (!is_own && !is_label).then(|| Candidate::new(operator, node, call.name, [new]))
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::{assert_in_body, assert_mutants};

    #[test]
    fn default_swaps_keep_the_type() {
        assert_in_body(
            "g(xs.any { it })\ng(xs.filter(::ok))\ng(xs.map { it })",
            "functional",
            &["g(xs.all { it })", "g(xs.filterNot(::ok))"],
        );
    }

    #[test]
    fn the_projects_own_functions_and_labelled_lambdas_are_left_alone() {
        assert_mutants(
            "fun any(f: F) {}\nval x = any { y }\nval z = xs.filter { return@filter it }\n",
            "functional",
            &[],
        );
    }
}
