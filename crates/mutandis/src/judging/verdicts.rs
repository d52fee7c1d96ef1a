//! Getting one back end's verdicts: from the store, from a cluster, or from an engine.

use mutandis_core::observer::Observer;
use mutandis_core::{Judgement, Mutant, Result};
use mutandis_engine::{Job, Judgements, recall_all, with_session};

use super::Judging;
use super::since::Choice;
use crate::dask::Cluster;

impl Judging<'_> {
    /// Gives the indices of those of the job's mutants that belong in the report, and their verdicts.
    pub(super) fn choose_and_judge(
        &self,
        job: Job,
        cluster: Option<&mut Cluster>,
    ) -> Result<(Vec<usize>, Judgements)> {
        if job.mutants.is_empty() {
            return self.check_the_suite(job).map(|()| Default::default());
        }
        let mut choice = self.choose(job)?;
        let mut judgements = self.judge_chosen(&mut choice, job, cluster)?;
        let chosen = Vec::from_iter(choice.chosen);
        self.find_lost(job, &chosen, &mut judgements)?;
        let is_no_news = |(at, judgement): &(usize, Option<Judgement>)| {
            choice.nearby.contains(at)
                && judgement.as_ref().is_some_and(|judgement| judgement.verdict.is_noticed())
        };
        let all = chosen.into_iter().zip(std::mem::take(&mut judgements.of_mutants));
        let (chosen, of_mutants) = all.filter(|judged| !is_no_news(judged)).unzip();
        Ok((chosen, Judgements { of_mutants, ..judgements }))
    }

    /// One build serves both to complete the choice and to judge.
    fn judge_chosen(
        &self,
        choice: &mut Choice,
        job: Job,
        cluster: Option<&mut Cluster>,
    ) -> Result<Judgements> {
        let engine = self.project.engine_for(job.backend);
        if cluster.is_some() && choice.needs_a_trace {
            with_session(job, engine, |session| self.complete(choice, job, session))?;
        }
        if !choice.needs_a_trace {
            let mutants: Vec<&Mutant> = choice.chosen.iter().map(|&at| job.mutants[at]).collect();
            let recalled = self
                .reuse
                .filter(|_| !mutants.is_empty())
                .map(|reuse| recall_all(reuse, job.backend, &mutants));
            let judgements = match (recalled.transpose()?.flatten(), cluster) {
                _ if mutants.is_empty() => self.check_the_suite(job).map(|()| Some(Judgements::default()))?,
                (Some(recalled), _) => Some(self.announced(&mutants, recalled)),
                (None, Some(cluster)) => Some(cluster.judge(self.project, Job { mutants: &mutants, ..job })?),
                (None, None) => None,
            };
            if let Some(judgements) = judgements {
                return Ok(judgements);
            }
        }
        with_session(job, engine, |session| {
            self.complete(choice, job, session)?;
            session.judge(&Vec::from_iter(choice.chosen.iter().copied()), &[])
        })
    }

    fn announced(&self, mutants: &[&Mutant], judgements: Judgements) -> Judgements {
        for (mutant, judgement) in mutants.iter().zip(&judgements.of_mutants) {
            judgement.iter().for_each(|own| self.observer.judged(mutant, own));
        }
        judgements
    }
}
