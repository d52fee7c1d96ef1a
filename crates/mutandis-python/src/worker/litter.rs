//! Telling whether a server wrote files as it started.
//!
//! Such files are undone after the first trial, though the server's later forks expect them. A folder that a module
//! makes when it is imported is the usual case.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use mutandis_core::backend::Workdir;

use crate::layout::is_output;

/// Git and pytest's plugins keep these for themselves, and make them again when they need them.
const TOOLS_OWN: [&str; 4] = [".git", ".hypothesis", ".benchmarks", ".coverage"];

/// Each file and folder that a trial's writes are undone in, with the time of a file.
pub fn survey(workdir: &Workdir) -> BTreeSet<(PathBuf, Option<SystemTime>)> {
    let is_watched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_a_tools = TOOLS_OWN.iter().any(|start| name.starts_with(start));
        entry.depth() == 0 || !(is_a_tools || entry.file_type().is_dir() && is_output(entry.path()))
    };
    let walk = |top: &PathBuf| walkdir::WalkDir::new(top).into_iter().filter_entry(is_watched).flatten();
    let stamp = |entry: walkdir::DirEntry| {
        let time =
            entry.metadata().ok().filter(|metadata| !metadata.is_dir()).and_then(|file| file.modified().ok());
        (entry.into_path(), time)
    };
    let outside = workdir.sandbox.written().into_iter().map(|path| (path, None));
    [&workdir.project, &workdir.temp].into_iter().flat_map(walk).map(stamp).chain(outside).collect()
}
