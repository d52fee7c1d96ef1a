//! The fast engine's session: stored verdicts first, then trials, and the reference engine for the rest.

use mutandis_core::backend::Placement;
use mutandis_core::{Judgement, Mutant, Result, Tier, Verdict};

use super::seat::Seat;
use super::{Ending, Trials, with_trials};
use crate::reach::Reach;
use crate::reference::Reference;
use crate::reuse::ledger::Ledger;
use crate::{Job, Judgements, Session};

struct Fast<'s, 't, 'w> {
    trials: &'s Trials<'t>,
    seats: &'s mut [Seat<'w>],
    /// It is opened on first use.
    reference: Option<Result<Reference<'t>>>,
}

pub fn with_session<T>(job: Job, work: &mut dyn FnMut(&mut dyn Session) -> Result<T>) -> Result<T> {
    with_trials(job, |trials, seats| work(&mut Fast { trials, seats, reference: None }))
}

impl Session for Fast<'_, '_, '_> {
    fn judge(&mut self, chosen: &[usize], flaky_tests: &[String]) -> Result<Judgements> {
        let trials = self.trials;
        let known = trials.ledger.iter().flat_map(Ledger::flaky_tests).chain(flaky_tests.to_vec());
        known.for_each(|test| trials.reliability.saw_flaky(&test));
        trials.store_doubts()?;
        trials.ledger.as_ref().map_or(Ok(()), |ledger| ledger.set_fallback(None))?;

        let mut endings = chosen.iter().map(|&mutant| trials.recall(mutant)).collect::<Result<Vec<_>>>()?;
        trials.try_all(self.seats, chosen, &mut endings)?;
        trials.store_doubts()?;
        let of_mutants = self.refer_the_rest(chosen, endings)?;
        Ok(Judgements { of_mutants, flaky_tests: trials.reliability.flaky(), fallback: None })
    }

    fn reach(&self) -> Option<Reach> {
        let Trials { job, coverage, .. } = self.trials;
        let all = || 0..job.mutants.len();
        let is_lasting = |&mutant: &usize| {
            self.trials.may_affect_any_test(mutant) || self.trials.unreplayed_reason(mutant).is_some()
        };
        let mut reach = Reach {
            mutants: job.mutants.iter().map(|mutant| mutant.id.clone()).collect(),
            files: all()
                .filter(|&at| at == 0 || job.mutants[at].file != job.mutants[at - 1].file)
                .map(|at| (job.mutants[at].file.clone(), at))
                .collect(),
            lasting: all().filter(is_lasting).collect(),
            tests: coverage.tests.iter().map(|(key, _)| (key.clone(), Vec::new())).collect(),
        };
        all().for_each(|mutant| coverage.covering(mutant).iter().for_each(|&test| reach.add(test, mutant)));
        Some(reach)
    }
}

impl Fast<'_, '_, '_> {
    fn refer_the_rest(
        &mut self,
        chosen: &[usize],
        endings: Vec<Option<Ending>>,
    ) -> Result<Vec<Option<Judgement>>> {
        let (trials, job) = (self.trials, self.trials.job);
        let referred = chosen.iter().zip(&endings).filter_map(|(&mutant, ending)| match ending {
            Some(Ending::Referred(reason)) => Some((job.mutants[mutant], reason)),
            _ => None,
        });
        let (mutants, reasons): (Vec<&Mutant>, Vec<&String>) = referred.unzip();
        let mut judged = Vec::new();
        if let Some(reason) = reasons.first() {
            job.observer.note(&format!(
                "the reference engine takes {} of the mutants, the first because {reason}",
                mutants.len()
            ));
            self.seats.iter_mut().try_for_each(Seat::reset)?;
            let flaky_tests = trials.reliability.flaky();
            let reference =
                self.reference.get_or_insert_with(|| Reference::open(job, mutants.len(), &flaky_tests));
            let verdicts = reference.as_mut().map_err(|error| error.clone()).and_then(|reference| {
                reference.distrust(flaky_tests);
                reference.judge(&mutants, trials.ledger.as_ref())
            });
            judged = match verdicts {
                Err(error) if !error.is_final() => {
                    vec![
                        Judgement::new(Verdict::Error, Tier::Reference).because(error.message);
                        mutants.len()
                    ]
                }
                verdicts => verdicts?,
            };
        }
        let mut judged = judged.into_iter();
        let settle = |(ending, &mutant): (Option<Ending>, &usize)| match ending? {
            Ending::Judged(judgement) => Some(trials.with_coverage(mutant, judgement)),
            Ending::Referred(_) => judged.next(),
        };
        Ok(endings.into_iter().zip(chosen).map(settle).collect())
    }
}

impl Trials<'_> {
    /// The stored verdict, if it holds. If not, the test that gave it goes first.
    fn recall(&self, index: usize) -> Result<Option<Ending>> {
        let (mutant, placement) = (self.mutant(index), self.program.placement(index));
        let Some(ledger) = &self.ledger else { return Ok(None) };
        if placement == Placement::Outside {
            return ledger.keep(mutant, None, None).map(|()| None);
        }
        let Some(entry) = ledger.entry(mutant)? else { return Ok(None) };
        let mut held = ledger.recall(mutant, &entry, placement == Placement::Woven)?;
        if let Some(last) = entry.judgement.filter(|own| own.verdict == Verdict::Uncovered && held.is_none())
            && self.is_uncovered(index)
            && self.unreplayed_reason(index).is_none()
            && ledger.has_the_last_frame
        {
            ledger.keep(mutant, Some(&last), None)?;
            held = Some(Judgement { reused: true, ..last });
        }
        entry.killer.iter().for_each(|killer| self.killers.record(mutant, killer));
        match &held {
            Some(judgement) => self.job.observer.judged(mutant, judgement),
            None => entry.killer.into_iter().for_each(|killer| self.killers.record_last(index, killer)),
        }
        Ok(held.map(Ending::Judged))
    }

    /// A run that is killed must not leave the catches of a test that it had begun to doubt.
    pub(super) fn store_doubts(&self) -> Result<()> {
        let distrust =
            |ledger: &Ledger| ledger.distrust(self.reliability.erratic(), self.reliability.flaky());
        self.ledger.as_ref().map_or(Ok(()), distrust)
    }
}
