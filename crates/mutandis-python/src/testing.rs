//! The kit that operator tests are written with.

use mutandis_core::suppression::Rule;
use mutandis_core::{Selection, SourceFile};

use crate::find::{Found, find};

pub fn found(text: &str, operators: &str) -> Found {
    find(&SourceFile::new("a.py", text), &Selection::parse(&[operators.to_owned()]).unwrap(), Rule::ALL)
        .unwrap()
}

/// Checks the first changed line of each mutant of `text`.
#[track_caller]
pub fn assert_mutants(text: &str, operators: &str, expected: &[&str]) {
    let mutants = found(text, operators).mutants;
    let lines = mutants
        .iter()
        .map(|(mutant, _)| mutant.apply(text).lines().nth(mutant.line - 1).unwrap().trim().to_owned());
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}
