//! The reference engine: make the edit in a copy, build it, and run the whole suite.

mod baseline;
pub mod session;
mod station;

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
use self::station::Attempt;
pub use self::station::Station;
use crate::pool::{Concurrency, share};
use crate::reuse::ledger::Ledger;
use crate::{Job, limits};

/// A build tool and a test process beside it.
const STATION_MEMORY: u64 = 2 << 30;
/// A station starts with a clean build, which costs as much as several builds after an edit.
const MUTANTS_PER_STATION: usize = 4;

pub struct Reference<'a> {
    job: Job<'a>,
    stations: Vec<Station<'a>>,
    baseline: Baseline,
}

impl<'a> Reference<'a> {
    /// With no more stations than pay for so many `mutants`.
    pub fn open(job: Job<'a>, mutants: usize, flaky_tests: &[String]) -> Result<Self> {
        job.observer.step("building and testing the unmutated project");
        let count = limits::workers(job.workers.min(mutants.div_ceil(MUTANTS_PER_STATION)), STATION_MEMORY);
        let mut stations = (0..count).map(|_| Station::open(job)).collect::<Result<Vec<_>>>()?;
        let baseline = Baseline::measure(
            Job { flaky_tests: &[job.flaky_tests, flaky_tests].concat(), ..job },
            &mut stations,
        )?;
        Ok(Self { job, stations, baseline })
    }

    /// Adds to the flaky tests, and gives all of them.
    pub fn distrust(&mut self, tests: impl IntoIterator<Item = String>) -> Vec<String> {
        self.baseline.flaky.extend(tests);
        self.baseline.flaky.iter().cloned().collect()
    }

    pub fn judge(&mut self, mutants: &[&Mutant], ledger: Option<&Ledger>) -> Result<Vec<Judgement>> {
        let Self { job, stations, baseline } = self;
        let (started, judged, workers) = (Instant::now(), AtomicUsize::new(0), stations.len() as f64);
        job.observer.planned(mutants.len(), baseline.cycle.mul_f64(mutants.len() as f64 / workers));
        let try_mutant = |station: &mut Station, at: usize| {
            let judgement = baseline.try_mutant(station, mutants[at])?;
            ledger.map_or(Ok(()), |ledger| ledger.keep(mutants[at], Some(&judgement), None))?;
            let judged = judged.fetch_add(1, Ordering::Relaxed) + 1;
            let left = mutants.len().saturating_sub(judged);
            job.observer.time_left(started.elapsed().mul_f64(left as f64 / judged as f64));
            job.observer.judged(mutants[at], &judgement);
            Ok(judgement)
        };
        // Each station has the mutants that it has noticed since its tests last passed, after some other mutant's.
        let mut streaks: Vec<(&mut Station, Vec<usize>)> =
            stations.iter_mut().map(|station| (station, Vec::new())).collect();
        let mut judgements =
            share(&mut streaks, &Vec::from_iter(0..mutants.len()), |(station, streak), &at| {
                let (is_used, judgement) = (station.has_had_a_mutant, try_mutant(station, at)?);
                match judgement.verdict {
                    Verdict::Missed => streak.clear(),
                    Verdict::Caught | Verdict::Timeout if is_used => streak.push(at),
                    _ => {}
                }
                Ok(judgement)
            })?;
        // A mutant's tests may have spoiled a file among the build's outputs, which no later build makes again.
        for (station, streak) in streaks.into_iter().filter(|(_, streak)| !streak.is_empty()) {
            if baseline.still_passes(station)? {
                continue;
            }
            for (number, at) in streak.into_iter().enumerate() {
                if number == 0 || !baseline.still_passes(station)? {
                    *station = Station::open(*job)?;
                    station.baseline()?;
                }
                judgements[at] = try_mutant(station, at)?;
            }
        }
        Ok(judgements)
    }
}

/// Stops with the project's own failure, if it has one. Otherwise gives the tests that have proved flaky.
pub fn check_unmutated(job: Job) -> Result<Vec<String>> {
    let mut stations = [Station::open(job)?];
    let first = stations[0].baseline()?;
    match first.reading {
        Some(Reading::Passed { tests }) if tests != Some(0) => Ok(Vec::new()),
        _ => Baseline::after(job, first, &mut stations).map(|baseline| Vec::from_iter(baseline.flaky)),
    }
}

impl Baseline {
    fn still_passes(&self, station: &mut Station) -> Result<bool> {
        let Attempt { reading, output, .. } = station.attempt(None, self.clock, Concurrency::Alone)?;
        Ok(judgement(reading, &output, |test| self.flaky.contains(test)).verdict == Verdict::Missed)
    }

    fn try_mutant(&self, station: &mut Station, mutant: &Mutant) -> Result<Judgement> {
        let home = station.workdir().home.clone();
        station.has_had_a_mutant = true;
        let mut attempt = |mutant, concurrency| {
            station.attempt(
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
