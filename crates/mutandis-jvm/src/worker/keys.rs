//! Test keys. Each starts with its suite's number, since two modules may have tests of one name.

use std::sync::LazyLock;

use mutandis_core::worker::{Failure, TestKey};
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

pub fn prefix(suite: usize) -> String {
    format!("{suite} ")
}

pub fn split_key(key: &TestKey) -> (usize, &str) {
    key.0
        .split_once(' ')
        .and_then(|(suite, own)| Some((suite.parse().ok()?, own)))
        .expect("a key with a prefix")
}

/// A name for a test that ended its process before it could be asked for one.
pub fn readable(key: &str) -> String {
    let parts: Vec<&str> = match key.strip_prefix('[') {
        Some(unique_id) => unique_id
            .trim_end_matches(']')
            .split("]/[")
            .skip(1)
            .filter_map(|segment| Some(segment.split_once(':')?.1))
            .collect(),

        None => key.split('\t').collect(),
    };
    parts
        .iter()
        .map(|part| part.rsplit_once('(').map_or(*part, |(name, _)| name))
        .collect::<Vec<_>>()
        .join(" > ")
}

/// Whether a worker that leaves out the tests behind `failure` leaves out `key`. It cannot tell apart the cases of one
/// test, since their parameters may read differently in each run. A failure with no key is named after its class.
pub fn is_behind(failure: &Failure, key: &TestKey) -> bool {
    static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)%5B[^\]]*%5D|(\t[^\[]*)\[.*\]"));
    let outermost = |name: &str| name.split([' ', '$']).next().map(str::to_owned);
    match &failure.key {
        Some(failed) => PARAMETERS.replace_all(&failed.0, "$1") == PARAMETERS.replace_all(&key.0, "$1"),
        None => outermost(&failure.name) == outermost(&readable(split_key(key).1)),
    }
}

pub fn declarations(key: &TestKey, file: &SourceFile) -> Option<Vec<usize>> {
    let name = readable(split_key(key).1);
    let mut parts = name.split(" > ");
    let class = parts.next()?.rsplit('.').next()?.split('$').next()?;
    let is_there =
        ["class", "object"].iter().any(|word| !file.occurrences(&format!("{word} {class}")).is_empty());
    let method = parts.last().and_then(|last| last.split('[').next());
    is_there.then(|| method.map(|method| file.occurrences(method)).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crashed_test_is_named_as_any_other() {
        assert_eq!(
            readable("[engine:junit-jupiter]/[class:a.BTest]/[method:adds up()]"),
            "a.BTest > adds up"
        );
        assert_eq!(readable("a.BTest\tadds up(a.BTest)"), "a.BTest > adds up");
    }
}
