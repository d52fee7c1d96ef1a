//! What a new report takes from the one that it replaces: the news, and the verdicts that a narrower run leaves alone.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use mutandis_core::report::{Confirm, Judged, News, Report, fingerprint};
use mutandis_core::{Judgement, Mutant, MutantId, SourceFile};
use mutandis_engine::discovery::Narrowing;
use mutandis_report::json;

use crate::exports;
use crate::judging::Results;
use crate::project::Project;

pub struct LastReport(Report);

/// The report of a branch's changes, or of a shard, says nothing about the mutants that it lacks.
fn is_general(report: &Report) -> bool {
    report.run.since.is_none() && report.part.is_none()
}

impl LastReport {
    /// There is none unless both reports are about the same suite, and the new one is general. `new` has its secrets masked.
    pub fn before(new: &Report, project: &Project) -> Option<Self> {
        let last = json::load(&project.settings.output).ok().filter(|_| is_general(new));
        last.filter(|last| last.run.has_the_suite_of(&new.run) && last.part.is_none()).map(Self)
    }

    pub fn news(&self, new: &Report) -> News {
        let last = &self.0;
        let before: HashMap<&MutantId, _> =
            last.mutants.iter().map(|judged| (&judged.mutant.id, judged.judgement.verdict)).collect();
        let is_new_code = |file: &String| match last.files.get(file) {
            _ if !is_general(last) || last.run.partial => false,
            Some(hash) => new.files.get(file) != Some(hash) || last.partly_judged.contains(file),
            None => last.run.settings == new.run.settings,
        };
        let mut news = News::default();
        for Judged { mutant, judgement } in &new.mutants {
            let (before, now) = (before.get(&mutant.id), judgement.verdict);
            if now.is_noticed() && before.is_some_and(|before| before.is_unnoticed()) {
                news.fixed.push(mutant.id.clone());
            } else if now.is_unnoticed()
                && before.map_or(is_new_code(&mutant.file), |before| before.is_noticed())
            {
                news.new.push(mutant.id.clone());
            }
        }
        news
    }

    /// The last report with the verdicts of a narrower run. It is absent if that run leaves nothing else in it.
    pub fn updated(self, results: &Results, project: &Project) -> Option<Report> {
        let (mut last, new) = (self.0, &results.report);
        if !project.is_narrow || new.run.since != last.run.since {
            return None;
        }
        exports::find_sources(project, &mut last).ok()?;
        let judged_again: HashSet<&MutantId> = new.mutants.iter().map(|judged| &judged.mutant.id).collect();
        let moved: HashMap<&MutantId, &Mutant> = results
            .passed_over
            .iter()
            .flat_map(|(_, mutants)| mutants)
            .map(|mutant| (&mutant.id, mutant))
            .collect();
        let current = new.sources.iter().chain(results.passed_over.iter().map(|(source, _)| source));
        let current: HashMap<&String, &SourceFile> = current.map(|source| (&source.path, source)).collect();
        // The last report keeps a file as it was, unless this run has looked at it and found it changed.
        let is_outdated = |(file, hash): &(&String, &String)| match current.get(*file) {
            Some(source) => fingerprint(source) != **hash,
            None => project.scope.holds(file) && !new.run.partial || !project.root.join(file).exists(),
        };
        let outdated: HashSet<String> =
            last.files.iter().filter(is_outdated).map(|(file, _)| file.clone()).collect();

        let is_judged_whole = |file: &str| {
            let is_whole =
                matches!(&project.scope.narrowing, Narrowing::Lines(lines) if !lines.0.contains_key(file));
            is_whole && !new.run.partial && project.paths.iter().any(|path| Path::new(file).starts_with(path))
        };
        last.mutants.retain(|judged| !is_judged_whole(&judged.mutant.file));
        last.partly_judged.extend(outdated.iter().cloned());
        last.partly_judged.retain(|file| !is_judged_whole(file) && project.root.join(file).exists());

        let carry = |Judged { mutant, judgement }: Judged| {
            let mutant =
                if outdated.contains(&mutant.file) { (*moved.get(&mutant.id)?).clone() } else { mutant };
            let judgement = Judgement { carried: true, reused: false, ..judgement };
            (!judged_again.contains(&mutant.id)).then_some(Judged { mutant, judgement })
        };
        let mut mutants: Vec<Judged> =
            std::mem::take(&mut last.mutants).into_iter().filter_map(carry).collect();
        if mutants.is_empty() {
            return None;
        }
        mutants.extend(new.mutants.iter().cloned());
        mutants.sort_by(|a, b| (&a.mutant.file, a.mutant.start).cmp(&(&b.mutant.file, b.mutant.start)));

        let kept = last.sources.iter().map(|source| (&source.path, source));
        let all: HashMap<&String, &SourceFile> = kept.chain(current).collect();
        let files = mutants.chunk_by(|a, b| a.mutant.file == b.mutant.file).map(|same| &same[0].mutant.file);
        let sources: Vec<SourceFile> = files.filter_map(|file| all.get(file).copied().cloned()).collect();
        last.skipped.retain(|skipped| {
            !project.scope.holds(&skipped.file) && project.root.join(&skipped.file).exists()
        });
        last.skipped.extend(new.skipped.iter().cloned());
        last.flaky_tests.clone_from(&new.flaky_tests);
        let mut run = new.run.clone();
        (run.settings, run.inputs) = (last.run.settings, String::new());
        (run.partial, run.unjudged) = (run.partial || last.run.partial, run.unjudged.max(last.run.unjudged));
        if last.run.confirm == Confirm::Covering {
            run.confirm = Confirm::Covering;
        }
        let mut report = Report {
            run,
            mutants,
            files: sources.iter().map(|source| (source.path.clone(), fingerprint(source))).collect(),
            sources,
            previous: None,
            news: new.news.clone(),
            ..last
        };
        report.conclude(project.settings.threshold);
        Some(report)
    }
}
