//! A build that fails under the compiler wrapper, and whose fault that is.

use std::path::PathBuf;

use mutandis_core::backend::{FindJob, Logs, Workdir};
use mutandis_core::process::{Invocation, gist};
use mutandis_core::{Error, Result};

use super::suite::Suite;
use super::{files, steps_for};

pub struct Failure {
    /// The build passed, and a compiler that the tests started failed.
    pub is_in_the_tests: bool,
    pub output: String,
}

impl Failure {
    /// Stops with the project's own failure, if it has one without the wrapper. `workdir` is a new copy.
    pub fn blame_the_project(&self, job: &FindJob, workdir: &Workdir) -> Result<()> {
        job.observer.step("checking with the project's own build");
        files::forget_builds(&workdir.project)?;
        let require = |invocation: Invocation, headline: fn(&str) -> &'static str| {
            let finished = workdir.confine(invocation).run(None)?;
            let output = &finished.output;
            match finished.succeeded() {
                true => Ok(()),
                false => {
                    Err(job.workshop.logs()?.baseline_failure(headline(output), &first_error(output), output))
                }
            }
        };
        let (_, steps) = steps_for(job.commands, &workdir.project)?;
        for line in [steps.configure, steps.build] {
            require(Invocation::shell(&line, &workdir.project), |_| "the build fails before any mutation:")?;
        }
        let suite = Suite::of(job.commands, &workdir.project)?.filter(|_| self.is_in_the_tests);
        suite.map_or(Ok(()), |suite| {
            require(suite.invocation(&workdir.project), |output| match output.contains("error: ") {
                true => "the tests do not compile:",
                false => "the tests fail before any mutation:",
            })
        })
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
