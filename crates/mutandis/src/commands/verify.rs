//! `mutandis verify`: a run of just some mutants.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use mutandis_core::observer::Observer;
use mutandis_core::report::{Judged, Report};
use mutandis_core::{Error, Judgement, Mutant, Operator, Result, Verdict};
use mutandis_engine::discovery::{Narrowing, Scope};
use mutandis_report::{counted, human, json, print_line};

use crate::lookup::locate;
use crate::options::{Format, Options};
use crate::project::Project;
use crate::status::Status;
use crate::{judging, output, publish};

pub fn verify(ids: &[String], options: Options) -> Result<Status> {
    let (started, (mut project, last)) = (Instant::now(), Project::after_a_run(options.clone())?);
    let wanted = match (ids, &last) {
        ([], None) => json::load(&project.settings.output).map(|_| Vec::new())?,
        ([], Some(last)) => misses_of(last),
        // Finding a mutant may take a build, which the run must not take for its own.
        _ => named(ids, &Project::after_a_run(options)?.0, last.as_ref())?,
    };
    if wanted.is_empty() {
        project.settings.format.print(&wanted, || "The last run has no misses.".into());
        return Ok(Status::Passed);
    }
    let count = wanted.len();
    narrow(&mut project, wanted, ids.is_empty())?;

    let observer = project.progress();
    output::prepare(&project.settings.output)?;
    let lock = output::lock(&project.settings.output).ok();
    if lock.is_none() {
        observer.note("another run is using the folder of reports, so the report is not updated");
    }
    // The last run's flaky tests may be mended by now, so no verdict that rests on them is stored.
    project.settings.no_cache |= lock.is_none() || !project.flaky_tests.is_empty();
    let mut results = judging::judge(&project, None, &observer)?.timed(started);
    if results.report.run.partial {
        return Err(Error::baseline("the time limit was reached before every mutant was judged"));
    }
    if let gone @ 1.. = count.saturating_sub(results.report.mutants.len()) {
        observer.note(&format!("the code of {} has changed; `mutandis run` judges it anew", counted(gone, "mutant")));
    }
    drop(observer);

    let comparable = publish::conclude(&mut results.report, &project);
    let checked = checked(&results.report, last.as_ref());
    if let Some((comparable, last)) = comparable.zip(last).filter(|_| lock.is_some()) {
        // A mutant that the report lacks or ignores stays so.
        let is_scored = |old: &&Judged| old.judgement.verdict != Verdict::Ignored;
        let scored: BTreeSet<_> = last.mutants.iter().filter(is_scored).map(|old| &old.mutant.id).collect();
        results.report.mutants.retain(|judged| scored.contains(&judged.mutant.id));
        if !results.report.mutants.is_empty() {
            let updated = comparable.updated(&results, &project);
            publish::save(updated.as_ref().unwrap_or(&results.report), &project)?;
        }
    }
    match (project.settings.format, &checked[..]) {
        (Format::Jsonl, _) => checked.iter().for_each(|judged| print_line(&json::line(judged))),
        (format, [only]) if ids.len() == 1 => format.print(only, || human::verified(&checked)),
        (format, _) => format.print(&checked, || human::verified(&checked)),
    }
    let verdicts = || checked.iter().map(|judged| judged.judgement.verdict);
    Ok(match () {
        () if verdicts().any(|verdict| verdict == Verdict::Error) => Status::NotJudged,
        () if verdicts().all(Verdict::is_noticed) => Status::Passed,
        () => Status::Failed,
    })
}

fn misses_of(last: &Report) -> Vec<Mutant> {
    let misses = last.mutants.iter().filter(|judged| judged.judgement.verdict.is_unnoticed());
    misses.map(|judged| judged.mutant.clone()).collect()
}

fn named(ids: &[String], project: &Project, last: Option<&Report>) -> Result<Vec<Mutant>> {
    let located = locate(project, last, ids, &project.progress())?;
    Ok(located.into_iter().flat_map(|located| located.mutants).collect())
}

/// Makes the project's next run one of just `wanted`. Unless they are named, they may come from older code.
fn narrow(project: &mut Project, wanted: Vec<Mutant>, are_old: bool) -> Result<()> {
    let files: BTreeSet<PathBuf> = wanted.iter().map(|mutant| mutant.file.clone().into()).collect();
    project.paths = Vec::from_iter(files);
    project.scope = Scope::new(project.paths.clone(), &[], &[])?;
    // The last run may have had other operators.
    let operators = wanted.iter().map(|mutant| mutant.operator).filter(|&operator| operator != Operator::Custom);
    project.settings.operators.extend(BTreeSet::from_iter(operators.map(|operator| format!("{}:all", operator.name()))));
    project.scope.narrowing = match are_old {
        true => Narrowing::Ids(wanted.into_iter().map(|mutant| mutant.id).collect()),
        false => Narrowing::Named(wanted),
    };
    project.is_narrow = true;
    (project.settings.shard, project.settings.dask) = Default::default();
    Ok(())
}

/// The verdicts to print. A test that has newly proved flaky may be the one that was meant to catch a mutant.
fn checked(report: &Report, last: Option<&Report>) -> Vec<Judged> {
    let is_new = |test: &&String| last.is_none_or(|last| !last.flaky_tests.contains(test));
    let flaky = report.flaky_tests.iter().find(is_new);
    let check = |Judged { mutant, judgement }: &Judged| {
        let judgement = match flaky.filter(|_| judgement.verdict == Verdict::Missed) {
            Some(test) => Judgement { verdict: Verdict::Error, ..judgement.clone() }
                .because(format!("{test} fails only some of the time")),
            None => judgement.clone(),
        };
        Judged { mutant: mutant.clone(), judgement }
    };
    report.mutants.iter().filter(|judged| judged.judgement.verdict != Verdict::Ignored).map(check).collect()
}
