//! The merge base of a branch: what its tests reached, and which mutants they noticed.

use std::collections::HashSet;

use mutandis_core::lines::Lines;
use mutandis_core::observer::Observer;
use mutandis_core::report::Engine;
use mutandis_core::{Mutant, Result, Standing, Verdict};
use mutandis_engine::discovery::Scope;
use mutandis_engine::reach::Reach;
use mutandis_engine::since::{Changes, Spot};
use mutandis_engine::{Job, Judgements, recall_all, with_session};

use super::notes::Notes;
use super::{Judging, to_try};
use crate::project::{Next, Project};

impl Judging<'_> {
    /// A copy of the project as it was there.
    fn base(&self, job: Job, changes: &Changes) -> Result<Project> {
        let (project, root) = (self.project, job.workspace.copy_for(job.backend)?.project);
        changes.undo_in(&root)?;
        job.workspace.policy().undo_real_writes();
        let inventory = changes.base_inventory(&project.inventory);
        Project::new(root, &project.root, inventory, project.settings.clone(), project.paths.clone())
    }

    /// A base that does not build or pass has no trace.
    pub(super) fn trace_the_base(&self, job: Job, changes: &Changes) -> Result<Option<Reach>> {
        if self.project.engine_for(job.backend) == Engine::Reference {
            return Ok(None);
        }
        let (base, observer) = (self.base(job, changes)?, self.observer);
        if let Some(stored) = self.stored_trace(&base, job.backend)? {
            return Ok(Some(stored));
        }
        observer.step("tracing the merge base, for what its tests reached");
        let trace = || {
            let found = base.discover(Next::Weaving(None), &|_| None, observer)?;
            let found = found.iter().find(|(backend, found)| {
                backend.name() == job.backend.name() && !found.findings.mutants.is_empty()
            });
            let Some((backend, discovered)) = found else { return Ok(Some(Reach::default())) };
            let mutants: Vec<&Mutant> = discovered.findings.mutants.iter().collect();
            base.work_on(*backend, &discovered.sources, &mutants, observer, |job, _| {
                with_session(Job { workers: 1, ..job }, Engine::Fast, |session| Ok(session.reach()))
            })
        };
        match trace() {
            Ok(Some(reach)) => self.store_trace(&base, job.backend, &reach).map(|()| Some(reach)),
            Err(error) if error.is_final() => Err(error),
            _ => Ok(None),
        }
    }

    /// Marks the verdicts of those `chosen` mutants on untouched lines that the tests noticed at the merge base, and no
    /// longer do.
    pub(super) fn find_lost(&self, job: Job, chosen: &[usize], judgements: &mut Judgements) -> Result<()> {
        let Some(changes) = self.changes else { return Ok(()) };
        let mut doubtful = Vec::new();
        for (mutant, judgement) in chosen.iter().map(|&at| job.mutants[at]).zip(&mut judgements.of_mutants) {
            let is_untouched = self.standing(mutant, job.sources) == Some(Standing::Untouched);
            let judgement = judgement.as_mut().filter(|judgement| {
                is_untouched && (judgement.verdict.is_unnoticed() || judgement.verdict == Verdict::Error)
            });
            if let Some(judgement) = judgement {
                let spot =
                    Spot::of(mutant, job.source_of(mutant)?).and_then(|spot| changes.at_the_base(spot));
                doubtful.extend(spot.map(|spot| (spot, judgement)));
            }
        }
        if doubtful.is_empty() {
            return Ok(());
        }
        let spots: HashSet<Spot> = doubtful.iter().map(|(spot, _)| spot.clone()).collect();
        let noticed = match changes.removed_submodules.first() {
            Some(submodule) => {
                self.observer.note(&format!(
                    "the merge base cannot be made without the submodule {submodule}, so every unnoticed mutant counts"
                ));
                spots
            }
            None => match self.noticed_at_the_base(job, changes, &spots) {
                Err(error) if !error.is_final() => {
                    self.observer
                        .base_failure
                        .get_or_init(|| error.message.lines().next().unwrap_or_default().into());
                    HashSet::new()
                }
                noticed => noticed?,
            },
        };
        for (_, judgement) in doubtful.into_iter().filter(|(spot, _)| noticed.contains(spot)) {
            judgement.standing = Some(Standing::Lost);
        }
        Ok(())
    }

    fn noticed_at_the_base(
        &self,
        job: Job,
        changes: &Changes,
        spots: &HashSet<Spot>,
    ) -> Result<HashSet<Spot>> {
        let mut base = self.base(job, changes)?;
        // A file that is renamed may have been outside the chosen paths.
        base.scope = Scope::new(Vec::new(), &[], &[])?;
        let mut lines = Lines::default();
        spots
            .iter()
            .for_each(|spot| lines.0.entry(spot.file.clone()).or_default().push(spot.line..spot.line + 1));
        let store = self.reuse.map(|reuse| reuse.store().of_the_merge_base());
        let reuse = store.as_ref().map(|store| base.survey(store)).transpose()?;
        let (observer, engine) = (&Notes::without_verdicts(self.observer), base.engine_for(job.backend));
        let found =
            base.discover(Next::weaving_if(engine == Engine::Fast, None), &|_| Some(&lines), observer)?;
        let Some((backend, discovered)) =
            found.iter().find(|(backend, _)| backend.name() == job.backend.name())
        else {
            return Ok(HashSet::new());
        };
        let with_its_spot = |mutant| {
            let spot = Spot::of(mutant, discovered.source_of(mutant)?)?;
            spots.contains(&spot).then_some((mutant, spot))
        };
        let (mutants, spots): (Vec<&Mutant>, Vec<Spot>) =
            to_try(discovered).into_iter().filter_map(with_its_spot).unzip();
        if mutants.is_empty() {
            return Ok(HashSet::new());
        }
        let recalled =
            reuse.as_ref().map(|reuse| recall_all(reuse, *backend, &mutants)).transpose()?.flatten();
        let judge = || {
            observer.step("asking the merge base which of the unnoticed mutants its tests noticed");
            base.work_on(*backend, &discovered.sources, &mutants, observer, |job, _| {
                mutandis_engine::judge(Job { reuse: reuse.as_ref(), ..job }, engine)
            })
        };
        let verdicts = recalled.map_or_else(judge, Ok)?.of_mutants;
        let noticed = spots.into_iter().zip(verdicts).filter(|(_, judgement)| {
            judgement.as_ref().is_some_and(|judgement| judgement.verdict.is_noticed())
        });
        Ok(noticed.map(|(spot, _)| spot).collect())
    }
}
