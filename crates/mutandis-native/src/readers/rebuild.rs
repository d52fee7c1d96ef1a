//! Finding out whether edits to the sources that a build reads change what it makes.
//!
//! Most readers take only a version or a list of includes. So the built copy gets many edits at once, which
//! compilers do not see, and is built again. Any file that then differs is the work of a reader.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use mutandis_core::backend::WeaveJob;
use mutandis_core::{Error, Mutant, Result, SourceFile};

use super::twins;
use crate::build::{Built, Phase, files};

/// Files and folders in which build tools keep notes for themselves, by their names or extensions.
const NOTES: &[&str] =
    &["CMakeFiles", "meson-logs", "meson-private", ".ninja_log", ".ninja_deps", "log", "gch", "pch"];

/// A source, with its mutants in sets that do not overlap.
struct Suspect<'a> {
    source: &'a SourceFile,
    layers: Vec<Vec<&'a Mutant>>,
}

impl<'a> Suspect<'a> {
    fn new(source: &'a SourceFile, mutants: &[&'a Mutant]) -> Self {
        let mut mutants: Vec<_> =
            mutants.iter().copied().filter(|mutant| mutant.file == source.path).collect();
        mutants.sort_by_key(|mutant| mutant.start);
        let mut layers: Vec<Vec<&Mutant>> = Vec::new();
        for mutant in mutants {
            match layers.iter_mut().find(|layer| layer.last().is_some_and(|last| last.end < mutant.start)) {
                Some(layer) => layer.push(mutant),
                None => layers.push(vec![mutant]),
            }
        }
        Self { source, layers }
    }
}

type Contents = BTreeMap<PathBuf, blake3::Hash>;

struct Rebuilds<'a> {
    built: &'a Built,
    phase: Phase,
    sources: &'a [SourceFile],
    /// What the first build has made.
    first: Contents,
}

/// The paths of the sources whose mutants change what the build makes, other than through a compiler.
pub fn sources_that_matter(job: WeaveJob, built: &Built) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for phase in [Phase::Configuring, Phase::Building] {
        let is_suspect =
            |source: &&SourceFile| built.is_read_in(phase, &source.path) && !found.contains(&source.path);
        let suspects = job.sources.iter().filter(is_suspect).map(|source| Suspect::new(source, job.mutants));
        let suspects: Vec<_> = suspects.filter(|file| !file.layers.is_empty()).collect();
        if suspects.is_empty() {
            continue;
        }
        job.observer.step("checking what the build does with the sources that it reads");
        let first = contents(&built.workdir.project);
        found.extend(Rebuilds { built, phase, sources: job.sources, first }.among(&suspects)?);
        twins::make(&built.workdir, job.sources, &[])?;
        if phase == Phase::Configuring && !built.repeat(phase, &[])? || !built.repeat(Phase::Building, &[])? {
            return Err(Error::unsupported("the build does not pass a second time"));
        }
    }
    Ok(found)
}

impl Rebuilds<'_> {
    fn among(&self, suspects: &[Suspect]) -> Result<BTreeSet<String>> {
        match suspects {
            _ if !self.change_anything(suspects)? => Ok(BTreeSet::new()),
            [only] => Ok([only.source.path.clone()].into()),
            _ => {
                let (first, second) = suspects.split_at(suspects.len() / 2);
                Ok(&self.among(first)? | &self.among(second)?)
            }
        }
    }

    fn change_anything(&self, suspects: &[Suspect]) -> Result<bool> {
        let mut control = None;
        for layer in 0..suspects.iter().map(|file| file.layers.len()).max().unwrap_or(0) {
            let edited = suspects
                .iter()
                .filter_map(|file| Some((file.source, file.source.edited(file.layers.get(layer)?))));
            let Some(made) = self.made_from(edited.collect())? else { return Ok(true) };
            if made == self.first {
                continue;
            }
            // A blank line alone may give another date, or a version that is marked as changed.
            if control.is_none() {
                control = self.made_from(
                    suspects.iter().map(|file| (file.source, file.source.text.clone())).collect(),
                )?;
            }
            if control.as_ref() != Some(&made) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What the phase makes while some sources have other texts and a blank line, unless it fails.
    fn made_from(&self, texts: Vec<(&SourceFile, String)>) -> Result<Option<Contents>> {
        let workdir = &self.built.workdir;
        for (source, text) in &texts {
            // Git reads the twins, so only another length shows it a change.
            let blank = if source.encode(text).len() + 1 == source.encode(&source.text).len() {
                "\n\n"
            } else {
                "\n"
            };
            self.write(source, &format!("{text}{blank}"))?;
        }
        twins::make(workdir, self.sources, &Vec::from_iter(texts.iter().map(|&(source, _)| source)))?;
        let passes = self.built.repeat(self.phase, &[("SOURCE_DATE_EPOCH".into(), "0".into())])?;
        texts.iter().try_for_each(|(source, _)| self.write(source, &source.text))?;
        Ok(passes.then(|| contents(&workdir.project)))
    }

    fn write(&self, source: &SourceFile, text: &str) -> Result<()> {
        let (workdir, bytes) = (&self.built.workdir, source.encode(text));
        match self.phase {
            Phase::Building => files::write_source(workdir, &source.path, &bytes),
            // CMake sees another time, and the build that follows has nothing to compile.
            Phase::Configuring => {
                workdir.write_dated(&source.path, &bytes, |before| before - Duration::from_secs(2))
            }
        }
    }
}

fn contents(project: &Path) -> Contents {
    let is_a_note = |file: &Path| {
        let names = file.strip_prefix(project).unwrap_or(file).iter().chain(file.extension());
        { names }.any(|name| NOTES.iter().any(|note| name == *note))
    };
    let hashed = |file: PathBuf| {
        let hash = blake3::Hasher::new().update_reader(std::fs::File::open(&file).ok()?).ok()?.finalize();
        Some((file, hash))
    };
    files::regular(project).filter(|file| !is_a_note(file)).filter_map(hashed).collect()
}
