//! Making a check as short as it can be.

use mutandis_core::Result;
use mutandis_core::evidence::call::Check;
use mutandis_core::evidence::value::{Form, Value};

use super::confirm::poorness;
use super::script::{self, Script};

const MOST_TRIES: usize = 400;
/// A text this short is left as it is, since it most likely still reads like the tests' own.
const SHORT_TEXT: usize = 16;

/// `check` gives the check that some calls make, if they make one.
pub fn shrunk(mut best: Check, mut check: impl FnMut(Script) -> Result<Option<Check>>) -> Result<Check> {
    let mut tries = 0;
    'simpler: loop {
        for calls in simpler(&best.calls).take(MOST_TRIES - tries).collect::<Vec<_>>() {
            tries += 1;
            let keeps_its_outcome = |new: &Check| new.today.is_success() || !best.today.is_success();
            if let Some(new) =
                check(calls)?.filter(|new| poorness(new) <= poorness(&best) && keeps_its_outcome(new))
            {
                best = new;
                continue 'simpler;
            }
        }
        return Ok(best);
    }
}

/// The boldest cuts come first.
fn simpler(calls: &Script) -> impl Iterator<Item = Script> {
    let last = calls.len() - 1;
    let sliced = Some(script::slice(calls, last)).filter(|own| own.len() < calls.len());
    let without = cuts(last).map(|cut| script::keeping(calls, |number| !cut.contains(&number)));
    let shorter = without.filter(move |own| own.last().is_some_and(|own| own.callee == calls[last].callee));
    let plainer = (0..=last).flat_map(move |at| {
        (0..calls[at].arguments.len()).flat_map(move |position| {
            plainer(&calls[at].arguments[position]).into_iter().map(move |value| {
                let mut calls = calls.clone();
                calls[at].arguments[position] = value;
                calls
            })
        })
    });
    let bypassed = (0..last).filter_map(|skipped| script::bypassing(calls, skipped));
    sliced.into_iter().chain(shorter).chain(bypassed).chain(plainer)
}

/// Halves of `length`, then quarters, and so on.
fn cuts(length: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let widths =
        std::iter::successors(Some(length.div_ceil(2)), |&width| (width > 1).then(|| width.div_ceil(2)));
    widths.flat_map(move |width| {
        (0..length).step_by(width.max(1)).map(move |start| start..length.min(start + width))
    })
}

fn plainer(value: &Value) -> Vec<Value> {
    fn without<T: Clone>(all: &[T], width: usize) -> impl Iterator<Item = Vec<T>> {
        cuts(all.len() / width).map(move |cut| [&all[..cut.start * width], &all[cut.end * width..]].concat())
    }
    let forms: Vec<Form> = match &value.form {
        Form::Text(text) if text.len() > SHORT_TEXT => without(&text.chars().collect::<Vec<_>>(), 1)
            .take(40)
            .map(|own| Form::Text(own.into_iter().collect()))
            .collect(),
        Form::Items(items) => without(items, 1).map(Form::Items).collect(),
        Form::Pairs(items) => without(items, 2).map(Form::Pairs).collect(),
        _ => Vec::new(),
    };
    forms.into_iter().map(|form| Value::new(&value.kind, form)).collect()
}

#[cfg(test)]
mod tests {
    use mutandis_core::evidence::call::{Call, Effect};

    use super::*;

    #[test]
    fn only_what_the_difference_needs_is_left() {
        let call = |callee: &str, text: &str| Call {
            callee: callee.into(),
            arguments: vec![Value::new("", Form::Text(text.into()))],
            made: None,
        };
        let check = |calls: Script| {
            let is_needed =
                calls.iter().any(|own| own.callee == "needed") && format!("{calls:?}").contains('!');
            Ok(is_needed.then_some(Check { calls, today: Effect::Ended, mutated: Effect::Crashed }))
        };
        let long = format!("{0}!{0}", "a".repeat(99));
        let calls = vec![call("idle", ""), call("needed", ""), call("idle", ""), call("last", &long)];
        let calls = shrunk(check(calls).unwrap().unwrap(), check).unwrap().calls;
        assert_eq!(calls.iter().map(|own| own.callee.as_str()).collect::<Vec<_>>(), ["needed", "last"]);
        assert!(matches!(&calls[1].arguments[0].form, Form::Text(text) if text.len() <= SHORT_TEXT));
    }
}
