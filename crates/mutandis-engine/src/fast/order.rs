//! The order in which a mutant meets the tests: likely killers first, then the cheapest.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

use mutandis_core::Mutant;
use mutandis_core::worker::TestKey;

use super::coverage::Coverage;

const NEIGHBOURS: usize = 24;

#[derive(Default)]
pub struct Killers {
    /// For each file, the tests that have caught its mutants, by offset.
    by_file: Mutex<HashMap<String, Vec<(usize, TestKey)>>>,
    /// For each mutant, the test that caught it in an earlier run.
    last: Mutex<HashMap<usize, TestKey>>,
}

impl Killers {
    pub fn record(&self, mutant: &Mutant, test: &TestKey) {
        self.by_file
            .lock()
            .unwrap()
            .entry(mutant.file.clone())
            .or_default()
            .push((mutant.start, test.clone()));
    }

    pub fn record_last(&self, mutant: usize, test: TestKey) {
        self.last.lock().unwrap().insert(mutant, test);
    }

    /// Sorts `candidates`, which are indices into the coverage's tests.
    pub fn order(
        &self,
        mutant: &Mutant,
        index: usize,
        coverage: &Coverage,
        mut candidates: Vec<usize>,
    ) -> Vec<TestKey> {
        let mut killers = self.by_file.lock().unwrap().get(&mutant.file).cloned().unwrap_or_default();
        // Of two at one distance, the later is the better guess.
        killers.reverse();
        killers.sort_by_key(|(offset, _)| offset.abs_diff(mutant.start));
        killers.splice(..0, self.last.lock().unwrap().get(&index).map(|test| (mutant.start, test.clone())));
        let mut seen = HashSet::new();
        killers.retain(|(_, killer)| seen.insert(killer.clone()));
        killers.truncate(NEIGHBOURS);
        let subject = Path::new(&mutant.file).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        candidates.sort_by_cached_key(|&test| {
            let (key, duration) = &coverage.tests[test];
            let nearness = killers.iter().position(|(_, killer)| killer == key).unwrap_or(NEIGHBOURS);
            let reaches = coverage.covering(index).binary_search(&test).is_ok();
            (nearness, !reaches, !key.0.contains(subject), *duration)
        });
        candidates.into_iter().map(|test| coverage.tests[test].0.clone()).collect()
    }
}
