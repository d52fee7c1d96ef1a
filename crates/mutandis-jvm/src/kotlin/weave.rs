//! Putting mutants into a file behind the run-time switch.
//!
//! Each mutant wraps its host in a prefix and a suffix. Only the original arm is woven further;
//! the mutant's arm is plain text, on one line.

use std::cmp::Reverse;
use std::ops::Range;

use super::candidate::{Candidate, Shape, render};
use super::constants::Constant;
use super::flat::flatten;
use super::syntax::{Node, Tree};

const SWITCH: &str = "__mutandis.Switch";
const PIN: &str = "__mutandis.Pin";

pub struct Woven {
    pub text: String,
    /// Where each stretch of `text` starts, and what it is.
    stretches: Vec<(usize, Origin)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This offset of the original file.
    Source(usize),
    /// Code that was added for this mutant.
    Mutant(usize),
}

impl Woven {
    pub fn origin(&self, offset: usize) -> Origin {
        match self.stretches[self.stretches.partition_point(|&(start, _)| start <= offset).saturating_sub(1)]
        {
            (start, Origin::Source(original)) => Origin::Source(original + offset - start),
            (_, added) => added,
        }
    }
}

struct Wrap {
    host: Range<usize>,
    /// Of two wraps with one host, the lower rank goes outside.
    rank: u8,
    prefix: String,
    suffix: String,
    mutant: Option<usize>,
}

/// `mutants` come with their switch numbers. `getters` are the constants to make into getters.
pub fn weave(text: &str, mutants: &[(usize, &Candidate)], getters: &[Constant]) -> Woven {
    let mut wraps = Vec::new();
    let mut text = text.to_owned();
    if let Ok(tree) = Tree::parse(&text) {
        let flat = flatten(&tree);
        wraps.extend(mutants.iter().map(|&(number, candidate)| encode(number, candidate, &flat)));
        wraps.extend(tree.root().descendants().filter_map(count_laps).flatten());
    }
    for constant in getters {
        text.replace_range(constant.modifier.clone(), &" ".repeat(constant.modifier.len()));
        wraps.push(plain(constant.equals..constant.equals + 1, " get() ", ""));
    }
    assemble(&text, wraps)
}

fn encode(number: usize, candidate: &Candidate, flat: &str) -> Wrap {
    let (host, edit) = (&candidate.host, &candidate.edit);
    let on = format!("{SWITCH}.on({number})");
    let arm = || {
        [&flat[host.start..edit.start], &render(&candidate.replacement, flat), &flat[edit.end..host.end]]
            .concat()
    };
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
        Shape::Unswitchable => unreachable!("such mutants are compiled alone"),
        Shape::Skipped => (3, format!("!{on} && ("), ")".into()),
        // These keep the smart casts of the side that the edit leaves alive.
        Shape::Forced(false) => {
            (3, format!("({SWITCH}.reach({number}) && ("), format!(") && !{SWITCH}.isOn({number}))"))
        }
        Shape::Forced(true) => {
            (3, format!("(!{SWITCH}.reach({number}) || ("), format!(") || {SWITCH}.isOn({number}))"))
        }
        Shape::NullFailure => (3, format!("(if ({on}) null!! else "), ")".into()),
        Shape::Expression => (4, format!("(if ({on}) {} else ", arm()), ")".into()),
        // The original alone decides the type, so an arm of another type is an error in that arm.
        Shape::LooselyTyped => {
            (5, format!("(if ({on}) {PIN}.empty else {PIN}("), format!(")).orElse({{ {} }})", arm()))
        }
    };
    Wrap { host: host.clone(), rank, prefix, suffix, mutant: Some(number) }
}

fn plain(host: Range<usize>, prefix: &str, suffix: &str) -> Wrap {
    Wrap { host, rank: 0, prefix: prefix.to_owned(), suffix: suffix.to_owned(), mutant: None }
}

/// Each run of a loop counts its laps, so that an endless one can be stopped early.
fn count_laps(node: Node) -> Option<[Wrap; 2]> {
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
    let counter = format!("__mutandis_laps_{start}");
    let lap = format!("{SWITCH}.lap(++{counter}); ");
    let count = match body.text().starts_with('{') {
        true => plain(body.start()..body.start() + 1, "", &lap),
        false => plain(body.range(), &format!("{{ {lap}"), " }"),
    };
    Some([plain(start..node.end(), &format!("var {counter} = 0L; "), ""), count])
}

fn assemble(text: &str, mut wraps: Vec<Wrap>) -> Woven {
    wraps.sort_by_key(|wrap| (wrap.host.start, Reverse(wrap.host.end), wrap.rank));
    let mut woven = Woven { text: String::new(), stretches: Vec::new() };
    let mut copied = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let mut add = |at: usize, code: &str, mutant: Option<usize>| {
        let at = at.max(copied);
        woven.stretches.push((woven.text.len(), Origin::Source(copied)));
        woven.text.push_str(&text[copied..at]);
        woven.stretches.push((woven.text.len(), mutant.map_or(Origin::Source(at), Origin::Mutant)));
        woven.text.push_str(code);
        copied = at;
    };
    let mut open: Vec<&Wrap> = Vec::new();
    for wrap in &wraps {
        while let Some(closed) = open.pop_if(|outer| outer.host.end <= wrap.host.start) {
            add(closed.host.end, &closed.suffix, closed.mutant);
        }
        add(wrap.host.start, &wrap.prefix, wrap.mutant);
        open.push(wrap);
    }
    open.iter().rev().for_each(|closed| add(closed.host.end, &closed.suffix, closed.mutant));
    add(text.len(), "", None);
    woven
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::kotlin::soundness::unsound_regions;
    use crate::kotlin::testing::found;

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
                prop_assert!(parses(&mutant.apply(&text)), "{}", mutant.apply(&text));
            }
            let numbered: Vec<_> = mutants.iter().map(|(_, candidate)| candidate).enumerate().collect();
            let woven = weave(&text, &numbered, &[]);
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
