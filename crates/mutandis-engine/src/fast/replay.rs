//! The tests that the build runs and that the workers cannot replay.
//!
//! Each such test falls back alone. The workers leave it out, and a mutant that it could notice goes to the reference
//! engine if no other test catches it.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use mutandis_core::worker::{Failure, Outcome, TestKey, Unreplayed};
use mutandis_core::{Error, Result, Verdict};

use super::coverage::Coverage;
use super::reliability::Reliability;
use super::seat::Seat;
use super::{Ending, Trials};
use crate::pool::Company;

/// The most unmutated runs that the check of the replay may take.
const MOST_RUNS: usize = 40;

pub struct Replay {
    /// Whether a worker has passed the whole suite, so that its failures are not the worker's own.
    has_passed: AtomicBool,
    /// It is held during the check, and afterwards says why no worker can pass the suite.
    refusal: Mutex<Option<Error>>,
    gaps: Mutex<Vec<Gap>>,
}

/// What the workers cannot tell about one group of unreplayed tests.
struct Gap {
    reason: String,
    tests: HashSet<TestKey>,
    /// It is absent if they might notice any mutant.
    sites: Option<HashSet<usize>>,
}

impl Replay {
    /// A baseline that the build's own runner took says nothing yet about the workers.
    pub fn new(needs_check: bool) -> Self {
        Self { has_passed: AtomicBool::new(!needs_check), refusal: Mutex::default(), gaps: Mutex::default() }
    }

    pub fn add(&self, unreplayed: Unreplayed, coverage: &Coverage, reliability: &Reliability) {
        let Unreplayed { reason, tests, sites } = unreplayed;
        tests.iter().for_each(|test| reliability.never_run_warm(test));
        let tests: HashSet<TestKey> = tests.into_iter().collect();
        let sites = sites.map(|others| others.into_iter().chain(coverage.reached_by(&tests)).collect());
        self.gaps.lock().unwrap().push(Gap { reason, tests, sites });
    }

    pub fn saw_pass(&self) {
        self.has_passed.store(true, Ordering::Relaxed);
    }

    /// How many groups of tests are left out so far.
    pub fn left_out(&self) -> usize {
        self.gaps.lock().unwrap().len()
    }

    pub fn leaves_out(&self, test: &TestKey) -> bool {
        self.gaps.lock().unwrap().iter().any(|gap| gap.tests.contains(test))
    }
}

impl Trials<'_> {
    /// Why an unreplayed test might notice the mutant, if one might.
    pub(super) fn unreplayed_reason(&self, mutant: usize) -> Option<String> {
        let may_notice = |gap: &&Gap| {
            self.may_affect_any_test(mutant) || gap.sites.as_ref().is_none_or(|sites| sites.contains(&mutant))
        };
        self.replay.gaps.lock().unwrap().iter().find(may_notice).map(|gap| gap.reason.clone())
    }

    /// A mutant that the workers' tests do not catch may still be caught by an unreplayed one.
    pub(super) fn unless_unreplayed(&self, mutant: usize, ending: Ending) -> Ending {
        match &ending {
            Ending::Judged(judgement)
                if matches!(judgement.verdict, Verdict::Missed | Verdict::Uncovered) =>
            {
                self.unreplayed_reason(mutant).map_or(ending, Ending::Referred)
            }
            _ => ending,
        }
    }

    /// Makes sure that a worker can pass the unmutated suite, and leaves out the tests that keep it from doing so.
    pub(super) fn check_the_replay(&self, seat: &mut Seat) -> Result<()> {
        if self.replay.has_passed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut refusal = self.replay.refusal.lock().unwrap();
        if refusal.is_none() && !self.replay.has_passed.load(Ordering::Relaxed) {
            *refusal = self.replay_until_it_passes(seat).err();
        }
        refusal.clone().map_or(Ok(()), Err)
    }

    /// A test that fails twice in a row is not replayable. One that fails only once is flaky.
    fn replay_until_it_passes(&self, seat: &mut Seat) -> Result<()> {
        let mut last: Option<Failure> = None;
        for _ in 0..MOST_RUNS {
            let ran = self.replay_suite(seat, &[], Company::Alone)?;
            let failure = match ran.outcome {
                Outcome::Passed(_) => {
                    last.iter().for_each(|failure| self.reliability.saw_flaky(&failure.name));
                    self.reliability.saw_suite_pass();
                    self.replay.saw_pass();
                    return Ok(());
                }
                Outcome::Failed(failure) | Outcome::Crashed(failure) => failure,
                Outcome::Looped | Outcome::OutOfTime { .. } => {
                    let key = ran.tests.last().cloned();
                    let name = key.as_ref().map_or("the suite".into(), self.program.runtime().name);
                    Failure { key, name, output: String::new() }
                }
            };
            if last.take().is_none_or(|last| last.name != failure.name) {
                last = Some(failure);
                continue;
            }
            let reason = format!("{} runs otherwise outside the build's own runner", failure.name);
            let tests = self.program.leave_out(&failure);
            if tests.is_empty() {
                return Err(Error::unsupported(reason));
            }
            let unreplayed = Unreplayed { reason, tests, sites: Some(Vec::new()) };
            self.replay.add(unreplayed, &self.coverage, &self.reliability);
        }
        Err(Error::unsupported("many tests pass only under the build's own runner"))
    }
}
