//! From a project to its report: finding the mutants, choosing among them, and having them judged.

mod base;
mod found;
mod notes;
mod since;
mod unchanged;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, Instant};

use mutandis_core::backend::Backend;
use mutandis_core::ignores::Ignore;
use mutandis_core::observer::Observer;
use mutandis_core::process::{Alarm, check_interrupt};
use mutandis_core::report::{Confirm, Engine, Judged, Part, Report, Run, SCHEMA, Summary, fingerprint};
use mutandis_core::source::Skipped;
use mutandis_core::{Error, Judgement, Mutant, Result, SourceFile, Standing, Verdict};
use mutandis_engine::Job;
use mutandis_engine::discovery::{self, Discovered, Narrowing};
use mutandis_engine::inventory::is_a_log;
use mutandis_engine::reuse::{Digest, Reuse, Store};
use mutandis_engine::since::Changes;
use mutandis_engine::workspace::check_room;

use self::found::{pass_on_warnings, stale_ignores};
pub use self::found::{require_mutants, to_try};
use self::notes::Notes;
use crate::dask::Cluster;
use crate::project::{Next, Project};

#[derive(Clone, Copy)]
struct Judging<'a> {
    project: &'a Project,
    changes: Option<&'a Changes>,
    reuse: Option<&'a Reuse<'a>>,
    observer: &'a Notes<'a>,
}

/// What a run has found out.
pub struct Results {
    /// The caller fills in its summary.
    pub report: Report,
    /// The other mutants of the files that the run was about, each list with its file.
    pub passed_over: Vec<(SourceFile, Vec<Mutant>)>,
}

impl Results {
    /// Notes the time of a command that began at `started`.
    pub fn timed(mut self, started: Instant) -> Self {
        self.report.run.seconds = started.elapsed().as_millis() as f64 / 1000.0;
        self.report.run.test_seconds = mutandis_core::agent::time_in_tests().as_millis() as f64 / 1000.0;
        self
    }
}

/// Finds and judges the project's mutants. If the user or the time limit stops that, the report is partial.
pub fn judge(project: &Project, changes: Option<&Changes>, observer: &dyn Observer) -> Result<Results> {
    let (seconds, observer) = (project.settings.time_limit, &Notes::new(observer));
    let _alarm = (seconds > 0.0).then(|| Alarm::after(Duration::from_secs_f64(seconds)));
    let judged = judge_until_stopped(project, changes, observer);
    if judged.is_err() && check_interrupt().is_err() {
        let mut report = Judging { project, changes, reuse: None, observer }.empty_report()?;
        report.run.partial = true;
        return Ok(Results { report, passed_over: Vec::new() });
    }
    // A full disk makes builds and tests fail in many ways, and few of those name it.
    judged.map_err(|error| crate::cache().and_then(|cache| check_room(&cache)).err().unwrap_or(error))
}

fn judge_until_stopped(project: &Project, changes: Option<&Changes>, observer: &Notes) -> Result<Results> {
    let (settings, shard) = (&project.settings, project.settings.shard()?);
    let mut cluster = (!settings.dask.is_empty()).then(|| Cluster::connect(project, observer)).transpose()?;
    let store = if settings.no_cache { Store::in_memory() } else { Store::open(&settings.output, observer) }?;
    let survey = (!settings.no_cache || shard.is_some()).then(|| project.survey(&store)).transpose()?;
    let judging =
        Judging { project, changes, reuse: survey.as_ref().filter(|_| !settings.no_cache), observer };
    let mut report = judging.empty_report()?;
    if let Some(report) = judging.unchanged(&report)? {
        return Ok(Results { report, passed_over: Vec::new() });
    }

    let focus = |backend: &dyn Backend| changes?.focus(backend);
    let found = project.discover(
        Next::weaving_if(
            settings.engine == Engine::Fast && cluster.is_none() || changes.is_some(),
            judging.reuse,
        ),
        &focus,
        observer,
    )?;
    // The misses of the last run may all be gone, or be ignored by now.
    let may_be_empty = changes.is_some() || matches!(project.scope.narrowing, Narrowing::Ids(_));
    match may_be_empty {
        true => pass_on_warnings(&found, observer),
        false => require_mutants(project, &found, observer)?,
    }
    report.part = shard.zip(survey.as_ref()).map(|(shard, survey)| Part {
        shard,
        common: judging.common(survey, &found),
        positions: Vec::new(),
        sources: Vec::new(),
    });
    let (mut first, mut passed_over) = (0, Vec::new());
    for (backend, mut discovered) in found {
        let count = discovered.findings.mutants.len();
        let is_own = |(_, mutant): &(usize, Mutant)| shard.is_none_or(|shard| shard.holds(&mutant.id));
        let own = (first..).zip(std::mem::take(&mut discovered.findings.mutants)).filter(is_own).collect();
        judging.add(&mut report, backend, &discovered, own, cluster.as_mut())?;
        first += count;
        for mutants in discovered.passed_over.chunk_by(|a, b| a.file == b.file) {
            passed_over
                .extend(discovered.source_of(&mutants[0]).map(|source| (source.clone(), mutants.to_vec())));
        }
    }
    if report.run.fallback.is_some() {
        report.run.engine = Engine::Reference;
    }
    if report.run.engine == Engine::Reference {
        report.run.confirm = Confirm::Suite;
    }
    report.run.base_failure = observer.base_failure.get().cloned();
    if report.run.partial || report.run.base_failure.is_some() {
        report.run.inputs.clear();
    } else if changes.is_none() {
        report.stale_ignores = stale_ignores(project, &report)?;
        let is_ignored = |judged: &Judged| judged.judgement.verdict == Verdict::Ignored;
        if !may_be_empty && shard.is_none() && report.mutants.iter().all(is_ignored) {
            return Err(Error::baseline("the build compiles none of the chosen files as production code")
                .help("check the paths; for a build that Mutandis does not know, give --build-command and --test-command"));
        }
    }
    Ok(Results { report, passed_over })
}

impl Judging<'_> {
    fn empty_report(&self) -> Result<Report> {
        let (settings, commands) = (&self.project.settings, self.project.commands());
        let mut run = Run {
            engine: settings.engine,
            fallback: None,
            confirm: settings.confirm,
            threshold: settings.threshold,
            passed: false,
            seconds: 0.0,
            test_seconds: 0.0,
            build_command: commands.build,
            test_command: commands.test,
            python: settings.interpreter(),
            test_filter: settings.test_filter(),
            since: self.changes.map(|own| own.since.clone()),
            old_gaps: 0,
            base_failure: None,
            partial: false,
            unjudged: 0,
            settings: self.project.choices(),
            inputs: String::new(),
        };
        if let Some(Reuse { files, .. }) = self.reuse {
            let ignores: Vec<&Ignore> = self.project.rules()?.ignores.matches().map(|(own, _)| own).collect();
            run.inputs =
                Digest::of(&(files, &run.settings, run.engine, &run.since, &settings.shard, ignores)).0;
        }
        let (mutants, skipped, flaky_tests, files, stale_ignores) = Default::default();
        let summary = Summary::default();
        Ok(Report {
            schema: SCHEMA,
            summary,
            run,
            mutants,
            skipped,
            flaky_tests,
            files,
            stale_ignores,
            previous: None,
            news: None,
            partly_judged: BTreeSet::new(),
            part: None,
            sources: Vec::new(),
        })
    }

    /// Each shard may have a checkout of its own, with ignored files and logs of its own.
    fn common(&self, survey: &Reuse, found: &[(&dyn Backend, Discovered)]) -> BTreeMap<String, String> {
        let paths = discovery::paths(&self.project.root, &self.project.inventory, found[0].0, &|path| {
            !is_a_log(path)
        });
        let files: Vec<_> = paths.iter().filter_map(|path| survey.files.get_key_value(path)).collect();
        let mutants =
            found.iter().flat_map(|(_, own)| &own.findings.mutants).map(|own| (&own.id, &own.ignored_by));
        let settings =
            (self.project.choices(), self.project.settings.engine, self.changes.map(|own| &own.since.commit));
        let all = [
            ("version of Mutandis", Digest::of(&env!("CARGO_PKG_VERSION"))),
            ("settings", Digest::of(&settings)),
            ("files", Digest::of(&files)),
            ("mutants", Digest::of(&mutants.collect::<Vec<_>>())),
        ];
        all.into_iter().map(|(name, digest)| (name.to_owned(), digest.0)).collect()
    }

    /// Has one back end's mutants judged. Each comes with its place among all of the project's.
    fn add(
        &self,
        report: &mut Report,
        backend: &dyn Backend,
        discovered: &Discovered,
        own: Vec<(usize, Mutant)>,
        cluster: Option<&mut Cluster>,
    ) -> Result<()> {
        let mutants: Vec<&Mutant> =
            own.iter().map(|(_, own)| own).filter(|own| own.ignored_by.is_none()).collect();
        let standing = |mutant: &Mutant| self.standing(mutant, &discovered.sources);
        self.observer
            .set_standings(mutants.iter().filter_map(|mutant| Some((mutant.id.clone(), standing(mutant)?))));
        let judged = match mutants.is_empty() && self.changes.is_none() {
            true => Ok(Default::default()),
            false => self.project.work_on(backend, &discovered.sources, &mutants, self.observer, |job, _| {
                self.choose_and_judge(Job { reuse: self.reuse, ..job }, cluster)
            }),
        };
        let (chosen, judgements) = match judged {
            Err(_) if check_interrupt().is_err() => {
                let (chosen, judgements) = self.observer.so_far(&mutants);
                report.run.partial = true;
                report.run.unjudged += mutants.len() - chosen.len();
                (chosen, judgements)
            }
            judged => judged?,
        };
        if !mutants.is_empty() && self.project.engine_for(backend) == Engine::Reference {
            report.run.engine = Engine::Reference;
        }
        let mut verdicts = vec![None; mutants.len()];
        chosen.into_iter().zip(judgements.of_mutants).for_each(|(at, own)| verdicts[at] = Some(own));
        let is_outside = |(_, verdict): &(_, &Option<Option<Judgement>>)| matches!(verdict, Some(None));
        let outside: BTreeSet<String> =
            mutants.iter().zip(&verdicts).filter(is_outside).map(|(own, _)| own.file.clone()).collect();

        let (mut verdicts, before) = (verdicts.into_iter(), report.mutants.len());
        report.mutants.reserve_exact(own.len());
        for (position, mutant) in own {
            let judgement = match mutant.ignored_by {
                Some(_) => (!outside.contains(&mutant.file)).then_some(Judgement::IGNORED),
                None => verdicts.next().flatten().flatten(),
            };
            let Some(mut judgement) = judgement else { continue };
            judgement.standing = judgement.standing.or_else(|| standing(&mutant));
            if judgement.is_an_old_gap() {
                report.run.old_gaps += usize::from(judgement.verdict.is_unnoticed());
            } else {
                report.mutants.push(Judged { mutant, judgement });
                report.part.iter_mut().for_each(|part| part.positions.push(position));
            }
        }
        let mutated: HashSet<&String> =
            report.mutants[before..].iter().map(|judged| &judged.mutant.file).collect();
        let sources = discovered.sources.iter().filter(|source| mutated.contains(&source.path));
        report.sources.extend(sources.clone().cloned());
        report.files.extend(sources.map(|source| (source.path.clone(), fingerprint(source))));
        report.skipped.extend(discovered.findings.skipped.iter().cloned());
        let uncompiled =
            |file: &String| Skipped::file(file, "the build does not compile it as production code");
        report.skipped.extend(outside.iter().map(uncompiled));
        report.flaky_tests.extend(judgements.flaky_tests);
        report.run.fallback = report.run.fallback.take().or(judgements.fallback);
        Ok(())
    }

    /// A mutant's standing in a branch, until it is found to be lost.
    fn standing(&self, mutant: &Mutant, sources: &[SourceFile]) -> Option<Standing> {
        let is_changed = discovery::is_on(&self.changes?.lines, sources, mutant);
        Some(if is_changed { Standing::Changed } else { Standing::Untouched })
    }
}
