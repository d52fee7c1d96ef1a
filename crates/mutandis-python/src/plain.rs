//! The reference engine's commands: the interpreter's compiler, and a plain run of the suite.

use std::path::PathBuf;

use mutandis_core::backend::{Build, Reading, Workdir};
use mutandis_core::process::{Finished, Invocation, decode_line, gist};
use mutandis_core::worker::Failure;

use crate::environment::Environment;

pub struct Plain {
    environment: Environment,
    project: PathBuf,
    results: PathBuf,
}

impl Plain {
    pub fn new(environment: Environment, workdir: &Workdir) -> Self {
        Self { environment, project: workdir.project.clone(), results: workdir.home.join("results") }
    }
}

impl Build for Plain {
    fn compile_command(&self, edited: Option<&str>) -> Invocation {
        let _ = std::fs::remove_file(&self.results);
        let python = Invocation::new(&self.environment.python, &self.project).arg("-IS");
        match edited {
            Some(file) => python.args(["-m", "py_compile", "--", file]),
            None => python.args(["-c", ""]),
        }
    }

    fn test_command(&self) -> Invocation {
        let _ = std::fs::remove_file(&self.results);
        self.environment.command("plain").arg(&self.results)
    }

    fn tests_compile_first(&self) -> bool {
        false
    }

    fn read(&self, finished: &Finished) -> Reading {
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
