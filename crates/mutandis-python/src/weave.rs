//! Adding calls that count how often sites run. Python's mutants need no switch, only a trace.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use mutandis_core::splice::splice;

use crate::candidate::Host;

/// A call that raises the counter with this number.
#[derive(Clone, Copy)]
pub enum Probe {
    Hit(usize),
    /// It also compares the values of some mutants with the original's.
    Same(usize),
}

/// The text that goes before and after a host, for a call whose value is false.
fn wrapping(host: &Host, call: &str) -> (Range<usize>, String, &'static str) {
    match *host {
        Host::Expression(start, end) => (start..end, format!("({call} or ("), "))"),
        Host::Statement(start) => (start..start, format!("{call}; "), ""),
    }
}

/// Hypothesis takes a source's constants for its inputs, apart from long strings and numbers below 100.
/// The compiler folds this sum.
fn in_small_numbers(number: usize) -> String {
    if number < 99 {
        number.to_string()
    } else {
        format!("({})*99+{}", in_small_numbers(number / 99), number % 99)
    }
}

/// The statement that starts a woven file. In a child process of the tests, it has `connector` make the probes count
/// in `counters`. It is ASCII whatever the paths are, since the file may have any encoding.
pub fn opening(connector: &Path, counters: &Path, probe: usize) -> String {
    let spelled = |path: &Path| format!("bytes({:?}).decode()", path.as_os_str().as_encoded_bytes());
    let connect =
        format!("__import__('runpy').run_path({})['connect']({})", spelled(connector), spelled(counters));
    format!(
        "exec({:?}, {{}})",
        format!("'__mutandis_hit__' in __builtins__ or {connect}; __mutandis_hit__({probe})")
    )
}

/// `text` with a probe at each host, and the statement `opening` before `code_start`.
pub fn weave(text: &str, hosts: &[(Probe, Host)], code_start: usize, opening: &str) -> String {
    // Tests can see line numbers, so it takes a line of its own only if there is no room elsewhere.
    let blank_line = ["\n\n", "\n\r\n", "\r\r"].into_iter().find(|end| text[..code_start].ends_with(end));
    let (at, end) = match blank_line {
        _ if ["import ", "from "].iter().any(|start| text[code_start..].starts_with(start)) => {
            (code_start, "; ")
        }
        Some(blank) => (code_start + 1 - blank.len(), ""),
        None => (code_start, "\n"),
    };
    let mut insertions = vec![((at, 0, Reverse(usize::MAX)), format!("{opening}{end}"))];
    for (probe, host) in hosts {
        let (function, counter) = match *probe {
            Probe::Hit(counter) => ("hit", in_small_numbers(counter)),
            Probe::Same(counter) => ("same", in_small_numbers(counter)),
        };
        let call = format!("__mutandis_on__[{counter}] and __mutandis_{function}__({counter})");
        let (span, before, after) = wrapping(host, &call);
        // At one offset, hosts close before others open, and a statement's probe comes first.
        insertions
            .push(((span.start, 2, Reverse(if span.is_empty() { usize::MAX } else { span.end })), before));
        insertions.push(((span.end, 1, Reverse(0)), after.to_owned()));
    }
    insertions.sort_by_key(|&(order, _)| order);
    splice(text, insertions.into_iter().map(|((at, ..), code)| (at..at, code)))
}

/// One edit that makes both a mutant's change and the probe that shows it to have run.
pub fn probed_edit(
    text: &str,
    edit: &Range<usize>,
    replacement: &str,
    host: &Host,
    number: usize,
) -> Option<(Range<usize>, String)> {
    let (span, before, after) = wrapping(host, &format!("__mutandis_hit__({number})"));
    if span.end <= edit.start {
        return Some((
            span.start..edit.end,
            [&before, &text[span.clone()], after, &text[span.end..edit.start], replacement].concat(),
        ));
    }
    let encloses = span.start <= edit.start && edit.end <= span.end;
    encloses.then(|| {
        (
            span.clone(),
            [&before, &text[span.start..edit.start], replacement, &text[edit.end..span.end], after].concat(),
        )
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::syntax::parse;
    use crate::testing::{edited, found};

    fn expression() -> impl Strategy<Value = String> {
        let leaf = prop::sample::select(vec!["a", "1", "'é'", "None", "f'{a + 1=}'", "('x'\n'y')", "a[0]"])
            .prop_map(String::from);
        let forms = vec![
            "(@ + # * a)",
            "(@ < #)",
            "(@ and #)",
            "(not @)",
            "(-@)",
            "g(@, k=#)",
            "(@ if # else a)",
            "[@ for a in #]",
            "(lambda: @)",
        ];
        leaf.prop_recursive(3, 12, 2, move |inner| {
            (prop::sample::select(forms.clone()), inner.clone(), inner)
                .prop_map(|(form, left, right)| form.replace('@', &left).replace('#', &right))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn edits_and_probes_keep_a_file_valid(value in expression()) {
            let text = format!("def f(a):\n    while a:\n        a += {value}\n        if a: break\n    return {value}\n");
            let found = found(&text, "all");
            let parses = |text: &str| !parse(text).root_node().has_error();
            for (mutant, place) in &found.mutants {
                prop_assert!(parses(&edited(&text, mutant)), "{}", edited(&text, mutant));
                let (span, new) = probed_edit(&text, &place.edit, &mutant.replacement, &place.host, 0).unwrap();
                prop_assert!(parses(&place.snippet.render(&text, Some((&span, &new)))), "{new}");
            }
            let hosts: Vec<_> = found.mutants.iter().flat_map(|(_, place)| {
                let whole = place.comparison.map(|whole| (Probe::Same(1), Host::Expression(whole.start, whole.end)));
                whole.into_iter().chain([(Probe::Hit(0), place.host.clone())])
            }).collect();
            prop_assert!(parses(&weave(&text, &hosts, found.code_start, "pass")));
        }
    }
}
