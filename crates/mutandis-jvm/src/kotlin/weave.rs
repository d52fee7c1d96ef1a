//! How each shape of Kotlin edit is put behind the switch.

use mutandis_core::splice::splice_within;

use super::candidate::{Candidate, Shape, render};
use super::constants::Constant;
use super::flat::flatten;
use super::outline::member_of;
use super::syntax::{Node, Tree};
use crate::woven::{Origin, Plan, SWITCH, Site, Woven, Wrap, assemble, entry, forced, iterate};

const PIN: &str = "__mutandis.Pin";

/// `mutants` come with their switch numbers.
pub fn plan(path: &str, text: &str, mutants: &[(usize, &Candidate)]) -> Plan {
    let Ok(tree) = Tree::parse(text) else { return Plan::default() };
    let flat = flatten(&tree);
    let site = |&(number, candidate): &(usize, &Candidate)| Site {
        watch: candidate.sameness.iter().flat_map(|sameness| sameness.wraps(number)).collect(),
        steers_flow: candidate.shape != Shape::Expression
            || text[candidate.host.clone()].contains(['=', '!', '&', '|', '?']),
        ..Site::new(number, candidate.host.clone(), encode(number, candidate, &flat))
    };
    let loops = tree.root().descendants().filter_map(count_iterations).flatten().collect();
    let bodies = tree.root().descendants().filter_map(body).enumerate();
    let entries = bodies.map(|(index, body)| match body.is("function_body") {
        true => Wrap::plain(body.start() + 1..body.end(), &format!("{}; ", entry(path, index)), ""),
        false => Wrap::plain(body.range(), &format!("if ({}) (", entry(path, index)), ") else null!!"),
    });
    Plan { sites: mutants.iter().map(site).collect(), loops, entries: entries.collect(), tables: Vec::new() }
}

/// The block or the expression of an outermost function, unless it tells its callers a type or a contract.
fn body(function: Node) -> Option<Node> {
    let body = function.find("function_body").filter(|_| function.is("function_declaration"))?;
    let is_contained = member_of(function) == Some(function)
        && !body.descendants().any(|node| node.text() == "contract")
        && !function.descendants().chain(function.ancestors()).any(Node::is_faulty);
    match body.text().starts_with('{') {
        true => Some(body),
        false => function.declared_type().and(body.after("=")),
    }
    .filter(|_| is_contained)
}

/// Weaves `wraps` into `text`, and makes the constants in `getters` into getters.
pub fn with_getters(text: &str, mut wraps: Vec<Wrap>, getters: &[Constant]) -> Woven {
    let mut text = text.to_owned();
    for constant in getters {
        text.replace_range(constant.modifier.clone(), &" ".repeat(constant.modifier.len()));
        wraps.push(Wrap::plain(constant.equals..constant.equals + 1, " get() ", ""));
    }
    assemble(&text, wraps)
}

fn encode(number: usize, candidate: &Candidate, flat: &str) -> Option<Wrap> {
    let (host, edit) = (&candidate.host, &candidate.edit);
    let on = format!("{SWITCH}.on({number})");
    let arm = || splice_within(flat, host.clone(), [(edit.clone(), render(&candidate.replacement, flat))]);
    let (rank, prefix, suffix) = match &candidate.shape {
        Shape::Branch(body) => {
            let block = |code: &str| if code.starts_with('{') { ("", "") } else { ("{ ", " }") };
            let body = render(body, flat);
            let ((open, close), (own_open, own_close)) = (block(&body), block(&flat[host.clone()]));
            (1, format!("if ({on}) {open}{body}{close} else {own_open}"), own_close.to_owned())
        }
        Shape::Statement => (2, format!("if ({on}) {{ {} }} else {{ ", arm()), " }".into()),
        Shape::Reassigned(name) => (
            1,
            String::new(),
            format!("; init {{ if ({on}) this.{name} = {} }}", render(&candidate.replacement, flat)),
        ),
        Shape::Unswitchable => return None,
        Shape::Skipped => (3, format!("!{on} && ("), ")".into()),
        Shape::Forced(value) => {
            let (prefix, suffix) = forced(number, *value);
            (3, prefix, suffix)
        }
        Shape::NullFailure => (3, format!("(if ({on}) null!! else "), ")".into()),
        Shape::Expression => (4, format!("(if ({on}) {} else ", arm()), ")".into()),
        // The original alone decides the type, so an arm of another type is an error in that arm.
        Shape::LooselyTyped => {
            (5, format!("(if ({on}) {PIN}.empty else {PIN}("), format!(")).orElse({{ {} }})", arm()))
        }
    };
    Some(Wrap { host: host.clone(), rank, prefix, suffix, origin: Some(Origin::Mutant(number)) })
}

fn count_iterations(node: Node) -> Option<[Wrap; 2]> {
    if !node.is_any(&["for_statement", "while_statement", "do_while_statement"])
        || !node.parent_is("statements")
    {
        return None;
    }
    if node.descendants().any(Node::is_faulty) || node.ancestors().any(Node::is_faulty) {
        return None;
    }
    let body = node.find("control_structure_body")?;
    let before = std::iter::successors(node.previous_sibling(), |sibling| sibling.previous_sibling());
    let start =
        before.take_while(|sibling| sibling.is_any(&["label", "annotation"])).last().unwrap_or(node).start();
    let counter = format!("__mutandis_loop_{start}");
    let counted = iterate(node.file_text(), start, &counter);
    let count = match body.text().starts_with('{') {
        true => Wrap::plain(body.start()..body.start() + 1, "", &counted),
        false => Wrap::plain(body.range(), &format!("{{ {counted}"), " }"),
    };
    Some([Wrap::plain(start..node.end(), &format!("var {counter} = 0L; "), ""), count])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::kotlin::soundness::unsound_regions;
    use crate::kotlin::testing::{edited, found};

    fn expression() -> impl Strategy<Value = String> {
        let leaf = prop::sample::select(vec!["a", "1", "n!!", "\"é $a\"", "xs.first()", "true"])
            .prop_map(String::from);
        let forms = vec![
            "(@ + #)",
            "(@ * #)",
            "(@ <= #)",
            "(@ && // why\n#)",
            "(@ ?: #)",
            "(!@)",
            "g(@,\n#)",
            "(if (@) # else 0)",
            "xs.any {\ng(@)\n#\n}",
            "(when (@) {\n1 -> #\nelse -> {\ng()\n2\n}\n})",
        ];
        leaf.prop_recursive(3, 12, 2, move |inner| {
            (prop::sample::select(forms.clone()), inner.clone(), inner)
                .prop_map(|(form, left, right)| form.replace('@', &left).replace('#', &right))
        })
    }

    fn parses(text: &str) -> bool {
        !Tree::parse(text).unwrap().root().descendants().any(|node| node.is("ERROR"))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn edits_parse_and_weaving_only_adds_code_within_lines(value in expression(), crlf: bool) {
            let text = format!("fun f(a: Int, n: Int?): Int {{\nwhile (x) {{\ng({value})\n}}\nreturn {value}\n}}\n");
            let text = if crlf { text.replace('\n', "\r\n") } else { text };
            prop_assume!(unsound_regions(&Tree::parse(&text).unwrap()).is_empty());
            let mutants = found(&text, "all").mutants;
            for (mutant, _) in &mutants {
                prop_assert!(parses(&edited(&text, mutant)), "{}", edited(&text, mutant));
            }
            let numbered: Vec<_> = mutants.iter().map(|(_, candidate)| candidate).enumerate().collect();
            let woven = assemble(&text, plan("A.kt", &text, &numbered).wraps());
            prop_assert_eq!(woven.text.lines().count(), text.lines().count());
            for (open, close) in [('(', ')'), ('{', '}')] {
                prop_assert_eq!(woven.text.matches(open).count(), woven.text.matches(close).count());
            }
            let mut rest = woven.text.chars();
            prop_assert!(text.chars().all(|letter| rest.any(|other| other == letter)));
            for number in 0..mutants.len() {
                let at = woven.text.find(&format!(".on({number})")).or(woven.text.find(&format!(".reach({number})"))).unwrap();
                prop_assert_eq!(woven.origin(at), Origin::Mutant(number));
            }
        }
    }
}
