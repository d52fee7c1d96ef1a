//! The quick trial of one mutant, in a process that is already running.
//!
//! It can prove a catch. Whatever survives it, or leaves any doubt, goes on to be confirmed.

use std::collections::HashSet;
use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::report::Confirm;
use mutandis_core::worker::{Isolation, Outcome, Ran, TestKey, Tests, Trial};
use mutandis_core::{Judgement, Result, Tier, Verdict};

use super::seat::Seat;
use super::{Ending, Trials, compile};
use crate::pool::Company;

const ALL: usize = usize::MAX;
const PATIENCE: Duration = Duration::from_secs(1);

pub enum Screened {
    Ended(Ending),
    /// The tests that reach the site passed, and it ran this many times.
    Survived(u64),
    /// Only a new process, with the whole suite, can tell.
    Doubtful,
    /// The tests did not end, but might without the weight of the switches.
    Slow,
    /// It runs only at load time, so any test may notice it, and the likeliest did not.
    Loaded,
    /// The tests that call it passed, but it also runs at load time.
    SurvivedCalls,
    /// This test was only waiting.
    Stalled(TestKey),
}

impl From<Judgement> for Screened {
    fn from(judgement: Judgement) -> Self {
        Self::Ended(Ending::Judged(judgement))
    }
}

impl Trials<'_> {
    pub(super) fn screen(&self, seat: &mut Seat, mutant: usize) -> Result<Screened> {
        match self.program.placement(mutant) {
            Placement::Alone | Placement::Outside => match compile(seat, mutant)? {
                Some(ending) => Ok(Screened::Ended(ending)),
                None => self.attempt(seat, mutant, Isolation::Reloaded, ALL),
            },
            Placement::Woven if self.is_uncovered(mutant) => {
                Ok(Judgement::new(Verdict::Uncovered, Tier::Trace).into())
            }
            // A test reads its file, or only the warm pass reached it: through a cache that was full, or by chance.
            Placement::Woven if self.coverage.hits(mutant) == 0 => Ok(Screened::Doubtful),
            Placement::Woven if self.coverage.is_sticky(mutant) && seat.is_pristine() => {
                self.screen_at_load(seat, mutant)
            }
            Placement::Woven if self.coverage.is_sticky(mutant) => {
                self.attempt(seat, mutant, Isolation::Reloaded, ALL)
            }
            Placement::Woven => self.attempt(seat, mutant, Isolation::Warm, ALL),
        }
    }

    /// Those of `candidates` that may run apart from the suite, the likeliest killer first.
    pub(super) fn in_order(&self, mutant: usize, mut candidates: Vec<usize>) -> Vec<TestKey> {
        candidates.retain(|&test| self.reliability.runs_warm(&self.coverage.tests[test].0));
        let mut tests = self.killers.order(self.mutant(mutant), mutant, &self.coverage, candidates);
        // Those that fail alone may need no more than some other test before them.
        tests.sort_by_cached_key(|test| self.reliability.needs_company(test));
        tests
    }

    /// Running out of time here decides nothing, so the wait can be short.
    pub(super) fn quick_trial<'t>(
        &self,
        mutants: &'t [usize],
        tests: Tests<'t>,
        isolation: Isolation,
        flaky: &'t [String],
    ) -> Trial<'t> {
        let trial = self.trial(mutants, tests, isolation, flaky);
        Trial { clock: self.suite_time().mul_f64(1.25) + PATIENCE, is_impatient: true, ..trial }
    }

    /// Tries at most `most` families of tests.
    pub(super) fn attempt(
        &self,
        seat: &mut Seat,
        mutant: usize,
        isolation: Isolation,
        most: usize,
    ) -> Result<Screened> {
        seat.begin_trial()?;
        let woven = self.program.placement(mutant) == Placement::Woven;
        let candidates: Vec<usize> = match self.coverage.covering(mutant) {
            covering if woven && !covering.is_empty() && !self.coverage.is_sticky(mutant) => {
                covering.to_vec()
            }
            _ => (0..self.coverage.tests.len()).collect(),
        };
        let wanted = candidates.len();
        let mut tests = self.in_order(mutant, candidates);
        if tests.is_empty() {
            return Ok(Screened::Doubtful);
        }
        if most != ALL {
            let (family, mut seen) = (self.program.runtime().family, HashSet::new());
            tests.retain(|test| seen.len() < most && seen.insert(family(test).to_owned()));
        }
        let complete = tests.len() == wanted;

        let (flaky, mutants) = (self.reliability.flaky(), [mutant]);
        let trial = self.quick_trial(&mutants, Tests::Listed(&tests), isolation, &flaky);
        let mut run = |tests| seat.run(&Trial { tests: Tests::Listed(tests), ..trial }, Company::Together);
        let mut ran = run(&tests)?;
        let stall = |ran: &Ran| {
            ran.tests.last().filter(|_| ran.outcome == Outcome::OutOfTime { busy: false }).cloned()
        };
        let stalled = stall(&ran).filter(|_| self.program.runtime().forks);
        // Where one test waits for something that no longer happens, another may fail at once.
        if let Some(at) = tests.iter().position(|test| Some(test) == stalled.as_ref()) {
            ran = run(&tests[at + 1..])?;
        }
        if let Some(test) = stalled.filter(|_| !matches!(ran.outcome, Outcome::Failed(_))) {
            return Ok(Screened::Stalled(test));
        }
        match &ran.outcome {
            Outcome::Passed(hits) => {
                let hits = hits.iter().map(|&(_, count)| count).sum();
                // A suite of one command has just run as the build would run it.
                let is_suite = self.coverage.tests.len() == 1
                    && ran.setting.isolation == Isolation::Fresh
                    && seat.is_pristine();
                Ok(match self.job.confirm {
                    _ if !woven || hits == 0 => Screened::Doubtful,
                    _ if is_suite => Judgement::new(Verdict::Missed, Tier::Fresh).into(),
                    Confirm::Suite if complete || !seat.is_pristine() => Screened::Survived(hits),
                    Confirm::Covering if complete && self.coverage.is_read(mutant) => {
                        Screened::Survived(hits)
                    }
                    Confirm::Covering if complete => {
                        Judgement::new(Verdict::Missed, self.tier(mutant, ran.setting.isolation)).into()
                    }
                    _ => Screened::Doubtful,
                })
            }
            Outcome::OutOfTime { .. } => Ok(Screened::Slow),
            Outcome::Looped if self.may_wrap(mutant) => Ok(Screened::Slow),
            Outcome::Failed(failure) if failure.is_contention() => {
                self.reliability.saw_erratic(failure);
                self.next_attempt(seat, mutant, isolation)
            }
            Outcome::Failed(_) | Outcome::Crashed(_) | Outcome::Looped => {
                match self.prove(seat, mutant, isolation, &ran)? {
                    Some(judgement) => Ok(judgement.into()),
                    None => self.next_attempt(seat, mutant, isolation),
                }
            }
        }
    }

    fn next_attempt(&self, seat: &mut Seat, mutant: usize, last: Isolation) -> Result<Screened> {
        if last != Isolation::Warm {
            return Ok(Screened::Doubtful);
        }
        seat.reset()?;
        self.attempt(seat, mutant, Isolation::Reloaded, ALL)
    }
}
