//! What Mutandis writes in a project: the folder of reports and logs, and the files that a user asks for.

use std::fs;
use std::io::Write;
use std::path::Path;

use mutandis_core::backend::Logs;
use mutandis_core::{Error, IoContext, Result};
use mutandis_engine::reuse::Store;
use mutandis_report::json;

use crate::history;

pub const DEFAULT: &str = "mutandis-out";
pub const LOGS: &str = "logs";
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
    Ok(Logs(output.join(LOGS)))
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
    let report = (is_ours(output) || json::load(output).is_ok()).then(|| output.join(json::FILE));
    let own = Store::FILES.into_iter().chain([history::FILE, LOCK]).map(|name| output.join(name));
    let files = Logs::NAMES.iter().map(|name| logs.join(name)).chain(report).chain(own);
    for file in files.filter(|file| file.exists()) {
        fs::remove_file(&file).cannot("remove", &file)?;
    }
    let _ = fs::remove_dir(logs);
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
    let replace = || {
        let folder = path.parent().unwrap_or(&path);
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
        draft.write_all(contents).and_then(|()| draft.as_file().sync_all())?;
        path.metadata()
            .into_iter()
            .try_for_each(|before| draft.as_file().set_permissions(before.permissions()))?;
        std::io::Result::Ok(draft.persist(&path)?)
    };
    replace().map(drop).cannot("write", &path)
}
