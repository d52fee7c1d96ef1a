//! `mutandis run`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Instant;

use mutandis_core::backend::{Backend, TestFilter};
use mutandis_core::ignores::Ignore;
use mutandis_core::observer::Observer;
use mutandis_core::report::{Confirm, Engine, Judged, Report, Run, SCHEMA, Summary, fingerprint};
use mutandis_core::source::Skipped;
use mutandis_core::{Error, Judgement, Mutant, Result, Verdict};
use mutandis_engine::Judgements;
use mutandis_engine::discovery::Discovered;
use mutandis_report::jsonl::Event;
use mutandis_report::progress::{Progress, Stream};
use mutandis_report::{human, json, print_line};

use crate::arguments::Target;
use crate::history;
use crate::options::Format;
use crate::project::Project;
use crate::status::Status;

pub fn run(target: Target) -> Result<Status> {
    let project = Project::open(target)?;
    let format = project.settings.format;
    let mut report = judge(
        &project,
        &Progress::new(if format == Format::Jsonl { Stream::Jsonl } else { Stream::Nothing }),
    )?;
    report.previous = history::record(&project, &report)?;
    json::save(&report, &project.settings.output)?;
    match format {
        Format::Human => print_line(&human::render(&report)),
        Format::Json => print_line(&json::render(&report)),
        Format::Jsonl => {
            for judged in report.mutants.iter().filter(|judged| judged.judgement.verdict == Verdict::Ignored)
            {
                Event::Mutant { mutant: &judged.mutant, judgement: Some(&judged.judgement) }.print();
            }
            Event::summary(&report).print();
        }
    }
    Ok(match report.summary {
        Summary { error: 1.., .. } | Summary { score: None, .. } => Status::NotJudged,
        _ if report.run.passed => Status::Passed,
        _ => Status::Failed,
    })
}

fn judge(project: &Project, observer: &dyn Observer) -> Result<Report> {
    let started = Instant::now();
    let settings = &project.settings;
    let found = project.discover(settings.engine == Engine::Fast, observer)?;
    require_mutants(project, &found, observer)?;
    let commands = project.commands();
    let mut report = Report {
        schema: SCHEMA,
        summary: Summary::default(),
        run: Run {
            engine: settings.engine,
            fallback: None,
            confirm: settings.confirm,
            threshold: settings.threshold,
            passed: false,
            seconds: 0.0,
            build_command: commands.build.clone(),
            test_command: commands.test.clone(),
            python: settings.interpreter(),
            test_filter: settings.test_filter(),
        },
        mutants: Vec::new(),
        skipped: Vec::new(),
        flaky_tests: Vec::new(),
        files: BTreeMap::new(),
        stale_ignores: Vec::new(),
        previous: None,
    };
    for (backend, discovered) in &found {
        let mutants = to_try(discovered);
        let judgements = if mutants.is_empty() {
            Judgements::default()
        } else {
            let is_woven = !commands.are_given() || backend.weaves_with_commands();
            let engine = if is_woven { settings.engine } else { Engine::Reference };
            if engine == Engine::Reference {
                report.run.engine = engine;
            }
            project.work_on(*backend, &discovered.sources, &mutants, observer, |job, _| {
                mutandis_engine::judge(job, engine)
            })?
        };
        add(&mut report, discovered, judgements);
    }
    if report.run.fallback.is_some() {
        report.run.engine = Engine::Reference;
    }
    if report.run.engine == Engine::Reference {
        report.run.confirm = Confirm::Suite;
    }
    report.stale_ignores = stale_ignores(project, &report)?;
    report.summary = Summary::of(report.mutants.iter().map(|judged| judged.judgement.verdict));
    report.run.passed = report.summary.error == 0 && report.summary.reaches(settings.threshold);
    report.run.seconds = started.elapsed().as_millis() as f64 / 1000.0;
    Ok(report)
}

/// Passes on what discovery has to say, and stops if the settings leave nothing to do.
pub fn require_mutants(
    project: &Project,
    found: &[(&dyn Backend, Discovered)],
    observer: &dyn Observer,
) -> Result<()> {
    found
        .iter()
        .flat_map(|(_, discovered)| &discovered.findings.warnings)
        .for_each(|warning| observer.note(warning));
    if found.iter().all(|(_, discovered)| to_try(discovered).is_empty()) {
        let skipped = found.iter().flat_map(|(_, discovered)| &discovered.findings.skipped);
        let help = match skipped.inspect(|skipped| observer.note(&human::skipped(skipped))).count() {
            0 if found.iter().any(|(_, discovered)| !discovered.findings.mutants.is_empty()) => {
                "all of them are ignored; `mutandis list` says by what"
            }
            0 => {
                "Mutandis mutates Java, Kotlin, Python, C and C++ production code; check the paths, --only, --exclude and --operators"
            }
            _ => "the notes above say what was left out, and why",
        };
        let message = format!("there are no mutants to try in {}", project.root.display());
        return Err(Error::baseline(message).help(help));
    }
    let can_filter = |(backend, own): &(&dyn Backend, _)| backend.filters_tests() && !to_try(own).is_empty();
    if project.settings.test_filter() != TestFilter::default() && !found.iter().any(can_filter) {
        return Err(Error::input("tests can be chosen by name or tag only in a Gradle or Maven build")
            .help("give a --test-command that runs the ones you want"));
    }
    Ok(())
}

/// An ignore in a file that could not be read may still be of use.
fn stale_ignores(project: &Project, report: &Report) -> Result<Vec<Ignore>> {
    let is_unread =
        |ignore: &Ignore| report.skipped.iter().any(|skipped| Some(&skipped.file) == ignore.file.as_ref());
    let unmatched =
        project.rules()?.ignores.matches().filter(|(ignore, ids)| ids.is_empty() && !is_unread(ignore));
    Ok(unmatched.map(|(ignore, _)| ignore.clone()).collect())
}

pub fn to_try(discovered: &Discovered) -> Vec<&Mutant> {
    discovered.findings.mutants.iter().filter(|mutant| mutant.ignored_by.is_none()).collect()
}

fn add(report: &mut Report, discovered: &Discovered, judgements: Judgements) {
    let mut verdicts = judgements.of_mutants.into_iter();
    let mut outside = BTreeSet::new();
    for mutant in &discovered.findings.mutants {
        match if mutant.ignored_by.is_some() { Some(Judgement::IGNORED) } else { verdicts.next().flatten() } {
            Some(judgement) => report.mutants.push(Judged { mutant: mutant.clone(), judgement }),
            None => drop(outside.insert(&mutant.file)),
        }
    }
    report.mutants.retain(|judged| !outside.contains(&judged.mutant.file));
    let mutated: HashSet<&String> = report.mutants.iter().map(|judged| &judged.mutant.file).collect();
    let sources = discovered.sources.iter().filter(|source| mutated.contains(&source.path));
    report.files.extend(sources.map(|source| (source.path.clone(), fingerprint(source))));
    report.skipped.extend(discovered.findings.skipped.iter().cloned());
    report.skipped.extend(
        outside
            .into_iter()
            .map(|file| Skipped::file(file, "the build does not compile it as production code")),
    );
    report.flaky_tests.extend(judgements.flaky_tests);
    report.run.fallback = report.run.fallback.take().or(judgements.fallback);
}
