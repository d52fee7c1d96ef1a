//! Probes for a Python site. They add no line, since tests can see line numbers.

use std::path::Path;

use mutandis_core::evidence::probe::{Probe, Wrap};
use mutandis_core::suppression::Rules;
use mutandis_core::{Mutant, Operator, Selection, SourceFile, Strength};

use super::code;
use crate::candidate::Host;
use crate::find::find;
use crate::syntax::{Node, parse, parts};

/// Stands for the agent's module, until `reaching` spells that out.
const WATCH: &str = "__mutandis_watch__";
/// A literal says little by itself, so the probe takes in these around it.
const COMBINING: &[&str] =
    &["binary_operator", "comparison_operator", "unary_operator", "parenthesized_expression"];

fn outward(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), Node::parent)
}

/// A test may start Python with no site packages and no variables, so a probe brings its own path.
pub fn reaching(agent: &Path, mut probe: Probe) -> Probe {
    let (sys, folder) = ("__import__('sys')", code::text(&agent.to_string_lossy()));
    let import = format!("({sys}.path.append({folder}), __import__('mutandis_watch'), {sys}.path.pop())[1]");
    let module = format!("({sys}.modules.get('mutandis_watch') or {import})");
    for code in probe.wraps.iter_mut().flat_map(|wrap| [&mut wrap.prefix, &mut wrap.suffix]) {
        *code = code.replace(WATCH, &module);
    }
    probe
}

pub fn probes(source: &SourceFile, mutant: &Mutant) -> Vec<Probe> {
    let found = find(source, &Selection::set(Strength::All), &Rules::default());
    let place = found.into_iter().flat_map(|own| own.mutants).find(|(own, _)| own.id == mutant.id);
    let (tree, text) = (parse(&source.text), source.text.as_str());
    let node_at = |start, end| tree.root_node().named_descendant_for_byte_range(start, end);
    let (host, wrap) = match place.map(|(_, place)| (place.host, place.edit)) {
        Some((Host::Expression(start, end), edit)) => {
            let Some(mut host) = node_at(start, end) else { return Vec::new() };
            while let Some(outer) = host
                .parent()
                .filter(|own| mutant.operator == Operator::Literal && COMBINING.contains(&own.kind()))
            {
                host = outer;
            }
            let before = before(host, text);
            let wrap = match () {
                () if edit.start < start || end < edit.end => (format!("({before} or ("), "))"),
                () if is_tested(host) => (format!("({WATCH}.after({before}, not not ("), ")))"),
                () => (format!("({WATCH}.after({before}, ("), ")))"),
            };
            (host, Wrap::new(host.byte_range(), wrap.0, wrap.1))
        }
        Some((Host::Statement(start), edit)) => {
            let Some(host) = node_at(start, edit.end) else { return Vec::new() };
            let target = host.child_by_field_name("left").filter(|left| left.kind() == "identifier");
            let after = target
                .map_or(String::new(), |left| format!("; {WATCH}.after(None, {})", &text[left.byte_range()]));
            (host, Wrap::new(host.byte_range(), format!("{}; ", before(host, text)), after))
        }
        None => return Vec::new(),
    };
    vec![Probe::watching(approaches(host).into_iter().chain([wrap.clone()])), Probe::watching([wrap])]
}

/// Whether only its truth is used. A probe then asks for that once, in the statement's stead.
fn is_tested(host: Node) -> bool {
    let whole = outward(host)
        .take_while(|own| *own == host || own.kind() == "parenthesized_expression")
        .last()
        .unwrap_or(host);
    whole.parent().is_some_and(|parent| match parent.kind() {
        "conditional_expression" => parts(parent).get(1) == Some(&whole),
        "not_operator" | "if_clause" => true,
        _ => parent.child_by_field_name("condition") == Some(whole),
    })
}

/// The call that notes the variables in `host`, or else the parameters of its function.
fn before(host: Node, text: &str) -> String {
    fn gather<'t>(node: Node, text: &'t str, names: &mut Vec<&'t str>) {
        let code = &text[node.byte_range()];
        let is_chain = code.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
        match node.kind() {
            "identifier" | "attribute" if is_chain => names.push(code),
            "attribute" | "keyword_argument" => {
                let part = node.child_by_field_name("object").or(node.child_by_field_name("value"));
                part.into_iter().for_each(|part| gather(part, text, names))
            }
            "typed_parameter" | "default_parameter" | "typed_default_parameter" => {
                node.named_child(0).into_iter().for_each(|name| gather(name, text, names))
            }
            _ => parts(node).into_iter().for_each(|part| gather(part, text, names)),
        }
    }
    let mut names = Vec::new();
    gather(host, text, &mut names);
    if names.is_empty() {
        let parameters = outward(host).find_map(|own| own.child_by_field_name("parameters"));
        parameters.into_iter().for_each(|all| gather(all, text, &mut names));
        names.retain(|name| !["self", "cls"].contains(name));
    }
    format!(
        "{WATCH}.before({})",
        names.iter().take(8).map(|name| format!("'{name}'")).collect::<Vec<_>>().join(", ")
    )
}

/// Marks at the start of each block around `host` within its function, and at the statement that holds it.
fn approaches(host: Node) -> Vec<Wrap> {
    let within = outward(host).take_while(|own| own.kind() != "function_definition");
    let mut statements: Vec<Node> = Vec::new();
    for (statement, block) in
        within.filter_map(|own| Some((own, own.parent().filter(|outer| outer.kind() == "block")?)))
    {
        let is_code = |own: &Node| own.named_child(0).is_none_or(|first| !first.kind().ends_with("string"));
        statements.extend([statement].into_iter().chain(parts(block).into_iter().find(is_code)));
    }
    statements.dedup();
    let mark = |(statement, level): (Node, usize)| {
        let near = format!("{WATCH}.near({level})");
        match statement.kind() {
            "expression_statement" | "return_statement" | "raise_statement" | "assert_statement" => {
                Some(Wrap::new(statement.byte_range(), format!("{near}; "), ""))
            }
            "if_statement" | "while_statement" | "for_statement" => {
                let first =
                    statement.child_by_field_name("condition").or(statement.child_by_field_name("right"))?;
                Some(Wrap::new(first.byte_range(), format!("({near} or ("), "))"))
            }
            _ => None,
        }
    };
    statements.into_iter().rev().zip(2..).filter_map(mark).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::found;

    #[test]
    fn every_probe_keeps_the_lines_and_parses_with_and_without_its_mutant() {
        let text = "def f(a, b=2):\n    'Doc.'\n    for c in a, 1:\n        if(c > 1 and not b): continue\n        \
                    a += -1\n        g(c, key=f'{c + 1}')\n    return-a if a else[0][0]\n";
        let source = SourceFile::new("a.py", text);
        for (mutant, _) in found(text, "all").mutants {
            let probes = probes(&source, &mutant);
            assert_eq!(probes.len(), 2, "{mutant:?}");
            for probed in
                probes.iter().flat_map(|own| [own.render(&source, None), own.render(&source, Some(&mutant))])
            {
                assert!(
                    !parse(&probed.text).root_node().has_error() && probed.text.contains(".before("),
                    "{}",
                    probed.text
                );
                assert_eq!(probed.text.lines().count(), text.lines().count());
            }
        }
    }
}
