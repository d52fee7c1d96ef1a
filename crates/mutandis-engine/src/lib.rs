//! The two engines, which give each mutant its verdict without knowing its language.

pub mod audit;
pub mod copying;
pub mod discovery;
pub mod evidence;
mod fast;
pub mod inventory;
mod limits;
mod pool;
pub mod reach;
mod reference;
pub mod reuse;
pub mod since;
mod snapshot;
#[cfg(test)]
mod testing;
mod widened;
pub mod workspace;

use std::collections::HashSet;
use std::path::Path;

use mutandis_core::backend::{Backend, Commands, FindJob, Logs, Workdir};
use mutandis_core::evidence::lab::{Copies, Lab, LabJob, Rig, Tested};
use mutandis_core::observer::Observer;
use mutandis_core::report::{Confirm, Engine};
use mutandis_core::sandbox::{Access, Method};
use mutandis_core::{Error, ErrorKind, Judgement, Mutant, Result, SourceFile};
use serde::{Deserialize, Serialize};

pub use crate::fast::idle::idle_tests;
pub use crate::limits::Clock;
use crate::reach::Reach;
pub use crate::reference::check_unmutated;
use crate::reuse::Reuse;
pub use crate::reuse::verdict_cache::recall_all;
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
    /// Whether the reference engine proves its catches, as the fast one always does. A proof takes two more runs of the suite.
    pub proves_catches: bool,
    pub clock: Clock,
    /// Tests that are already known to be flaky.
    pub flaky_tests: &'a [String],
    pub reuse: Option<&'a Reuse<'a>>,
    pub observer: &'a dyn Observer,
}

impl<'a> Job<'a> {
    pub fn source_of(&self, mutant: &Mutant) -> Result<&'a SourceFile> {
        let source = self.sources.iter().find(|source| source.path == mutant.file);
        source.ok_or_else(|| Error::internal(format!("{} is not among the sources", mutant.file)))
    }

    /// The paths of the test files that stored verdicts rest on.
    fn test_files(&self) -> Vec<String> {
        let sources: HashSet<&String> = self.sources.iter().map(|source| &source.path).collect();
        let paths = self.reuse.into_iter().flat_map(|reuse| reuse.files.keys());
        paths.filter(|path| self.backend.is_test(path) && !sources.contains(path)).cloned().collect()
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
        Ok(Box::new(reference::Rebuilder::open(*self)?))
    }

    fn duplicate(&self, built: &Workdir) -> Result<Workdir> {
        let copy = self.workspace.duplicate(built)?;
        copy.sandbox.begin(Access::Trial);
        Ok(copy)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Judgements {
    /// One for each mutant that was chosen. It is absent if the build does not treat the mutant's
    /// file as production code.
    pub of_mutants: Vec<Option<Judgement>>,
    pub flaky_tests: Vec<String>,
    /// Why the reference engine stood in for the fast one.
    pub fallback: Option<String>,
}

/// A project that is built and has passed its tests, and stays ready for more mutants.
pub trait Session {
    /// `chosen` are indices into the job's mutants. `flaky_tests` add to those that it knows of.
    fn judge(&mut self, chosen: &[usize], flaky_tests: &[String]) -> Result<Judgements>;

    /// Only the fast engine can tell.
    fn reach(&self) -> Option<Reach> {
        None
    }
}

pub fn with_session<T>(
    job: Job,
    engine: Engine,
    mut work: impl FnMut(&mut dyn Session) -> Result<T>,
) -> Result<T> {
    let policy = job.workspace.policy();
    if policy.method() == Method::Blind {
        job.observer.note(
            "this system lets Mutandis neither see nor stop what tests write outside their copy, so trials run one at \
             a time; `--allow-write /` runs them side by side",
        );
    }
    let had_given_up_views = policy.has_given_up_views();
    let mut fast = (engine == Engine::Fast).then(|| widened::with_session(job, &mut work));
    // The fast engine's baseline may have failed only because of its view.
    if matches!(&fast, Some(Err(error)) if error.kind == ErrorKind::Unsupported)
        && policy.has_given_up_views() != had_given_up_views
    {
        fast = Some(widened::with_session(job, &mut work));
    }
    let fallback = match fast {
        Some(Err(error)) if error.kind == ErrorKind::Unsupported => {
            job.workspace.check_room()?;
            job.observer.note(&format!("using the reference engine, which is much slower: {error}"));
            Some(error.message)
        }
        Some(result) => return result,
        None => None,
    };
    work(&mut reference::session::Whole::new(job, fallback))
}

pub fn judge(job: Job, engine: Engine) -> Result<Judgements> {
    with_session(job, engine, |session| session.judge(&Vec::from_iter(0..job.mutants.len()), &[]))
}
