//! Tests that a branch keeps from running without touching them, as by a setting of the build, a new name, or a flag.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use mutandis_core::worker::TestKey;
use mutandis_core::{MutantId, pattern};
use regex::Regex;

use super::layout::{function_around, matters};
use crate::reach::Reach;

const DOCUMENTS: [&str; 3] = [".md", ".rst", ".adoc"];

#[derive(Clone, Copy)]
pub enum Role {
    Source,
    Test,
    Other,
}

/// One changed file. Lines count from 0.
pub struct Edit<'a> {
    pub role: Role,
    pub path: &'a str,
    pub is_renamed: bool,
    pub old: &'a [&'a str],
    pub removed: &'a [usize],
    pub new: &'a str,
}

impl Edit<'_> {
    /// Whether the merge base must be traced, to see if it ran a test that no longer runs. That costs a build, which
    /// the most common edits are spared: new tests, new code, edits inside functions, and prose.
    pub fn may_drop_tests(&self) -> bool {
        static DECLARES_A_TEST: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^\s*(@(\w+\.)*\w*Test\b|(async )?def test|\w*TEST\w*\()"));
        let mut removed = self.removed.iter().copied();
        let loses_a_doctest = removed.clone().any(|line| self.old[line].contains(">>>"));
        match self.role {
            Role::Source => {
                loses_a_doctest
                    || removed
                        .any(|line| matters(self.old[line]) && function_around(self.old, line).is_none())
            }
            Role::Test => {
                self.is_renamed
                    || !self.removed.is_empty()
                    || self.repeats_a_name()
                    || !DECLARES_A_TEST.is_match(self.new)
            }
            Role::Other => loses_a_doctest || !DOCUMENTS.iter().any(|end| self.path.ends_with(end)),
        }
    }

    /// In Python, a second definition with the same name takes the place of the first.
    fn repeats_a_name(&self) -> bool {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)^\s*(?:async )?(?:def|class) (\w+)|^(\w+) *=|^from \S+ import (.*)")
        });
        let repeats = |text: &str| {
            let names = NAME.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
            let names: Vec<&str> = names.flat_map(|names| names.as_str().split(',').map(str::trim)).collect();
            names.len() - HashSet::<_>::from_iter(&names).len()
        };
        repeats(self.new) > repeats(&self.old.join("\n"))
    }
}

/// The mutants of `base` that have lost a test, each with its file. `new_path` gives the path that a file has now.
///
/// A test that only has a new name is no loss, so a mutant counts only if fewer tests reach it than before.
pub fn losers<'r>(
    base: &'r Reach,
    now: &Reach,
    new_path: impl Fn(&'r str) -> &'r str,
) -> Vec<(&'r String, &'r MutantId)> {
    let reaches_now: HashMap<&TestKey, bool> =
        now.tests.iter().map(|(key, runs)| (key, !runs.is_empty())).collect();
    let is_gone = |key: &TestKey| !reaches_now.get(key).is_some_and(|&reaches| reaches);
    let of_gone_tests: HashSet<&MutantId> = base.of(is_gone, false).map(|(_, id)| id).collect();
    let (before, after) = (base.test_counts(), now.test_counts());
    let counts_now: HashMap<&MutantId, usize> = now.mutants.iter().zip(after).collect();
    let has_lost = |at: &usize| {
        let (id, file) = (&base.mutants[*at], base.file_of(*at).0);
        match counts_now.get(id) {
            Some(&count) => count < before[*at] && (count == 0 || of_gone_tests.contains(id)),
            // A renamed file has new ids.
            None => {
                new_path(file) != file
                    && of_gone_tests.contains(id)
                    && now.tests_of_file(new_path(file)) < base.tests_of_file(file)
            }
        }
    };
    let mut losers: Vec<usize> = (0..base.mutants.len()).filter(has_lost).collect();
    // A test may check a constant without reaching it. One that reached nothing can only have been doing that.
    let files: HashSet<&String> = losers.iter().map(|&at| base.file_of(at).0).collect();
    let has_lost_such_a_test = now.tests.len() < base.tests.len()
        && base.tests.iter().any(|(key, runs)| runs.is_empty() && !reaches_now.contains_key(key));
    losers.extend(
        base.lasting.iter().filter(|&&at| has_lost_such_a_test || files.contains(base.file_of(at).0)),
    );
    losers.into_iter().map(|at| (base.file_of(at).0, &base.mutants[at])).collect()
}
