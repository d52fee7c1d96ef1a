//! The woven program's unmutated runs, which serve as both baseline and trace.

use mutandis_core::backend::{Logs, Program};
use mutandis_core::worker::{Failure, Left, Trace, Unreplayed};
use mutandis_core::{Error, Result};

use super::plan::coverage::Coverage;
use super::worker::Worker;
use crate::{Job, reference};

pub struct Baseline {
    pub coverage: Coverage,
    pub flaky: Vec<String>,
    pub unreplayed: Vec<Unreplayed>,
    /// Tests that pass only once in a process, or are flaky. Only more fresh runs can tell which.
    pub failed_warm: Vec<String>,
}

/// The warm failures of `cleared` tests are known to mean nothing.
pub fn establish(
    job: Job,
    program: &dyn Program,
    worker: &mut Worker,
    cleared: &[String],
) -> Result<Baseline> {
    let is_observed = program.observes_the_build();
    if !is_observed {
        job.observer.step("running the tests to trace what they reach");
    }
    let mut traces = vec![worker.trace()?];
    let mut flaky = job.flaky_tests.to_vec();
    if let Some(failure) = traces[0].cold.failures.first().filter(|_| is_observed) {
        log_failure(job, failure, &traces[0])?;
        job.observer.step("checking with the project's own build");
        let policy = job.workspace.policy();
        let had_given_up_views = policy.has_given_up_views();
        flaky.extend(reference::check_unmutated(job)?);
        if policy.has_given_up_views() != had_given_up_views {
            return Err(Error::unsupported(format!("{} fails in a private view", failure.name)));
        }
    }
    let may_be_flaky =
        |failure: &Failure| !cleared.contains(&failure.name) && !has_met_leftovers(failure, &traces[0]);
    if !traces[0].cold.failures.is_empty() || traces[0].warm.failures.iter().any(may_be_flaky) {
        traces.push(worker.trace()?);
    }
    let mut failed_warm: Vec<Failure> = traces.iter().flat_map(|trace| trace.warm.failures.clone()).collect();
    let mut unreplayed = traces[0].unreplayed.clone();
    let (failed_first, failed_later) =
        (&traces[0].cold.failures, traces.get(1).map_or(&[][..], |trace| &trace.cold.failures));
    if is_observed {
        // The back end has already accounted for a failure that cut the run short.
        let was_cut_short = unreplayed.iter().any(|tests| tests.sites.is_none());
        for failure in failed_first.iter().filter(|failure| failure.key.is_some() || !was_cut_short) {
            let recurs = failed_later.iter().any(|later| later.name == failure.name || later.key.is_none());
            if recurs && !flaky.contains(&failure.name) {
                // It stopped early, so the trace does not show all that it reaches.
                let reason = format!("{} fails under the fast engine alone", failure.name);
                unreplayed.push(Unreplayed { reason, tests: program.leave_out(failure), sites: None });
            } else {
                flaky.push(failure.name.clone());
            }
        }
        // These may be flaky, or fail in every worker. The first control of the suite tells which.
        failed_warm.extend_from_slice(failed_later);
    } else if let Some(failure) = failed_first.first().filter(|_| !failed_later.is_empty()) {
        log_failure(job, failure, &traces[0])?;
        return Err(explain(job, &format!("{} fails under the fast engine alone", failure.name)));
    } else {
        flaky.extend(failed_first.iter().chain(failed_later).map(|failure| failure.name.clone()));
    }
    if traces[0].cold.tests.is_empty() {
        let reason = unreplayed.first().map_or("the fast engine finds no tests", |tests| &tests.reason);
        return Err(explain(job, reason));
    }

    let failed_warm = failed_warm.into_iter().map(|failure| failure.name).collect();
    Ok(Baseline { coverage: Coverage::of(&traces, job.mutants.len()), flaky, unreplayed, failed_warm })
}

/// Whether a warm failure is most likely due to what other tests have left. It then only makes its test a suspect.
fn has_met_leftovers(failure: &Failure, trace: &Trace) -> bool {
    let mut leavers = trace.cold.tests.iter().filter(|test| test.left != Left::Nothing).peekable();
    leavers.peek().is_some()
        && failure.key.as_ref().is_some_and(|key| leavers.all(|leaver| leaver.key != *key))
}

fn log_failure(job: Job, failure: &Failure, trace: &Trace) -> Result<()> {
    let text = format!("{}\n{}\n{}", failure.name, failure.output, trace.output);
    job.logs.write(Logs::WOVEN_BASELINE, &text).map(drop)
}

/// The project's own build tells whether the fault is the project's or ours.
fn explain(job: Job, ours: &str) -> Error {
    job.observer.step("checking with the project's own build");
    reference::check_unmutated(job).err().unwrap_or_else(|| Error::unsupported(ours))
}
