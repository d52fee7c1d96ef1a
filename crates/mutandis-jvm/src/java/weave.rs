//! How each shape of Java edit is put behind the switch.

use std::ops::Range;
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;

use super::candidate::{Candidate, Shape};
use super::constants::narrowed_to;
use super::syntax::{LOOPS, Node, Tree};
use crate::woven::{Origin, Plan, SWITCH, Site, Wrap, entry, forced, iterate};

const CHOICE_RANK: u8 = 4;

/// `mutants` come with their switch numbers.
pub fn plan(path: &str, tree: &Tree, mutants: &[(usize, &Candidate)]) -> Plan {
    let site = |&(number, candidate): &(usize, &Candidate)| Site {
        watch: candidate.sameness.iter().flat_map(|sameness| sameness.wraps(number)).collect(),
        steers_flow: candidate.shape != Shape::Expression
            || tree.code[candidate.host.clone()].contains(['=', '&', '|']),
        ..Site::new(number, candidate.host.clone(), encode(number, candidate, tree))
    };
    Plan {
        sites: mutants.iter().map(site).collect(),
        loops: tree.nodes().filter_map(count_iterations).flatten().collect(),
        entries: bodies(tree)
            .enumerate()
            .map(|(index, body)| Wrap::plain(body, &format!("{{ {}; ", entry(path, index)), " }"))
            .collect(),
        tables: Vec::new(),
    }
}

/// Those of the outermost methods. Nothing may come before a call of another constructor.
fn bodies(tree: &Tree) -> impl Iterator<Item = Range<usize>> {
    static DELEGATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(this|super)\s*\("));
    let is_outermost =
        |node: &Node| node.is("METHOD") && !node.outward().skip(1).any(|outer| outer.is("METHOD"));
    let blocks = tree.nodes().filter(is_outermost).filter_map(|method| method.get("Body"));
    blocks.map(Node::range).filter(|range| {
        let code = &tree.code[range.clone()];
        code.starts_with('{') && code.ends_with('}') && !DELEGATION.is_match(code)
    })
}

fn encode(number: usize, candidate: &Candidate, tree: &Tree) -> Option<Wrap> {
    let (host, on) = (candidate.host.clone(), format!("{SWITCH}.on({number})"));
    let arm = tree.on_one_line(&candidate.applied_to(&tree.text, host.clone()));
    let (rank, (prefix, suffix)) = match &candidate.shape {
        Shape::Unswitchable => return None,
        Shape::Break => (0, (format!("if ({on}) break; "), String::new())),
        Shape::Branch(statement) => {
            (2, (format!("{{ if ({on}) {} else yield ", tree.on_one_line(statement)), " }".into()))
        }
        Shape::Statement => (2, (format!("{{ if ({on}) {{ {arm} }} else "), " }".into())),
        Shape::SkippedBody => (2, (format!("{{ if (!{on}) "), "; }".into())),
        Shape::Forced(value) => (3, forced(number, *value)),
        Shape::Effect => (3, (format!("{SWITCH}.same({on} ? ({arm}) : ("), "))".into())),
        Shape::Expression => (CHOICE_RANK, arms(number, &arm, None)),
        Shape::Narrowed(type_name) => (CHOICE_RANK, arms(number, &arm, Some(type_name))),
    };
    Some(Wrap { host, rank, prefix, suffix, origin: Some(Origin::Mutant(number)) })
}

/// Puts `arm` in the place of the expression `host`, whose type it has.
pub fn choice(number: usize, host: Node, arm: &str) -> Wrap {
    let (prefix, suffix) = arms(number, arm, narrowed_to(host));
    Wrap { host: host.range(), rank: CHOICE_RANK, prefix, suffix, origin: Some(Origin::Mutant(number)) }
}

/// Both arms have one type, so the conditional neither boxes nor widens. An array's element is narrowed only if it fits.
fn arms(number: usize, arm: &str, narrowed_to: Option<&str>) -> (String, String) {
    match narrowed_to {
        None => (format!("({SWITCH}.on({number}) ? ({arm}) : ("), "))".into()),
        Some(name) => {
            (format!("({SWITCH}.on({number}) ? new {name}[] {{{arm}}}[0] : ({name}) ("), "))".into())
        }
    }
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
