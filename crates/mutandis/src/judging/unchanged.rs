//! A run with nothing new, which need not even look for mutants.

use mutandis_core::observer::Observer;
use mutandis_core::report::Report;
use mutandis_core::{Judgement, Mutant, Result};
use mutandis_engine::recall_all;
use mutandis_report::json;

use super::Judging;
use crate::exports;

impl Judging<'_> {
    /// The last report, if it has the mutants that `new` would get and the store still vouches for every verdict.
    pub(super) fn unchanged(&self, new: &Report) -> Result<Option<Report>> {
        let Some(reuse) = self.reuse else { return Ok(None) };
        let last = json::load(&self.project.settings.output).ok();
        let Some(mut last) = last.filter(|own| own.run.inputs == new.run.inputs) else { return Ok(None) };
        let mut recalled = Vec::new();
        for backend in &self.project.backends {
            let is_own = |mutant: &Mutant| mutant.ignored_by.is_none() && backend.is_source(&mutant.file);
            let (places, mutants): (Vec<usize>, Vec<&Mutant>) =
                last.mutants.iter().map(|own| &own.mutant).enumerate().filter(|(_, own)| is_own(own)).unzip();
            if !mutants.is_empty() {
                let Some(judgements) = recall_all(reuse, backend.as_ref(), &mutants)? else {
                    return Ok(None);
                };
                recalled.extend(places.into_iter().zip(judgements.of_mutants));
            }
        }
        // Under `--since`, the verdicts have had a part in choosing what the report holds.
        let is_the_same = |(place, judgement): &(usize, Option<Judgement>)| {
            judgement
                .as_ref()
                .is_some_and(|judgement| judgement.verdict == last.mutants[*place].judgement.verdict)
        };
        let is_whole = !recalled.is_empty() && recalled.iter().all(is_the_same);
        if !is_whole || exports::find_sources(self.project, &mut last).is_err() {
            return Ok(None);
        }
        for (place, judgement) in recalled.into_iter().filter_map(|(place, own)| Some((place, own?))) {
            let judged = &mut last.mutants[place];
            judged.judgement = Judgement { standing: judged.judgement.standing, ..judgement };
            self.observer.set_standings(
                judged.judgement.standing.map(|standing| (judged.mutant.id.clone(), standing)),
            );
            if !judged.judgement.is_lost() {
                self.observer.judged(&judged.mutant, &judged.judgement);
            }
        }
        last.run.python = new.run.python.clone();
        Ok(Some(last))
    }
}
