//! What a run has learnt about tests whose failures cannot be taken at face value.

use std::collections::{BTreeSet, HashMap, HashSet};

use mutandis_core::worker::Setting;

use super::request::Start;

/// One failed control may be the last mutant's doing. This many show that the test needs its suite.
const FAILED_CONTROLS: u32 = 3;
/// The controls that a suspect test must pass before its failures count. One of the whole suite counts twice.
const CONTROLS_OF_A_SUSPECT: u32 = 10;
/// A test that has passed this often from the suite's state, and is no suspect, need not fail twice.
const PASSES_OF_A_STABLE_TEST: u32 = 20;

/// A failure's name may be that of one case of a test, so doubts go by name, and the rest by a test's index.
#[derive(Default)]
pub struct Trust {
    /// They have both passed and failed in unmutated runs of the whole suite. They catch nothing.
    flaky: BTreeSet<String>,
    /// They have both passed and failed under one mutant. Each has the controls that it has passed since.
    suspects: HashMap<String, u32>,
    newly_doubted: Vec<String>,
    failed_controls: HashMap<usize, u32>,
    /// Their failures in searches from these starts have proved to mean nothing.
    false_hints: HashSet<(usize, Start)>,
    passed_controls: HashSet<(Vec<usize>, Setting)>,
    exact_passes: HashMap<usize, u32>,
    /// Whether a worker has passed the whole suite, so that a failure there is not the worker's own.
    pub suite_has_passed: bool,
}

impl Trust {
    pub fn flaky(&self) -> Vec<String> {
        self.flaky.iter().cloned().collect()
    }

    pub fn is_flaky(&self, name: &str) -> bool {
        self.flaky.contains(name)
    }

    pub fn saw_flaky(&mut self, name: &str) {
        if self.flaky.insert(name.to_owned()) {
            self.newly_doubted.push(name.to_owned());
        }
    }

    pub fn is_suspect(&self, name: &str) -> bool {
        self.suspects.contains_key(name)
    }

    pub fn suspect(&mut self, name: &str) {
        if !self.is_suspect(name) {
            self.suspects.insert(name.to_owned(), 0);
            self.newly_doubted.push(name.to_owned());
        }
    }

    /// The test has passed where it had just failed. If it was a suspect already, only the whole suite may now run it.
    pub fn saw_relapse(&mut self, name: &str, test: Option<usize>) {
        if self.suspects.insert(name.to_owned(), 0).is_some() {
            test.into_iter().for_each(|test| self.keep_in_its_suite(test));
        }
        self.newly_doubted.push(name.to_owned());
    }

    /// Whether the test is no suspect, or has since passed enough controls.
    pub fn is_cleared(&self, name: &str) -> bool {
        self.suspects.get(name).is_none_or(|&controls| controls >= CONTROLS_OF_A_SUSPECT)
    }

    pub fn is_stable(&self, name: &str, test: usize) -> bool {
        !self.is_suspect(name)
            && self.exact_passes.get(&test).is_some_and(|&passes| passes >= PASSES_OF_A_STABLE_TEST)
    }

    /// The names whose catches so far must be judged again.
    pub fn take_newly_doubted(&mut self) -> Vec<String> {
        std::mem::take(&mut self.newly_doubted)
    }

    /// Whether the test may run apart from its suite.
    pub fn runs_apart(&self, test: usize) -> bool {
        self.failed_controls.get(&test).is_none_or(|&count| count < FAILED_CONTROLS)
    }

    pub fn has_failed_a_control(&self, test: usize) -> bool {
        self.failed_controls.contains_key(&test)
    }

    pub fn saw_false_hint(&mut self, test: usize, start: Start) {
        self.false_hints.insert((test, start));
    }

    /// Whether a search from `start` had better try the test last. A test that misleads in a warm process, where a mutant may
    /// be only half on, is often just the one that catches it with newly loaded code.
    pub fn misleads(&self, test: usize, start: Start) -> bool {
        self.has_failed_a_control(test)
            || [start, Start::Loading].iter().any(|&start| self.false_hints.contains(&(test, start)))
    }

    pub fn keep_in_its_suite(&mut self, test: usize) {
        self.failed_controls.insert(test, FAILED_CONTROLS);
    }

    pub fn saw_control_fail(&mut self, test: usize) {
        *self.failed_controls.entry(test).or_default() += 1;
    }

    /// `exactly` are the tests and their setting, if the control had an exact start and so serves for every mutant.
    pub fn saw_control_pass(&mut self, name: &str, exactly: Vec<(Vec<usize>, Setting)>) {
        self.suspects.get_mut(name).into_iter().for_each(|controls| *controls += 1);
        self.passed_controls.extend(exactly);
    }

    pub fn saw_unmutated_suite_pass(&mut self) {
        self.suspects.values_mut().for_each(|controls| *controls += 2);
        self.suite_has_passed = true;
    }

    pub fn has_passed_a_control(&self, tests: Vec<usize>, setting: Setting) -> bool {
        self.passed_controls.contains(&(tests, setting))
    }

    pub fn saw_exact_pass(&mut self, test: usize) {
        *self.exact_passes.entry(test).or_default() += 1;
    }
}
