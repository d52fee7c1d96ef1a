//! Choosing the mutants that `--since` judges. That takes traces if tests have changed, so traces are stored.

use std::collections::BTreeSet;

use mutandis_core::Result;
use mutandis_core::backend::Backend;
use mutandis_core::observer::Observer;
use mutandis_engine::reach::Reach;
use mutandis_engine::reuse::{Digest, Reuse};
use mutandis_engine::since::Version;
use mutandis_engine::{Job, Session, check_unmutated, discovery};

use super::Judging;
use crate::project::Project;

/// Enough for a few branches and their bases.
const STORED_TRACES: usize = 6;

pub struct Choice {
    /// Indices into the job's mutants.
    pub chosen: BTreeSet<usize>,
    /// Those of them that are only near a change. A report has one only if it is lost.
    pub nearby: BTreeSet<usize>,
    /// The trace of the project as it is will add to them.
    pub needs_a_trace: bool,
    /// The trace of the merge base, if it is to be compared with that one.
    base: Option<Reach>,
}

impl Choice {
    fn add(&mut self, mutants: impl IntoIterator<Item = usize>) {
        for mutant in mutants {
            self.nearby.remove(&mutant);
            self.chosen.insert(mutant);
        }
    }
}

impl Judging<'_> {
    pub(super) fn choose(&self, job: Job) -> Result<Choice> {
        let chosen = (0..job.mutants.len()).collect();
        let mut choice = Choice { chosen, nearby: BTreeSet::new(), needs_a_trace: false, base: None };
        let Some(changes) = self.changes else { return Ok(choice) };
        if let Some(submodule) = changes.removed_submodules.first() {
            self.observer.note(&format!(
                "every mutant is judged, since tests may have gone with the submodule {submodule}"
            ));
            return Ok(choice);
        }
        choice.chosen.retain(|&at| discovery::is_on(&changes.nearby, job.sources, job.mutants[at]));
        let is_untouched = |&&at: &&usize| !discovery::is_on(&changes.lines, job.sources, job.mutants[at]);
        choice.nearby = choice.chosen.iter().filter(is_untouched).copied().collect();
        if changes.has_tests(Version::Base, job.backend) || changes.may_drop_tests {
            let reach = self.trace_the_base(job, changes)?;
            self.add_reached(&mut choice, Version::Base, job, reach.as_ref());
            choice.base = reach.filter(|_| changes.may_drop_tests);
        }
        let is_open = changes.has_tests(Version::Current, job.backend) || choice.base.is_some();
        if is_open && choice.chosen.len() - choice.nearby.len() < job.mutants.len() {
            match self.stored_trace(self.project, job.backend)? {
                Some(reach) => self.add_reached(&mut choice, Version::Current, job, Some(&reach)),
                None => choice.needs_a_trace = true,
            }
        }
        Ok(choice)
    }

    /// Takes what it needs from the trace of the project as it is, and stores that if it is of all mutants.
    pub(super) fn complete(&self, choice: &mut Choice, job: Job, session: &dyn Session) -> Result<()> {
        let reach = session.reach();
        if std::mem::take(&mut choice.needs_a_trace) {
            self.add_reached(choice, Version::Current, job, reach.as_ref());
        }
        let is_of_all = self.changes.is_none_or(|changes| changes.focus(job.backend).is_none());
        reach
            .filter(|_| is_of_all)
            .map_or(Ok(()), |reach| self.store_trace(self.project, job.backend, &reach))
    }

    /// A change that leaves nothing to judge may still have broken the tests.
    pub(super) fn check_the_suite(&self, job: Job) -> Result<()> {
        let has_code = job.sources.iter().any(|source| self.project.scope.holds(&source.path));
        let has_a_suite = job.backend.is_at_home(&self.project.root) || job.commands.are_given();
        if self.changes.is_none() || !has_code || !has_a_suite {
            return Ok(());
        }
        self.observer.step("checking that the tests pass");
        check_unmutated(job).map(drop)
    }

    fn add_reached(&self, choice: &mut Choice, version: Version, job: Job, reach: Option<&Reach>) {
        match self.changes.zip(reach) {
            Some((changes, reach)) => {
                let mut reached = changes.reached(version, job, &self.project.root, reach);
                reached.extend(choice.base.iter().flat_map(|base| changes.losers(job, base, reach)));
                choice.add(reached);
            }
            None => {
                self.observer.note(
                    "every mutant is judged, since tests or their settings have changed and there is no trace of what they reach",
                );
                choice.add(0..job.mutants.len());
            }
        }
    }

    pub(super) fn stored_trace(&self, version: &Project, backend: &dyn Backend) -> Result<Option<Reach>> {
        self.reuse.map_or(Ok(None), |reuse| reuse.store().note(&name_of_trace(reuse, version, backend)))
    }

    pub(super) fn store_trace(&self, version: &Project, backend: &dyn Backend, reach: &Reach) -> Result<()> {
        let Some(reuse) = self.reuse else { return Ok(()) };
        reuse.store().set_note(&name_of_trace(reuse, version, backend), reach)?;
        reuse.store().thin_notes(&format!("trace {} ", backend.name()), STORED_TRACES)
    }
}

/// It stands for the files of one version of the project, and for the settings and variables of this run.
fn name_of_trace(reuse: &Reuse, version: &Project, backend: &dyn Backend) -> String {
    let is_an_input = |path: &str| reuse.files.contains_key(path) || version.inventory.tracks(path.as_ref());
    let paths = discovery::paths(&version.root, &version.inventory, backend, &is_an_input);
    let hash = |path: &String| {
        let mut hasher = blake3::Hasher::new();
        let _ = std::fs::File::open(version.root.join(path))
            .and_then(|file| hasher.update_reader(file).map(drop));
        hasher.finalize().into()
    };
    let contents: Vec<Digest> = paths.iter().map(hash).collect();
    let digest =
        Digest::of(&(paths, contents, &reuse.circumstances, version.choices(), &version.settings.shard));
    format!("trace {} {}", backend.name(), digest.0)
}
