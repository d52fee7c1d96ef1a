//! Finding the tests that reach mutants and catch none.
//!
//! A run stops at each mutant's first failure, so it cannot tell. Here every test that is still in
//! doubt meets every mutant that it could notice, and leaves as soon as it has caught one.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use mutandis_core::backend::{Placement, Reading};
use mutandis_core::idle::{IdleTest, IdleTests};
use mutandis_core::worker::Outcome;
use mutandis_core::{Mutant, Result};

use super::plan::coverage::Coverage;
use super::plan::facts::Facts;
use super::plan::position::Position;
use super::plan::proof::{Finding, Proof};
use super::plan::request::{Patience, Reply, Request, Start};
use super::worker::Worker;
use super::{Traced, with_trace};
use crate::Job;
use crate::pool::{Concurrency, share};
use crate::reference::Rebuilder;

type Placed<'w> = (Worker<'w>, Position<'w>);

pub fn idle_tests(job: Job) -> Result<IdleTests> {
    with_trace(job, |Traced { job, workers, facts, .. }| {
        let (coverage, mut reached) = (facts.coverage, BTreeMap::<usize, usize>::new());
        let mut mutants: Vec<usize> = (0..job.mutants.len()).collect();
        mutants.retain(|&mutant| facts.placements[mutant] != Placement::Outside);
        let covering = mutants.iter().flat_map(|&mutant| coverage.covering(mutant));
        covering.for_each(|&test| *reached.entry(test).or_default() += 1);
        job.observer
            .step(&format!("looking for a catch by each test that reaches a mutant ({})", reached.len()));

        let (unreplayed, replayed): (Vec<usize>, Vec<usize>) =
            reached.keys().partition(|&&test| facts.is_left_out(test));
        mutants.sort_by_key(|&mutant| {
            (facts.placements[mutant] != Placement::Woven, coverage.runs_once(mutant))
        });
        let place = |worker| (worker, Position::new(coverage, facts.runtime.rewinds_quickly));
        let mut workers: Vec<Placed> = workers.into_iter().map(place).collect();
        let sieve = Sieve {
            job,
            coverage,
            facts: Mutex::new(facts),
            in_doubt: Mutex::new(replayed.into_iter().collect()),
        };
        let unbuilt = share(&mut workers, &mutants, |worker, &mutant| sieve.try_mutant(worker, mutant))?;
        sieve.try_built(unbuilt.into_iter().flatten().map(|mutant| job.mutants[mutant]).collect())?;

        let left = sieve.among(reached.keys().copied());
        let is_sound = share(&mut workers, &left, |worker, &test| sieve.passes_fresh(worker, test))?;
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

struct Sieve<'a> {
    job: Job<'a>,
    coverage: &'a Coverage,
    facts: Mutex<Facts<'a>>,
    in_doubt: Mutex<HashSet<usize>>,
}

impl<'a> Sieve<'a> {
    fn facts(&self) -> std::sync::MutexGuard<'_, Facts<'a>> {
        self.facts.lock().unwrap()
    }

    fn name(&self, test: usize) -> String {
        (self.facts().runtime.name)(&self.coverage.tests[test].key)
    }

    fn among(&self, tests: impl Iterator<Item = usize>) -> Vec<usize> {
        let in_doubt = self.in_doubt.lock().unwrap();
        tests.filter(|test| in_doubt.contains(test)).collect()
    }

    fn run(&self, (worker, position): &mut Placed, request: Request) -> Result<Reply> {
        let order = self.facts().order(request);
        worker.carry_out(position, &order).map(|answer| answer.reply)
    }

    /// Gives the mutant back if only the project's own build can try it.
    fn try_mutant(&self, worker: &mut Placed, mutant: usize) -> Result<Option<usize>> {
        let (is_local, is_plain) = {
            let facts = self.facts();
            (!facts.may_affect_any_test(mutant), facts.placements[mutant] != Placement::Woven)
        };
        let (start, tests) = match is_local {
            true => (Start::Anywhere, self.coverage.changing(mutant).to_vec()),
            false => (Start::Loading, Vec::from_iter(0..self.coverage.tests.len())),
        };
        let mut pending = vec![tests];
        while let Some(tests) = pending.pop() {
            let mut tests = self.among(tests.into_iter());
            if tests.is_empty() {
                continue;
            }
            let trial = Request { is_plain, ..Request::new(vec![mutant], start, tests.clone()) };
            let search = Request { is_search: true, patience: Patience::Little, ..trial.clone() };
            let ran = match self.run(worker, search)? {
                Reply::Ran(ran) => ran,
                Reply::Unviable => return Ok(None),
                Reply::NeedsBuild | Reply::Declined(_) => return Ok(Some(mutant)),
            };
            let culprit = match &ran.outcome {
                Outcome::Passed(_) => continue,
                Outcome::Failed(failure) if !(self.facts().runtime.is_the_tests_own)(failure) => continue,
                Outcome::Failed(failure) => failure.key.as_ref(),
                _ => ran.tests.last(),
            };
            match tests.iter().position(|&test| Some(&self.coverage.tests[test].key) == culprit) {
                _ if tests.len() == 1 => self.settle(worker, trial, tests[0])?,
                Some(at) => {
                    self.settle(worker, trial, tests.remove(at))?;
                    pending.push(tests);
                }
                None => pending.extend([tests.split_off(tests.len() / 2), tests]),
            }
        }
        Ok(None)
    }

    /// Another test's failure would hide this one's, so it runs without the leavers before it, from a clean start.
    fn settle(&self, worker: &mut Placed, trial: Request, test: usize) -> Result<()> {
        let quickest = if trial.start == Start::Anywhere { &[Start::Roughly(0)][..] } else { &[] };
        for &start in quickest.iter().chain([&Start::Loading]) {
            let mut proof = Proof::new(Request { start, tests: vec![test], ..trial.clone() });
            let finding = loop {
                let Reply::Ran(ran) = self.run(worker, proof.request())? else { return Ok(()) };
                if let Some(finding) = proof.record(ran, &mut self.facts()) {
                    break finding;
                }
            };
            match finding {
                // A worker may go on to the test's other cases.
                Finding::Noticed(ran) | Finding::Unfinished(ran) => {
                    if ran.tests.last().is_none_or(|last| *last == self.coverage.tests[test].key) {
                        self.in_doubt.lock().unwrap().remove(&test);
                    }
                    break;
                }
                Finding::Passed(_) => break,
                Finding::Unproven(_) => {}
            }
        }
        Ok(())
    }

    fn passes_fresh(&self, worker: &mut Placed, test: usize) -> Result<bool> {
        let reply = self.run(worker, Request::new(Vec::new(), Start::Loading, vec![test]))?;
        let (name, flaky) = (self.name(test), self.facts().learnt.trust.flaky());
        let is_flaky = flaky.iter().any(|flaky| is_named(flaky, &name));
        Ok(matches!(reply, Reply::Ran(ran) if ran.outcome.has_passed()) && !is_flaky)
    }

    /// The build runs every test, and names those that fail.
    fn try_built(&self, mutants: Vec<&Mutant>) -> Result<()> {
        let (job, count) = (self.job, self.coverage.tests.len());
        if mutants.is_empty() || self.among(0..count).is_empty() {
            return Ok(());
        }
        job.observer.step(&format!("trying the mutants that need a build ({})", mutants.len()));
        let mut rebuilders: Vec<Option<(Rebuilder, Duration)>> =
            (0..job.workers.min(mutants.len())).map(|_| None).collect();
        let try_mutant = |rebuilder: &mut Option<_>, mutant: &&Mutant| {
            if self.among(0..count).is_empty() {
                return Ok(());
            }
            let (rebuilder, clock) = match rebuilder {
                Some(open) => open,
                None => {
                    let mut new = Rebuilder::open(job)?;
                    let clock = job.clock.limit(new.baseline()?.test_time);
                    rebuilder.insert((new, clock))
                }
            };
            let reading = rebuilder.attempt(Some(mutant), *clock, Concurrency::Together)?.reading;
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
        share(&mut rebuilders, &mutants, try_mutant).map(drop)
    }
}

/// A failure's name may go on to name one case of the test.
fn is_named(failure: &str, test: &str) -> bool {
    failure
        .strip_prefix(test)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '[']) || rest.starts_with(" >"))
}
