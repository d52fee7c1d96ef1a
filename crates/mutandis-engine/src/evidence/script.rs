//! Scripts: calls in order, of which each may take what earlier ones returned.

use std::collections::{BTreeSet, HashMap, HashSet};

use mutandis_core::evidence::call::Call;
use mutandis_core::evidence::catalogue::Catalogue;
use mutandis_core::evidence::value::{Form, Value};
use mutandis_core::process::decode_line;

pub type Script = Vec<Call>;

fn renumbered(call: &Call, new: &dyn Fn(usize) -> usize) -> Call {
    fn renumber(value: &mut Value, new: &dyn Fn(usize) -> usize) {
        if let Form::Made(number) = &mut value.form {
            *number = new(*number);
        }
        value.items_mut().iter_mut().for_each(|item| renumber(item, new));
    }
    let mut call = call.clone();
    call.arguments.iter_mut().for_each(|argument| renumber(argument, new));
    call
}

/// The calls with these numbers, which ascend, less any that needs a call that is left out.
fn picked<'c>(calls: impl IntoIterator<Item = (usize, &'c Call)>) -> Script {
    let (mut script, mut places) = (Script::new(), HashMap::new());
    for (number, call) in calls {
        if call.needs().all(|needed| places.contains_key(&needed)) {
            script.push(renumbered(call, &|old| places[&old]));
            places.insert(number, script.len() - 1);
        }
    }
    script
}

pub fn keeping(script: &[Call], keep: impl Fn(usize) -> bool) -> Script {
    picked(script.iter().enumerate().filter(|&(number, _)| keep(number)))
}

/// The call with this number, after every earlier one that makes or touches an object that it takes.
pub fn slice(script: &[Call], last: usize) -> Script {
    let mut objects: HashSet<usize> = script[last].needs().collect();
    let mut kept = HashSet::from([last]);
    for (number, call) in script[..last].iter().enumerate().rev() {
        if objects.contains(&number) || call.needs().any(|needed| objects.contains(&needed)) {
            kept.insert(number);
            objects.extend(call.needs());
        }
    }
    keeping(script, |number| kept.contains(&number))
}

/// Without a call that returns an object like the one it takes, as a builder's calls do. That one takes its place.
pub fn bypassing(script: &[Call], skipped: usize) -> Option<Script> {
    let source = script[skipped].needs().find(|&own| script[own].made == script[skipped].made)?;
    let linked: Script = script
        .iter()
        .map(|call| renumbered(call, &|own| if own == skipped { source } else { own }))
        .collect();
    Some(keeping(&linked, |number| number != skipped))
}

pub fn append(script: &mut Script, other: &[Call]) {
    let offset = script.len();
    script.extend(other.iter().map(|call| renumbered(call, &|number| number + offset)));
}

/// `head` began as the calls of `script` before `at`, and has grown. This adds the rest.
pub fn rejoined(mut head: Script, script: &[Call], at: usize) -> Script {
    let shift = head.len() - at;
    head.extend(
        script[at..].iter().map(|call| renumbered(call, &|own| if own < at { own } else { own + shift })),
    );
    head
}

/// A script for each test of a recording, with what its fixtures did. Those of `reaching` come first.
pub fn recorded(log: &str, catalogue: &mut Catalogue, reaching: &[String]) -> Vec<Script> {
    let mut calls: HashMap<usize, Call> = HashMap::new();
    let mut tests: Vec<(String, Vec<usize>)> = vec![Default::default()];
    // For each object, the calls outside any test that took it.
    let mut prepared: HashMap<usize, Vec<usize>> = HashMap::new();
    for line in log.lines().map(decode_line) {
        catalogue.hear(&line);
        match (line[0].as_str(), &line[1..]) {
            ("test", [name]) => tests.push((name.clone(), Vec::new())),
            ("call", [number, callee, fields @ ..]) => {
                let mut fields = fields.iter();
                let arguments = std::iter::from_fn(|| Value::read(&mut fields)).collect();
                let call = Call { callee: callee.clone(), arguments, made: None };
                let fits =
                    catalogue.get(callee).is_some_and(|own| own.parameters.len() == call.arguments.len());
                if fits && call.arguments.iter().all(|argument| argument.form != Form::Object) {
                    let number = number.parse().ok().filter(|&own| own > 0).unwrap_or(calls.len() + 1);
                    let (name, own) = tests.last_mut().expect("it starts with one");
                    call.needs()
                        .filter(|_| name.is_empty())
                        .for_each(|made| prepared.entry(made).or_default().push(number));
                    own.push(number);
                    calls.insert(number, call);
                }
            }
            _ => {}
        }
    }
    tests.sort_by_key(|(name, _)| !reaching.contains(name));
    let script = |(_, mut pending): (String, Vec<usize>)| {
        let (last, mut numbers) = (pending.last().copied(), BTreeSet::new());
        while let Some(number) = pending.pop() {
            if let Some(call) = calls.get(&number).filter(|_| Some(number) <= last && numbers.insert(number))
            {
                pending.extend(call.needs().chain(prepared.get(&number).into_iter().flatten().copied()));
            }
        }
        picked(numbers.into_iter().map(|number| (number, &calls[&number])))
    };
    let mut seen = HashSet::new();
    tests.into_iter().map(script).filter(|own| !own.is_empty() && seen.insert(format!("{own:?}"))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each call is named for its number, and so is each argument for the call that it needs.
    fn script() -> impl Strategy<Value = Script> {
        prop::collection::vec(prop::collection::vec(0..99_usize, 0..3), 1..12).prop_map(|all| {
            let call = |(number, needs): (usize, Vec<usize>)| {
                let needs = needs.into_iter().filter_map(|own| own.checked_rem(number));
                let arguments = needs.map(|own| Value::new(&own.to_string(), Form::Made(own))).collect();
                Call { callee: number.to_string(), arguments, made: None }
            };
            all.into_iter().enumerate().map(call).collect()
        })
    }

    fn is_sound(script: &[Call]) -> bool {
        script.iter().enumerate().all(|(number, call)| {
            call.needs()
                .zip(&call.arguments)
                .all(|(needed, own)| needed < number && script[needed].callee == own.kind)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_edit_leaves_each_argument_with_its_maker(script in script(), other in script(), at in 0..99_usize) {
            let at = at % script.len();
            let sliced = slice(&script, at);
            prop_assert!(is_sound(&sliced) && sliced.last().unwrap().callee == script[at].callee);
            prop_assert!(is_sound(&keeping(&script, |number| number != at)));
            let mut head = script[..at].to_vec();
            append(&mut head, &other);
            prop_assert!(is_sound(&rejoined(head, &script, at)));
        }
    }

    #[test]
    fn a_test_gets_what_its_fixture_did_and_nothing_of_other_tests() {
        let log = "signature new Cart . . .\nsignature add add . . .  Cart 0\ncall 1 new\ncall 2 add made Cart 1\n\
                   test first\ncall 3 add made Cart 1\ncall 4 add object Cart \ntest second\ncall 5 new\n";
        let scripts =
            recorded(&log.replace(' ', "\t"), &mut Catalogue::default(), &["second".into(), "first".into()]);
        let callees =
            |script: &Script| script.iter().map(|call| call.callee.clone()).collect::<Vec<_>>().join(" ");
        assert_eq!(scripts.iter().map(callees).collect::<Vec<_>>(), ["new add add", "new", "new add"]);
    }
}
