//! Showing a mutant's edit to the tests that read its file.

use std::collections::{BTreeSet, HashSet};

use mutandis_core::backend::Workdir;
use mutandis_core::worker::{Hits, Trace};
use mutandis_core::{Error, Mutant, Result, SourceFile};

use super::twins;

/// What the tests of a trace have done with the sources.
#[derive(Default)]
pub struct Uses {
    /// The paths of the sources that they have read.
    pub read: BTreeSet<String>,
    /// The mutants whose sites they have run.
    pub run: HashSet<usize>,
}

impl Uses {
    /// Notes a trace. In it, a test that has read a source then reaches each site of that source.
    pub fn add(&mut self, trace: &mut Trace, sources: &[SourceFile], mutants: &[&Mutant]) {
        let parts = trace.cold.tests.iter_mut().map(|test| (&mut test.hits, &mut test.unchanged));
        let passes = [
            (&mut trace.cold.totals, &mut trace.cold.unchanged),
            (&mut trace.warm.totals, &mut trace.warm.unchanged),
        ];
        for (hits, unchanged) in parts.chain(passes) {
            unchanged.retain(|&(site, _)| site < mutants.len());
            let reads = hits.extract_if(.., |&mut (site, _)| site >= mutants.len());
            let paths: BTreeSet<&String> =
                reads.map(|(site, _)| &sources[site - mutants.len()].path).collect();
            self.run.extend(hits.iter().map(|&(site, _)| site));
            if !paths.is_empty() {
                count_a_read(hits, (0..mutants.len()).filter(|&site| paths.contains(&mutants[site].file)));
                unchanged.retain(|&(site, _)| !paths.contains(&mutants[site].file));
                self.read.extend(paths.into_iter().cloned());
            }
        }
    }
}

/// Gives one hit to each of `sites` that has none.
pub fn count_a_read(hits: &mut Hits, sites: impl Iterator<Item = usize>) {
    let reached: HashSet<usize> = hits.iter().map(|&(site, _)| site).collect();
    hits.extend(sites.filter(|site| !reached.contains(site)).map(|site| (site, 1)));
}

/// The sources that hold a trial's edits. They keep their times, so a test command builds nothing anew.
pub struct Edits<'s>(Vec<&'s SourceFile>);

impl<'s> Edits<'s> {
    pub fn make(workdir: &Workdir, sources: &'s [SourceFile], mutants: &[&Mutant]) -> Result<Self> {
        let overlap = |first: &Mutant, second: &Mutant| {
            first.file == second.file
                && first.id != second.id
                && (first.start..first.end).contains(&second.start)
        };
        if mutants.iter().any(|first| mutants.iter().any(|second| overlap(first, second))) {
            return Err(Error::unsupported("two edits of one trial overlap"));
        }
        let mut edited = Vec::new();
        for source in sources.iter().filter(|source| mutants.iter().any(|mutant| mutant.file == source.path))
        {
            let edits: Vec<&Mutant> =
                mutants.iter().copied().filter(|mutant| mutant.file == source.path).collect();
            write(workdir, source, &source.edited(&edits))?;
            edited.push(source);
        }
        if !edited.is_empty() {
            twins::make(workdir, edited.iter().copied(), &edited)?;
        }
        Ok(Self(edited))
    }

    pub fn undo(self, workdir: &Workdir) -> Result<()> {
        // A test may have removed the file. The engine then puts it back.
        let mut present = self.0.into_iter().filter(|source| workdir.project.join(&source.path).is_file());
        present.try_for_each(|source| write(workdir, source, &source.text))
    }
}

fn write(workdir: &Workdir, source: &SourceFile, text: &str) -> Result<()> {
    workdir.write_dated(&source.path, &source.encode(text), |before| before)
}
