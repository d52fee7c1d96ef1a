//! Reading a compiler's errors in a marked unit, to find the switches that caused them.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;

use crate::record::State;
use crate::syntax::{FUNCTIONS, Node};
use crate::weave::{ARM, GLUE, Site};

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:.* at )?([^:\n]+):(\d+):(?:\d+:)? *(error: )?(.*)$"));

/// What becomes of the sites to blame, by their index.
pub fn blame(errors: &str, sites: &[Site]) -> BTreeMap<usize, State> {
    let (mut blamed, mut in_arms) = (BTreeMap::new(), Vec::new());
    let (mut mentioned, mut faulty) = (HashSet::new(), HashSet::new());
    let (mut reason, mut involved) = (String::new(), HashSet::new());
    for found in PLACE.captures_iter(errors) {
        let (file, is_error) = (found.get(1).map_or("", |file| file.as_str()), found.get(3).is_some());
        if is_error {
            reason = format!("its switch does not compile: {}", &found[4]);
        }
        let index =
            file.strip_prefix(ARM).or(file.strip_prefix(GLUE)).and_then(|index| index.parse::<usize>().ok());
        if let Some(index) = index.filter(|&index| index < sites.len()) {
            if is_error {
                blamed.entry(index).or_insert_with(|| State::Alone(reason.clone()));
            }
            involved.insert(index);
            in_arms.extend((is_error && file.starts_with(ARM)).then_some(index));
        } else {
            let place = (Path::new(file), found[2].parse().unwrap_or(0));
            faulty.extend(is_error.then_some(place));
            mentioned.insert(place);
        }
    }
    let hosts = |index: usize| sites[index].places.iter().map(|(candidate, _)| candidate.host);
    // Another arm may have made an instance of a template that the program itself never needs.
    let is_direct = involved.len() == blamed.len();
    if blamed.is_empty() {
        blamed.extend(involved.into_iter().map(|index| (index, State::Alone(reason.clone()))));
    }
    // An arm is the edit itself, unless it reads an edited constant, repeats a label or a lambda, or the original fails too.
    let holds_its_edit = |&index: &usize| {
        sites[index].places.iter().all(|(place, _)| place.host.tokens().contains(&place.token))
    };
    for index in in_arms.into_iter().filter(|index| is_direct && holds_its_edit(index)) {
        if !hosts(index).any(|host| {
            touches(host, &faulty) || host.tokens().any(|token| host.tree.unit.spelling(token) == "{")
        }) {
            blamed.insert(index, State::Unviable);
        }
    }
    let function =
        |host: Node<'_>, places| host.outward().any(|outer| outer.is(FUNCTIONS) && touches(outer, places));
    let ever_wider: [&dyn Fn(Node) -> bool; 4] = [
        &|host| touches(host, &faulty),
        &|host| touches(host, &mentioned),
        &|host| function(host, &faulty),
        &|host| function(host, &mentioned),
    ];
    for is_near in ever_wider {
        if blamed.is_empty() {
            let near = (0..sites.len()).filter(|&index| hosts(index).any(is_near));
            blamed.extend(near.map(|index| (index, State::Alone(reason.clone()))));
        }
    }
    blamed
}

fn touches(node: Node, places: &HashSet<(&Path, usize)>) -> bool {
    let unit = node.tree.unit;
    let (first, last) = (unit.places[node.start()], unit.places[node.end() - 1]);
    places
        .iter()
        .any(|(file, line)| *file == unit.files[first.file].path && (first.line..=last.line).contains(line))
}
