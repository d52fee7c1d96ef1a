//! Putting what the quick trials left open before the whole suite, in groups where that saves time.

use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::worker::{Failure, Isolation, Outcome, TestKey};
use mutandis_core::{Judgement, Result, Tier, Verdict};

use super::batch::{Grounds, Suspect, best_size, groups};
use super::screen::Screened;
use super::seat::Seat;
use super::single::Form;
use super::{Ending, Trials, referred};
use crate::pool::{Company, share};

/// Misses are confirmed one by one if that takes no longer than this.
const AFFORDABLE: Duration = Duration::from_secs(5);
/// Among fewer load-time mutants, one would too often meet the same few that can mask it.
const FEWEST_LOADED: usize = 50;

enum Progress<'a> {
    Ended(usize, Ending),
    Pending(Suspect<'a>),
}

impl Trials<'_> {
    pub(super) fn confirm(
        &self,
        seats: &mut [Seat],
        mut screened: Vec<(usize, Screened)>,
    ) -> Result<Vec<(usize, Ending)>> {
        let mut stalled = Vec::new();
        screened.retain(|(mutant, own)| match own {
            Screened::Stalled(test) => {
                stalled.push((*mutant, test.clone()));
                false
            }
            _ => true,
        });
        let workers = seats.len();
        let (mut ended, waited) = match workers {
            1 => (self.put_to_the_suite(seats, screened)?, self.wait_out(&stalled, workers)?),
            _ => std::thread::scope(|scope| {
                let waits = scope.spawn(|| self.wait_out(&stalled, workers));
                Ok((
                    self.put_to_the_suite(seats, screened)?,
                    waits.join().expect("a worker thread panicked")?,
                ))
            })?,
        };
        let settle = |((mutant, _), caught): ((usize, TestKey), Option<Judgement>)| {
            caught.iter().for_each(|judgement| self.job.observer.judged(self.mutant(mutant), judgement));
            (mutant, caught.map_or(Screened::Slow, Screened::from))
        };
        ended.extend(self.put_to_the_suite(seats, stalled.into_iter().zip(waited).map(settle).collect())?);
        Ok(ended)
    }

    fn put_to_the_suite(
        &self,
        seats: &mut [Seat],
        screened: Vec<(usize, Screened)>,
    ) -> Result<Vec<(usize, Ending)>> {
        let count = |kind: fn(&Screened) -> bool| screened.iter().filter(|(_, own)| kind(own)).count();
        let room = |count: usize| {
            let one_by_one = self.suite_time().mul_f64(count as f64 / seats.len() as f64);
            if one_by_one <= AFFORDABLE { 1 } else { best_size(count) }
        };
        let for_survivors = room(count(|own| matches!(own, Screened::Survived(_))));
        let for_called = room(count(|own| matches!(own, Screened::SurvivedCalls)));
        let loaded = count(|own| matches!(own, Screened::Loaded));
        let for_loaded = if loaded < FEWEST_LOADED { 1 } else { room(loaded) };

        let (mut ended, mut suspects) = (Vec::new(), Vec::new());
        for (mutant, screened) in screened {
            let (grounds, room) = match screened {
                Screened::Ended(ending) => {
                    ended.push((mutant, ending));
                    continue;
                }
                Screened::SurvivedCalls => (Grounds::SurvivedCalls, for_called),
                Screened::Slow | Screened::Stalled(_) => (Grounds::Slow, 1),
                Screened::Doubtful => (Grounds::Doubtful, 1),
                Screened::Survived(hits) => (Grounds::Survived(hits), for_survivors),
                Screened::Loaded => (Grounds::Loaded, for_loaded),
            };
            suspects.push(Suspect::new(mutant, self.job.mutants[mutant], grounds, room));
        }
        while !suspects.is_empty() {
            let round = groups(std::mem::take(&mut suspects));
            for progress in
                share(seats, &round, |seat, group| self.try_group(seat, group))?.into_iter().flatten()
            {
                match progress {
                    Progress::Ended(mutant, ending) => ended.push((mutant, ending)),
                    Progress::Pending(suspect) => suspects.push(suspect),
                }
            }
        }
        Ok(ended)
    }

    fn end<'s>(&self, mutant: usize, ending: Ending) -> Progress<'s> {
        self.announce(mutant, &ending);
        Progress::Ended(mutant, ending)
    }

    fn try_group<'s>(&self, seat: &mut Seat, group: &[Suspect<'s>]) -> Result<Vec<Progress<'s>>> {
        if let [only] = group {
            let is_plain =
                only.grounds == Grounds::Slow || self.program.placement(only.mutant) == Placement::Alone;
            let form = if is_plain { Form::Compiled } else { Form::Woven };
            return Ok(vec![
                self.end(only.mutant, self.try_single(seat, only.mutant, form).or_else(referred)?),
            ]);
        }
        let mutants: Vec<usize> = group.iter().map(|suspect| suspect.mutant).collect();
        let mut caught = Vec::new();
        let hits = match self.run_suite(seat, &mutants, Company::Together) {
            Ok(Outcome::Passed(hits)) => Ok(hits),
            Ok(Outcome::Failed(Failure { key: Some(test), .. }))
                if self.reliability.runs_warm(&test) && !self.reliability.needs_company(&test) =>
            {
                self.blame(seat, &mutants, &test, &mut caught).map(|()| Vec::new())
            }
            other => other.map(|_| Vec::new()),
        };
        let hits = hits.or_else(|error| referred(error).map(|_| Vec::new()))?;
        if !caught.is_empty() {
            let mut rest = group.to_vec();
            rest.retain(|suspect| caught.iter().all(|&(mutant, _)| mutant != suspect.mutant));
            let mut progress: Vec<_> =
                caught.into_iter().map(|(mutant, own)| self.end(mutant, Ending::Judged(own))).collect();
            if !rest.is_empty() {
                progress.extend(self.try_group(seat, &rest)?);
            }
            return Ok(progress);
        }
        let progress = group.iter().cloned().map(|mut suspect| {
            let mutant = suspect.mutant;
            let is_usual =
                |count| suspect.grounds == Grounds::Survived(count) || count == self.coverage.hits(mutant);
            if hits.is_empty() {
                suspect.disturbed_in(group);
            } else if !hits.iter().any(|&(own, count)| own == mutant && is_usual(count)) {
                suspect.miscounted_in(group);
            } else if suspect.passed_in(group) {
                return self.end(mutant, Ending::Judged(Judgement::new(Verdict::Missed, Tier::Fresh)));
            }
            Progress::Pending(suspect)
        });
        Ok(progress.collect())
    }

    /// Finds those of `mutants` that `test` catches by itself, by halves.
    fn blame(
        &self,
        seat: &mut Seat,
        mutants: &[usize],
        test: &TestKey,
        caught: &mut Vec<(usize, Judgement)>,
    ) -> Result<()> {
        let ran = self.rerun(seat, mutants, std::slice::from_ref(test), Isolation::Reloaded)?;
        match (&ran.outcome, mutants) {
            (Outcome::Failed(failure), _)
                if failure.is_contention() || self.reliability.is_erratic(&failure.name) => {}
            (Outcome::Failed(_), &[mutant]) => {
                caught.extend(self.prove(seat, mutant, Isolation::Reloaded, &ran)?.map(|own| (mutant, own)));
            }
            (Outcome::Failed(_), _) => {
                let (first, second) = mutants.split_at(mutants.len() / 2);
                self.blame(seat, first, test, caught)?;
                self.blame(seat, second, test, caught)?;
            }
            _ => {}
        }
        Ok(())
    }
}
