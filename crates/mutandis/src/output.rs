//! What Mutandis writes in a project: the folder of reports and logs, and the files that a user asks for.

use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Logs;
use mutandis_core::{Error, IoContext, Result};
use mutandis_engine::reuse::Store;
use mutandis_report::export::{self, Export};
use mutandis_report::json;

use crate::{exports, history};

pub const DEFAULT: &str = "mutandis-out";
const LOGS: &str = "logs";
const MUTATED: &str = "mutants";
const LOCK: &str = "mutandis.lock";
/// In a folder that also holds the user's files, it names the reports that are ours.
const CLAIMED: &str = "mutandis-reports.txt";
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
    Ok(Logs(output.join(LOGS)))
}

/// Those whose names show them to be ours.
fn own_names() -> impl Iterator<Item = &'static str> {
    Store::FILES.into_iter().chain([history::FILE, exports::SOURCES, exports::EVIDENCE, LOCK, CLAIMED])
}

/// Of all that a run may write in the folder.
pub fn names() -> impl Iterator<Item = &'static str> {
    own_names().chain(export::files()).chain([json::FILE, LOGS])
}

fn has_claimed(output: &Path, name: &str) -> bool {
    is_ours(output)
        || fs::read_to_string(output.join(CLAIMED)).is_ok_and(|names| names.lines().any(|own| own == name))
        || name == json::FILE && json::load(output).is_ok()
}

/// Makes sure that writing these reports replaces no file of the user's.
pub fn claim(output: &Path, exports: &[Export]) -> Result<()> {
    let wanted: Vec<&str> = exports.iter().filter_map(|own| own.file()).chain([json::FILE]).collect();
    if let Some(name) = wanted.iter().find(|name| output.join(name).exists() && !has_claimed(output, name)) {
        return Err(Error::input(format!(
            "{} is there already, and Mutandis did not write it",
            output.join(name).display()
        ))
        .help("move it away, or choose another folder with --output"));
    }
    if is_ours(output) {
        return Ok(());
    }
    let names =
        export::files().chain([json::FILE]).filter(|name| wanted.contains(name) || has_claimed(output, name));
    let names: String = names.map(|name| format!("{name}\n")).collect();
    mutandis_report::save(&output.join(CLAIMED), |to| to.write_all(names.as_bytes()))
}

/// Gives an empty folder. It hides itself from git, and so from the search for sources.
pub fn prepare_mutated_files(output: &Path) -> Result<PathBuf> {
    let folder = output.join(MUTATED);
    prepare(output)?;
    remove_mutated_files(output)?;
    prepare(&folder).map(|_| folder)
}

fn remove_mutated_files(output: &Path) -> Result<()> {
    let folder = output.join(MUTATED);
    if is_ours(&folder) { fs::remove_dir_all(&folder).cannot("remove", &folder) } else { Ok(()) }
}

/// Keeps other runs out of the folder for as long as the file is open.
pub fn lock(output: &Path) -> Result<fs::File> {
    let path = output.join(LOCK);
    let file = fs::File::create(&path).cannot("create", &path)?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => {
            Err(Error::input(format!("another run is using {}", output.display()))
                .help("wait for it to end, or give this one a folder of its own with --output"))
        }
        locked => locked.cannot("lock", &path).map(|()| file),
    }
}

/// Whether Mutandis made the folder, so that all of it is ours.
pub fn is_ours(output: &Path) -> bool {
    fs::read_to_string(output.join(IGNORE_FILE)).is_ok_and(|text| text == IGNORE_ALL)
}

/// Removes only what Mutandis writes, and the folder once that leaves it empty.
pub fn remove(output: &Path) -> Result<()> {
    let _alone = output.join(LOCK).exists().then(|| lock(output)).transpose()?;
    let logs = output.join(LOGS);
    let report: Vec<&str> =
        export::files().chain([json::FILE]).filter(|name| has_claimed(output, name)).collect();
    let own = own_names().chain(report).map(|name| output.join(name));
    let files = Logs::NAMES.iter().map(|name| logs.join(name)).chain(own);
    for file in files.filter(|file| file.exists()) {
        fs::remove_file(&file).cannot("remove", &file)?;
    }
    let _ = fs::remove_dir(logs);
    remove_mutated_files(output)?;
    if is_ours(output) && fs::read_dir(output).is_ok_and(|entries| entries.count() == 1) {
        fs::remove_dir_all(output).cannot("remove", output)?;
    }
    Ok(())
}

/// Replaces one of the user's files in one step, and keeps its permissions and any link to it.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let path = path.canonicalize().unwrap_or(path.to_owned());
    if path.metadata().is_ok_and(|before| before.permissions().readonly()) {
        return Err(Error::input(format!("{} is read-only", path.display()))
            .help("make it writable, then run this again"));
    }
    mutandis_report::save(&path, |to| to.write_all(contents))
}
