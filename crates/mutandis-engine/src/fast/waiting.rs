//! Mutants under which a test only waits. Many such tests give up after seconds of their own, and
//! since waiting takes no processor, they all wait at once, each in a copy of its own.

use mutandis_core::worker::{Failure, Isolation, Outcome, TestKey};
use mutandis_core::{Judgement, Result};

use super::Trials;
use super::proof::noticed;
use super::seat::Seat;
use crate::limits;
use crate::pool::share;

const WAITS_PER_WORKER: usize = 5;

impl Trials<'_> {
    /// For each mutant and the test that stalled under it, the catch if that test then fails.
    pub(super) fn wait_out(
        &self,
        stalled: &[(usize, TestKey)],
        workers: usize,
    ) -> Result<Vec<Option<Judgement>>> {
        // A user who asks for one worker may have tests that cannot run side by side.
        let wanted = if workers == 1 { 1 } else { workers * WAITS_PER_WORKER };
        let count = limits::workers(wanted.min(stalled.len()), self.program.runtime().worker_memory);
        let mut seats: Vec<Option<Seat>> = (0..count).map(|_| None).collect();
        share(&mut seats, stalled, |seat, (mutant, test)| {
            let seat = match seat {
                Some(seat) => seat,
                None => seat.insert(Seat::open(self.shared)?),
            };
            self.wait_for(seat, *mutant, test).or_else(|error| super::referred(error).map(|_| None))
        })
    }

    /// The stall and the failure together are the two wrong results that a catch needs.
    fn wait_for(&self, seat: &mut Seat, mutant: usize, test: &TestKey) -> Result<Option<Judgement>> {
        let tests = std::slice::from_ref(test);
        let ran = self.rerun(seat, &[mutant], tests, Isolation::Reloaded)?;
        let is_trusted =
            |failure: &Failure| !failure.is_contention() && !self.reliability.is_erratic(&failure.name);
        if !matches!(&ran.outcome, Outcome::Failed(failure) if is_trusted(failure)) {
            return Ok(None);
        }
        let control = self.rerun(seat, &[], tests, Isolation::Reloaded)?;
        let passes = matches!(control.outcome, Outcome::Passed(_)) && control.tests.contains(test);
        Ok(noticed(&ran.outcome, self.tier(mutant, ran.setting.isolation)).filter(|_| passes))
    }
}
