//! Putting what the quick trials left open before the whole suite, in groups where that saves time.

use std::collections::HashMap;
use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::worker::{Failure, Isolation, Outcome, TestKey};
use mutandis_core::{Judgement, Result, Tier, Verdict};

use super::batch::{Grounds, Suspect, best_size, groups};
use super::screen::Screened;
use super::seat::Seat;
use super::single::Form;
use super::spread::{self, Spread};
use super::{Ending, Trials, referred};
use crate::pool::{Company, share};

/// Misses are confirmed one by one if that takes no longer than this.
const AFFORDABLE: Duration = Duration::from_secs(5);
/// They are spread over fewer runs if the usual groups would take longer than this.
const SLOW: Duration = Duration::from_secs(60);
/// Among fewer load-time mutants, one would too often meet the same few that can mask it.
const FEWEST_LOADED: usize = 50;

enum Progress<'a> {
    Ended(usize, Ending),
    Pending(Suspect<'a>),
}

struct Tried<'a> {
    /// Those that were not caught.
    group: Vec<Suspect<'a>>,
    /// Empty unless the suite passed with them.
    hits: HashMap<usize, u64>,
    catches: Vec<(usize, Judgement)>,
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
            let Some(ending) = caught.map(Ending::Judged) else { return Ok((mutant, Screened::Slow)) };
            self.announce(mutant, &ending).map(|()| (mutant, Screened::Ended(ending)))
        };
        let settled = stalled.into_iter().zip(waited).map(settle).collect::<Result<_>>()?;
        ended.extend(self.put_to_the_suite(seats, settled)?);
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
        let survivors = suspects.extract_if(.., |own| matches!(own.grounds, Grounds::Survived(_))).collect();
        let mut progress = self.spread_out(seats, survivors)?;
        while !(suspects.is_empty() && progress.is_empty()) {
            for own in progress {
                match own {
                    Progress::Ended(mutant, ending) => ended.push((mutant, ending)),
                    Progress::Pending(suspect) => suspects.push(suspect),
                }
            }
            let round = groups(std::mem::take(&mut suspects));
            progress = share(seats, &round, |seat, group| self.try_group(seat, group))?
                .into_iter()
                .flatten()
                .collect();
        }
        Ok(ended)
    }

    /// Confirms what it can of `suspects` in runs that they are spread over, and gives back the others.
    fn spread_out<'s>(
        &self,
        seats: &mut [Seat],
        mut suspects: Vec<Suspect<'s>>,
    ) -> Result<Vec<Progress<'s>>> {
        suspects.sort_by_key(|own| own.mutant);
        let misses: Vec<_> = suspects
            .iter()
            .map(|own| (self.mutant(own.mutant), self.coverage.covering(own.mutant)))
            .collect();
        let usual_runs = |count: usize| count.min(2 * count.div_ceil(best_size(count)));
        let is_slow = self.suite_time().mul_f64(usual_runs(misses.len()) as f64 / seats.len() as f64) > SLOW;
        let Some(Spread { runs, codes }) = is_slow.then(|| spread::plan(&misses, usual_runs)).flatten()
        else {
            return Ok(suspects.into_iter().map(Progress::Pending).collect());
        };
        let members = |run: usize| suspects.iter().zip(&codes).filter(move |(_, code)| *code & 1 << run != 0);
        let (mut passes, mut caught) = (HashMap::<usize, u32>::new(), HashMap::new());
        for wave in Vec::from_iter(0..runs).chunks(seats.len()) {
            let tried = share(seats, wave, |seat, &run| {
                let group = members(run).map(|(own, _)| own).filter(|own| !caught.contains_key(&own.mutant));
                self.try_together(seat, group.cloned().collect())
            })?;
            for Tried { group, hits, catches } in tried {
                group
                    .iter()
                    .filter(|own| self.ran_as_usual(own, &hits))
                    .for_each(|own| *passes.entry(own.mutant).or_default() += 1);
                caught.extend(catches);
            }
        }
        let progress =
            suspects.into_iter().zip(codes).map(|(suspect, code)| match caught.remove(&suspect.mutant) {
                Some(judgement) => self.end(suspect.mutant, Ending::Judged(judgement)),
                None if passes.get(&suspect.mutant) == Some(&code.count_ones()) => {
                    self.end_as_missed(suspect.mutant)
                }
                None => Ok(Progress::Pending(suspect)),
            });
        progress.collect()
    }

    fn end<'s>(&self, mutant: usize, ending: Ending) -> Result<Progress<'s>> {
        let ending = self.unless_unreplayed(mutant, ending);
        self.announce(mutant, &ending).map(|()| Progress::Ended(mutant, ending))
    }

    fn end_as_missed<'s>(&self, mutant: usize) -> Result<Progress<'s>> {
        self.end(mutant, Ending::Judged(Judgement::new(Verdict::Missed, Tier::Fresh)))
    }

    fn try_group<'s>(&self, seat: &mut Seat, group: &[Suspect<'s>]) -> Result<Vec<Progress<'s>>> {
        if let [only] = group {
            let is_plain =
                only.grounds == Grounds::Slow || self.program.placement(only.mutant) == Placement::Alone;
            let form = if is_plain { Form::Compiled } else { Form::Woven };
            return Ok(vec![
                self.end(only.mutant, self.try_single(seat, only.mutant, form).or_else(referred)?)?,
            ]);
        }
        let Tried { group, hits, catches } = self.try_together(seat, group.to_vec())?;
        let progress = group.iter().cloned().map(|mut suspect| {
            if hits.is_empty() {
                suspect.disturbed_in(&group);
            } else if !self.ran_as_usual(&suspect, &hits) {
                suspect.miscounted_in(&group);
            } else if suspect.passed_in(&group) {
                return self.end_as_missed(suspect.mutant);
            }
            Ok(Progress::Pending(suspect))
        });
        catches
            .into_iter()
            .map(|(mutant, own)| self.end(mutant, Ending::Judged(own)))
            .chain(progress)
            .collect()
    }

    fn ran_as_usual(&self, suspect: &Suspect, hits: &HashMap<usize, u64>) -> bool {
        let is_usual = |&count| {
            suspect.grounds == Grounds::Survived(count) || count == self.coverage.hits(suspect.mutant)
        };
        hits.get(&suspect.mutant).is_some_and(is_usual)
    }

    /// Runs the suite with all of `group` on, and again without those that a failed test catches by itself.
    fn try_together<'s>(&self, seat: &mut Seat, mut group: Vec<Suspect<'s>>) -> Result<Tried<'s>> {
        let mut catches = Vec::new();
        while group.len() > 1 {
            let (mutants, before) =
                (group.iter().map(|suspect| suspect.mutant).collect::<Vec<_>>(), catches.len());
            let blamed = match self.run_suite(seat, &mutants, Company::Together) {
                Ok(Outcome::Passed(hits)) => {
                    return Ok(Tried { group, hits: hits.into_iter().collect(), catches });
                }
                Ok(Outcome::Failed(Failure { key: Some(test), .. }))
                    if self.reliability.runs_warm(&test) && !self.reliability.needs_company(&test) =>
                {
                    self.blame(seat, &mutants, &test, &mut catches)
                }
                other => other.map(drop),
            };
            blamed.or_else(|error| referred(error).map(drop))?;
            group.retain(|suspect| catches.iter().all(|&(mutant, _)| mutant != suspect.mutant));
            if catches.len() == before {
                break;
            }
        }
        Ok(Tried { group, hits: HashMap::new(), catches })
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
