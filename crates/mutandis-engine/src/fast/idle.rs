//! Finding the tests that reach mutants and catch none.
//!
//! A run stops at each mutant's first failure, so it cannot tell. Here every test that is still in
//! doubt meets every mutant that it could notice, and leaves as soon as it has caught one.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use mutandis_core::backend::{Placement, Reading};
use mutandis_core::idle::{IdleTest, IdleTests};
use mutandis_core::worker::{Compiled, Isolation, Outcome, Ran, TestKey, Tests};
use mutandis_core::{Mutant, Result};

use super::seat::Seat;
use super::{Trials, with_trials};
use crate::Job;
use crate::pool::{Company, share};
use crate::reference::Station;

pub fn idle_tests(job: Job) -> Result<IdleTests> {
    with_trials(job, |trials, seats| {
        let mut reached: BTreeMap<usize, usize> = BTreeMap::new();
        let mut mutants: Vec<usize> = (0..job.mutants.len()).collect();
        mutants.retain(|&mutant| trials.program.placement(mutant) != Placement::Outside);
        let covering = mutants.iter().flat_map(|&mutant| trials.coverage.covering(mutant));
        covering.for_each(|&test| *reached.entry(test).or_default() += 1);
        job.observer
            .step(&format!("looking for a catch by each test that reaches a mutant ({})", reached.len()));

        let (unreplayed, replayed): (Vec<usize>, Vec<usize>) =
            reached.keys().partition(|&&test| trials.replay.leaves_out(&trials.coverage.tests[test].0));
        let sieve = Sieve { trials, in_doubt: Mutex::new(replayed.into_iter().collect()) };
        mutants.sort_by_key(|&mutant| (!sieve.is_woven(mutant), trials.coverage.is_sticky(mutant)));
        let unbuilt = share(seats, &mutants, |seat, &mutant| {
            sieve.try_mutant(seat, mutant).or_else(|error| super::referred(error).map(|_| Some(mutant)))
        })?;
        sieve.try_built(unbuilt.into_iter().flatten().map(|mutant| trials.mutant(mutant)).collect())?;

        let left = sieve.among(reached.keys().copied());
        let is_sound = share(seats, &left, |seat, &test| sieve.passes_fresh(seat, test))?;
        let mut idle = IdleTests { reaching: reached.len(), ..IdleTests::default() };
        idle.unjudged.extend(unreplayed.into_iter().map(|test| sieve.name(test)));
        for (test, is_sound) in left.into_iter().zip(is_sound) {
            let name = sieve.name(test);
            if is_sound {
                idle.tests.push(IdleTest { name, reached: reached[&test] })
            } else {
                idle.unjudged.push(name)
            }
        }
        Ok(idle)
    })
}

struct Sieve<'t, 'a> {
    trials: &'t Trials<'a>,
    /// Indices into the coverage's tests.
    in_doubt: Mutex<HashSet<usize>>,
}

impl Sieve<'_, '_> {
    fn is_woven(&self, mutant: usize) -> bool {
        self.trials.program.placement(mutant) == Placement::Woven
    }

    fn key(&self, test: usize) -> &TestKey {
        &self.trials.coverage.tests[test].0
    }

    fn name(&self, test: usize) -> String {
        (self.trials.program.runtime().name)(self.key(test))
    }

    fn among(&self, tests: impl Iterator<Item = usize>) -> Vec<usize> {
        let in_doubt = self.in_doubt.lock().unwrap();
        tests.filter(|test| in_doubt.contains(test)).collect()
    }

    /// Gives the mutant back if only the project's own build can try it.
    fn try_mutant(&self, seat: &mut Seat, mutant: usize) -> Result<Option<usize>> {
        let coverage = &self.trials.coverage;
        let is_local = !self.trials.may_affect_any_test(mutant);
        let tests = match is_local {
            true => self.among(coverage.covering(mutant).iter().copied()),
            false => self.among(0..coverage.tests.len()),
        };
        if !tests.is_empty() && !self.is_woven(mutant) {
            match seat.compile(mutant)? {
                Compiled::Ready => {}
                Compiled::Unviable => return Ok(None),
                Compiled::NeedsFullBuild => return Ok(Some(mutant)),
            }
        }
        let isolation = if is_local { Isolation::Warm } else { Isolation::Reloaded };
        let mut pending = vec![tests];
        while let Some(tests) = pending.pop() {
            let mut tests = self.among(tests.into_iter());
            if tests.is_empty() {
                continue;
            }
            let ran = self.run(seat, &[mutant], &tests, isolation)?;
            let culprit = match &ran.outcome {
                Outcome::Passed(_) => continue,
                Outcome::Failed(failure) if !(self.trials.program.runtime().is_the_tests_own)(failure) => {
                    continue;
                }
                Outcome::Failed(failure) => failure.key.as_ref(),
                _ => ran.tests.last(),
            };
            match tests.iter().position(|&test| Some(self.key(test)) == culprit) {
                _ if tests.len() == 1 => self.settle(seat, mutant, tests[0], isolation)?,
                Some(at) => {
                    self.settle(seat, mutant, tests.remove(at), isolation)?;
                    pending.push(tests);
                }
                None => pending.extend([tests.split_off(tests.len() / 2), tests]),
            }
        }
        Ok(None)
    }

    fn run(&self, seat: &mut Seat, mutants: &[usize], tests: &[usize], isolation: Isolation) -> Result<Ran> {
        seat.begin_trial()?;
        let keys: Vec<TestKey> = tests.iter().map(|&test| self.key(test).clone()).collect();
        let flaky = self.trials.reliability.flaky();
        let trial = self.trials.trial(mutants, Tests::Listed(&keys), isolation, &flaky);
        seat.run(&trial, Company::Together)
    }

    /// A test has caught the mutant if, on its own, it passes without it and then does not with it.
    fn settle(&self, seat: &mut Seat, mutant: usize, test: usize, isolation: Isolation) -> Result<()> {
        if !matches!(self.run(seat, &[], &[test], isolation)?.outcome, Outcome::Passed(_)) {
            // The mutant may have poisoned the process.
            seat.reset()?;
            return if isolation == Isolation::Warm {
                self.settle(seat, mutant, test, Isolation::Reloaded)
            } else {
                Ok(())
            };
        }
        // A worker may go on to the test's other cases.
        let ran = self.run(seat, &[mutant], &[test], isolation)?;
        if !matches!(ran.outcome, Outcome::Passed(_))
            && ran.tests.last().is_none_or(|last| last == self.key(test))
        {
            self.in_doubt.lock().unwrap().remove(&test);
        }
        Ok(())
    }

    fn passes_fresh(&self, seat: &mut Seat, test: usize) -> Result<bool> {
        let ran = self.run(seat, &[], &[test], Isolation::Reloaded)?;
        let is_flaky = self.trials.reliability.flaky().iter().any(|flaky| is_named(flaky, &self.name(test)));
        Ok(matches!(ran.outcome, Outcome::Passed(_)) && !is_flaky)
    }

    /// The build runs every test, and names those that fail.
    fn try_built(&self, mutants: Vec<&Mutant>) -> Result<()> {
        let (job, count) = (self.trials.job, self.trials.coverage.tests.len());
        if mutants.is_empty() || self.among(0..count).is_empty() {
            return Ok(());
        }
        job.observer.step(&format!("trying the mutants that need a build ({})", mutants.len()));
        let mut stations: Vec<Option<(Station, Duration)>> =
            (0..job.workers.min(mutants.len())).map(|_| None).collect();
        let try_mutant = |station: &mut Option<_>, mutant: &&Mutant| {
            if self.among(0..count).is_empty() {
                return Ok(());
            }
            let (station, clock) = match station {
                Some(open) => open,
                None => {
                    let mut new = Station::open(job)?;
                    let clock = job.clock.limit(new.baseline()?.test_time);
                    station.insert((new, clock))
                }
            };
            let reading = station.attempt(Some(mutant), *clock, Company::Together)?.reading;
            let has_failed = |test: &usize| match &reading {
                Some(Reading::TestsFailed(_)) | None if count == 1 => true,
                Some(Reading::TestsFailed(all)) => {
                    all.iter().any(|own| is_named(&own.name, &self.name(*test)))
                }
                _ => false,
            };
            self.in_doubt.lock().unwrap().retain(|test| !has_failed(test));
            Ok(())
        };
        share(&mut stations, &mutants, try_mutant).map(drop)
    }
}

/// A failure's name may go on to name one case of the test.
fn is_named(failure: &str, test: &str) -> bool {
    failure
        .strip_prefix(test)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '[']) || rest.starts_with(" >"))
}
