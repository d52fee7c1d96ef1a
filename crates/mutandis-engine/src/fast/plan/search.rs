//! Which tests a search tries, in which order, and for how long.

use std::collections::HashMap;
use std::time::Duration;

use mutandis_core::worker::Left;

use super::case::Round;
use super::check::TRIAL_OVERHEAD;
use super::coverage::Test;
use super::facts::{Facts, Learnt};
use super::request::Start;

/// A search that may fail to settle anything gets this part of the time that the next round would take.
pub const SEARCH_SHARE: u32 = 4;
/// A search that takes no longer than this is not worth cutting short.
const QUICK_SEARCH: Duration = Duration::from_millis(100);

/// About what it costs to find one more test, and to set it up for the first time.
pub const TEST_OVERHEAD: Duration = Duration::from_micros(500);

/// For each file and round, how many long searches for load-time mutants have failed, and how many have passed.
pub type Searches = HashMap<(String, Round), [u32; 2]>;

impl Facts<'_> {
    /// The tests that are worth a search for a mutant which needs loading, the likeliest first.
    pub fn suspects(&self, mutant: usize) -> Vec<usize> {
        let mut tests = self.coverage.audience(mutant).unwrap_or(&self.coverage.all).to_vec();
        if !self.users(mutant).is_empty() {
            let likely = self.learnt.killers.likely(mutant, self);
            tests.retain(|test| likely.contains(test));
        }
        self.likeliest_first(mutant, tests, Start::Loading)
    }

    /// Those of `tests` that may run apart from the suite, the likeliest killer for its time first.
    pub fn likeliest_first(
        &self,
        mutant: usize,
        tests: impl IntoIterator<Item = usize>,
        start: Start,
    ) -> Vec<usize> {
        let Learnt { trust, killers, .. } = &self.learnt;
        let mut tests: Vec<usize> = tests.into_iter().filter(|&test| trust.runs_apart(test)).collect();
        killers.sort(mutant, self, &mut tests);
        // A test's chance falls with its rank, so a likely one still waits for others that are far cheaper.
        let mut ranked = Vec::from_iter(tests.into_iter().zip(1..));
        ranked.sort_by_cached_key(|&(test, rank)| {
            let Test { duration, left, .. } = self.coverage.tests[test];
            let new_process = if left == Left::Unknown { TRIAL_OVERHEAD * 3 } else { Duration::ZERO };
            (trust.misleads(test, start), (duration + TEST_OVERHEAD + new_process) * rank)
        });
        ranked.into_iter().map(|(test, _)| test).collect()
    }

    /// The same order, but the tests whose proof would be long come last, and in suite order.
    pub fn search_order(&self, mutant: usize, tests: Vec<usize>) -> Vec<usize> {
        let (coverage, mut tests) = (self.coverage, self.likeliest_first(mutant, tests, Start::Anywhere));
        let first =
            if self.is_proved_loaded(mutant) { 0 } else { self.first_of_proof(mutant, coverage.tests.len()) };
        let mut time = Duration::ZERO;
        let last_near = coverage.leavers[coverage.depth(first)..].iter().skip(1).find(|&&leaver| {
            time += coverage.tests[leaver].duration;
            time > TRIAL_OVERHEAD * 2
        });
        tests.sort_by_key(|test| last_near.filter(|&last| test > last).map(|_| *test));
        tests
    }

    /// The time for a search that cannot settle a miss. Where most of a file's mutants are missed, as in a long table,
    /// shared runs of the suite find the few others sooner.
    pub fn search_time(&self, mutant: usize, round: Round) -> Duration {
        let tally = self.learnt.searches.get(&self.tally_of(mutant, round));
        let [failed, passed] = tally.copied().unwrap_or_default().map(f64::from);
        let odds = (failed + 2.0) / (failed + passed + 2.0);
        (self.coverage.time(&self.coverage.all) / SEARCH_SHARE).mul_f64(odds).max(QUICK_SEARCH).mul_f64(odds)
    }

    pub fn record_search(&mut self, mutant: usize, round: Round, has_passed: bool) {
        self.learnt.searches.entry(self.tally_of(mutant, round)).or_default()[usize::from(has_passed)] += 1;
    }

    /// Few mutants of any one file get as far as the rest of a search.
    fn tally_of(&self, mutant: usize, round: Round) -> (String, Round) {
        (if round == Round::Rest { String::new() } else { self.mutants[mutant].file.clone() }, round)
    }

    /// As many of `tests` as usually end within `time`, the earlier ones first.
    pub fn within(&self, mut time: Duration, mut tests: Vec<usize>) -> Vec<usize> {
        tests.retain(|&test| {
            time.checked_sub(self.coverage.tests[test].duration).map(|rest| time = rest).is_some()
        });
        tests
    }
}
