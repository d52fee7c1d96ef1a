//! The kit that operator tests are written with.

use mutandis_core::suppression::Rules;
use mutandis_core::{Mutant, Selection, SourceFile};

use super::find::{Found, find};

pub fn found(text: &str, operators: &str) -> Found {
    let selection = Selection::parse(&[operators.to_owned()]).unwrap();
    find(&[&SourceFile::new("src/main/kotlin/A.kt", text)], &selection, &Rules::every_named())
}

pub fn mutants(text: &str, operators: &str) -> Vec<Mutant> {
    found(text, operators).mutants.into_iter().map(|(mutant, _)| mutant).collect()
}

pub fn edited(text: &str, mutant: &Mutant) -> String {
    SourceFile::new("", text).edited(&[mutant])
}

/// Checks the first changed line of each mutant of `text`.
#[track_caller]
pub fn assert_mutants(text: &str, operators: &str, expected: &[&str]) {
    assert_eq!(found(text, operators).skipped, []);
    let changed_line =
        |mutant: &Mutant| edited(text, mutant).lines().nth(mutant.line - 1).unwrap().trim().to_owned();
    assert_eq!(mutants(text, operators).iter().map(changed_line).collect::<Vec<_>>(), expected);
}

/// The same, for statements inside a function with a few typed parameters.
#[track_caller]
pub fn assert_in_body(body: &str, operators: &str, expected: &[&str]) {
    assert_mutants(
        &format!("fun f(a: Int, b: Int, c: Char, s: String, n: String?) {{\n{body}\n}}\n"),
        operators,
        expected,
    );
}
