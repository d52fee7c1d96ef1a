//! The quick trial of one mutant, in a process that is already running.
//!
//! It can prove a catch. Whatever survives it, or leaves any doubt, goes on to be confirmed.

use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::report::Confirm;
use mutandis_core::worker::{Isolation, Outcome, Tests, Trial};
use mutandis_core::{Judgement, Result, Tier, Verdict};

use super::confirm::Form;
use super::seat::Seat;
use super::{Ending, Trials, compile};
use crate::limits;
use crate::pool::Company;

const LIKELY: usize = 4;
const PATIENCE: Duration = Duration::from_secs(3);

pub enum Screened {
    Ended(Ending),
    /// The tests that reach the site passed, and it ran this many times.
    Survived(u64),
    /// Only a new process, with the whole suite, can tell.
    Doubtful,
    /// The tests did not end, but might without the weight of the switches.
    Slow,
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
                None => self.attempt(seat, mutant, Isolation::Reloaded),
            },
            // Only the warm pass reached it: through a cache that was full, or by chance.
            Placement::Woven if self.coverage.hits(mutant) == 0 && self.coverage.is_sticky(mutant) => {
                Ok(Screened::Doubtful)
            }
            Placement::Woven if self.coverage.hits(mutant) == 0 => {
                Ok(Judgement::new(Verdict::Uncovered, Tier::Trace).into())
            }
            // A fork runs the whole suite for about the price of trying every test in another order.
            Placement::Woven if self.coverage.is_sticky(mutant) && seat.is_pristine() => {
                match self.attempt(seat, mutant, Isolation::Reloaded)? {
                    Screened::Survived(_) | Screened::Doubtful => {
                        self.try_single(seat, mutant, Form::Woven).map(Screened::Ended)
                    }
                    settled => Ok(settled),
                }
            }
            Placement::Woven if self.coverage.is_sticky(mutant) => {
                self.attempt(seat, mutant, Isolation::Reloaded)
            }
            Placement::Woven => self.attempt(seat, mutant, Isolation::Warm),
        }
    }

    fn attempt(&self, seat: &mut Seat, mutant: usize, isolation: Isolation) -> Result<Screened> {
        seat.begin_trial()?;
        let woven = self.program.placement(mutant) == Placement::Woven;
        let mut candidates: Vec<usize> = match self.coverage.covering(mutant) {
            covering if woven && !covering.is_empty() && !self.coverage.is_sticky(mutant) => {
                covering.to_vec()
            }
            _ => (0..self.coverage.tests.len()).collect(),
        };
        let wanted = candidates.len();
        candidates.retain(|&test| self.reliability.runs_warm(&self.coverage.tests[test].0));
        if candidates.is_empty() {
            return Ok(Screened::Doubtful);
        }
        let mut tests = self.killers.order(self.mutant(mutant), mutant, &self.coverage, candidates);
        if seat.is_pristine() && self.coverage.is_sticky(mutant) {
            tests.truncate(LIKELY);
        }
        let complete = tests.len() == wanted;

        let flaky = self.reliability.flaky();
        let mutants = [mutant];
        let trial = self.trial(&mutants, Tests::Listed(&tests), isolation, &flaky);
        // Running out of time here decides nothing, so the wait can be short.
        let trial = Trial { clock: trial.clock - limits::ALLOWANCE + PATIENCE, ..trial };
        let ran = self.turnstile.pass(Company::Together, || seat.warm()?.run(&trial))?;
        match &ran.outcome {
            Outcome::Passed(hits) => {
                let hits = hits.iter().map(|&(_, count)| count).sum();
                Ok(match self.job.confirm {
                    _ if !woven || hits == 0 => Screened::Doubtful,
                    Confirm::Suite => Screened::Survived(hits),
                    Confirm::Covering if complete => {
                        Judgement::new(Verdict::Missed, self.tier(mutant, isolation)).into()
                    }
                    Confirm::Covering => Screened::Doubtful,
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
        seat.fresh()?;
        self.attempt(seat, mutant, Isolation::Reloaded)
    }
}
