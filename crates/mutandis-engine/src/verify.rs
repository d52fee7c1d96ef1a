//! One mutant against the tests as they are now.

use std::time::{Duration, Instant};

use mutandis_core::backend::{FindJob, Reading};
use mutandis_core::evidence::lab::{Copies, Side, Tested};
use mutandis_core::{Error, ErrorKind, Judgement, Mutant, Result, SourceFile, Verdict};

use crate::{Job, reference};

/// A lab builds the project once for both runs. Where there is none, or the tests fail in it, the
/// project's own commands have the last word.
pub fn verify(job: Job, find: FindJob, mutant: &Mutant) -> Result<Judgement> {
    let lab = job.lab(find);
    let is_open = lab.is_ok();
    let is_fair = |tested: &Tested| {
        let has_passed = matches!(tested.reading, Some(Reading::Passed { .. }));
        !job.workspace.policy().may_have_interfered(if has_passed { "" } else { &tested.output })
    };
    let fair = |tested| {
        Some(tested)
            .filter(is_fair)
            .ok_or_else(|| Error::unsupported("the sandbox may have changed a test's result"))
    };
    let judged = lab.and_then(|mut lab| {
        judge(job, mutant, |files, clock| lab.test(Side::Original, files, clock).and_then(fair))
    });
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
    let (edited, clock) = ([job.edited(mutant)?], Some(job.clock.limit(started.elapsed())));
    let mut judge = |files: &[SourceFile]| {
        test(files, clock).map(|tested| Judgement { tier: None, ..job.judgement(&tested) })
    };
    let first = judge(&edited)?;
    if first.verdict != Verdict::Caught {
        return Ok(first);
    }
    job.observer.step("checking that the failure repeats, and only with the mutant");
    if judge(&edited)?.verdict == Verdict::Caught && judge(&[])?.verdict == Verdict::Missed {
        return Ok(first);
    }
    let cause = format!("{} fails only some of the time", first.caught_by.as_deref().unwrap_or("the suite"));
    Ok(Judgement { verdict: Verdict::Error, caught_by: None, ..first }.because(cause))
}
