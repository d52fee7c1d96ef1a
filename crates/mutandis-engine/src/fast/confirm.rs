//! The last word: the whole suite, in its own order, in new processes.

use std::collections::HashMap;
use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::worker::{Failure, Isolation, Outcome, Tests};
use mutandis_core::{Judgement, Result, Tier, Verdict};

use super::batch::{LARGEST_GROUP, Suspect, groups};
use super::proof::noticed;
use super::screen::Screened;
use super::seat::Seat;
use super::{Ending, Trials, compile, referred};
use crate::pool::{Company, share};

/// Misses are confirmed one by one if that takes no longer than this.
const AFFORDABLE: Duration = Duration::from_secs(15);
/// Unmutated runs that an erratic test must pass for its failures to count.
const RUNS_FOR_ERRATIC: usize = 5;

/// No mutant needs this many runs of the suite unless the suite itself is unstable.
const MOST_RUNS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Woven,
    /// Without switches or lap counts, so it runs as fast as the edit would.
    Compiled,
}

enum Progress<'a> {
    Ended(usize, Ending),
    Pending(Suspect<'a>),
}

impl Trials<'_> {
    pub(super) fn confirm(
        &self,
        seats: &mut [Seat],
        screened: Vec<(usize, Screened)>,
    ) -> Result<Vec<(usize, Ending)>> {
        let survivors =
            screened.iter().filter(|(_, screened)| matches!(screened, Screened::Survived(_))).count();
        let one_by_one = self.coverage.suite_time.mul_f64(survivors as f64 / seats.len() as f64);
        let room = if one_by_one <= AFFORDABLE { 1 } else { LARGEST_GROUP };

        let mut ended = Vec::new();
        let mut suspects = Vec::new();
        let mut hits_alone = HashMap::new();
        let mut slow = Vec::new();
        for (mutant, screened) in screened {
            let place = (self.mutant(mutant).file.as_str(), self.mutant(mutant).function.as_str());
            match screened {
                Screened::Ended(ending) => ended.push((mutant, ending)),
                Screened::Slow => slow.push(mutant),
                Screened::Doubtful => suspects.push(Suspect::new(mutant, place, 1)),
                Screened::Survived(hits) => {
                    hits_alone.insert(mutant, hits);
                    suspects.push(Suspect::new(mutant, place, room));
                }
            }
        }
        // The slow ones go first, so that the rest share their wait.
        let mut round: Vec<Vec<Suspect>> =
            slow.iter().map(|&mutant| vec![Suspect::new(mutant, ("", ""), 1)]).collect();
        while !(suspects.is_empty() && round.is_empty()) {
            round.extend(groups(std::mem::take(&mut suspects)));
            let round = std::mem::take(&mut round);
            for progress in
                share(seats, &round, |seat, group| self.try_group(seat, group, &hits_alone, &slow))?
                    .into_iter()
                    .flatten()
            {
                match progress {
                    Progress::Ended(mutant, ending) => ended.push((mutant, ending)),
                    Progress::Pending(suspect) => suspects.push(suspect),
                }
            }
        }
        Ok(ended)
    }

    fn try_group<'s>(
        &self,
        seat: &mut Seat,
        group: &[Suspect<'s>],
        hits_alone: &HashMap<usize, u64>,
        slow: &[usize],
    ) -> Result<Vec<Progress<'s>>> {
        let end = |mutant, ending| {
            self.announce(mutant, &ending);
            Progress::Ended(mutant, ending)
        };
        if let [only] = group {
            let form =
                if slow.contains(&only.mutant) || self.program.placement(only.mutant) == Placement::Alone {
                    Form::Compiled
                } else {
                    Form::Woven
                };
            return Ok(vec![end(only.mutant, self.try_single(seat, only.mutant, form).or_else(referred)?)]);
        }
        let mutants: Vec<usize> = group.iter().map(|suspect| suspect.mutant).collect();
        let hits = match self.run_suite(seat, &mutants, Company::Together) {
            Ok(Outcome::Passed(hits)) => hits,
            Ok(_) => Vec::new(),
            Err(error) => referred(error).map(|_| Vec::new())?,
        };
        let progress = group.iter().cloned().map(|mut suspect| {
            let mutant = suspect.mutant;
            let usual = [hits_alone[&mutant], self.coverage.hits(mutant)];
            if !usual.iter().any(|&count| hits.contains(&(mutant, count))) {
                suspect.disturbed_in(group);
            } else if suspect.passed_in(group) {
                return end(mutant, Ending::Judged(Judgement::new(Verdict::Missed, Tier::Fresh)));
            }
            Progress::Pending(suspect)
        });
        Ok(progress.collect())
    }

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
                        _ => Ending::Referred("its site ran in the trace, but not in its trial".into()),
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
                    } else if seat.is_pristine()
                        && failure.key.is_some()
                        && self.fails_alone(seat, mutant, Isolation::Reloaded, failure)?
                        && self.passes_unmutated(seat, failure)?
                    {
                        failure.key.iter().for_each(|test| self.killers.record(self.mutant(mutant), test));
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
    fn passes_unmutated(&self, seat: &mut Seat, failure: &Failure) -> Result<bool> {
        let mut owed = match &failure.name {
            name if self.reliability.flaky().contains(name) => return Ok(false),
            name if self.reliability.is_vouched_for(name) => 0,
            name if self.reliability.is_erratic(name) => RUNS_FOR_ERRATIC,
            _ => 1,
        };
        for _ in 0..MOST_RUNS {
            if owed == 0 {
                self.reliability.vouch_for(&failure.name);
                return Ok(true);
            }
            match self.run_suite(seat, &[], Company::Alone)? {
                Outcome::Passed(_) => owed -= 1,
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

    fn run_suite(&self, seat: &mut Seat, mutants: &[usize], company: Company) -> Result<Outcome> {
        self.turnstile.pass(company, || {
            let flaky = self.reliability.flaky();
            Ok(seat.fresh()?.run(&self.trial(mutants, Tests::Suite, Isolation::Fresh, &flaky))?.outcome)
        })
    }
}
