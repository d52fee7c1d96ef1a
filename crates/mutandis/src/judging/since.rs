//! Choosing the mutants that `--since` judges. That takes traces if tests have changed, so traces are stored.

use std::collections::BTreeSet;
use std::path::Path;

use mutandis_core::backend::Backend;
use mutandis_core::observer::Observer;
use mutandis_core::report::Engine;
use mutandis_core::{Mutant, Result};
use mutandis_engine::reach::Reach;
use mutandis_engine::reuse::Digest;
use mutandis_engine::since::{Changes, Version};
use mutandis_engine::{Job, Session, discovery, with_session};

use super::Judging;
use crate::project::Project;

/// Enough for a few branches and their bases.
const STORED_TRACES: usize = 6;

pub struct Choice {
    /// Indices into the job's mutants.
    pub chosen: BTreeSet<usize>,
    /// What the changed tests reach now is still to be added.
    pub needs_a_trace: bool,
}

impl Judging<'_> {
    pub(super) fn choose(&self, job: Job) -> Result<Choice> {
        let mut choice = Choice { chosen: (0..job.mutants.len()).collect(), needs_a_trace: false };
        let Some(changes) = self.changes else { return Ok(choice) };
        choice.chosen.retain(|&at| discovery::is_on(&changes.lines, job.sources, job.mutants[at]));
        if changes.has_tests(Version::Base, job.backend) {
            let reach = self.trace_the_base(job, changes)?;
            self.add_reached(&mut choice, Version::Base, job, reach.as_ref());
        }
        if changes.has_tests(Version::Current, job.backend) && choice.chosen.len() < job.mutants.len() {
            match self.stored_trace(&self.project.root, job.backend)? {
                Some(reach) => self.add_reached(&mut choice, Version::Current, job, Some(&reach)),
                None => choice.needs_a_trace = true,
            }
        }
        Ok(choice)
    }

    /// Takes what it needs from the trace of the project as it is, and stores that if it is of all mutants.
    pub(super) fn complete(&self, choice: &mut Choice, job: Job, session: &dyn Session) -> Result<()> {
        let (reach, root) = (session.reach(), &self.project.root);
        if std::mem::take(&mut choice.needs_a_trace) {
            self.add_reached(choice, Version::Current, job, reach.as_ref());
        }
        let is_of_all = self.changes.is_none_or(|own| own.focus(job.backend).is_none());
        reach.filter(|_| is_of_all).map_or(Ok(()), |reach| self.store_trace(root, job.backend, &reach))
    }

    fn add_reached(&self, choice: &mut Choice, version: Version, job: Job, reach: Option<&Reach>) {
        match self.changes.zip(reach) {
            Some((changes, reach)) => {
                choice.chosen.extend(changes.reached(version, job, &self.project.root, reach))
            }
            None => {
                self.observer.note("every mutant is judged, since tests have changed and there is no trace of what they reach");
                choice.chosen.extend(0..job.mutants.len());
            }
        }
    }

    /// A base that does not build or pass has no trace.
    fn trace_the_base(&self, job: Job, changes: &Changes) -> Result<Option<Reach>> {
        let (project, observer) = (self.project, self.observer);
        if project.engine_for(job.backend) == Engine::Reference {
            return Ok(None);
        }
        let root = job.workspace.copy_for(job.backend)?.project;
        changes.undo_in(&root)?;
        if let Some(stored) = self.stored_trace(&root, job.backend)? {
            return Ok(Some(stored));
        }
        observer.step("tracing the merge base, for what its changed tests reached");
        let base = Project::new(root, &project.root, project.settings.clone(), project.paths.clone())?;
        let trace = || {
            let found = base.discover(true, &|_| None, observer)?;
            let own = found
                .iter()
                .find(|(own, found)| own.name() == job.backend.name() && !found.findings.mutants.is_empty());
            let Some((backend, discovered)) = own else { return Ok(Some(Reach::default())) };
            let mutants: Vec<&Mutant> = discovered.findings.mutants.iter().collect();
            base.work_on(*backend, &discovered.sources, &mutants, observer, |job, _| {
                with_session(Job { workers: 1, ..job }, Engine::Fast, |session| Ok(session.reach()))
            })
        };
        match trace() {
            Ok(Some(reach)) => self.store_trace(&base.root, job.backend, &reach).map(|()| Some(reach)),
            Err(error) if error.is_final() => Err(error),
            _ => Ok(None),
        }
    }

    fn stored_trace(&self, root: &Path, backend: &dyn Backend) -> Result<Option<Reach>> {
        self.reuse.map_or(Ok(None), |reuse| reuse.store().note(&self.name_of_trace(root, backend)))
    }

    fn store_trace(&self, root: &Path, backend: &dyn Backend, reach: &Reach) -> Result<()> {
        let Some(store) = self.reuse.map(|own| own.store()) else { return Ok(()) };
        store.set_note(&self.name_of_trace(root, backend), reach)?;
        store.thin_notes(&format!("trace {} ", backend.name()), STORED_TRACES)
    }

    /// It stands for the sources and the tests at `root`.
    fn name_of_trace(&self, root: &Path, backend: &dyn Backend) -> String {
        let paths = discovery::paths(root, backend, &|path| backend.is_source(path) || backend.is_test(path));
        let hash = |path: &String| blake3::hash(&std::fs::read(root.join(path)).unwrap_or_default()).into();
        let code: Vec<Digest> = paths.iter().map(hash).collect();
        let digest = Digest::of(&(paths, code, self.project.choices(), &self.project.settings.shard));
        format!("trace {} {}", backend.name(), digest.0)
    }
}
