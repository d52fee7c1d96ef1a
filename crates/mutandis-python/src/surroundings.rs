//! The folders above a project whose pytest takes its settings from up there, as in a workspace of packages.
//!
//! A copy of such a project lies as deep in folders of the same names. Those get the real folders' other entries,
//! so pytest finds the same settings and gives the tests the same names, and relative paths lead to the same files.

use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::{IoContext, Result};

use crate::{layout, settings};

/// Each entry beside the way from `workspace` down to `place`, with the number of steps up from `place`.
fn entries<'a>(place: &'a Path, workspace: &'a Path) -> impl Iterator<Item = (usize, PathBuf)> + 'a {
    let folders =
        place.ancestors().take_while(move |folder| folder.starts_with(workspace)).enumerate().skip(1);
    let entries = folders.flat_map(|(steps, folder)| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(move |entry| (steps, entry.path()))
    });
    entries.filter(move |(_, path)| {
        !place.starts_with(path) && !path.ends_with(".git") && !path.ends_with("__pycache__")
    })
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "py") && path.is_file()
}

/// Python files are copied, since one that resolves its own path must find the copy. The rest are links.
pub fn mirror(place: &Path, workspace: &Path, workdir: &Workdir) -> Result<()> {
    for (steps, entry) in entries(place, workspace) {
        let folder =
            workdir.project.ancestors().nth(steps).filter(|folder| folder.starts_with(&workdir.home));
        let Some(twin) = folder.zip(entry.file_name()).map(|(folder, name)| folder.join(name)) else {
            continue;
        };
        if twin.symlink_metadata().is_err() && !(is_python(&entry) && fs::copy(&entry, &twin).is_ok()) {
            std::os::unix::fs::symlink(&entry, &twin).cannot("create", &twin)?;
        }
    }
    Ok(())
}

/// What verdicts rest on up there: the settings, the Python files, and whatever those name.
pub fn inputs(place: &Path, workspace: &Path) -> Vec<PathBuf> {
    let is_read = |path: &PathBuf| is_python(path) || settings::FILES.iter().any(|name| path.ends_with(name));
    let (mut inputs, others): (Vec<_>, Vec<_>) =
        entries(place, workspace).map(|(_, path)| path).partition(is_read);
    let text: String = inputs.iter().flat_map(fs::read_to_string).collect();
    let is_named =
        |path: &PathBuf| path.file_name().is_some_and(|name| text.contains(&*name.to_string_lossy()));
    inputs.extend(others.into_iter().filter(|path| is_named(path) && !layout::is_output(path)));
    inputs.sort();
    inputs
}
