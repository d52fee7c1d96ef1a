//! The reference engine: make the edit in a copy, build it, and run the whole suite.

pub mod session;
mod station;

use std::collections::BTreeSet;
use std::time::Duration;

use mutandis_core::backend::Reading;
use mutandis_core::error::mentions_a_full_disk;
use mutandis_core::evidence::lab::{Rig, Tested};
use mutandis_core::process::gist;
use mutandis_core::worker::{Failure, mentions_contention};
use mutandis_core::{Error, Judgement, Mutant, Result, Tier, Verdict};

use self::station::Attempt;
pub use self::station::Station;
use crate::pool::{Company, Turnstile, share};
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
        job.observer
            .planned(mutants.len(), baseline.cycle.mul_f64(mutants.len() as f64 / stations.len() as f64));
        let turnstile = Turnstile::default();
        share(stations, mutants, |station, mutant| {
            let judgement = baseline.try_mutant(station, mutant, &turnstile)?;
            ledger.map_or(Ok(()), |ledger| ledger.keep(mutant, Some(&judgement), None))?;
            job.observer.judged(mutant, &judgement);
            Ok(judgement)
        })
    }
}

/// Stops with the project's own failure, if it has one.
pub fn check_unmutated(job: Job) -> Result<()> {
    Baseline::measure(job, &mut [Station::open(job)?]).map(drop)
}

struct Baseline {
    clock: Duration,
    /// The time for one build and test.
    cycle: Duration,
    flaky: BTreeSet<String>,
}

impl Baseline {
    /// Two runs tell a flaky test from a failing one.
    fn measure(job: Job, stations: &mut [Station]) -> Result<Self> {
        let first = stations[0].attempt(None, None)?;
        let failed_first = failures_of(job, &first.reading, &first.output)?;
        let second = stations[1 % stations.len()].attempt(None, None)?;
        let failed_second = failures_of(job, &second.reading, &second.output)?;

        let mut flaky: BTreeSet<String> = job.flaky_tests.iter().cloned().collect();
        let is_new = |failure: &&Failure| !flaky.contains(&failure.name);
        if let Some(failure) =
            failed_first.iter().find(is_new).filter(|_| failed_second.iter().any(|failure| is_new(&failure)))
        {
            return Err(failing(job, failure, &first.output));
        }
        flaky.extend(failed_first.iter().chain(failed_second).map(|failure| failure.name.clone()));
        let clock = job.clock.limit(first.test_time.max(second.test_time));
        Ok(Self { clock, cycle: first.total_time.min(second.total_time), flaky })
    }

    fn try_mutant(&self, station: &mut Station, mutant: &Mutant, turnstile: &Turnstile) -> Result<Judgement> {
        let mut attempt =
            |company| turnstile.pass(company, || station.attempt(Some(mutant), Some(self.clock)));
        let mut last = attempt(Company::Together)?;
        let doubtful = match &last.reading {
            None => !last.was_busy,
            Some(Reading::Broken) => !last.was_building,
            Some(Reading::TestsFailed(failures)) if failures.is_empty() => mentions_contention(&last.output),
            Some(Reading::TestsFailed(failures)) => failures.iter().any(Failure::is_contention),
            Some(Reading::Passed { .. } | Reading::DoesNotCompile) => false,
        };
        if doubtful {
            last = attempt(Company::Alone)?;
        }
        // A build that runs the project's own code can fail through the edit.
        let breaks_the_build = |own: &Attempt| own.reading == Some(Reading::Broken) && own.was_building;
        let mut together =
            |mutant| turnstile.pass(Company::Together, || station.attempt(mutant, Some(self.clock)));
        if breaks_the_build(&last) && matches!(together(None)?.reading, Some(Reading::Passed { .. })) {
            last = turnstile.pass(Company::Alone, || station.attempt(Some(mutant), Some(self.clock)))?;
            if breaks_the_build(&last) {
                last.reading = Some(Reading::DoesNotCompile);
            }
        }
        // The disk may have been full for a moment, or a test may only be pretending.
        if mentions_a_full_disk(&last.output) && !matches!(last.reading, Some(Reading::Passed { .. })) {
            let mut alone =
                |mutant| turnstile.pass(Company::Alone, || station.attempt(mutant, Some(self.clock)));
            if !matches!(alone(None)?.reading, Some(Reading::Passed { .. })) {
                return Err(Error::full(&station.workdir().home));
            }
            last = alone(Some(mutant))?;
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

/// The named failures of an unmutated attempt. Anything else but a pass is an error.
fn failures_of<'a>(job: Job, reading: &'a Option<Reading>, output: &str) -> Result<&'a [Failure]> {
    let stop = |headline| Err(job.logs.baseline_failure(headline, &gist(output), output));
    match reading {
        Some(Reading::Passed { tests: Some(0) }) => Err(Error::no_tests()),
        Some(Reading::Passed { .. }) => Ok(&[]),
        Some(Reading::TestsFailed(failures)) if !failures.is_empty() => Ok(failures),
        Some(Reading::TestsFailed(_)) | None => stop("the tests fail before any mutation:"),
        Some(Reading::Broken) if job.commands.test.is_some() => {
            stop("the build or the test command fails before any mutation:")
        }
        Some(Reading::DoesNotCompile | Reading::Broken) => stop("the build fails before any mutation:"),
    }
}

fn failing(job: Job, failure: &Failure, output: &str) -> Error {
    let headline = format!("the tests fail before any mutation: {}", failure.name);
    job.logs.baseline_failure(&headline, &failure.output, output)
}

/// Stops unless an unmutated run has passed, apart from the tests that are known to be flaky.
pub fn require_a_pass(job: Job, tested: &Tested) -> Result<()> {
    let failures = failures_of(job, &tested.reading, &tested.output)?;
    let new = failures.iter().find(|failure| !job.flaky_tests.contains(&failure.name));
    new.map_or(Ok(()), |failure| Err(failing(job, failure, &tested.output)))
}
