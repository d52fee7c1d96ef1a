//! Joining the records of all units: one mutant for each edit, however many units hold it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use mutandis_core::backend::{FindJob, Findings};
use mutandis_core::collector::Collector;
use mutandis_core::footprint::Body;
use mutandis_core::source::Skipped;
use mutandis_core::{Mutant, Result, SourceFile};

use crate::build::{Built, WRAPPER, programs};
use crate::find::order;
use crate::record::{self, Record, State};
use crate::{anchors, layout};

pub fn findings(job: &FindJob, built: &Built) -> Result<Findings> {
    let mut by_file: HashMap<&str, Vec<u64>> = HashMap::new();
    for (file, name) in built.records.iter().flat_map(|record| &record.proposals) {
        let names = by_file.entry(file).or_default();
        names.extend((!names.contains(name)).then_some(name));
    }
    let mut findings = Findings::default();
    let test_programs = programs::main_files(job.sources, built);
    let has_cases = |source: &SourceFile| {
        built.records.iter().any(|record| record.has_a_framework && record.source == source.path)
            && layout::defines_cases(source)
    };
    for source in
        job.sources.iter().filter(|source| layout::is_written_for_production(source) && !has_cases(source))
    {
        if test_programs.contains(source.path.as_str()) {
            findings.skipped.push(Skipped::file(&source.path, "the build runs it as a test"));
        } else if let Some(reason) = unfit(source, built) {
            findings.skipped.push(Skipped::file(&source.path, reason));
        } else if let Some(names) = by_file.get(source.path.as_str()) {
            let mut changes = BTreeMap::new();
            for &name in names {
                for proposal in record::load_proposals(&built.workdir.home.join(WRAPPER), name)? {
                    changes.entry(order(&proposal)).or_insert(proposal);
                }
            }
            let mut collector = Collector::new(source, &layout::comments(source), job.selection, job.rules);
            findings.warnings.extend(collector.warnings());
            findings.mutants.extend(changes.into_values().filter_map(|proposal| collector.collect(proposal)));
        }
    }
    for record in &built.records {
        let new: Vec<_> =
            record.skipped.iter().filter(|skipped| !findings.skipped.contains(skipped)).cloned().collect();
        findings.skipped.extend(new);
        let plain = |reason| {
            format!("{} cannot be woven, so each of its mutants needs a build: {reason}", record.source)
        };
        findings.warnings.extend(
            record
                .trouble
                .as_ref()
                .filter(|_| !record.changes.is_empty() || record.skipped.is_empty())
                .map(plain),
        );
    }
    Ok(findings)
}

fn unfit(source: &SourceFile, built: &Built) -> Option<&'static str> {
    let is_seen =
        built.records.iter().flat_map(|record| &record.seen).any(|seen| seen.contains_key(&source.path));
    match std::fs::read(built.workdir.project.join(&source.path)) {
        bytes if bytes.as_deref().ok() != Some(&source.encode(&source.text)) => Some("the build rewrites it"),
        _ if is_seen => None,
        _ if built.is_read(&source.path) => Some("the build reads it, and compiles at most a copy of it"),
        _ => layout::is_unit(source.path.as_ref()).then_some("the build does not compile it"),
    }
}

pub fn key(mutant: &Mutant) -> u64 {
    record::key(&mutant.file, &(mutant.start..mutant.end), &mutant.replacement)
}

/// A mutant is woven only if it is in every unit that holds its code: the linker may pick any copy.
/// `copied` are the paths of the sources that the build makes other files from.
pub fn states(
    mutants: &[&Mutant],
    sources: &[SourceFile],
    built: &Built,
    copied: &BTreeSet<String>,
) -> Vec<State> {
    let anchors = anchors::keys(built);
    let at_best = |mutant: &&Mutant| match () {
        () if copied.contains(&mutant.file) => {
            State::Alone("the build makes other files from its source".into())
        }
        () if anchors.contains(&key(mutant)) => {
            State::Alone("it may drop another unit from the program".into())
        }
        () => State::Woven,
    };
    let mut states: Vec<State> = mutants.iter().map(at_best).collect();
    let keys: Vec<u64> = mutants.iter().map(|mutant| key(mutant)).collect();
    let sources: HashMap<&str, &SourceFile> =
        sources.iter().map(|source| (source.path.as_str(), source)).collect();
    let in_text = |mutant: &&Mutant| {
        let source = sources[mutant.file.as_str()];
        source.text_offset(mutant.start)..source.text_offset(mutant.end)
    };
    let edits = Vec::from_iter(mutants.iter().map(in_text));
    let mut by_file: HashMap<&str, Vec<usize>> = HashMap::new();
    mutants
        .iter()
        .enumerate()
        .for_each(|(index, mutant)| by_file.entry(&mutant.file).or_default().push(index));
    for record in &built.records {
        let own: HashMap<u64, &State> =
            record.changes.iter().map(|noted| (noted.key, &noted.state)).collect();
        let is_held = |file: &str| record.seen.as_ref().is_none_or(|seen| seen.contains_key(file));
        for &index in by_file.iter().filter(|(file, _)| is_held(file)).flat_map(|(_, indices)| indices) {
            let state = match own.get(&keys[index]) {
                Some(state)
                    if state.has_a_switch() && built.history.run_by_the_build.contains(&record.id) =>
                {
                    State::Alone("the build runs its code".into())
                }
                Some(&state) => state.clone(),
                None if record.may_hold(&mutants[index].file, &edits[index]) => {
                    State::Alone(format!("{} holds its code in another form", record.source))
                }
                None => continue,
            };
            states[index] = state.max(states[index].clone());
        }
    }
    states
}

/// A body is marked if it is so in every unit that holds it, and the build neither runs nor reads it.
pub fn bodies(source: &SourceFile, built: &Built) -> Vec<Body> {
    let may_hold = |record: &&Record| record.seen.as_ref().is_none_or(|seen| seen.contains_key(&source.path));
    let records: Vec<&Record> = built.records.iter().filter(may_hold).collect();
    let body = |(index, range): (usize, Range<usize>)| {
        let mut holders = records.iter().filter(|record| record.may_hold(&source.path, &range)).peekable();
        let marks = |record: &&Record| {
            !built.history.run_by_the_build.contains(&record.id)
                && record.marked.get(&source.path).is_some_and(|marked| marked.contains(&index))
        };
        let is_marked = holders.peek().is_some() && holders.all(marks) && !built.is_read(&source.path);
        Body { range, is_marked }
    };
    crate::bodies::written(&source.text).into_iter().enumerate().map(body).collect()
}
