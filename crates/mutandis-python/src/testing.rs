//! The kit that operator tests are written with.

use mutandis_core::suppression::Rules;
use mutandis_core::{Mutant, Selection, SourceFile};

use crate::find::{Found, find};

pub fn found(text: &str, operators: &str) -> Found {
    find(
        &SourceFile::new("a.py", text),
        &Selection::parse(&[operators.to_owned()]).unwrap(),
        &Rules::every_named(),
    )
    .unwrap()
}

pub fn edited(text: &str, mutant: &Mutant) -> String {
    SourceFile::new("", text).edited(&[mutant])
}

/// Checks the first changed line of each mutant of `text`.
#[track_caller]
pub fn assert_mutants(text: &str, operators: &str, expected: &[&str]) {
    let mutants = found(text, operators).mutants;
    let lines = mutants
        .iter()
        .map(|(mutant, _)| edited(text, mutant).lines().nth(mutant.line - 1).unwrap().trim().to_owned());
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}
