//! Going on from the build of an earlier command.
//!
//! No makefile is trusted to know what an edit makes out of date. The wrapper has seen what each unit includes, so all that
//! holds an edited file is removed, and the build must make it again.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mutandis_core::backend::{FindJob, Workdir};
use mutandis_core::kept::{Keeper, Kept};
use mutandis_core::{IoContext, Result, Selection};
use object::read::archive::ArchiveFile;
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::{Built, History, Phase, WRAPPER, encodings, files};
use crate::record::{self, Link, Record};
use crate::wrapper::hook::Hook;
use crate::wrapper::repeats;
use crate::{layout, outside};

#[derive(Serialize, Deserialize)]
struct Notes {
    selection: Selection,
    encodings: BTreeMap<String, String>,
    history: History,
}

impl History {
    /// Whether the records show all that the build has made of the file at `path`.
    fn is_recorded(&self, path: &str) -> bool {
        self.read.iter().chain([&self.used_otherwise]).all(|paths| !paths.contains(path))
    }

    /// Whether the build may have made something by running the unit. It only asks a framework's program for its tests.
    fn may_generate(&self, record: &Record) -> bool {
        self.run_by_the_build.contains(&record.id)
            || self.started.contains(&record.id) && !record.has_a_framework
    }
}

impl Notes {
    /// Only compilers may have read the edited files. One that is neither a source nor a test may be part of a generator.
    fn serve(&self, job: &FindJob, edited: &[String], tests: &[String]) -> bool {
        let is_only_compiled = |path: &String| {
            (self.encodings.contains_key(path) || tests.contains(path)) && self.history.is_recorded(path)
        };
        (job.is_a_recheck || self.selection == *job.selection)
            && self.encodings == encodings(job)
            && edited.iter().all(is_only_compiled)
    }
}

/// Builds the keeper's copy, from the last build if that can be done, and keeps the result. `check` stops with an error if a
/// failure is the project's own.
pub fn build(
    job: &FindJob,
    mut keeper: Keeper,
    hook: &Hook,
    check: impl Fn(&Failure) -> Result<()>,
) -> Result<std::result::Result<Built, Failure>> {
    let is_a_test = |path: &&String| layout::is_code(path.as_ref()) && layout::is_named_as_a_test(path);
    let tests = Vec::from_iter(keeper.inputs().filter(is_a_test).cloned());
    if let Some(kept) = keeper.last().filter(|kept: &Kept<Notes>| kept.notes.serve(job, &kept.edited, &tests))
    {
        match resume(job, &keeper, kept, hook, &tests) {
            Ok(Some(Ok(built))) => return Ok(Ok(built)),
            Ok(Some(Err(failure))) => check(&failure)?,
            Err(error) if error.is_final() => return Err(error),
            Ok(None) | Err(_) => {}
        }
        keeper.start_over()?;
    }
    let made = Built::make(job, keeper.workdir.clone(), hook, &tests)?;
    made.iter().try_for_each(|built| keep(job, &keeper, built))?;
    Ok(made)
}

/// Gives nothing if the result may not be that of a clean build.
fn resume(
    job: &FindJob,
    keeper: &Keeper,
    mut kept: Kept<Notes>,
    hook: &Hook,
    tests: &[String],
) -> Result<Option<std::result::Result<Built, Failure>>> {
    keeper.restore(&mut kept)?;
    let (workdir, Notes { selection, history, .. }) = (&keeper.workdir, kept.notes);
    let is_edited = |path: &String| kept.edited.contains(path);
    let is_stale = |record: &Record| {
        !kept.edited.is_empty() && record.includes.as_ref().is_none_or(|files| files.iter().any(is_edited))
    };
    let stale = Vec::from_iter(Record::load_all(&workdir.home.join(WRAPPER))?.into_iter().filter(is_stale));
    if stale.iter().any(|record| history.may_generate(record)) {
        return Ok(None);
    }
    let removed = remove(&stale, workdir)?;
    job.observer.step("bringing the last build up to date");
    let job = &FindJob { selection: &selection, ..*job };
    let built =
        match Built::new(job, workdir.clone(), hook, history)?.build(job, &[Phase::Building], tests)? {
            Ok(built) => built,
            Err(failure) => return Ok(Some(Err(failure))),
        };
    if !removed.iter().all(|file| file.exists())
        || !kept.edited.iter().all(|path| built.history.is_recorded(path))
    {
        return Ok(None);
    }
    if !kept.edited.is_empty() {
        keep(job, keeper, &built)?;
    }
    Ok(Some(Ok(built)))
}

/// Removes the records of these units, their objects, and the programs that may hold those. Gives the files that a build must
/// make again.
fn remove(stale: &[Record], workdir: &Workdir) -> Result<Vec<PathBuf>> {
    let (wrapper, home) = (workdir.home.join(WRAPPER), &workdir.home);
    let in_the_copy = |file: &Path| file.canonicalize().ok().filter(|file| file.starts_with(home));
    let mut outdated: HashSet<PathBuf> =
        stale.iter().filter_map(|record| in_the_copy(record.output.as_ref())).collect();
    let (mut unlinked, mut programs) = (outdated.clone(), Vec::new());
    for link in Link::load_all(&wrapper)? {
        let program = in_the_copy(&link.output);
        let parts = link.inputs.iter().filter_map(|input| in_the_copy(input)).chain(program.clone());
        let stale_parts = Vec::from_iter(parts.filter(|part| outdated.contains(part)));
        unlinked.retain(|object| !stale_parts.contains(object));
        programs.extend(program.map(|program| (program, !stale_parts.is_empty())));
    }
    // Any program may have found an archive through a search path.
    let archives =
        Vec::from_iter(files::regular(&workdir.project).filter(|file| is_an_archive_of(file, &outdated)));
    let may_be_anywhere = !archives.is_empty() || !unlinked.is_empty();
    let programs = programs.into_iter().filter(|&(_, is_stale)| is_stale || may_be_anywhere);
    outdated.extend(programs.map(|(program, _)| program).chain(archives));
    for record in stale {
        repeats::forget(&wrapper, record.id)?;
        outdated.insert(Record::file(&wrapper, record.id));
        // A build may have removed the object itself, and then goes by the time of the unit.
        if let Some(unit) = in_the_copy(&workdir.project.join(&record.source)) {
            File::open(&unit).and_then(|open| open.set_modified(SystemTime::now())).cannot("touch", &unit)?;
        }
    }
    outdated.iter().try_for_each(|file| fs::remove_file(file).cannot("remove", file))?;
    Ok(Vec::from_iter(outdated))
}

/// An archive has only the names of its objects.
fn is_an_archive_of(file: &Path, objects: &HashSet<PathBuf>) -> bool {
    let holds_one = |bytes: Vec<u8>| {
        let is_one = |name: &[u8]| {
            objects
                .iter()
                .flat_map(|object| object.file_name())
                .any(|object| name.ends_with(object.as_encoded_bytes()))
        };
        ArchiveFile::parse(&bytes[..])
            .is_ok_and(|archive| archive.members().flatten().any(|member| is_one(member.name())))
    };
    !objects.is_empty()
        && file.extension().is_some_and(|end| end == "a")
        && fs::read(file).is_ok_and(holds_one)
}

fn keep(job: &FindJob, keeper: &Keeper, built: &Built) -> Result<()> {
    let wrapper = built.workdir.home.join(WRAPPER);
    let mut of_the_wrapper = record::files_in_use(&wrapper, &built.records)?;
    of_the_wrapper.extend([repeats::FOLDER, outside::FILE].map(|name| wrapper.join(name)));
    let notes =
        Notes { selection: job.selection.clone(), encodings: encodings(job), history: built.history.clone() };
    keeper.keep(&notes, &of_the_wrapper, outside::noted(&wrapper));
    Ok(())
}
