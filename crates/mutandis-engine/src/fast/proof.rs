//! Showing that a failure in a quick trial is the mutant's doing.

use std::time::Duration;

use mutandis_core::worker::{Failure, Isolation, LapLimit, Outcome, Ran, TestKey, Tests, Trial};
use mutandis_core::{Judgement, Result, Tier, Verdict};

use super::Trials;
use super::seat::Seat;
use crate::pool::Company;

const PROBES: usize = 6;

impl Trials<'_> {
    /// A failure counts if the same tests then pass unmutated, and fail again mutated.
    pub(super) fn prove(
        &self,
        seat: &mut Seat,
        mutant: usize,
        isolation: Isolation,
        ran: &Ran,
    ) -> Result<Option<Judgement>> {
        if ran.tests.is_empty() {
            return Ok(None);
        }
        let tier = self.tier(mutant, ran.setting.isolation);
        if seat.is_pristine() && self.prove_alone(seat, mutant, isolation, ran)? {
            return Ok(noticed(&ran.outcome, tier));
        }
        let control = self.rerun(seat, &[], &ran.tests, isolation)?;
        match control.outcome {
            Outcome::Passed(_) if ran.tests.iter().all(|test| control.tests.contains(test)) => {}
            Outcome::Failed(failure) | Outcome::Crashed(failure) => {
                self.reliability.failed_unmutated(&failure);
                self.probe(seat, &ran.tests, isolation)?;
                return Ok(None);
            }
            _ => return Ok(None),
        }
        // No earlier trial can have led to this loop, and a million laps are slow to repeat.
        if seat.is_pristine() && ran.outcome == Outcome::Looped {
            return Ok(noticed(&ran.outcome, tier));
        }
        match (&ran.outcome, self.rerun(seat, &[mutant], &control.tests, isolation)?.outcome) {
            (Outcome::Looped, Outcome::Looped) | (Outcome::Crashed(_), Outcome::Crashed(_)) => {
                Ok(noticed(&ran.outcome, tier))
            }
            (Outcome::Failed(failure), Outcome::Failed(again))
                if again.name == failure.name && !again.is_contention() =>
            {
                failure.key.iter().for_each(|test| self.killers.record(self.mutant(mutant), test));
                Ok(noticed(&ran.outcome, tier))
            }
            (Outcome::Failed(failure), Outcome::Passed(_)) => {
                self.reliability.saw_erratic(failure);
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    /// Where all trials start alike, one unmutated pass of a test on its own serves for every mutant.
    fn prove_alone(&self, seat: &mut Seat, mutant: usize, isolation: Isolation, ran: &Ran) -> Result<bool> {
        let Outcome::Failed(failure @ Failure { key: Some(test), .. }) = &ran.outcome else {
            return Ok(false);
        };
        let is_repeat =
            ran.tests.len() == 1 && self.reliability.passes_alone(test, ran.setting) == Some(true);
        let proven = self.passes_alone(seat, test, isolation, ran)?
            && (is_repeat || self.fails_alone(seat, mutant, isolation, failure)?);
        if proven {
            self.killers.record(self.mutant(mutant), test);
        }
        Ok(proven)
    }

    /// Whether `test` passes unmutated, and on its own, where `ran` has just run.
    pub(super) fn passes_alone(
        &self,
        seat: &mut Seat,
        test: &TestKey,
        isolation: Isolation,
        ran: &Ran,
    ) -> Result<bool> {
        if let Some(known) = self.reliability.passes_alone(test, ran.setting) {
            return Ok(known);
        }
        let control = self.rerun(seat, &[], std::slice::from_ref(test), isolation)?;
        let passed = matches!(control.outcome, Outcome::Passed(_)) && control.tests.contains(test);
        self.reliability.saw_alone(test, ran.setting, passed);
        Ok(passed)
    }

    /// Whether `failure` recurs when its test is the only one to run.
    pub(super) fn fails_alone(
        &self,
        seat: &mut Seat,
        mutant: usize,
        isolation: Isolation,
        failure: &Failure,
    ) -> Result<bool> {
        let again = self.rerun(seat, &[mutant], failure.key.as_slice(), isolation)?;
        Ok(again.tests == failure.key.as_slice()
            && matches!(again.outcome, Outcome::Failed(again) if again.name == failure.name && !again.is_contention()))
    }

    /// Tests that a mutant has poisoned keep failing, or recover for good. Flaky ones relapse.
    fn probe(&self, seat: &mut Seat, tests: &[TestKey], isolation: Isolation) -> Result<()> {
        let mut recovered = false;
        for _ in 0..PROBES {
            match self.rerun(seat, &[], tests, isolation)?.outcome {
                Outcome::Passed(_) => recovered = true,
                Outcome::Failed(failure) if recovered => self.reliability.saw_erratic(&failure),
                Outcome::Failed(_) => {}
                _ => break,
            }
        }
        Ok(())
    }

    /// Runs tests again. A loop has had its grace already, and need only show that it recurs.
    pub(super) fn rerun(
        &self,
        seat: &mut Seat,
        mutants: &[usize],
        tests: &[TestKey],
        isolation: Isolation,
    ) -> Result<Ran> {
        let flaky = self.reliability.flaky();
        let trial = self.trial(mutants, Tests::Listed(tests), isolation, &flaky);
        let trial = Trial { lap_limit: LapLimit { grace: Duration::ZERO, ..trial.lap_limit }, ..trial };
        seat.run(&trial, Company::Together)
    }
}

/// The verdict for an outcome that is known to be the mutant's doing, unless the tests passed.
pub fn noticed(outcome: &Outcome, tier: Tier) -> Option<Judgement> {
    match outcome {
        Outcome::Passed(_) => None,
        Outcome::Failed(failure) => Some(Judgement::caught(Some(failure.name.clone()), tier)),
        Outcome::Crashed(failure) => Some(
            Judgement::caught(Some(failure.name.clone()), tier)
                .because("the test process ended or ran out of memory"),
        ),
        Outcome::Looped | Outcome::OutOfTime { .. } => Some(Judgement::new(Verdict::Timeout, tier)),
    }
}
