//! What a run has learnt about tests whose failures cannot be taken at face value.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard};

use mutandis_core::worker::{Failure, Isolation, TestKey};

/// One unmutated failure in a used process may be the last mutant's doing. More are a habit.
const STRIKES: u32 = 3;

#[derive(Default)]
pub struct Reliability(Mutex<Record>);

#[derive(Default)]
struct Record {
    strikes: HashMap<TestKey, u32>,
    /// Seen both to fail and to pass under one mutant: flaky, or fighting another worker.
    erratic: HashSet<String>,
    flaky: BTreeSet<String>,
    /// Seen to pass unmutated, in new processes, often enough to clear any suspicion so far.
    vouched: HashSet<String>,
    newly_distrusted: Vec<String>,
    passing_alone: HashSet<(TestKey, Isolation)>,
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

    pub fn passes_alone(&self, test: &TestKey, isolation: Isolation) -> bool {
        self.record().passing_alone.contains(&(test.clone(), isolation))
    }

    pub fn saw_pass_alone(&self, test: &TestKey, isolation: Isolation) {
        self.record().passing_alone.insert((test.clone(), isolation));
    }

    pub fn failed_unmutated(&self, failure: &Failure) {
        if let Some(test) = &failure.key {
            *self.record().strikes.entry(test.clone()).or_default() += 1;
        }
    }

    pub fn saw_erratic(&self, failure: &Failure) {
        let mut record = self.record();
        record.strikes.extend(failure.key.clone().map(|test| (test, STRIKES)));
        if record.erratic.insert(failure.name.clone()) {
            record.vouched.remove(&failure.name);
            record.newly_distrusted.push(failure.name.clone());
        }
    }

    pub fn is_erratic(&self, test: &str) -> bool {
        self.record().erratic.contains(test)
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

    pub fn vouch_for(&self, test: &str) {
        self.record().vouched.insert(test.to_owned());
    }

    /// An unmutated run of the suite vouches for every test that is not under suspicion.
    pub fn is_vouched_for(&self, test: &str) -> bool {
        let record = self.record();
        record.vouched.contains(test) || !(record.vouched.is_empty() || record.erratic.contains(test))
    }

    /// Tests whose catches so far must be judged again.
    pub fn take_newly_distrusted(&self) -> Vec<String> {
        std::mem::take(&mut self.record().newly_distrusted)
    }
}
