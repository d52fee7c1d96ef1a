//! The reference engine's commands: the interpreter's compiler, and a plain run of the suite.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use mutandis_core::backend::{Build, Reading, Workdir};
use mutandis_core::process::{Finished, Invocation, decode_line, gist};
use mutandis_core::worker::Failure;

use crate::environment::Environment;

/// What becomes of the plugins that measure or spread the tests. The first run of the suite decides it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plugins {
    SwitchedOff,
    /// The suite passes only with them.
    Kept,
}

pub struct Plain {
    environment: Environment,
    workdir: Workdir,
    results: PathBuf,
    plugins: Arc<OnceLock<Plugins>>,
}

impl Plain {
    pub fn new(environment: Environment, workdir: &Workdir, plugins: Arc<OnceLock<Plugins>>) -> Self {
        Self { environment, workdir: workdir.clone(), results: workdir.home.join("results"), plugins }
    }

    fn command(&self, plugins: Plugins) -> Invocation {
        let _ = std::fs::remove_file(&self.results);
        self.environment
            .command("plain")
            .arg(&self.results)
            .args((plugins == Plugins::Kept).then_some("bare"))
    }

    fn reading_with(&self, plugins: Plugins) -> Option<Reading> {
        let finished = self.workdir.confine(self.command(plugins)).run(None).ok()?;
        Some(self.reading(&finished))
    }
}

impl Build for Plain {
    fn compile_command(&self, edited: Option<&str>) -> Invocation {
        let _ = std::fs::remove_file(&self.results);
        let python = Invocation::new(&self.environment.python, &self.workdir.project).arg("-IS");
        match edited {
            Some(file) => python.args(["-m", "py_compile", "--", file]),
            None => python.args(["-c", ""]),
        }
    }

    fn test_command(&self) -> Invocation {
        self.command(self.plugins.get().copied().unwrap_or(Plugins::SwitchedOff))
    }

    fn tests_compile_first(&self) -> bool {
        false
    }

    /// One failure may be a flaky test's, so the plugins are kept only after two failures without them.
    fn read(&self, finished: &Finished) -> Reading {
        let reading = self.reading(finished);
        let Ok(notes) = std::fs::read_to_string(&self.results) else { return reading };
        let has_failed = |reading: &Reading| !matches!(reading, Reading::Passed { .. });
        let is_in_doubt = self.plugins.get().is_none()
            && has_failed(&reading)
            && notes.lines().any(|line| line == "switched off plugins")
            && self.reading_with(Plugins::SwitchedOff).is_some_and(|again| has_failed(&again));
        let passed =
            is_in_doubt.then(|| self.reading_with(Plugins::Kept)).flatten().filter(|kept| !has_failed(kept));
        self.plugins.get_or_init(|| if passed.is_some() { Plugins::Kept } else { Plugins::SwitchedOff });
        passed.unwrap_or(reading)
    }
}

impl Plain {
    fn reading(&self, finished: &Finished) -> Reading {
        let Ok(notes) = std::fs::read_to_string(&self.results) else {
            return match () {
                () if finished.succeeded() => Reading::Passed { tests: None },
                () if ["SyntaxError", "IndentationError"]
                    .iter()
                    .any(|kind| finished.output.contains(kind)) =>
                {
                    Reading::DoesNotCompile
                }
                () => Reading::Broken,
            };
        };
        let failure = |line| {
            let [_, name, output] = <[String; 3]>::try_from(decode_line(line)).ok()?;
            Some(Failure {
                key: None,
                name,
                output: if output.is_empty() { gist(&finished.output) } else { output },
            })
        };
        let failures: Vec<Failure> = notes.lines().filter_map(failure).collect();
        match notes.lines().last() {
            Some("finished") if failures.is_empty() => {
                Reading::Passed { tests: Some(notes.lines().filter(|line| *line == "ran").count()) }
            }
            Some("finished") => Reading::TestsFailed(failures),
            _ => Reading::TestsFailed(Vec::new()),
        }
    }
}
