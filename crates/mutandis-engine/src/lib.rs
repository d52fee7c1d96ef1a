//! The two engines, which give each mutant its verdict without knowing its language.

pub mod audit;
pub mod discovery;
pub mod evidence;
mod fast;
mod limits;
mod pool;
mod reference;
mod snapshot;
pub mod verify;
pub mod workspace;

use std::path::Path;

use mutandis_core::backend::{Backend, Commands, FindJob, Logs, Workdir};
use mutandis_core::evidence::lab::{Copies, Lab, LabJob, Rig, Tested};
use mutandis_core::observer::Observer;
use mutandis_core::report::{Confirm, Engine};
use mutandis_core::{Error, ErrorKind, Judgement, Mutant, Result, SourceFile};

pub use crate::fast::idle::{Idle, idle_tests};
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

impl<'a> Job<'a> {
    pub fn source_of(&self, mutant: &Mutant) -> Result<&'a SourceFile> {
        let source = self.sources.iter().find(|source| source.path == mutant.file);
        source.ok_or_else(|| Error::internal(format!("{} is not among the sources", mutant.file)))
    }

    fn lab<'l>(&'l self, find: FindJob<'l>) -> Result<Box<dyn Lab + 'l>> {
        self.backend.lab(LabJob { find, cache: self.cache, flaky_tests: self.flaky_tests, copies: self })
    }

    /// The verdict for a run in a lab, in which the tests that are known to be flaky catch nothing.
    fn judgement(&self, tested: &Tested) -> Judgement {
        reference::judgement(tested.reading.clone(), &tested.output, |test| self.flaky_tests.contains(test))
    }

    /// The mutant's file, with its edit.
    fn edited(&self, mutant: &Mutant) -> Result<SourceFile> {
        self.source_of(mutant).map(|source| source.with_text(source.edited(&[mutant])))
    }
}

impl Copies for Job<'_> {
    fn rig(&self) -> Result<Box<dyn Rig + '_>> {
        Ok(Box::new(reference::Station::open(*self)?))
    }

    fn duplicate(&self, built: &Workdir) -> Result<Workdir> {
        self.workspace.duplicate(built)
    }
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
