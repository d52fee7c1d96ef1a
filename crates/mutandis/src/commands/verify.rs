//! `mutandis verify`: a run of just some mutants.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Instant;

use mutandis_core::observer::Observer;
use mutandis_core::report::{Judged, Report};
use mutandis_core::{Error, Judgement, Mutant, Operator, Result, Standing, Verdict};
use mutandis_engine::discovery::{Narrowing, Scope};
use mutandis_report::{counted, human, json, print_line};

use crate::lookup::locate;
use crate::options::{Format, Options};
use crate::project::Project;
use crate::status::Status;
use crate::{judging, output, publish};

/// With `waits`, it waits for another run that is using the folder of reports.
pub fn verify(ids: &[String], options: Options, waits: bool) -> Result<Status> {
    let (started, (mut project, last)) = (Instant::now(), Project::after_a_run(options.clone())?);
    let wanted = match (ids, &last) {
        ([], None) => json::load(&project.settings.output).map(|_| Vec::new())?,
        ([], Some(last)) => misses_of(last),
        // Finding a mutant may take a build, which the run must not take for its own.
        _ => named(ids, &Project::after_a_run(options)?.0, last.as_ref())?,
    };
    if wanted.is_empty() {
        if project.settings.format != Format::Jsonl {
            project.settings.format.print(&wanted, || "The last run has no misses.".into());
        }
        return Ok(Status::Passed);
    }
    let count = wanted.len();
    last.iter().for_each(|last| project.settings.threshold = last.run.threshold);
    narrow(&mut project, wanted, ids.is_empty())?;
    project.proves_catches = true;

    let observer = project.progress();
    output::prepare(&project.settings.output)?;
    let lock = output::take_turn(&project.settings.output, waits).ok();
    if lock.is_none() {
        observer.note("another run is using the folder of reports, so the report is not updated");
    }
    // The last run's flaky tests may be mended by now, so no verdict that rests on them is stored.
    project.settings.no_cache |= lock.is_none() || !project.flaky_tests.is_empty();
    let mut results = judging::judge(&project, None, &observer)?.timed(started);
    if results.report.run.partial {
        return Err(Error::baseline("the time limit was reached before every mutant was judged"));
    }
    let gone = count.saturating_sub(results.report.mutants.len());
    drop(observer);

    let comparable = publish::conclude(&mut results.report, &project);
    let checked = checked(&results.report, last.as_ref());
    if let Some((comparable, last)) = comparable.zip(last).filter(|_| lock.is_some()) {
        let before: HashMap<_, _> = last.mutants.iter().map(|old| (&old.mutant.id, &old.judgement)).collect();
        results
            .report
            .mutants
            .retain_mut(|new| take_its_place(&mut new.judgement, before.get(&new.mutant.id).copied()));
        (results.report.run.since, results.report.run.old_gaps) = (last.run.since, last.run.old_gaps);
        results.report.conclude(project.settings.threshold);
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
    if gone > 0 {
        return Err(Error::baseline(format!(
            "the code of {} has changed since the last run",
            counted(gone, "mutant")
        ))
        .help("use `mutandis run`, which judges the new code"));
    }
    let verdicts = || checked.iter().map(|judged| judged.judgement.verdict);
    Ok(match () {
        () if verdicts().any(|verdict| verdict == Verdict::Error) => Status::NotJudged,
        () if verdicts().all(Verdict::is_noticed) => Status::Passed,
        () => Status::Failed,
    })
}

/// Whether a new verdict belongs in the last report. A mutant that the report lacks or ignores stays so.
fn take_its_place(new: &mut Judgement, old: Option<&Judgement>) -> bool {
    new.standing = old.and_then(|old| match old.standing? {
        Standing::Changed => Some(Standing::Changed),
        _ if new.verdict.is_noticed() => Some(Standing::Untouched),
        _ => Some(Standing::Lost),
    });
    old.is_some_and(|old| old.verdict != Verdict::Ignored)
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
    let operators =
        wanted.iter().map(|mutant| mutant.operator).filter(|&operator| operator != Operator::Custom);
    project
        .settings
        .operators
        .extend(BTreeSet::from_iter(operators.map(|operator| format!("{}:all", operator.name()))));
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
