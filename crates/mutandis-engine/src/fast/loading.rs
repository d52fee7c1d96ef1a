//! Screening a mutant that runs at load time, where every trial is a fork.
//!
//! There a run of the whole suite costs about as much as trying every test in another order, so
//! only the likeliest tests go before it.

use mutandis_core::worker::{Failure, Isolation, Outcome, Tests, Trial};
use mutandis_core::{Judgement, Result, Verdict};

use super::screen::Screened;
use super::seat::Seat;
use super::single::Form;
use super::{Ending, Trials};
use crate::pool::Company;

const LIKELY: usize = 4;
const MISSES_OF_A_TABLE: usize = 12;

impl Trials<'_> {
    pub(super) fn screen_at_load(&self, seat: &mut Seat, mutant: usize) -> Result<Screened> {
        let covering = self.coverage.covering(mutant);
        let (mut likely, mut survived_calls) = (LIKELY, false);
        if !covering.is_empty() {
            // Without a new load this proves nothing, but it is a cheap way to find the killer.
            let (tests, flaky, mutants) =
                (self.in_order(mutant, covering.to_vec()), self.reliability.flaky(), [mutant]);
            let trial = Trial {
                is_rough: true,
                ..self.quick_trial(&mutants, Tests::Listed(&tests), Isolation::Warm, &flaky)
            };
            let ran = seat.run(&trial, Company::Together)?;
            match &ran.outcome {
                Outcome::Failed(Failure { key: Some(test), .. })
                    if self.passes_alone(seat, test, Isolation::Warm, &ran)? =>
                {
                    self.killers.record(self.mutant(mutant), test);
                    likely = 1;
                }
                Outcome::Passed(hits) => survived_calls = !hits.is_empty() && tests.len() == covering.len(),
                _ => {}
            }
        }
        match self.attempt(seat, mutant, Isolation::Reloaded, likely)? {
            Screened::Survived(_) | Screened::Doubtful if survived_calls => Ok(Screened::SurvivedCalls),
            Screened::Survived(_) | Screened::Doubtful => self.try_or_put_off(seat, mutant),
            settled => Ok(settled),
        }
    }

    /// A suite that catches a mutant shows the killer for its neighbours. But a file whose
    /// load-time mutants keep passing is a table that few tests check, and is best tried in groups.
    fn try_or_put_off(&self, seat: &mut Seat, mutant: usize) -> Result<Screened> {
        let (file, only_loaded) =
            (self.mutant(mutant).file.as_str(), self.coverage.covering(mutant).is_empty());
        if only_loaded
            && self
                .load_time_misses
                .lock()
                .unwrap()
                .get(file)
                .is_some_and(|&misses| misses >= MISSES_OF_A_TABLE)
        {
            return Ok(Screened::Loaded);
        }
        let ending = self.try_single(seat, mutant, Form::Woven)?;
        if only_loaded && matches!(ending, Ending::Judged(Judgement { verdict: Verdict::Missed, .. })) {
            *self.load_time_misses.lock().unwrap().entry(file.to_owned()).or_default() += 1;
        }
        Ok(Screened::Ended(ending))
    }
}
