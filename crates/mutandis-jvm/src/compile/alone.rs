//! Mutants that need a compile of their own. They are compiled against the unwoven classes.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use mutandis_core::backend::WeaveJob;
use mutandis_core::splice::splice;
use mutandis_core::worker::Compiled;
use mutandis_core::{Error, Mutant, Result, SourceFile};

use super::compiler::{Changes, Compiler};
use super::overlay::{Overlay, copy_into};
use super::reach::{Affected, File, Sources};
use super::server::Compilation;
use crate::build::loads::Loaded;
use crate::declaration::{Declaration, Reach};

pub struct Alone<'a> {
    job: WeaveJob<'a>,
    compiler: Compiler,
    pub sources: Sources,
    loaded: Loaded,
    /// Mutants whose arms did not compile, and whose edits are still to be tried.
    doubtful: BTreeSet<usize>,
    results: HashMap<usize, Compiled>,
    overlays: HashMap<usize, Overlay>,
}

impl<'a> Alone<'a> {
    /// The build has `loaded` some classes, and runs or reads the sites of those `needing_a_build`.
    pub fn new(
        job: WeaveJob<'a>,
        compiler: Compiler,
        sources: Sources,
        doubtful: BTreeSet<usize>,
        loaded: Loaded,
        needing_a_build: impl Iterator<Item = usize>,
    ) -> Self {
        let results = needing_a_build.map(|mutant| (mutant, Compiled::NeedsFullBuild)).collect();
        Self { job, compiler, sources, loaded, doubtful, results, overlays: HashMap::new() }
    }

    pub fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        if self.doubtful.contains(&mutant) {
            self.rule_out_with(mutant)?;
        }
        if !self.results.contains_key(&mutant) {
            let result = self.compile_with_users(mutant)?;
            self.results.insert(mutant, result);
        }
        Ok(self.results[&mutant])
    }

    pub fn overlay(&self, mutant: usize) -> Option<Overlay> {
        self.overlays.get(&mutant).cloned()
    }

    /// Tries doubtful edits of different contained declarations in one compile. No edit can cause
    /// an error in another's declaration, so an error there proves that one unviable.
    fn rule_out_with(&mut self, first: usize) -> Result<()> {
        let mut batch: Vec<(usize, &File, &Declaration)> = Vec::new();
        self.doubtful.remove(&first);
        for number in std::iter::once(first).chain(self.doubtful.iter().copied()) {
            let (file, declaration) = place(&self.sources, self.job, number)?;
            let Some(declaration) = declaration.filter(|declaration| declaration.reach == Reach::Contained)
            else {
                continue;
            };
            if batch.iter().all(|(_, other, taken)| {
                other.unit == file.unit && (other.path != file.path || taken.range != declaration.range)
            }) {
                batch.push((number, file, declaration));
            }
        }
        let Some(&(_, File { unit, .. }, _)) = batch.first() else { return Ok(()) };
        batch.sort_by_key(|&(number, ..)| (&self.job.mutants[number].file, self.job.mutants[number].start));

        let (mut edits, mut spans) = (Vec::new(), Vec::new());
        for in_file in batch.chunk_by(|a, b| a.1.path == b.1.path) {
            let (file, mut changes, mut growth) = (in_file[0].1, Vec::new(), 0);
            for &(number, _, declaration) in in_file {
                let (mutant, span) = (self.job.mutants[number], span_of(self.job, number));
                let start = declaration.range.start.wrapping_add_signed(growth);
                growth += mutant.replacement.len() as isize - span.len() as isize;
                let end = declaration.range.end.max(span.end).wrapping_add_signed(growth);
                spans.push((number, edits.len(), file, start..end));
                changes.push((span, &mutant.replacement));
            }
            edits.push(SourceFile::new(&self.job.mutants[in_file[0].0].file, splice(&file.text, changes)));
        }
        let errors =
            self.compiler.edited(*unit, Changes { edits: &edits, ..Changes::default() })?.compilation.errors;
        for (number, edit, file, span) in spans {
            self.doubtful.remove(&number);
            if errors
                .iter()
                .any(|error| error.file == file.path && span.contains(&error.offset_in(&edits[edit])))
            {
                self.results.insert(number, Compiled::Unviable);
            }
        }
        Ok(())
    }

    fn compile_with_users(&mut self, number: usize) -> Result<Compiled> {
        let mutant: &Mutant = self.job.mutants[number];
        let (file, declaration) = place(&self.sources, self.job, number)?;
        let edit = SourceFile::new(&mutant.file, source_of(self.job, number).edited(&[mutant]));
        let mut overlay = Overlay::default();
        let changes = Changes { edits: &[edit], ..Changes::default() };
        let (compiled, _) =
            with_users(&mut self.compiler, &self.sources, (file, declaration), changes, &mut overlay)?;
        if compiled == Compiled::Ready && self.loaded.is_changed_by(&overlay) {
            return Ok(Compiled::NeedsFullBuild);
        }
        self.overlays.extend((compiled != Compiled::Unviable).then_some((number, overlay)));
        Ok(compiled)
    }
}

/// Adds an edited file to `overlay`, with every file that the edited declaration can change. It also
/// gives what a compiler that failed has said.
pub fn with_users(
    compiler: &mut Compiler,
    sources: &Sources,
    (file, declaration): (&File, Option<&Declaration>),
    changes: Changes,
    overlay: &mut Overlay,
) -> Result<(Compiled, String)> {
    let affected = affected_by(sources, file, declaration);
    let is_copied = declaration.is_some_and(|changed| changed.reach == Reach::Copied);
    let mut needs_build = affected.crosses_languages;
    for (unit, files) in affected.files {
        let compiled = compiler.part(unit, &files, Changes { upstream: Some(overlay), ..changes })?;
        let Compilation { succeeded, errors, output } = compiled.compilation;
        if !succeeded {
            return Ok((
                if errors.is_empty() { Compiled::NeedsFullBuild } else { Compiled::Unviable },
                output,
            ));
        }
        needs_build |= is_copied && compiled.generates;
        match overlay.0.get(&unit) {
            Some(earlier) => copy_into(&compiled.classes, earlier)?,
            None => drop(overlay.0.insert(unit, compiled.classes)),
        }
    }
    Ok((if needs_build { Compiled::NeedsFullBuild } else { Compiled::Ready }, String::new()))
}

pub fn affected_by(sources: &Sources, file: &File, declaration: Option<&Declaration>) -> Affected {
    let changed = declaration.map(|changed| (file, changed)).into_iter().collect();
    let mut affected = sources.affected(changed, |reach| reach != Reach::Contained);
    affected.files.entry(file.unit).or_default().insert(file.path.clone());
    affected
}

pub fn place<'s>(
    sources: &'s Sources,
    job: WeaveJob,
    number: usize,
) -> Result<(&'s File, Option<&'s Declaration>)> {
    let mutant = job.mutants[number];
    let file = sources
        .file(&job.workdir.project.join(&mutant.file))
        .ok_or_else(|| Error::internal(format!("the build does not compile {}", mutant.file)))?;
    Ok((file, file.declaration_at(span_of(job, number).start)))
}

fn source_of<'j>(job: WeaveJob<'j>, number: usize) -> &'j SourceFile {
    job.sources.iter().find(|source| source.path == job.mutants[number].file).expect("a mutant has a source")
}

/// Where a mutant is in its file's text. Its own offsets are those on disk.
fn span_of(job: WeaveJob, number: usize) -> Range<usize> {
    source_of(job, number).span_of(job.mutants[number]).expect("a mutant of this file")
}
