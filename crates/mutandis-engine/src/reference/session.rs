//! The reference engine as the only one.

use mutandis_core::{Mutant, Result};

use super::Reference;
use crate::reuse::ledger::Ledger;
use crate::{Job, Judgements, Session};

pub struct Whole<'a> {
    job: Job<'a>,
    fallback: Option<String>,
    /// They are opened on first use.
    open: Option<(Reference<'a>, Option<Ledger<'a>>)>,
}

impl<'a> Whole<'a> {
    pub fn new(job: Job<'a>, fallback: Option<String>) -> Self {
        Self { job, fallback, open: None }
    }
}

impl Session for Whole<'_> {
    fn judge(&mut self, chosen: &[usize], flaky_tests: &[String]) -> Result<Judgements> {
        let job = self.job;
        let (reference, ledger) = match &mut self.open {
            Some(open) => open,
            None => {
                let (reference, mut ledger) =
                    (Reference::open(job, chosen.len(), flaky_tests)?, Ledger::open(job, None)?);
                ledger.iter_mut().try_for_each(Ledger::name_the_change)?;
                self.open.insert((reference, ledger))
            }
        };
        let ledger = ledger.as_ref();
        let flaky_tests =
            reference.distrust(ledger.iter().flat_map(|own| own.flaky_tests()).chain(flaky_tests.to_vec()));
        if let Some(ledger) = ledger {
            ledger.distrust(Vec::new(), flaky_tests.clone())?;
            ledger.set_fallback(self.fallback.clone())?;
        }
        let mutants: Vec<&Mutant> = chosen.iter().map(|&mutant| job.mutants[mutant]).collect();
        let recall = |mutant: &&Mutant| {
            let Some((ledger, entry)) = ledger.zip(ledger.map_or(Ok(None), |own| own.entry(mutant))?) else {
                return Ok(None);
            };
            ledger
                .recall(mutant, &entry, None)
                .inspect(|own| own.iter().for_each(|own| job.observer.judged(mutant, own)))
        };
        let mut of_mutants = mutants.iter().map(recall).collect::<Result<Vec<_>>>()?;
        let open: Vec<&Mutant> =
            mutants.iter().zip(&of_mutants).filter(|(_, own)| own.is_none()).map(|(&own, _)| own).collect();
        let judged = reference.judge(&open, ledger)?;
        of_mutants.iter_mut().filter(|own| own.is_none()).zip(judged).for_each(|(own, new)| *own = Some(new));
        Ok(Judgements { of_mutants, flaky_tests, fallback: self.fallback.clone() })
    }
}
