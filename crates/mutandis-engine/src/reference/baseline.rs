//! The reference engine's unmutated runs, and telling whose fault it is when they fail.

use std::collections::BTreeSet;
use std::time::Duration;

use mutandis_core::backend::Reading;
use mutandis_core::evidence::lab::Tested;
use mutandis_core::process::gist;
use mutandis_core::worker::Failure;
use mutandis_core::{Error, ErrorKind, Result};

use super::rebuilder::{Attempt, Rebuilder};
use crate::Job;

pub struct Baseline {
    pub clock: Duration,
    /// The time for one build and test.
    pub cycle: Duration,
    pub flaky: BTreeSet<String>,
    /// Whether the build or the tests write to the real file system outside their copy.
    pub writes_outside: bool,
}

impl Baseline {
    /// Two runs tell a flaky test from a failing one.
    pub fn measure(job: Job, rebuilders: &mut [Rebuilder]) -> Result<Self> {
        Self::after(job, rebuilders[0].baseline()?, rebuilders)
    }

    /// The same, once the first run is done.
    pub fn after(job: Job, first: Attempt, rebuilders: &mut [Rebuilder]) -> Result<Self> {
        // Only a named failure can be flaky, so any other needs no second run.
        let is_second_needed = failures_of(job, &first.reading, &first.output).is_ok();
        let second = is_second_needed.then(|| rebuilders[1 % rebuilders.len()].baseline()).transpose()?;
        match Self::of(job, &first, second.as_ref().unwrap_or(&first)) {
            Err(error) if error.kind == ErrorKind::Baseline && !first.has_passed() => {
                if rebuilders[0].passes_only_without_its_view()? {
                    return Self::without_views(job, rebuilders);
                }
                Err(blame(job, &mut rebuilders[0], &first, error)?)
            }
            Ok(_) if job.workspace.policy().has_outgrown_views() => Self::without_views(job, rebuilders),
            measured => measured,
        }
    }

    fn without_views(job: Job, rebuilders: &mut [Rebuilder]) -> Result<Self> {
        give_up_views(job);
        rebuilders.iter_mut().for_each(Rebuilder::end_daemons);
        Self::measure(job, rebuilders)
    }

    fn of(job: Job, first: &Attempt, second: &Attempt) -> Result<Self> {
        let failed_first = failures_of(job, &first.reading, &first.output)?;
        let failed_second = failures_of(job, &second.reading, &second.output)?;
        let mut flaky: BTreeSet<String> = job.flaky_tests.iter().cloned().collect();
        let is_new = |failure: &&Failure| !flaky.contains(&failure.name);
        if let Some(failure) =
            failed_first.iter().find(is_new).filter(|_| failed_second.iter().any(|failure| is_new(&failure)))
        {
            return Err(failing(job, failure, &first.output));
        }
        flaky.extend(failed_first.iter().chain(failed_second).map(|failure| failure.name.clone()));
        let note = first.outside.note().or(second.outside.note());
        Ok(Self {
            clock: job.clock.limit(first.test_time.max(second.test_time)),
            cycle: first.total_time.min(second.total_time),
            flaky,
            writes_outside: note.inspect(|note| job.observer.note(note)).is_some(),
        })
    }
}

pub fn give_up_views(job: Job) {
    job.observer.note("the tests need the real file system, so the workers get no private views of it");
    job.workspace.policy().give_up_views();
}

/// Rewords `error`, which says that the project fails, unless the project also fails without our copy and our sandbox.
fn blame(job: Job, rebuilder: &mut Rebuilder, failed: &Attempt, error: Error) -> Result<Error> {
    let evidence = &match &failed.reading {
        Some(Reading::TestsFailed(failures)) if !failures.is_empty() => {
            format!("{}\n{}", failures[0].name, failures[0].output)
        }
        _ => gist(&failed.output),
    };
    let reworded = |headline: &str, step: &str| {
        job.logs.baseline_failure_with(headline, evidence, &failed.evidence(), step)
    };
    if let Some(path) =
        failed.outside.refused.iter().find(|path| failed.names(path)).or(failed.outside.refused.first())
    {
        let folder = path.parent().unwrap_or(path).display();
        return Ok(reworded(
            &format!(
                "Mutandis did not let the unmutated tests change {}, and they did not pass:",
                path.display()
            ),
            &format!("to let them change that folder, add --allow-write '{folder}'"),
        ));
    }
    Ok(match rebuilder.passes_in_the_projects_folder()? {
        Some(true) => reworded(
            "the project passes in its own folder, but not in the copy that Mutandis tests:",
            "a copy is in another place, and lacks what is above the project's root, earlier build output, virtual \
             environments and the `no-copy` folders; the output should show which of those the project needs",
        ),
        Some(false) => error,
        None => {
            let help = error.help.clone().unwrap_or_default();
            error.help(format!(
                "this happened in a copy of the project, so see that it happens in yours too; {help}"
            ))
        }
    })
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
    // A runner may tell of a failure only in its own report, and print nothing.
    let output = if output.contains(failure.output.trim()) {
        output
    } else {
        &format!("{output}\n{}", failure.output)
    };
    job.logs.baseline_failure(&headline, &failure.output, output)
}

/// Stops unless an unmutated run has passed, apart from the tests that are known to be flaky.
pub fn require_a_pass(job: Job, tested: &Tested) -> Result<()> {
    let failures = failures_of(job, &tested.reading, &tested.output)?;
    let new = failures.iter().find(|failure| !job.flaky_tests.contains(&failure.name));
    new.map_or(Ok(()), |failure| Err(failing(job, failure, &tested.output)))
}
