//! What a run has learnt about tests whose failures cannot be taken at face value.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard};

use mutandis_core::worker::{Failure, Setting, TestKey};

/// One unmutated failure in a used process may be the last mutant's doing. More are a habit.
const STRIKES: u32 = 3;
/// Unmutated runs that an erratic test must pass for its failures to count.
const RUNS_FOR_ERRATIC: usize = 5;

#[derive(Default)]
pub struct Reliability(Mutex<Record>);

#[derive(Default)]
struct Record {
    strikes: HashMap<TestKey, u32>,
    /// Seen both to fail and to pass under one mutant: flaky, or fighting another worker.
    /// Each comes with the number of `suite_passes` that there were by then.
    erratic: HashMap<String, usize>,
    flaky: BTreeSet<String>,
    /// Unmutated runs, in new processes.
    suite_passes: usize,

    newly_distrusted: Vec<String>,
    /// Whether each passes unmutated as the only test of a trial.
    alone: HashMap<(TestKey, Setting), bool>,
    needing_company: HashSet<TestKey>,
}

impl Reliability {
    pub fn with_flaky(tests: impl IntoIterator<Item = String>) -> Self {
        Self(Mutex::new(Record { flaky: tests.into_iter().collect(), ..Record::default() }))
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap()
    }

    /// Whether the test may run apart from the suite, in a process that has run others.
    pub fn runs_warm(&self, test: &TestKey) -> bool {
        self.record().strikes.get(test).is_none_or(|&strikes| strikes < STRIKES)
    }

    pub fn passes_alone(&self, test: &TestKey, setting: Setting) -> Option<bool> {
        self.record().alone.get(&(test.clone(), setting)).copied()
    }

    pub fn saw_alone(&self, test: &TestKey, setting: Setting, passed: bool) {
        let mut record = self.record();
        record.alone.insert((test.clone(), setting), passed);
        record.needing_company.extend((!passed).then(|| test.clone()));
    }

    pub fn needs_company(&self, test: &TestKey) -> bool {
        self.record().needing_company.contains(test)
    }

    /// The test may no longer run apart from the suite.
    pub fn never_run_warm(&self, test: &TestKey) {
        self.record().strikes.insert(test.clone(), STRIKES);
    }

    pub fn failed_unmutated(&self, failure: &Failure) {
        if let Some(test) = &failure.key {
            *self.record().strikes.entry(test.clone()).or_default() += 1;
        }
    }

    pub fn saw_erratic(&self, failure: &Failure) {
        let mut record = self.record();
        record.strikes.extend(failure.key.clone().map(|test| (test, STRIKES)));
        if !record.erratic.contains_key(&failure.name) {
            let passes = record.suite_passes;
            record.erratic.insert(failure.name.clone(), passes);
            record.newly_distrusted.push(failure.name.clone());
        }
    }

    pub fn acquit(&self, failure: &Failure) {
        let mut record = self.record();
        record.erratic.remove(&failure.name);
        record.strikes.retain(|test, _| failure.key.as_ref() != Some(test));
    }

    pub fn is_erratic(&self, test: &str) -> bool {
        self.record().erratic.contains_key(test)
    }

    pub fn erratic(&self) -> Vec<String> {
        self.record().erratic.keys().cloned().collect()
    }

    pub fn saw_flaky(&self, test: &str) {
        let mut record = self.record();
        if record.flaky.insert(test.to_owned()) {
            record.newly_distrusted.push(test.to_owned());
        }
    }

    pub fn flaky(&self) -> Vec<String> {
        self.record().flaky.iter().cloned().collect()
    }

    pub fn saw_suite_pass(&self) {
        self.record().suite_passes += 1;
    }

    /// Whether the unmutated suite has passed often enough to clear any suspicion of `test`.
    pub fn is_vouched_for(&self, test: &str) -> bool {
        let record = self.record();
        record.suite_passes >= record.erratic.get(test).map_or(1, |before| before + RUNS_FOR_ERRATIC)
    }

    /// Tests whose catches so far must be judged again.
    pub fn take_newly_distrusted(&self) -> Vec<String> {
        std::mem::take(&mut self.record().newly_distrusted)
    }
}
