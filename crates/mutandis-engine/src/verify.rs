//! One mutant against the tests as they are now.

use std::time::{Duration, Instant};

use mutandis_core::backend::FindJob;
use mutandis_core::evidence::lab::{Copies, LabJob, Side, Tested};
use mutandis_core::{ErrorKind, Judgement, Mutant, Result, SourceFile, Tier};

use crate::{Job, limits, reference};

/// A lab builds the project once for both runs. Where there is none, the project's own commands do.
pub fn verify(job: Job, find: FindJob, mutant: &Mutant) -> Result<Judgement> {
    let lab = job.backend.lab(LabJob { find, cache: job.cache, flaky_tests: job.flaky_tests, copies: &job });
    let judged =
        lab.and_then(|mut lab| judge(job, mutant, |files, clock| lab.test(Side::Original, files, clock)));
    match judged {
        Err(error) if error.kind == ErrorKind::Unsupported => {
            let mut rig = job.rig()?;
            judge(job, mutant, |files, clock| rig.test(files, clock))
        }
        judged => judged.map(|judgement| Judgement { tier: Some(Tier::Compiled), ..judgement }),
    }
}

fn judge(
    job: Job,
    mutant: &Mutant,
    mut test: impl FnMut(&[SourceFile], Option<Duration>) -> Result<Tested>,
) -> Result<Judgement> {
    job.observer.step("testing the project as it is");
    let started = Instant::now();
    reference::require_a_pass(job, &test(&[], None)?)?;
    job.observer.step("testing the mutant");
    let mutated = test(&[job.edited(mutant)?], Some(limits::clock(started.elapsed())))?;
    Ok(reference::judgement(mutated.reading, &mutated.output, |test| job.flaky_tests.contains(test)))
}
