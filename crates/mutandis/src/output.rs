//! What Mutandis writes in a project: the folder of reports and logs, and the files that a user asks for.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mutandis_core::backend::Logs;
use mutandis_core::ownership::{OwnedFiles, RECORD, numbered};
use mutandis_core::process::check_interrupt;
use mutandis_core::save::Draft;
use mutandis_core::{Error, ErrorKind, IoContext, Result};
use mutandis_engine::reuse::Store;
use mutandis_report::export::{self, Export};
use mutandis_report::{json, print_note};
use walkdir::WalkDir;

use crate::options::Settings;
use crate::{exports, history};

pub const DEFAULT: &str = "mutandis-out";
const LOGS: &str = "logs";
const MUTATED: &str = "mutants";
const LOCK: &str = "mutandis.lock";
const IGNORE_FILE: &str = ".gitignore";
const IGNORE_ALL: &str = "# Made by Mutandis.\n*\n";

/// Makes the folder. One that already holds the user's files is not hidden from git.
pub fn prepare(output: &Path) -> Result<Logs> {
    let refused = |cause: std::io::Error| match cause.kind() {
        std::io::ErrorKind::StorageFull => Error::full(output),
        _ => Error::input(format!("cannot write to {}: {cause}", output.display()))
            .help("choose another folder with --output"),
    };
    fs::create_dir_all(output).map_err(refused)?;
    if fs::read_dir(output).map_err(refused)?.next().is_none() {
        fs::write(output.join(IGNORE_FILE), IGNORE_ALL).map_err(refused)?;
    }
    owned_files(output).map(|_| Logs(output.join(LOGS)))
}

/// Of all that a run may write in the folder.
pub fn names() -> impl Iterator<Item = &'static str> {
    let others = [json::FILE, exports::SOURCES, exports::EVIDENCE, history::FILE, LOCK, LOGS, RECORD];
    Store::FILES.into_iter().chain(export::files()).chain(others)
}

/// Gives a folder that an earlier release wrote its record. There, names alone said which files were ours:
/// all of our names in a folder that Mutandis made, and in any other those that a plain list had.
fn owned_files(output: &Path) -> Result<OwnedFiles> {
    let files = OwnedFiles::of(output);
    let list = fs::read_to_string(output.join(RECORD)).unwrap_or_default();
    let is_a_list = !list.is_empty() && list.lines().all(|line| names().any(|name| name == line));
    let is_unrecorded = is_ours(output) && output.join(RECORD).symlink_metadata().is_err();
    if is_a_list || is_unrecorded {
        // The page is known by its contents.
        let is_claimed = |name: &&str| {
            Some(*name) != Export::Html.file() && (is_unrecorded || list.lines().any(|line| line == *name))
        };
        let logs = Logs::NAMES.iter().map(|name| output.join(LOGS).join(name));
        let others = logs.chain([output.join(Store::SET_ASIDE)]).filter(|_| is_unrecorded);
        files.adopt(export::files().filter(is_claimed).map(|name| output.join(name)).chain(others))?;
    }
    Ok(files)
}

/// Makes sure, before any long work, that the reports which the settings ask for replace no file of the user's.
pub fn claim(settings: &Settings) -> Result<OwnedFiles> {
    let files = claim_working_files(&settings.output, &[json::FILE, exports::SOURCES])?;
    // Mutandis only adds to the history, and the store deals with its own damage.
    let lasting = [history::FILE, Store::FILE].into_iter().filter(|_| !is_ours(&settings.output));
    let reports = settings.report.iter().filter_map(|export| export.file()).chain(lasting);
    let mut paths = reports
        .map(|name| settings.output.join(name))
        .chain(exports::elsewhere(settings).into_iter().flatten());
    paths.try_for_each(|path| files.require(&path)).map(|()| files)
}

/// Working files are those that later commands read back. In a folder that Mutandis made, one that it does not
/// know is most likely damaged. That must not stop every later run, so the file is kept under another name.
pub fn claim_working_files(output: &Path, names: &[&str]) -> Result<OwnedFiles> {
    let files = owned_files(output)?;
    files.require(&output.join(RECORD))?;
    for path in names.iter().map(|name| output.join(name)).filter(|path| !files.may_replace(path)) {
        if !is_ours(output) || !path.is_file() {
            files.require(&path)?;
        }
        let aside = files.free_path(&path.with_added_extension("kept"));
        fs::rename(&path, &aside).cannot("set aside", &path)?;
        print_note(&format!(
            "{} is not as Mutandis wrote it, so it is now {}",
            path.display(),
            aside.display()
        ));
    }
    Ok(files)
}

/// Gives the folder for mutated files, without those of the last listing. It hides itself from git, and so from
/// the search for sources.
pub fn prepare_mutated_files(output: &Path) -> Result<PathBuf> {
    let folder = output.join(MUTATED);
    prepare(output)?;
    remove_mutated_files(&folder)?;
    prepare(&folder)?;
    if is_ours(&folder) {
        return Ok(folder);
    }
    Err(Error::input(format!("{} is there already, and Mutandis did not make it", folder.display()))
        .help("move it away, or choose another folder with --output"))
}

fn remove_mutated_files(folder: &Path) -> Result<()> {
    if !is_ours(folder) {
        return Ok(());
    }
    let files = OwnedFiles::of(folder);
    let entries = WalkDir::new(folder).min_depth(1).contents_first(true).into_iter().flatten();
    let (folders, inner): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.file_type().is_dir());
    // Each mutated file is in a folder that is named after its mutant.
    let mutated = || inner.iter().filter(|entry| entry.depth() > 1).map(|entry| entry.path().to_owned());
    if folder.join(RECORD).symlink_metadata().is_err() {
        files.adopt(mutated())?;
    }
    files.remove(mutated())?;
    folders.iter().for_each(|emptied| drop(fs::remove_dir(emptied.path())));
    remove_if_empty(folder, &files)
}

/// Keeps other runs out of the folder for as long as the file is open.
pub fn lock(output: &Path) -> Result<fs::File> {
    let path = output.join(LOCK);
    let file = fs::File::options().append(true).create(true).open(&path).cannot("create", &path)?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => {
            Err(Error::input(format!("another run is using {}", output.display()))
                .help("wait for it to end, or give this one a folder of its own with --output"))
        }
        locked => locked.cannot("lock", &path).map(|()| file),
    }
}

/// The same as `lock`, but with `waits` it waits for another run to end.
pub fn take_turn(output: &Path, waits: bool) -> Result<fs::File> {
    loop {
        match lock(output) {
            Err(error) if waits && error.kind == ErrorKind::Input => check_interrupt()?,
            locked => return locked,
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Whether Mutandis made the folder, so that it holds no part of the project.
pub fn is_ours(output: &Path) -> bool {
    fs::read_to_string(output.join(IGNORE_FILE)).is_ok_and(|text| text == IGNORE_ALL)
}

/// Removes only what Mutandis wrote, and the folder once that leaves it empty.
pub fn remove(output: &Path) -> Result<()> {
    let _alone = output.join(LOCK).exists().then(|| lock(output)).transpose()?;
    let (files, logs) = (owned_files(output)?, output.join(LOGS));
    let had_logs = fs::read_dir(&logs).is_ok_and(|mut entries| entries.next().is_some());
    Store::remove_journal(output);
    let paths = names().filter(|&name| name != RECORD).map(|name| output.join(name));
    let logs_and_damaged =
        Logs::NAMES.iter().map(|name| logs.join(name)).chain([output.join(Store::SET_ASIDE)]);
    // These have a number where the user's file has their name.
    files.remove(paths.chain(logs_and_damaged.flat_map(|path| numbered(&path).take(10))))?;
    if had_logs || is_ours(output) {
        let _ = fs::remove_dir(logs);
    }
    remove_mutated_files(&output.join(MUTATED))?;
    remove_if_empty(output, &files)
}

/// The record goes last. It stays, without its lines, in a folder of ours that still holds the user's files.
fn remove_if_empty(folder: &Path, files: &OwnedFiles) -> Result<()> {
    files.remove([folder.join(RECORD)])?;
    if !is_ours(folder) {
        return Ok(());
    }
    if fs::read_dir(folder).is_ok_and(|entries| entries.count() > 1) {
        return if files.may_replace(&folder.join(RECORD)) { files.adopt([]) } else { Ok(()) };
    }
    fs::remove_file(folder.join(IGNORE_FILE)).cannot("remove", folder)?;
    // This fails for a link to the folder, which is the user's.
    let _ = fs::remove_dir(folder);
    Ok(())
}

/// Replaces one of the user's files in one step, and keeps its permissions and any link to it.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    if path.metadata().is_ok_and(|before| before.permissions().readonly()) {
        return Err(Error::input(format!("{} is read-only", path.display()))
            .help("make it writable, then run this again"));
    }
    Draft::write(path, |to| to.write_all(contents))?.put_in_place()
}
