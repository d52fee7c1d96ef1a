//! Finding out whether edits to the sources that a build reads change what it makes.
//!
//! Most readers take only a version or a list of includes. So the built copy gets many edits at once, which
//! compilers do not see, and is built again. Any file that then differs is the work of a reader.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mutandis_core::backend::WeaveJob;
use mutandis_core::{Error, Mutant, Result, SourceFile};

use super::twins;
use super::watch::Watch;
use crate::build::{Built, files};

/// Files and folders in which build tools keep notes for themselves, by their names or extensions.
const NOTES: &[&str] =
    &["CMakeFiles", "meson-logs", "meson-private", ".ninja_log", ".ninja_deps", "log", "gch", "pch"];

/// A source, with its mutants in sets that do not overlap.
#[derive(Clone)]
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

struct Rebuilds<'a> {
    built: &'a Built,
    sources: &'a [SourceFile],
    /// What the unedited sources give.
    made: BTreeMap<PathBuf, blake3::Hash>,
}

/// The paths of the sources whose mutants change what the build makes, other than through a compiler.
pub fn sources_that_matter(job: WeaveJob, built: &Built) -> Result<BTreeSet<String>> {
    let read = job.sources.iter().filter(|source| built.read.contains(&source.path));
    let suspects: Vec<_> =
        read.map(|source| Suspect::new(source, job.mutants)).filter(|file| !file.layers.is_empty()).collect();
    if suspects.is_empty() {
        return Ok(BTreeSet::new());
    }
    job.observer.step("checking what the build does with the sources that it reads");
    let mut rebuilds = Rebuilds { built, sources: job.sources, made: BTreeMap::new() };
    rebuilds.made = rebuilds.contents();
    let found = rebuilds.among(&suspects)?;
    twins::make(&built.workdir, job.sources, &[])?;
    match built.make_again()? {
        true => Ok(found),
        false => Err(Error::unsupported("the build does not pass a second time")),
    }
}

impl Rebuilds<'_> {
    fn among(&self, suspects: &[Suspect]) -> Result<BTreeSet<String>> {
        match suspects {
            _ if !self.change_anything(suspects.to_vec())? => Ok(BTreeSet::new()),
            [only] => Ok([only.source.path.clone()].into()),
            _ => {
                let (first, second) = suspects.split_at(suspects.len() / 2);
                Ok(&self.among(first)? | &self.among(second)?)
            }
        }
    }

    fn change_anything(&self, mut suspects: Vec<Suspect>) -> Result<bool> {
        let workdir = &self.built.workdir;
        let write = |source: &SourceFile, edits: &[&Mutant]| {
            files::write_source(workdir, &source.path, &source.encode(&source.edited(edits)))
        };
        while !suspects.is_empty() {
            suspects
                .iter_mut()
                .try_for_each(|file| write(file.source, &file.layers.pop().unwrap_or_default()))?;
            twins::make(workdir, self.sources, &Vec::from_iter(suspects.iter().map(|file| file.source)))?;
            let watch = Watch::of(&workdir.project, suspects.iter().map(|file| &file.source.path));
            let (passes, opened) = (self.built.make_again()?, watch.take());
            suspects.iter().try_for_each(|file| write(file.source, &[]))?;
            if !passes || self.contents() != self.made {
                return Ok(true);
            }
            // What is read only when the project is first configured is not read again after an edit.
            let mut indices = 0..;
            suspects.retain(|file| {
                indices.next().is_some_and(|index| opened.contains(&index)) && !file.layers.is_empty()
            });
        }
        Ok(false)
    }

    fn contents(&self) -> BTreeMap<PathBuf, blake3::Hash> {
        let project = &self.built.workdir.project;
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
}
