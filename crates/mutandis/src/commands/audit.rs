//! `mutandis audit`.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use mutandis_core::backend::FindJob;
use mutandis_core::report::{Engine, Judged, Report, fingerprint};
use mutandis_core::{Error, Mutant, Result, SourceFile, Verdict};
use mutandis_engine::audit::sample;
use mutandis_engine::{Job, discovery};
use mutandis_report::audit::{Audit, Check};
use mutandis_report::json;

use crate::arguments::Target;
use crate::project::Project;
use crate::status::Status;

pub fn audit(size: NonZeroUsize, seed: u64, target: Target) -> Result<Status> {
    let mut project = Project::open(target)?;
    let mut report = json::load(&project.settings.output)?;
    project.recall(&report)?;
    let files_of = |is_carried: bool| {
        let mutants = report.mutants.iter().filter(|judged| judged.judgement.carried == is_carried);
        HashSet::<&String>::from_iter(mutants.map(|judged| &judged.mutant.file))
    };
    files_of(true).difference(&files_of(false)).for_each(|&file| drop(report.files.remove(file)));
    let mut sources = Vec::new();
    for backend in project.backends.iter().map(AsRef::as_ref) {
        let own = discovery::sources(&project.root, &project.inventory, backend).0;
        report.mutants.retain(|Judged { mutant, .. }| {
            let scope = &project.scope;
            !backend.is_source(&mutant.file)
                || scope.holds_mutant(mutant, backend, &own) && scope.wants(mutant, &own)
        });
        sources.extend(own);
    }
    // No run vouches for a verdict that was carried over, since the tests may have changed before the last one.
    report.mutants.retain(|judged| !judged.judgement.carried);
    let chosen = sample(&report.mutants, size.get(), seed);
    if chosen.is_empty() {
        return Err(Error::baseline("the last run has no verdicts to check here")
            .help("check the paths, or use `mutandis run` first"));
    }
    require_unchanged(&sources, &report)?;
    let audit = Audit::new(seed, check(&project, &sources, &chosen)?);
    project.settings.format.print(&audit, || audit.render());
    Ok(match audit.disagreements {
        0 => Status::Passed,
        _ if audit.checks.iter().all(|check| check.agrees || check.reference.verdict == Verdict::Error) => {
            Status::NotJudged
        }
        _ => Status::Failed,
    })
}

/// Only files that a back end would mutate are read, whatever the report names.
fn require_unchanged(sources: &[SourceFile], report: &Report) -> Result<()> {
    let stale = |file: &str| {
        Error::input(format!("{file} has changed since the last run"))
            .help("use `mutandis run`, then audit again")
    };
    let source_of = |file: &str| sources.iter().find(|source| source.path == file);
    for (file, hash) in &report.files {
        source_of(file).filter(|source| fingerprint(source) == *hash).ok_or_else(|| stale(file))?;
    }
    for Judged { mutant, .. } in &report.mutants {
        source_of(&mutant.file)
            .and_then(|source| source.span_of(mutant))
            .ok_or_else(|| stale(&mutant.file))?;
    }
    Ok(())
}

fn check(project: &Project, sources: &[SourceFile], chosen: &[&Judged]) -> Result<Vec<Check>> {
    let observer = project.progress();
    let mut checks = Vec::new();
    for backend in project.backends.iter().map(AsRef::as_ref) {
        let own: Vec<&Judged> =
            chosen.iter().copied().filter(|judged| backend.is_source(&judged.mutant.file)).collect();
        let mutants: Vec<&Mutant> = own.iter().map(|judged| &judged.mutant).collect();
        if mutants.is_empty() {
            continue;
        }
        let judge = |job: Job, _: FindJob| mutandis_engine::judge(job, Engine::Reference);
        let verdicts =
            project.work_on(backend, sources, &mutants, &observer, judge)?.of_mutants.into_iter().flatten();
        checks.extend(
            own.into_iter().zip(verdicts).map(|(judged, reference)| Check::new(judged.clone(), reference)),
        );
    }
    Ok(checks)
}
