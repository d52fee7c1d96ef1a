//! The project's own build, as the reference engine sees it.

use crate::process::{Finished, Invocation};
use crate::worker::Failure;

/// The commands that the reference engine runs in one copy. Asking for one clears the results of
/// any earlier test run.
pub trait Build: Send {
    /// `edited` is the file that differs from the project's, if one does.
    fn compile_command(&self, edited: Option<&str>) -> Invocation;

    fn test_command(&self) -> Invocation;

    /// Whether `test_command` compiles what changed, so that `compile_command` would repeat it.
    fn tests_compile_first(&self) -> bool;

    /// What a finished compile or test command says about the project.
    fn read(&self, finished: &Finished) -> Reading;

    /// Takes the place of `read` for a command that has run out of time, once its processes have ended.
    fn abandon(&self) {}
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// `tests` is absent when the command does not say how many ran.
    Passed {
        tests: Option<usize>,
    },
    /// The list is empty when the test process crashed or the command names no tests.
    TestsFailed(Vec<Failure>),
    DoesNotCompile,
    /// The command failed for a reason that is not about the code.
    Broken,
}
