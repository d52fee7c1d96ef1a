//! One mutant against the tests as they are now.

use std::time::{Duration, Instant};

use mutandis_core::backend::FindJob;
use mutandis_core::evidence::lab::{Copies, LabJob, Side, Tested};
use mutandis_core::{ErrorKind, Judgement, Mutant, Result, SourceFile};

use crate::{Job, limits, reference};

/// A lab builds the project once for both runs. Where there is none, or the tests fail in it, the
/// project's own commands have the last word.
pub fn verify(job: Job, find: FindJob, mutant: &Mutant) -> Result<Judgement> {
    let lab = job.backend.lab(LabJob { find, cache: job.cache, flaky_tests: job.flaky_tests, copies: &job });
    let is_open = lab.is_ok();
    let judged =
        lab.and_then(|mut lab| judge(job, mutant, |files, clock| lab.test(Side::Original, files, clock)));
    match judged {
        Err(error)
            if error.kind == ErrorKind::Unsupported || is_open && error.kind == ErrorKind::Baseline =>
        {
            let mut rig = job.rig()?;
            judge(job, mutant, |files, clock| rig.test(files, clock))
        }
        judged => judged,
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
    let judgement =
        reference::judgement(mutated.reading, &mutated.output, |test| job.flaky_tests.contains(test));
    Ok(Judgement { tier: None, ..judgement })
}
