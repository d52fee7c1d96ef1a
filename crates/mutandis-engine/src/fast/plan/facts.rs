//! All that the planner knows: what the baseline showed, and what the trials have added.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use mutandis_core::Mutant;
use mutandis_core::backend::{Placement, Runtime};
use mutandis_core::footprint::Footprint;
use mutandis_core::report::Confirm;
use mutandis_core::worker::{Failure, Isolation, Left, TestKey, Unreplayed};

use super::coverage::Coverage;
use super::killers::Killers;
use super::request::{Order, Patience, Request, Start};
use super::search::Searches;
use super::trust::Trust;
use crate::Clock;

/// An impatient trial gets this long, on top of the suite's usual time.
const IMPATIENT_ALLOWANCE: Duration = Duration::from_secs(1);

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
#[derive(Default)]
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
    /// What leavers have left in controls, and the functions that each control entered. A digest from newly loaded code is
    /// kept apart from a warm one.
    pub usual_left: HashMap<(usize, Isolation), (Left, Option<Footprint>)>,
    /// The time for the suite without the probes of the trace, if that was worth measuring.
    pub plain_time: Option<Duration>,
    /// The mutants that have been compiled on their own. A worker no longer switches them on.
    pub plain: HashSet<usize>,
    pub searches: Searches,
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

    /// The same without what the trace has added, for guesses. No limit rests on it.
    pub fn likely_suite_time(&self) -> Duration {
        self.learnt.plain_time.unwrap_or(self.coverage.suite_time.saturating_sub(self.coverage.overhead))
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

    pub fn family(&self, test: usize) -> &str {
        (self.runtime.family)(&self.coverage.tests[test].key)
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
