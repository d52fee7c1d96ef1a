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
    for source in sources {
        let path = workdir.project.join(&source.path);
        let Ok(file) = path.metadata() else { continue };
        let (twin, is_edited) =
            (folder.join(name(&file)), edited.iter().any(|other| other.path == source.path));
        let bytes = if is_edited { Ok(source.encode(&source.text).into()) } else { fs::read(path) };
        bytes
            .and_then(|bytes| fs::write(&twin, bytes))
            .and_then(|()| File::open(&twin)?.set_modified(file.modified()?))
            .cannot("write", &twin)?;
    }
    Ok(())
}

/// The file that a compiler gets when it opens `file`. `wrapper` is the wrapper's folder.
pub fn in_place_of(wrapper: &Path, file: &Path) -> PathBuf {
    let twin = file.metadata().ok().map(|source| wrapper.join(FOLDER).join(name(&source)));
    twin.filter(|twin| twin.exists()).unwrap_or_else(|| file.to_owned())
}
