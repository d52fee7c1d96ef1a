//! The reference engine as the only one.

use mutandis_core::{Mutant, Result};

use super::Reference;
use crate::reuse::verdict_cache::VerdictCache;
use crate::{Job, Judgements, Session};

pub struct Whole<'a> {
    job: Job<'a>,
    fallback: Option<String>,
    /// They are opened on first use.
    open: Option<(Reference<'a>, Option<VerdictCache<'a>>)>,
}

impl<'a> Whole<'a> {
    pub fn new(job: Job<'a>, fallback: Option<String>) -> Self {
        Self { job, fallback, open: None }
    }
}

impl Session for Whole<'_> {
    fn judge(&mut self, chosen: &[usize], flaky_tests: &[String]) -> Result<Judgements> {
        let job = self.job;
        let (reference, verdict_cache) = match &mut self.open {
            Some(open) => open,
            None => {
                let (reference, mut verdict_cache) =
                    (Reference::open(job, chosen.len(), flaky_tests)?, VerdictCache::open(job, None)?);
                verdict_cache.iter_mut().try_for_each(VerdictCache::name_the_change)?;
                self.open.insert((reference, verdict_cache))
            }
        };
        let verdict_cache = verdict_cache.as_ref();
        let flaky_tests = reference
            .distrust(verdict_cache.iter().flat_map(|own| own.flaky_tests()).chain(flaky_tests.to_vec()));
        if let Some(verdict_cache) = verdict_cache {
            verdict_cache.distrust(Vec::new(), flaky_tests.clone())?;
            verdict_cache.set_fallback(self.fallback.clone())?;
        }
        let mutants: Vec<&Mutant> = chosen.iter().map(|&mutant| job.mutants[mutant]).collect();
        let recall = |mutant: &&Mutant| {
            let Some((verdict_cache, entry)) =
                verdict_cache.zip(verdict_cache.map_or(Ok(None), |own| own.entry(mutant))?)
            else {
                return Ok(None);
            };
            verdict_cache
                .recall(mutant, &entry, &Default::default())
                .inspect(|own| own.iter().for_each(|own| job.observer.judged(mutant, own)))
        };
        let mut of_mutants = mutants.iter().map(recall).collect::<Result<Vec<_>>>()?;
        let open: Vec<&Mutant> =
            mutants.iter().zip(&of_mutants).filter(|(_, own)| own.is_none()).map(|(&own, _)| own).collect();
        let judged = reference.judge(&open, verdict_cache)?;
        of_mutants.iter_mut().filter(|own| own.is_none()).zip(judged).for_each(|(own, new)| *own = Some(new));
        Ok(Judgements { of_mutants, flaky_tests, fallback: self.fallback.clone() })
    }
}
