//! The reference engine: make the edit in a copy, build it, and run the whole suite.

mod baseline;
mod rebuilder;
pub mod session;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use mutandis_core::backend::Reading;
use mutandis_core::error::mentions_a_full_disk;
use mutandis_core::evidence::lab::Rig;
use mutandis_core::process::gist;
use mutandis_core::worker::{Failure, mentions_contention};
use mutandis_core::{Error, Judgement, Mutant, Result, Tier, Verdict};

use self::baseline::Baseline;
pub use self::baseline::{give_up_views, require_a_pass};
use self::rebuilder::Attempt;
pub use self::rebuilder::Rebuilder;
use crate::pool::{Concurrency, share};
use crate::reuse::verdict_cache::VerdictCache;
use crate::{Job, limits};

/// A build tool and a test process beside it.
const REBUILDER_MEMORY: u64 = 2 << 30;
/// A rebuilder starts with a clean build, which costs as much as several builds after an edit.
const MUTANTS_PER_REBUILDER: usize = 4;

pub struct Reference<'a> {
    job: Job<'a>,
    rebuilders: Vec<Rebuilder<'a>>,
    baseline: Baseline,
}

impl<'a> Reference<'a> {
    /// With no more rebuilders than pay for so many `mutants`.
    pub fn open(job: Job<'a>, mutants: usize, flaky_tests: &[String]) -> Result<Self> {
        job.observer.step("building and testing the unmutated project");
        let count =
            limits::workers(job.workers.min(mutants.div_ceil(MUTANTS_PER_REBUILDER)), REBUILDER_MEMORY);
        let mut rebuilders = (0..count).map(|_| Rebuilder::open(job)).collect::<Result<Vec<_>>>()?;
        let baseline = Baseline::measure(
            Job { flaky_tests: &[job.flaky_tests, flaky_tests].concat(), ..job },
            &mut rebuilders,
        )?;
        Ok(Self { job, rebuilders, baseline })
    }

    /// Adds to the flaky tests, and gives all of them.
    pub fn distrust(&mut self, tests: impl IntoIterator<Item = String>) -> Vec<String> {
        self.baseline.flaky.extend(tests);
        self.baseline.flaky.iter().cloned().collect()
    }

    pub fn judge(
        &mut self,
        mutants: &[&Mutant],
        verdict_cache: Option<&VerdictCache>,
    ) -> Result<Vec<Judgement>> {
        let Self { job, rebuilders, baseline } = self;
        let (started, judged, workers) = (Instant::now(), AtomicUsize::new(0), rebuilders.len() as f64);
        job.observer.planned(mutants.len(), baseline.cycle.mul_f64(mutants.len() as f64 / workers));
        let try_mutant = |rebuilder: &mut Rebuilder, at: usize| {
            let mut judgement = baseline.try_mutant(rebuilder, mutants[at])?;
            if job.proves_catches && judgement.verdict.is_noticed() {
                judgement = baseline.prove(rebuilder, mutants[at], judgement)?;
            }
            verdict_cache.map_or(Ok(()), |verdict_cache| {
                verdict_cache.keep(mutants[at], Some(&judgement), Default::default())
            })?;
            let judged = judged.fetch_add(1, Ordering::Relaxed) + 1;
            let left = mutants.len().saturating_sub(judged);
            job.observer.time_left(started.elapsed().mul_f64(left as f64 / judged as f64));
            job.observer.judged(mutants[at], &judgement);
            Ok(judgement)
        };
        // Each rebuilder has the mutants that it has noticed since its tests last passed, after some other mutant's.
        let mut streaks: Vec<(&mut Rebuilder, Vec<usize>)> =
            rebuilders.iter_mut().map(|rebuilder| (rebuilder, Vec::new())).collect();
        let mut judgements =
            share(&mut streaks, &Vec::from_iter(0..mutants.len()), |(rebuilder, streak), &at| {
                let (is_used, judgement) = (rebuilder.has_had_a_mutant, try_mutant(rebuilder, at)?);
                match judgement.verdict {
                    Verdict::Missed => streak.clear(),
                    Verdict::Caught | Verdict::Timeout if is_used => streak.push(at),
                    _ => {}
                }
                Ok(judgement)
            })?;
        // A mutant's tests may have spoiled a file among the build's outputs, which no later build makes again.
        for (rebuilder, streak) in streaks.into_iter().filter(|(_, streak)| !streak.is_empty()) {
            if baseline.still_passes(rebuilder)? {
                continue;
            }
            for (number, at) in streak.into_iter().enumerate() {
                if number == 0 || !baseline.still_passes(rebuilder)? {
                    rebuilder.renew()?;
                }
                judgements[at] = try_mutant(rebuilder, at)?;
            }
        }
        Ok(judgements)
    }
}

/// Stops with the project's own failure, if it has one. Otherwise gives the tests that have proved flaky.
pub fn check_unmutated(job: Job) -> Result<Vec<String>> {
    let mut rebuilders = [Rebuilder::open(job)?];
    let first = rebuilders[0].baseline()?;
    match first.reading {
        Some(Reading::Passed { tests }) if tests != Some(0) => Ok(Vec::new()),
        _ => Baseline::after(job, first, &mut rebuilders).map(|baseline| Vec::from_iter(baseline.flaky)),
    }
}

impl Baseline {
    fn still_passes(&self, rebuilder: &mut Rebuilder) -> Result<bool> {
        let Attempt { reading, output, .. } = rebuilder.attempt(None, self.clock, Concurrency::Alone)?;
        Ok(judgement(reading, &output, |test| self.flaky.contains(test)).verdict == Verdict::Missed)
    }

    /// A failure is a catch only if the suite then passes without the mutant, and fails with it again.
    fn prove(&self, rebuilder: &mut Rebuilder, mutant: &Mutant, first: Judgement) -> Result<Judgement> {
        // A mutant's tests may have spoiled the copy. The first failure then says nothing, and a new copy gives the verdict.
        let is_spoiled = !self.still_passes(rebuilder)?;
        if is_spoiled {
            rebuilder.renew()?;
        }
        if !is_spoiled || self.still_passes(rebuilder)? {
            let second = self.try_mutant(rebuilder, mutant)?;
            if is_spoiled || second.verdict != Verdict::Missed {
                return Ok(second);
            }
        }
        let test = first.caught_by.as_deref().unwrap_or("the suite");
        Ok(Judgement::new(Verdict::Error, Tier::Reference)
            .because(format!("{test} fails only some of the time")))
    }

    fn try_mutant(&self, rebuilder: &mut Rebuilder, mutant: &Mutant) -> Result<Judgement> {
        let home = rebuilder.workdir().home.clone();
        rebuilder.has_had_a_mutant = true;
        let mut attempt = |mutant, concurrency| {
            rebuilder.attempt(
                mutant,
                self.clock,
                if self.writes_outside { Concurrency::Alone } else { concurrency },
            )
        };
        let mut last = attempt(Some(mutant), Concurrency::Together)?;
        let doubtful = match &last.reading {
            None => !last.was_busy,
            Some(Reading::Broken) => !last.was_building,
            Some(Reading::TestsFailed(failures)) if failures.is_empty() => mentions_contention(&last.output),
            Some(Reading::TestsFailed(failures)) => failures.iter().any(Failure::is_contention),
            Some(Reading::Passed { .. } | Reading::DoesNotCompile) => false,
        };
        if doubtful {
            last = attempt(Some(mutant), Concurrency::Alone)?;
        }
        // A build that runs the project's own code can fail through the edit.
        let breaks_the_build = |tried: &Attempt| tried.reading == Some(Reading::Broken) && tried.was_building;
        if breaks_the_build(&last) && attempt(None, Concurrency::Together)?.has_passed() {
            last = attempt(Some(mutant), Concurrency::Alone)?;
            if breaks_the_build(&last) {
                last.reading = Some(Reading::DoesNotCompile);
            }
        }
        // The disk may have been full for a moment, or a test may only be pretending.
        if mentions_a_full_disk(&last.output) && !last.has_passed() {
            if !attempt(None, Concurrency::Alone)?.has_passed() {
                return Err(Error::full(&home));
            }
            last = attempt(Some(mutant), Concurrency::Alone)?;
        }
        Ok(judgement(last.reading, &last.output, |test| self.flaky.contains(test)))
    }
}

/// The verdict for a mutant's build and tests, if the unmutated ones pass.
pub fn judgement(reading: Option<Reading>, output: &str, is_flaky: impl Fn(&String) -> bool) -> Judgement {
    let plain = |verdict| Judgement::new(verdict, Tier::Reference);
    match reading {
        None => plain(Verdict::Timeout),
        Some(Reading::Passed { .. }) => plain(Verdict::Missed),
        Some(Reading::DoesNotCompile) => plain(Verdict::Unviable),
        Some(Reading::Broken) => plain(Verdict::Error).because(gist(output)),
        Some(Reading::TestsFailed(failures)) if failures.is_empty() => plain(Verdict::Caught),
        Some(Reading::TestsFailed(failures)) => failures
            .into_iter()
            .find(|failure| !is_flaky(&failure.name))
            .map_or(plain(Verdict::Missed), |failure| Judgement::caught(Some(failure.name), Tier::Reference)),
    }
}
