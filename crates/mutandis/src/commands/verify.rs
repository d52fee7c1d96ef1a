//! `mutandis verify`.

use mutandis_core::report::Judged;
use mutandis_core::{Result, Verdict};
use mutandis_report::human;

use crate::lookup::{Located, locate_one};
use crate::options::Options;
use crate::project::Project;
use crate::status::Status;

pub fn verify(id: &str, options: Options) -> Result<Status> {
    let (project, last) = Project::after_a_run(options)?;
    let observer = project.progress();
    let Located { backend, sources, mut mutants } = locate_one(&project, last.as_ref(), id, &observer)?;
    let mutant = mutants.remove(0);
    let mut judgement = project.work_on(backend, &sources, &[&mutant], &observer, |job, find| {
        mutandis_engine::verify::verify(job, find, &mutant)
    })?;
    drop(observer);
    judgement.mask_secrets();
    let judged = Judged { mutant, judgement };
    project.settings.format.print(&judged, || human::verified(&judged));
    Ok(match judged.judgement.verdict {
        Verdict::Error => Status::NotJudged,
        verdict if verdict.is_noticed() => Status::Passed,
        _ => Status::Failed,
    })
}
