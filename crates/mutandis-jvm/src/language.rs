//! The two languages, and finding and planning the mutants of both.

use std::collections::HashMap;
use std::path::Path;

use mutandis_core::backend::{Findings, WeaveJob};
use mutandis_core::source::Skipped;
use mutandis_core::suppression::Rules;
use mutandis_core::{Mutant, Result, Selection, SourceFile, Strength};
use serde::{Deserialize, Serialize};

use crate::java::analyser::Analyser;
use crate::java::fields::{self, Readers};
use crate::woven::Plan;
use crate::{java, kotlin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    Java,
    Kotlin,
}

impl Language {
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()? {
            "java" => Some(Self::Java),
            "kt" => Some(Self::Kotlin),
            _ => None,
        }
    }

    pub fn among(self, sources: &[SourceFile]) -> Vec<&SourceFile> {
        sources.iter().filter(|source| Self::of(&source.path) == Some(self)).collect()
    }
}

/// Mutants, each with what its operator proposed.
pub struct Found<Candidate> {
    pub mutants: Vec<(Mutant, Candidate)>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

impl<Candidate> Default for Found<Candidate> {
    fn default() -> Self {
        Self { mutants: Vec::new(), skipped: Vec::new(), warnings: Vec::new() }
    }
}

impl<Candidate> Found<Candidate> {
    fn add_to(self, findings: &mut Findings) {
        findings.mutants.extend(self.mutants.into_iter().map(|(mutant, _)| mutant));
        findings.skipped.extend(self.skipped);
        findings.warnings.extend(self.warnings);
    }

    /// By file, the candidates of `wanted`, each with its index there.
    fn numbered(&self, wanted: &[&Mutant]) -> HashMap<&str, Vec<(usize, &Candidate)>> {
        let numbers: HashMap<_, _> = wanted.iter().zip(0..).map(|(mutant, at)| (&mutant.id, at)).collect();
        let mut by_file: HashMap<&str, Vec<_>> = HashMap::new();
        for (mutant, candidate) in &self.mutants {
            let numbered = numbers.get(&mutant.id).map(|&number| (number, candidate));
            by_file.entry(&mutant.file).or_default().extend(numbered);
        }
        by_file
    }
}

pub fn find(
    analyser: &Analyser,
    sources: &[SourceFile],
    selection: &Selection,
    rules: &Rules,
) -> Result<Findings> {
    let mut findings = Findings::default();
    let files = Language::Java.among(sources);
    java::find::find(&files, &analyser.trees(&files)?, selection, rules).add_to(&mut findings);
    kotlin::find::find(&Language::Kotlin.among(sources), selection, rules).add_to(&mut findings);
    findings.mutants.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(findings)
}

/// By file, how to weave the job's mutants. A mutant's switch is its index there. `is_woven` says whether the build has
/// compiled a file just as it is given here.
pub fn plans(
    analyser: &Analyser,
    job: WeaveJob,
    readers: &Readers,
    is_woven: impl Fn(&SourceFile) -> bool,
) -> Result<HashMap<String, Plan>> {
    let (all, rules, sources, wanted) =
        (Selection::set(Strength::All), Rules::default(), job.sources, job.mutants);

    let files = Language::Java.among(sources);
    let trees = analyser.trees(&files)?;
    let found = java::find::find(&files, &trees, &all, &rules);
    let by_file = found.numbered(wanted);
    let (mut woven, mut java_plans) = (Vec::new(), Vec::new());
    let with_readers =
        files.iter().copied().chain(&readers.sources).zip(readers.trees.as_ref().unwrap_or(&trees).iter());
    for (at, (source, tree)) in with_readers.enumerate().filter(|(_, (source, _))| is_woven(source)) {
        let Ok(tree) = tree else { continue };
        let (path, mutants) =
            (&source.path, by_file.get(source.path.as_str()).map_or(&[][..], Vec::as_slice));
        java_plans.push(if at < files.len() {
            java::weave::plan(path, tree, mutants)
        } else {
            Plan::default()
        });
        woven.push(fields::File { path, tree, mutants });
    }
    fields::weave_at_reads(&woven, &job.workdir.project, &mut java_plans);
    let mut plans: HashMap<String, Plan> =
        woven.iter().map(|file| file.path.to_owned()).zip(java_plans).collect();

    let files = Language::Kotlin.among(sources);
    let found = kotlin::find::find(&files, &all, &rules);
    let by_file = found.numbered(wanted);
    for source in files {
        let mutants = by_file.get(source.path.as_str()).map_or(&[][..], Vec::as_slice);
        plans.insert(source.path.clone(), kotlin::weave::plan(&source.path, &source.text, mutants));
    }
    Ok(plans)
}
