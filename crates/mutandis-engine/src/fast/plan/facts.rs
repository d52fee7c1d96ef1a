//! All that the planner knows: what the baseline showed, and what the trials have added.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use mutandis_core::Mutant;
use mutandis_core::backend::{Placement, Runtime};
use mutandis_core::report::Confirm;
use mutandis_core::worker::{Failure, Isolation, Left, Ran, TestKey, Unreplayed};

use super::case::Round;
use super::check::TRIAL_OVERHEAD;
use super::coverage::{Coverage, Test};
use super::killers::Killers;
use super::request::{Order, Patience, Request, Start};
use super::trust::Trust;
use crate::Clock;

/// An impatient trial gets this long, on top of the suite's usual time.
const IMPATIENT_ALLOWANCE: Duration = Duration::from_secs(1);

/// A search that may fail to settle anything gets this part of the time that the next round would take.
pub const SEARCH_SHARE: u32 = 4;
/// A search that takes no longer than this is not worth cutting short.
const QUICK_SEARCH: Duration = Duration::from_millis(100);

/// About what it costs to find one more test, and to set it up for the first time.
const TEST_OVERHEAD: Duration = Duration::from_micros(500);

/// Makes all workers run the suite without the tests behind a failure, and gives their keys.
pub type LeaveOut<'a> = &'a (dyn Fn(&Failure) -> Vec<TestKey> + Sync);

pub struct Facts<'a> {
    pub mutants: &'a [&'a Mutant],
    pub placements: Vec<Placement>,
    pub ranks: Vec<u64>,
    pub coverage: &'a Coverage,
    pub runtime: Runtime,
    pub confirm: Confirm,
    pub clock: Clock,
    /// It is present if the baseline was the build's own test run, which a worker may fail to replay.
    pub leave_out: Option<LeaveOut<'a>>,
    /// For the mutants that any test may notice.
    pub mentions: HashMap<usize, Mentions>,
    pub learnt: Learnt,
}

/// What the names in the code tell of a mutant. The tests are in suite order.
pub struct Mentions {
    /// The tests that seem to use its value.
    pub users: Arc<[usize]>,
    /// The tests that may undo it without leaving anything, which no proof passes over. It is absent if any code may.
    pub writers: Option<Arc<[usize]>>,
}

#[derive(Default)]
pub struct Learnt {
    pub trust: Trust,
    pub killers: Killers,
    /// What leavers have left in controls. A digest from newly loaded code is kept apart from a warm one.
    pub usual_left: HashMap<(usize, Isolation), Left>,
    /// The time for the suite without the probes of the trace, if that was worth measuring.
    pub plain_time: Option<Duration>,
    /// The mutants that have been compiled on their own. A worker no longer switches them on.
    pub plain: HashSet<usize>,
    /// For each file and round, how many long searches for load-time mutants have failed, and how many have passed.
    searches: HashMap<(String, Round), [u32; 2]>,
    gaps: Vec<Gap>,
    left_out: HashSet<usize>,
}

/// What the workers cannot tell about some tests that the build runs and they do not.
struct Gap {
    reason: String,
    /// The sites that those tests reach. It is absent if they might notice any mutant.
    sites: Option<HashSet<usize>>,
}

impl Facts<'_> {
    pub fn suite_time(&self) -> Duration {
        self.learnt.plain_time.unwrap_or(self.coverage.suite_time)
    }

    pub fn is_uncovered(&self, mutant: usize) -> bool {
        self.coverage.hits(mutant) == 0 && !self.may_affect_any_test(mutant)
    }

    /// Whether a test may notice the mutant without reaching its site, and without any state that another test has left.
    pub fn may_affect_any_test(&self, mutant: usize) -> bool {
        self.coverage.runs_once(mutant)
            || self.coverage.is_read(mutant)
            || self.placements[mutant] != Placement::Woven
    }

    /// Whether a trial of the mutant must load the project's code with it.
    pub fn needs_loading(&self, mutant: usize) -> bool {
        self.coverage.runs_once(mutant)
            || self.coverage.changing(mutant).is_empty()
            || self.placements[mutant] != Placement::Woven
    }

    /// Whether the proof of a catch must too. Otherwise it starts in a warm process, where the mutant first matters.
    pub fn is_proved_loaded(&self, mutant: usize) -> bool {
        let only_fills_a_cache = self.runtime.repeats_first_uses
            && !self.coverage.runs_outside(mutant)
            && !self.coverage.changing(mutant).is_empty()
            && self.placements[mutant] == Placement::Woven
            && self.writers(mutant).is_some_and(<[_]>::is_empty);
        self.needs_loading(mutant) && !only_fills_a_cache
    }

    /// The tests that can notice the mutant without any state that another test has left, in suite order.
    pub fn noticing(&self, mutant: usize) -> &[usize] {
        match self.needs_loading(mutant) {
            true => self.coverage.audience(mutant).unwrap_or(&self.coverage.all),
            false => self.coverage.changing(mutant),
        }
    }

    pub fn users(&self, mutant: usize) -> &[usize] {
        self.mentions.get(&mutant).map_or(&[], |mentions| &mentions.users)
    }

    /// The tests that may undo a mutant before a later one sees it. It is absent if only the whole suite runs all such code.
    pub fn writers(&self, mutant: usize) -> Option<&[usize]> {
        let Some(mentions) = self.mentions.get(&mutant) else { return Some(&[]) };
        mentions.writers.as_deref().or(self.coverage.audience(mutant))
    }

    /// The tests that are worth a search for a mutant which needs loading, the likeliest first.
    pub fn suspects(&self, mutant: usize) -> Vec<usize> {
        let mut tests = self.coverage.audience(mutant).unwrap_or(&self.coverage.all).to_vec();
        if !self.users(mutant).is_empty() {
            let likely = self.learnt.killers.likely(mutant, self);
            tests.retain(|test| likely.contains(test));
        }
        self.likeliest_first(mutant, tests)
    }

    /// Those of `tests` that may run apart from the suite, the likeliest killer for its time first.
    pub fn likeliest_first(&self, mutant: usize, tests: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let Learnt { trust, killers, .. } = &self.learnt;
        let mut tests: Vec<usize> = tests.into_iter().filter(|&test| trust.runs_apart(test)).collect();
        killers.sort(mutant, self, &mut tests);
        // A test's chance falls with its rank, so a likely one still waits for others that are far cheaper.
        let mut ranked = Vec::from_iter(tests.into_iter().zip(1..));
        ranked.sort_by_cached_key(|&(test, rank)| {
            let Test { duration, left, .. } = self.coverage.tests[test];
            let new_process = if left == Left::Unknown { TRIAL_OVERHEAD * 3 } else { Duration::ZERO };
            (trust.misleads(test), (duration + TEST_OVERHEAD + new_process) * rank)
        });
        ranked.into_iter().map(|(test, _)| test).collect()
    }

    /// The same order, but the tests whose proof would be long come last, and in suite order.
    pub fn search_order(&self, mutant: usize, tests: Vec<usize>) -> Vec<usize> {
        let (coverage, mut tests) = (self.coverage, self.likeliest_first(mutant, tests));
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

    pub fn family(&self, test: usize) -> &str {
        (self.runtime.family)(&self.coverage.tests[test].key)
    }

    /// Where the proof of a catch by `test` must begin. What the mutant makes an earlier leaver leave may be just what
    /// that test needs.
    pub fn first_of_proof(&self, mutant: usize, test: usize) -> usize {
        let first_leaver = self.coverage.changing(mutant).iter().find(|&&test| self.coverage.is_leaver(test));
        first_leaver.map_or(test, |&leaver| leaver.min(test))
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

    pub fn add_gap(&mut self, Unreplayed { reason, tests, sites }: Unreplayed) {
        let tests: Vec<usize> = tests.iter().flat_map(|test| self.coverage.index(test)).collect();
        tests.iter().for_each(|&test| self.learnt.trust.keep_in_its_suite(test));
        let sites = sites.map(|others| others.into_iter().chain(self.coverage.reached_by(&tests)).collect());
        self.learnt.left_out.extend(tests);
        self.learnt.gaps.push(Gap { reason, sites });
    }

    /// How many groups of tests the workers do not run.
    pub fn gaps(&self) -> usize {
        self.learnt.gaps.len()
    }

    /// Whether the workers run the suite without this test.
    pub fn is_left_out(&self, test: usize) -> bool {
        self.learnt.left_out.contains(&test)
    }

    /// Why a test that the workers do not run might notice the mutant, if one might.
    pub fn gap_for(&self, mutant: usize, may_leave_state: bool) -> Option<String> {
        let may_notice = |gap: &&Gap| {
            may_leave_state
                || self.may_affect_any_test(mutant)
                || gap.sites.as_ref().is_none_or(|sites| sites.contains(&mutant))
        };
        self.learnt.gaps.iter().find(may_notice).map(|gap| gap.reason.clone())
    }

    /// Some tests have the time limit of the whole suite, less what the others usually take.
    pub fn order(&self, request: Request) -> Order {
        let (usual, suite_clock) = (self.suite_time(), self.clock.limit(self.suite_time()));
        let clock = match (request.patience, request.start) {
            (_, Start::Suite) | (Patience::Usual, _) => suite_clock,
            (Patience::Little, _) => suite_clock.min(usual.mul_f64(1.25) + IMPATIENT_ALLOWANCE),
            (Patience::Full, _) => {
                let others =
                    (0..self.coverage.tests.len()).filter(|test| request.tests.binary_search(test).is_err());
                suite_clock.saturating_sub(self.coverage.time(&Vec::from_iter(others)).min(usual))
            }
        };
        Order { request, flaky: self.learnt.trust.flaky(), clock, suite_clock }
    }
}
