//! Which tests a failure rests on, and so which ones its proof must run.

use std::collections::BTreeSet;

use mutandis_core::worker::Ran;

use super::check::TRIAL_OVERHEAD;
use super::facts::Facts;
use super::request::{Request, Start};
use super::search::TEST_OVERHEAD;

impl Facts<'_> {
    /// Where the proof of a catch by `test` must begin. What the mutant makes an earlier leaver leave may be just what
    /// that test needs.
    pub fn first_of_proof(&self, mutant: usize, test: usize) -> usize {
        let first_leaver = self.coverage.changing(mutant).iter().find(|&&test| self.coverage.is_leaver(test));
        first_leaver.map_or(test, |&leaver| leaver.min(test))
    }

    /// The test that failed or did not end. After a failure outside any known test, these are all that had begun.
    pub fn culprits(&self, request: &Request, ran: &Ran) -> Vec<usize> {
        let key = ran.outcome.failure().map_or(ran.tests.last(), |failure| failure.key.as_ref());
        let mut tests: Vec<usize> = match key.and_then(|key| self.coverage.index(key)) {
            Some(test) => vec![test],
            None if request.start == Start::Suite => Vec::new(),
            None => ran.tests.iter().flat_map(|key| self.coverage.index(key)).collect(),
        };
        tests.extend(request.tests.first().filter(|_| tests.is_empty()));
        tests.sort_unstable();
        tests.dedup();
        tests
    }

    /// The culprits of a failure. If that may rest on what the mutant has made an earlier test leave, these are all tests
    /// from that one on, since a test that usually leaves nothing may set the state right again.
    pub fn involved(&self, mutant: usize, request: &Request, ran: &Ran) -> Vec<usize> {
        let (coverage, culprits) = (self.coverage, self.culprits(request, ran));
        let (failed, changing) = (culprits[0], coverage.changing(mutant));
        let changes = |test: &usize| changing.binary_search(test).is_ok();
        let leaked = ran
            .state
            .left
            .iter()
            .filter_map(|(test, _)| coverage.index(test))
            .filter(|&test| !coverage.is_leaver(test));
        let begun =
            ran.tests.iter().filter_map(|test| coverage.index(test)).filter(|&test| coverage.is_leaver(test));
        let unaided = (!changes(&failed)).then(|| self.first_of_proof(mutant, failed));
        let first = leaked.chain(begun.filter(changes)).chain(unaided).min().unwrap_or(failed);
        (first..failed).filter(|&test| self.may_lead_up(test)).chain(culprits).collect()
    }

    /// The test from which on a proof has needed all tests up to `killer`, and not just the leavers and the mutant's
    /// writers. It is absent if that is the suite's start.
    pub fn start_of_run(&self, mutant: usize, killer: usize, request: &Request, ran: &Ran) -> Option<usize> {
        let begun = ran.tests.iter().filter_map(|test| self.coverage.index(test));
        let tests: BTreeSet<usize> = begun.chain(request.tests.iter().copied()).collect();
        let writers = self.writers(mutant).unwrap_or_default();
        let is_extra =
            |test: &&usize| !self.coverage.is_leaver(**test) && writers.binary_search(test).is_err();
        let unbroken = (0..killer).rev().take_while(|test| tests.contains(test)).last().unwrap_or(killer);
        let first = tests.iter().find(is_extra).map_or(unbroken, |&extra| extra.min(unbroken));
        let is_from_the_start =
            request.start == Start::Suite || first == 0 && request.start == Start::Loading;
        (!is_from_the_start).then_some(first)
    }

    fn may_lead_up(&self, test: usize) -> bool {
        self.learnt.trust.runs_apart(test) || self.coverage.is_leaver(test) && !self.is_left_out(test)
    }

    /// `tests`, which are in suite order, with the leavers from the test `first` on that come before the last of them.
    /// The other tests between them are taken too, if that costs little more than the trial itself.
    pub fn leading_up_to(&self, first: usize, tests: &[usize]) -> Vec<usize> {
        let (coverage, last) = (self.coverage, tests.last().map_or(first, |&last| last));
        let mut all = Vec::from_iter(first..last);
        if coverage.time(&all) + TEST_OVERHEAD * all.len() as u32 > TRIAL_OVERHEAD * 2 {
            all = coverage.leavers[coverage.depth(first)..coverage.depth(last)].to_vec();
        }
        all.retain(|&test| self.may_lead_up(test));
        all.extend(tests);
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The tests that a proof with newly loaded code must run for these culprits, unless it needs the whole suite.
    pub fn loading_proof(&self, mutant: usize, culprits: &[usize]) -> Option<Vec<usize>> {
        let earlier = self.writers(mutant)?.iter().filter(|&writer| Some(writer) < culprits.last());
        let tests: BTreeSet<usize> = earlier.chain(culprits).copied().collect();
        Some(self.leading_up_to(0, &Vec::from_iter(tests)))
    }
}
