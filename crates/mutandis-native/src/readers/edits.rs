//! Showing a mutant's edit to the tests that read its file.

use std::collections::{BTreeSet, HashSet};

use mutandis_core::backend::Workdir;
use mutandis_core::worker::{Hits, Trace};
use mutandis_core::{Error, Mutant, Result, SourceFile};

use super::twins;

/// Turns the reads in a runner's trace into what the engine needs, and gives the paths that were read.
pub fn credit_readers(trace: &mut Trace, sources: &[SourceFile], mutants: &[&Mutant]) -> BTreeSet<String> {
    let take_reads = |hits: &mut Hits| -> BTreeSet<String> {
        let reads = hits.extract_if(.., |&mut (site, _)| site >= mutants.len());
        reads.map(|(site, _)| sources[site - mutants.len()].path.clone()).collect()
    };
    let in_files = |paths: &BTreeSet<String>| {
        let all = if paths.is_empty() { 0..0 } else { 0..mutants.len() };
        Vec::from_iter(all.filter(|&index| paths.contains(&mutants[index].file)))
    };
    let mut read = take_reads(&mut trace.cold.totals);
    take_reads(&mut trace.warm.totals);
    let reached: HashSet<usize> = trace.cold.totals.iter().map(|&(site, _)| site).collect();
    for test in &mut trace.cold.tests {
        let paths = take_reads(&mut test.hits);
        test.hits
            .extend(in_files(&paths).into_iter().filter(|site| reached.contains(site)).map(|site| (site, 1)));
        read.extend(paths);
    }
    // The engine puts a site with only warm hits before the whole suite, and calls it uncovered if that passes.
    trace
        .warm
        .totals
        .extend(in_files(&read).into_iter().filter(|site| !reached.contains(site)).map(|site| (site, 1)));
    read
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
