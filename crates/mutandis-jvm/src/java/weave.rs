//! How each shape of Java edit is put behind the switch.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::candidate::{Candidate, Shape};
use super::lexing::on_one_line;
use super::syntax::{LOOPS, Node, Tree};
use crate::woven::{Plan, SWITCH, Site, Wrap, entry, forced, iterate};

/// `mutants` come with their switch numbers.
pub fn plan(path: &str, tree: &Tree, mutants: &[(usize, &Candidate)]) -> Plan {
    let strings = tree.nodes().filter(|node| node.is("STRING_LITERAL"));
    let quoted: HashMap<&str, &str> = strings.map(|node| (node.text(), node.name())).collect();
    let flatten = |code: &str| on_one_line(code, |block| quoted.get(block).copied());
    let site = |&(number, candidate): &(usize, &Candidate)| Site {
        number,
        host: candidate.host.clone(),
        wrap: encode(number, candidate, &tree.text, &flatten),
        watch: candidate.sameness.iter().flat_map(|sameness| sameness.wraps(number)).collect(),
        steers_flow: candidate.shape != Shape::Expression
            || tree.code[candidate.host.clone()].contains(['=', '&', '|']),
    };
    Plan {
        sites: mutants.iter().map(site).collect(),
        loops: tree.nodes().filter_map(count_iterations).flatten().collect(),
        entries: bodies(tree)
            .enumerate()
            .map(|(index, body)| Wrap::plain(body, &format!("{{ {}; ", entry(path, index)), " }"))
            .collect(),
    }
}

/// Those of the outermost methods. Nothing may come before a call of another constructor.
fn bodies(tree: &Tree) -> impl Iterator<Item = Range<usize>> {
    static DELEGATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(this|super)\s*\(").expect("a valid pattern"));
    let is_outermost =
        |node: &Node| node.is("METHOD") && !node.outward().skip(1).any(|outer| outer.is("METHOD"));
    let blocks = tree.nodes().filter(is_outermost).filter_map(|method| method.get("Body"));
    blocks.map(Node::range).filter(|range| {
        let code = &tree.code[range.clone()];
        code.starts_with('{') && code.ends_with('}') && !DELEGATION.is_match(code)
    })
}

fn encode(
    number: usize,
    candidate: &Candidate,
    text: &str,
    flatten: &dyn Fn(&str) -> String,
) -> Option<Wrap> {
    let Candidate { host, edit, replacement, .. } = candidate;
    let on = format!("{SWITCH}.on({number})");
    let arm = flatten(&[&text[host.start..edit.start], replacement, &text[edit.end..host.end]].concat());
    let (rank, (prefix, suffix)) = match &candidate.shape {
        Shape::Unswitchable => return None,
        Shape::Break => (0, (format!("if ({on}) break; "), String::new())),
        Shape::Branch(statement) => {
            (2, (format!("{{ if ({on}) {} else yield ", flatten(statement)), " }".into()))
        }
        Shape::Statement => (2, (format!("{{ if ({on}) {{ {arm} }} else "), " }".into())),
        Shape::SkippedBody => (2, (format!("{{ if (!{on}) "), "; }".into())),
        Shape::Forced(value) => (3, forced(number, *value)),
        Shape::Effect => (3, (format!("{SWITCH}.same({on} ? ({arm}) : ("), "))".into())),
        // Both arms have one type, so the conditional neither boxes nor widens.
        Shape::Expression => (4, (format!("({on} ? ({arm}) : "), ")".into())),
    };
    Some(Wrap { host: host.clone(), rank, prefix, suffix, mutant: Some(number) })
}

fn count_iterations(node: Node) -> Option<[Wrap; 2]> {
    let body = node.get("Statement").filter(|_| node.is_any(LOOPS))?;
    let whole =
        node.outward().skip(1).take_while(|outer| outer.is("LABELED_STATEMENT")).last().unwrap_or(node);
    let counter = format!("__mutandis_loop_{}", node.range().start);
    // Braces would end the scope of a pattern variable that the loop's condition leaves behind.
    let (open, close) = if whole.is_in_a_list() { ("", "") } else { ("{ ", " }") };
    Some([
        Wrap { rank: 1, ..Wrap::plain(whole.range(), &format!("{open}long {counter} = 0; "), close) },
        Wrap::plain(
            body.range(),
            &format!("{{ {}", iterate(&node.tree.text, node.range().start, &counter)),
            " }",
        ),
    ])
}
