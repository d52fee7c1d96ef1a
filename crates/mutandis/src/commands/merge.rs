//! `mutandis merge`.

use std::collections::HashSet;
use std::path::PathBuf;

use mutandis_core::report::{Engine, Judged, Part, Report};
use mutandis_core::{Error, Judgement, Result, Tier, Verdict};
use mutandis_report::json;

use crate::arguments::Target;
use crate::judging::Results;
use crate::options::Options;
use crate::output;
use crate::project::Project;
use crate::publish::publish;
use crate::status::Status;

const AGAIN: &str = "run every shard on the same commit, with the same settings and the same N";

struct Read<'a> {
    path: &'a PathBuf,
    part: Part,
    report: Report,
}

pub fn merge(paths: &[PathBuf], options: Options) -> Result<Status> {
    let project = Project::open(Target { paths: Vec::new(), options })?;
    let settings = &project.settings;
    let mut shards = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    shards.sort_by_key(|own| own.part.shard.number);
    check(&shards)?;
    output::prepare(&settings.output)?;
    let _alone = output::lock(&settings.output)?;
    publish(Results { report: joined(shards), passed_over: Vec::new() }, &project, |_| true)
}

fn read(path: &PathBuf) -> Result<Read<'_>> {
    let help = "give the report.json of each `mutandis run --shard K/N`";
    let file = if path.is_dir() { path.join(json::FILE) } else { path.clone() };
    let mut report = json::read(&file).map_err(|error| error.help(help))?;
    let part = report.part.take().filter(|part| part.positions.len() == report.mutants.len());
    let part = part
        .ok_or_else(|| Error::input(format!("{} is not the report of a shard", file.display())).help(help))?;
    Ok(Read { path, part, report })
}

/// The shards are in order.
fn check(shards: &[Read]) -> Result<()> {
    for (first, second) in shards.iter().zip(&shards[1..]) {
        let (names, [a, b]) =
            (format!("{} and {}", first.path.display(), second.path.display()), [&first.part, &second.part]);
        if a.shard.count != b.shard.count {
            return Err(Error::input(format!(
                "{names} do not match: they are shards {} and {}",
                a.shard, b.shard
            ))
            .help(AGAIN));
        }
        if a.common != b.common {
            let what: Vec<&str> = a
                .common
                .keys()
                .filter(|own| a.common.get(*own) != b.common.get(*own))
                .map(String::as_str)
                .collect();
            return Err(
                Error::input(format!("{names} do not match in their {}", what.join(" and "))).help(AGAIN)
            );
        }
        if a.shard == b.shard {
            return Err(Error::input(format!("shard {} is repeated, in {names}", a.shard))
                .help("give each shard once"));
        }
    }
    let count = shards[0].part.shard.count;
    let missing = (1..=count)
        .filter(|&number| shards.binary_search_by_key(&number, |own| own.part.shard.number).is_err());
    match missing.take(20).map(|number| format!("{number}/{count}")).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => Ok(()),
        missing => Err(Error::input(format!("of {count} shards, these are missing: {missing}"))
            .help("run them, and give every report")),
    }
}

fn joined(shards: Vec<Read>) -> Report {
    let mut mutants: Vec<(usize, Judged)> = Vec::new();
    let reports = shards.into_iter().map(|Read { part, mut report, .. }| {
        mutants.extend(part.positions.into_iter().zip(std::mem::take(&mut report.mutants)));
        Report { sources: part.sources, ..report }
    });
    let mut whole = reports.reduce(with).expect("there is a report");
    whole.run.inputs.clear();
    mutants.sort_by_key(|&(position, _)| position);

    // Only a shard with a mutant to try in a file learns that the build leaves that file out.
    let left_out: HashSet<&String> =
        whole.skipped.iter().filter(|own| own.lines.is_none()).map(|own| &own.file).collect();
    whole.files.retain(|file, _| !left_out.contains(file));
    whole.sources.retain(|own| !left_out.contains(&own.path));
    whole.mutants =
        mutants.into_iter().map(|(_, own)| own).filter(|own| !left_out.contains(&own.mutant.file)).collect();
    for Judged { judgement, .. } in &mut whole.mutants {
        if let Some(test) = judgement.caught_by.as_ref().filter(|test| whole.flaky_tests.contains(test)) {
            let cause = format!("{test} caught it, and proved flaky in another shard");
            let error = Judgement::new(Verdict::Error, judgement.tier.unwrap_or(Tier::Reference));
            *judgement = Judgement { standing: judgement.standing, ..error.because(cause) };
        }
    }
    whole
}

fn with(mut whole: Report, other: Report) -> Report {
    if other.run.engine == Engine::Reference {
        (whole.run.engine, whole.run.confirm) = (other.run.engine, other.run.confirm);
    }
    whole.run.fallback = whole.run.fallback.or(other.run.fallback);
    whole.run.partial |= other.run.partial;
    whole.run.base_failure = whole.run.base_failure.or(other.run.base_failure);
    whole.run.old_gaps += other.run.old_gaps;
    whole.run.unjudged += other.run.unjudged;
    whole.run.test_seconds += other.run.test_seconds;
    whole.run.seconds = whole.run.seconds.max(other.run.seconds);
    whole.sources.extend(other.sources.into_iter().filter(|own| !whole.files.contains_key(&own.path)));
    whole.files.extend(other.files);
    let skipped: Vec<_> = other.skipped.into_iter().filter(|own| !whole.skipped.contains(own)).collect();
    whole.skipped.extend(skipped);
    whole.stale_ignores.retain(|own| other.stale_ignores.contains(own));
    whole.flaky_tests.extend(other.flaky_tests);
    whole.flaky_tests.sort();
    whole.flaky_tests.dedup();
    whole
}
