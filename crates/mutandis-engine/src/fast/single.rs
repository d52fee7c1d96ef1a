//! The last word on one mutant: the whole suite, in its own order, in new processes.

use mutandis_core::worker::{Failure, Isolation, Outcome, Ran, Tests};
use mutandis_core::{Judgement, Result, Tier, Verdict};

use super::proof::noticed;
use super::seat::Seat;
use super::{Ending, Trials, compile};
use crate::pool::Company;

/// No mutant needs this many runs of the suite unless the suite itself is unstable.
const MOST_RUNS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Woven,
    /// Without switches or lap counts, so it runs as fast as the edit would.
    Compiled,
}

impl Trials<'_> {
    pub(super) fn try_single(&self, seat: &mut Seat, mutant: usize, form: Form) -> Result<Ending> {
        if form == Form::Compiled
            && let Some(ending) = compile(seat, mutant)?
        {
            return Ok(ending);
        }
        let tier = if form == Form::Compiled { Tier::Compiled } else { Tier::Fresh };
        let mut company = Company::Together;
        let mut earlier: Option<Failure> = None;
        for _ in 0..MOST_RUNS {
            let outcome = self.run_suite(seat, &[mutant], company)?;
            match &outcome {
                Outcome::Passed(hits) => {
                    if let Some(failure) = earlier {
                        self.reliability.saw_erratic(&failure);
                        self.passes_unmutated(seat, &failure)?;
                    }
                    return Ok(match self.coverage.hits(mutant) {
                        _ if !hits.is_empty() || form == Form::Compiled => {
                            Ending::Judged(Judgement::new(Verdict::Missed, tier))
                        }
                        0 => Ending::Judged(Judgement::new(Verdict::Uncovered, tier)),
                        _ => Ending::Referred(
                            self.unreplayed_reason(mutant)
                                .unwrap_or_else(|| "its site ran in the trace, but not in its trial".into()),
                        ),
                    });
                }
                Outcome::Looped if !self.may_wrap(mutant) => {
                    return Ok(Ending::Judged(Judgement::new(Verdict::Timeout, tier)));
                }
                Outcome::Looped | Outcome::OutOfTime { .. } if form == Form::Woven => {
                    return self.try_single(seat, mutant, Form::Compiled);
                }
                Outcome::OutOfTime { busy: false } if company == Company::Together => {
                    company = Company::Alone
                }
                Outcome::Failed(failure) | Outcome::Crashed(failure) if earlier.is_none() => {
                    if failure.is_contention() || self.reliability.is_erratic(&failure.name) {
                        company = Company::Alone;
                    } else if let Some(test) = failure.key.as_ref().filter(|_| seat.is_pristine())
                        && self.fails_alone(seat, mutant, Isolation::Reloaded, failure)?
                        && self.passes_unmutated(seat, failure)?
                    {
                        self.killers.record(self.mutant(mutant), test);
                        return Ok(Ending::Judged(Judgement::caught(Some(failure.name.clone()), tier)));
                    }
                    earlier = Some(failure.clone());
                }
                Outcome::Failed(failure) if failure.is_contention() && company == Company::Together => {
                    company = Company::Alone
                }
                Outcome::Failed(failure) | Outcome::Crashed(failure)
                    if !self.passes_unmutated(seat, failure)? =>
                {
                    if !self.reliability.flaky().contains(&failure.name)
                        || matches!(outcome, Outcome::Crashed(_))
                    {
                        break;
                    }
                    earlier = None;
                }
                _ => return Ok(Ending::Judged(noticed(&outcome, tier).expect("the tests did not pass"))),
            }
        }
        Ok(Ending::Referred("the unmutated suite does not pass reliably".into()))
    }

    /// Whether the failed test passes unmutated. Any test that does not is recorded as flaky.
    pub(super) fn passes_unmutated(&self, seat: &mut Seat, failure: &Failure) -> Result<bool> {
        if self.reliability.flaky().contains(&failure.name) {
            return Ok(false);
        }
        for _ in 0..MOST_RUNS {
            if self.reliability.is_vouched_for(&failure.name) {
                return Ok(true);
            }
            match self.run_suite(seat, &[], Company::Alone)? {
                Outcome::Passed(_) => self.reliability.saw_suite_pass(),
                Outcome::Failed(other) if !self.reliability.flaky().contains(&other.name) => {
                    self.reliability.saw_flaky(&other.name);
                    if other.name == failure.name {
                        return Ok(false);
                    }
                }
                _ => return Ok(false),
            }
        }
        Ok(false)
    }

    /// An outcome that is no pass counts only once the workers are known to replay the unmutated suite.
    pub(super) fn run_suite(&self, seat: &mut Seat, mutants: &[usize], company: Company) -> Result<Outcome> {
        let left_out = self.replay.left_out();
        let outcome = self.replay_suite(seat, mutants, company).map(|ran| ran.outcome);
        match &outcome {
            Ok(Outcome::Passed(_)) => self.replay.saw_pass(),
            Err(error) if error.is_final() => {}
            _ => self.check_the_replay(seat)?,
        }
        if self.replay.left_out() == left_out {
            return outcome;
        }
        Ok(self.replay_suite(seat, mutants, company)?.outcome)
    }

    pub(super) fn replay_suite(&self, seat: &mut Seat, mutants: &[usize], company: Company) -> Result<Ran> {
        let flaky = self.reliability.flaky();
        seat.run(&self.trial(mutants, Tests::Suite, Isolation::Fresh, &flaky), company)
    }
}
