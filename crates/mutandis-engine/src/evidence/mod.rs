//! Explaining a miss: watch the site under the tests, then search for a test that catches the mutant.

mod advice;
mod confirm;
mod corpus;
mod private;
mod replay;
mod script;
mod search;
mod shrink;
mod stock;
mod suggest;
mod vary;
mod watch;

use std::time::{Duration, Instant};

use mutandis_core::backend::{FindJob, Reading};
use mutandis_core::evidence::lab::{Lab, Side, Tested};
use mutandis_core::evidence::probe::Probe;
use mutandis_core::evidence::{Diagnosis, Explanation};
use mutandis_core::{Error, ErrorKind, Mutant, Result, SourceFile, Verdict};

use self::advice::needed;
use self::watch::Watch;
use crate::{Job, reference};

/// Gives `take` the explanation of each of the job's mutants, as soon as it is ready.
pub fn explain(job: Job, find: FindJob, mut take: impl FnMut(Explanation) -> Result<()>) -> Result<()> {
    let mut lab = job.lab(find);
    for mutant in job.mutants {
        let explained = lab
            .as_mut()
            .map_err(|error| error.clone())
            .and_then(|lab| Inquiry::explain(job, lab.as_mut(), mutant));
        let mut explained = explained.or_else(|error| without_evidence(mutant, error))?;
        explained.mask_secrets();
        take(explained)?;
    }
    Ok(())
}

fn without_evidence(mutant: &Mutant, error: Error) -> Result<Explanation> {
    if error.kind != ErrorKind::Unsupported {
        return Err(error);
    }
    let mut explanation = Explanation::new(mutant, Diagnosis::Unknown);
    explanation.needed = Some(format!("{} Mutandis cannot look for one: {error}", needed(&explanation)));
    Ok(explanation)
}

struct Inquiry<'a> {
    job: Job<'a>,
    lab: &'a mut dyn Lab,
    mutant: &'a Mutant,
    source: &'a SourceFile,
    /// The file with a probe, without the mutant and with it.
    probed: [SourceFile; 2],
    clock: Duration,
}

impl<'a> Inquiry<'a> {
    fn explain(job: Job<'a>, lab: &'a mut dyn Lab, mutant: &'a Mutant) -> Result<Explanation> {
        let source = job.source_of(mutant)?;
        job.observer.step(&format!("watching {}:{} while the tests run", mutant.file, mutant.line));
        // A probe that does not compile, or that any test notices, gives way to a plainer one.
        for probe in lab.focus(source, mutant)?.into_iter().chain([Probe::default()]) {
            let probed = [None, Some(mutant)].map(|mutant| probe.render(source, mutant));
            let started = Instant::now();
            let original = lab.test(Side::Original, &probed[..1], None)?;
            let is_plain = probe.wraps.is_empty();
            if is_plain || original.reading == Some(Reading::Passed { tests: Some(0) }) {
                reference::require_a_pass(job, &original)?;
            }
            let clock = job.clock.limit(started.elapsed());
            let mut inquiry = Inquiry { job, lab: &mut *lab, mutant, source, probed, clock };
            match inquiry.verdict(&original).0 {
                Verdict::Missed => {}
                Verdict::Unviable => continue,
                _ => {
                    reference::require_a_pass(job, &lab.test(Side::Original, &[], None)?)?;
                    continue;
                }
            }
            let mut explanation = inquiry.diagnose(probe.watches.then(|| Watch::read(&original.log)))?;
            match explanation.diagnosis {
                Diagnosis::Unviable | Diagnosis::Caught if !is_plain && inquiry.is_missed_unprobed()? => {
                    continue;
                }
                Diagnosis::Unviable | Diagnosis::Caught => {}
                _ => inquiry.suggest(&mut explanation)?,
            }
            return Ok(explanation);
        }
        Err(Error::internal("the plain project was not tried"))
    }

    fn verdict(&self, tested: &Tested) -> (Verdict, Option<String>) {
        let judgement = self.job.judgement(tested);
        (judgement.verdict, judgement.caught_by)
    }

    fn is_missed_unprobed(&mut self) -> Result<bool> {
        let tested = self.lab.test(Side::Mutated, &[self.job.edited(self.mutant)?], Some(self.clock))?;
        Ok(self.verdict(&tested).0 == Verdict::Missed)
    }

    fn diagnose(&mut self, original: Option<Watch>) -> Result<Explanation> {
        let mut explanation = Explanation::new(self.mutant, Diagnosis::Unreached);
        if let Some(watch) = original.as_ref().filter(|watch| !watch.is_empty()) {
            explanation.tests = self.lab.reaching_tests(self.clock)?.unwrap_or_else(|| watch.tests());
            (explanation.inputs, explanation.is_sampled) = (watch.inputs(), watch.is_sampled);
        }
        let mutated = self.lab.test(Side::Mutated, &self.probed[1..], Some(self.clock))?;
        let verdict;
        (verdict, explanation.caught_by) = self.verdict(&mutated);
        explanation.diagnosis = match (verdict, original) {
            (Verdict::Caught | Verdict::Timeout, _) => Diagnosis::Caught,
            (Verdict::Unviable | Verdict::Error, _) => Diagnosis::Unviable,
            (_, Some(watch)) if watch.is_empty() => Diagnosis::Unreached,
            (_, None) => Diagnosis::Unknown,
            _ if self.mutant.changes_an_effect() => Diagnosis::Unchecked,
            (_, Some(original)) => {
                let mutated = Watch::read(&mutated.log);
                if original.is_surely_like(&mutated) {
                    Diagnosis::SameValue
                } else {
                    // A value that differs between two unmutated runs says nothing about the mutant.
                    let again =
                        Watch::read(&self.lab.test(Side::Original, &self.probed[..1], Some(self.clock))?.log);
                    explanation.difference = original.difference(&mutated, &again);
                    if explanation.difference.is_some() { Diagnosis::Unchecked } else { Diagnosis::Unknown }
                }
            }
        };
        Ok(explanation)
    }
}
