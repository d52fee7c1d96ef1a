//! A build that fails under the compiler wrapper, and whose fault that is.

use std::path::{Path, PathBuf};

use mutandis_core::backend::{FindJob, Logs, Workdir};
use mutandis_core::process::{Invocation, gist};
use mutandis_core::sandbox::Method;
use mutandis_core::{Error, Result};

use super::suite::Suite;
use super::{files, steps_for};

pub struct Failure {
    /// The build passed, and a compiler that the tests started failed.
    pub is_in_the_tests: bool,
    pub output: String,
}

impl Failure {
    /// Stops with an error if the project also fails without the wrapper. `workdir` is a new copy.
    pub fn check_without_the_wrapper(&self, job: &FindJob, workdir: &Workdir) -> Result<()> {
        job.observer.step("checking with the project's own build");
        files::forget_builds(&workdir.project)?;
        let Some(again) = self.repeat(job, workdir, &workdir.project)? else { return Ok(()) };
        let (sandbox, logs) = (&workdir.sandbox, job.workshop.logs()?);
        let stop = |headline: &str, step: &str| {
            Err(logs.baseline_failure_with(headline, &first_error(&again.output), &again.output, step))
        };
        if let Some(path) = sandbox.end().refused.first() {
            let (file, folder) = (path.display(), path.parent().unwrap_or(path).display());
            let headline = format!("Mutandis did not let the build change {file}, and it did not pass:");
            return stop(&headline, &format!("add --allow-write '{folder}'"));
        }
        let is_safe = sandbox.method() == Method::View && sandbox.protects_the_project();
        if is_safe && self.repeat(job, workdir, &workdir.origin).is_ok_and(|failure| failure.is_none()) {
            return stop(
                "the project builds in its own folder, but not in the copy that Mutandis tests:",
                "a copy is in another place, and lacks earlier build output and what is above the project's root",
            );
        }
        let headline = match again.is_in_the_tests {
            false => "the build fails before any mutation:",
            true if again.output.contains("error: ") => "the tests do not compile:",
            true => "the tests fail before any mutation:",
        };
        let step = "this happened in a copy of the project, so see that it happens in yours too; fix this, then run again";
        stop(headline, if is_safe { "fix this, then run again" } else { step })
    }

    /// Runs what led to this failure in `project`, with no wrapper, and gives the failure that it has then.
    fn repeat(&self, job: &FindJob, workdir: &Workdir, project: &Path) -> Result<Option<Self>> {
        let run = |invocation: Invocation, is_in_the_tests| {
            let finished = workdir.confine(invocation).run(None)?;
            Ok((!finished.succeeded()).then_some(Self { is_in_the_tests, output: finished.output }))
        };
        let (_, steps) = steps_for(job.commands, project)?;
        let failure =
            run(Invocation::shell(&format!("{} && (\n{}\n)", steps.configure, steps.build), project), false)?;
        if failure.is_some() || !self.is_in_the_tests {
            return Ok(failure);
        }
        // What is built in the user's own folder shows only in the sandbox, so the copy tells which suite it has.
        match Suite::of(job.commands, &workdir.project) {
            Some(suite) => run(suite.invocation(project), true),
            None => Ok(None),
        }
    }

    pub fn log(&self, logs: &Logs) -> Result<PathBuf> {
        logs.write(Logs::WOVEN_BASELINE, &self.output)
    }

    /// The error for a project that builds without the wrapper.
    pub fn of_the_wrapper(&self, logs: &Logs) -> Result<Error> {
        let quoted: String = first_error(&self.output).lines().map(|line| format!("\n    {line}")).collect();
        let error = Error::baseline(format!(
            "the project builds by itself, but not under Mutandis's compiler wrapper:{quoted}"
        ));
        Ok(error.help(format!("this is a fault of Mutandis; full output: {}", self.log(logs)?.display())))
    }
}

fn first_error(output: &str) -> String {
    let at = ["error: ", "CMake Error", "ERROR: "].iter().filter_map(|sign| output.find(sign)).min();
    match at.map(|at| output[..at].rfind('\n').map_or(0, |end| end + 1)) {
        Some(line) => output[line..].lines().take(12).collect::<Vec<_>>().join("\n"),
        None => gist(output),
    }
}
