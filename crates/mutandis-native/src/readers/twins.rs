//! Unedited copies of the sources, which compilers open in place of the sources themselves.
//!
//! So whatever opens a source is no compiler, and an edit in the file leaves the woven code as it is. A twin is
//! named by its source's inode and time, so it lapses once the source is written. `agent/twins.c` finds it.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::{IoContext, Result, SourceFile};

use crate::build::WRAPPER;

/// In the wrapper's folder.
const FOLDER: &str = "twins";

/// It is set for a compiler whose work no record describes. `agent/twins.c` then notes each twin that it opens.
pub const UNRECORDED: &str = "MUTANDIS_UNRECORDED";

fn name(source: &Metadata) -> String {
    format!("{}-{}-{}", source.ino(), source.mtime(), source.mtime_nsec())
}

/// Gives each of `sources` a twin, for its file as that is now. The twin of one that is among `edited` has the
/// text from before the edit. All earlier twins go.
pub fn make<'s>(
    workdir: &Workdir,
    sources: impl IntoIterator<Item = &'s SourceFile>,
    edited: &[&SourceFile],
) -> Result<()> {
    let folder = workdir.home.join(WRAPPER).join(FOLDER);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    let make = |source: &SourceFile| {
        let is_edited = edited.iter().any(|other| other.path == source.path);
        write(workdir, &source.path, is_edited.then(|| source.encode(&source.text).into()))
    };
    sources.into_iter().try_for_each(make)
}

/// Gives more files a twin, until the next [`make`].
pub fn add(workdir: &Workdir, paths: &[String]) -> Result<()> {
    paths.iter().try_for_each(|path| write(workdir, path, None))
}

fn write(workdir: &Workdir, path: &str, unedited: Option<Vec<u8>>) -> Result<()> {
    let path = workdir.project.join(path);
    let Ok(file) = path.metadata() else { return Ok(()) };
    let twin = workdir.home.join(WRAPPER).join(FOLDER).join(name(&file));
    unedited
        .map_or_else(|| fs::read(path), Ok)
        .and_then(|bytes| fs::write(&twin, bytes))
        .and_then(|()| File::open(&twin)?.set_modified(file.modified()?))
        .cannot("write", &twin)
}

/// Whether such a compiler has opened the twin of the file at `path`.
pub fn has_an_unrecorded_use(workdir: &Workdir, path: &str) -> bool {
    let note = |file: Metadata| workdir.home.join(WRAPPER).join(FOLDER).join(name(&file) + ".opened");
    workdir.project.join(path).metadata().is_ok_and(|file| note(file).exists())
}

/// The file that a compiler gets when it opens `file`. `wrapper` is the wrapper's folder.
pub fn in_place_of(wrapper: &Path, file: &Path) -> PathBuf {
    let twin = file.metadata().ok().map(|source| wrapper.join(FOLDER).join(name(&source)));
    twin.filter(|twin| twin.exists()).unwrap_or_else(|| file.to_owned())
}
