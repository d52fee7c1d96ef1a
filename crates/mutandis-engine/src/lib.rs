//! The two engines, which give each mutant its verdict without knowing its language.

pub mod audit;
pub mod discovery;
mod fast;
mod limits;
mod pool;
mod reference;
mod snapshot;
pub mod workspace;

use std::path::Path;

use mutandis_core::backend::{Backend, Commands, Logs};
use mutandis_core::observer::Observer;
use mutandis_core::report::{Confirm, Engine};
use mutandis_core::{ErrorKind, Judgement, Mutant, Result, SourceFile};

use crate::workspace::Workspace;

/// The mutants of one back end, with all that is needed to judge them.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub backend: &'a dyn Backend,
    pub workspace: &'a Workspace,
    pub cache: &'a Path,
    pub logs: &'a Logs,
    pub sources: &'a [SourceFile],
    pub mutants: &'a [&'a Mutant],
    pub commands: &'a Commands,
    pub workers: usize,
    pub confirm: Confirm,
    /// Tests that are already known to be flaky.
    pub flaky_tests: &'a [String],
    pub observer: &'a dyn Observer,
}

#[derive(Debug, Default)]
pub struct Judgements {
    /// One for each mutant of the job. It is absent if the build does not treat the mutant's
    /// file as production code.
    pub of_mutants: Vec<Option<Judgement>>,
    pub flaky_tests: Vec<String>,
    /// Why the reference engine stood in for the fast one.
    pub fallback: Option<String>,
}

pub fn judge(job: Job, engine: Engine) -> Result<Judgements> {
    if engine == Engine::Reference {
        return reference::judge(job);
    }
    match fast::judge(job) {
        Err(error) if error.kind == ErrorKind::Unsupported => {
            job.observer.note(&format!("using the reference engine, which is much slower: {error}"));
            Ok(Judgements { fallback: Some(error.message), ..reference::judge(job)? })
        }
        result => result,
    }
}
