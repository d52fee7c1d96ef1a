//! The woven program's unmutated runs, which serve as both baseline and trace.

use mutandis_core::backend::Logs;
use mutandis_core::worker::Failure;
use mutandis_core::{Error, Result};

use super::coverage::Coverage;
use super::reliability::Reliability;
use super::seat::Seat;
use crate::{Job, reference};

pub struct Baseline {
    pub coverage: Coverage,
    pub reliability: Reliability,
    /// Tests that pass only once in a process, or are flaky. Only more fresh runs can tell which.
    pub failed_warm: Vec<Failure>,
}

/// The warm failures of `acquitted` tests are known to mean nothing.
pub fn establish(job: Job, seat: &mut Seat, acquitted: &[String]) -> Result<Baseline> {
    job.observer.step("running the tests to trace what they reach");
    let mut traces = vec![seat.trace()?];
    if !traces[0].cold.failures.is_empty()
        || traces[0].warm.failures.iter().any(|own| !acquitted.contains(&own.name))
    {
        traces.push(seat.trace()?);
    }
    let cold_failures = traces.iter().flat_map(|trace| &trace.cold.failures);
    if let Some(failure) =
        traces[0].cold.failures.first().filter(|_| traces.iter().all(|trace| !trace.cold.failures.is_empty()))
    {
        job.logs.write(
            Logs::WOVEN_BASELINE,
            &format!("{}\n{}\n{}", failure.name, failure.output, traces[0].output),
        )?;
        return Err(explain(job, &format!("{} fails under the fast engine alone", failure.name)));
    }
    if traces[0].cold.tests.is_empty() {
        return Err(explain(job, "the fast engine finds no tests"));
    }

    let reliability = Reliability::with_flaky(
        job.flaky_tests.iter().cloned().chain(cold_failures.map(|failure| failure.name.clone())),
    );
    let failed_warm: Vec<Failure> = traces.iter().flat_map(|trace| trace.warm.failures.clone()).collect();
    failed_warm.iter().for_each(|failure| reliability.saw_erratic(failure));
    reliability.take_newly_distrusted();
    Ok(Baseline { coverage: Coverage::of(&traces, job.mutants.len()), reliability, failed_warm })
}

/// The project's own build tells whether the fault is the project's or ours.
fn explain(job: Job, ours: &str) -> Error {
    job.observer.step("checking with the project's own build");
    reference::check_unmutated(job).err().unwrap_or_else(|| Error::unsupported(ours))
}
