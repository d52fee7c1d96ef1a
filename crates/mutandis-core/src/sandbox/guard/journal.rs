//! What a guarded trial has done to the real file system, so that it can be undone.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::calls::{Change, Write};
use crate::sandbox::{copy_file, remove_tree};

const LARGEST_BACKUP: u64 = 256 << 20;

enum Before {
    /// `is_moved_in` says that the trial renamed something to this path, so all that is inside it is the trial's.
    Absent {
        is_moved_in: bool,
    },
    /// A copy of the file, and what the file itself was like.
    File(TempPath, Metadata),
    Folder(Permissions),
    Link(PathBuf),
    /// A socket or a pipe that an earlier run of the tests left behind.
    Special,
}

pub struct Journal {
    backups: PathBuf,
    paths: BTreeMap<PathBuf, Before>,
    /// The tools' scratch that was written, each with the folder that holds it.
    scratch: BTreeMap<PathBuf, PathBuf>,
}

impl Journal {
    pub fn new(backups: PathBuf) -> Self {
        Self { backups, paths: BTreeMap::new(), scratch: BTreeMap::new() }
    }

    /// Whether the trial has made `path` or a folder above it.
    pub fn is_in_a_new_folder(&self, path: &Path) -> bool {
        path.ancestors().any(|path| matches!(self.paths.get(path), Some(Before::Absent { .. })))
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.paths.keys().cloned().collect()
    }

    pub fn note_scratch(&mut self, folder: &Path, path: &Path) {
        self.scratch.insert(path.to_owned(), folder.to_owned());
    }

    pub fn note_new(&mut self, write: &Write) {
        let before = self.paths.entry(write.path.clone()).or_insert(Before::Absent { is_moved_in: false });
        if let Before::Absent { is_moved_in } = before {
            *is_moved_in |= write.change == Change::Replace;
        }
    }

    /// It fails if the write could not be undone.
    pub fn keep_original(&mut self, Write { path, change }: &Write) -> io::Result<()> {
        let metadata = path.symlink_metadata()?;
        if metadata.is_dir() && *change == Change::MoveAway || metadata.len() > LARGEST_BACKUP {
            return Err(ErrorKind::Unsupported.into());
        }
        if self.paths.contains_key(path) {
            return Ok(());
        }
        let before = if metadata.is_file() {
            Before::File(
                tempfile::Builder::new()
                    .make_in(&self.backups, |backup| copy_file(path, backup))?
                    .into_temp_path(),
                metadata,
            )
        } else if metadata.is_dir() {
            Before::Folder(metadata.permissions())
        } else {
            path.read_link().map_or(Before::Special, Before::Link)
        };
        self.paths.insert(path.clone(), before);
        Ok(())
    }

    /// A new folder stays if another program has put something in it meanwhile.
    pub fn undo(&mut self) {
        let paths = std::mem::take(&mut self.paths);
        for (path, folder) in std::mem::take(&mut self.scratch).iter().rev() {
            if paths.keys().any(|written| written.parent() == Some(folder)) {
                let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
            }
        }
        // The trial may have taken away our right to empty a folder that it made.
        let made = paths.iter().filter(|(_, before)| matches!(before, Before::Absent { .. }));
        for (folder, _) in made.filter(|(path, _)| path.symlink_metadata().is_ok_and(|entry| entry.is_dir()))
        {
            let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        }
        for (path, before) in paths.iter().rev() {
            let _ = match before {
                Before::Absent { is_moved_in: true } => remove_tree(path),
                Before::Absent { .. } => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
                _ => Ok(()),
            };
        }
        for (path, before) in paths {
            let _ = match before {
                Before::File(backup, metadata) => restore(&backup, &metadata, &path),
                Before::Folder(mode) => {
                    fs::create_dir_all(&path).and_then(|()| fs::set_permissions(&path, mode))
                }
                Before::Link(target) => {
                    let _ = fs::remove_file(&path);
                    symlink(target, &path)
                }
                Before::Absent { .. } | Before::Special => Ok(()),
            };
        }
    }
}

/// A file that is still there is rewritten in place, so that its other names and its open handles get the old text too.
fn restore(backup: &Path, original: &Metadata, path: &Path) -> io::Result<()> {
    let stamp = |file: &Metadata| {
        (file.ino(), file.len(), file.mode(), file.modified().ok(), file.ctime(), file.ctime_nsec())
    };
    match path.symlink_metadata() {
        Ok(now) if stamp(&now) == stamp(original) => return Ok(()),
        Ok(now) if now.is_file() && now.ino() == original.ino() => {
            let _ = fs::set_permissions(path, Permissions::from_mode(0o600));
        }
        Ok(_) => remove_tree(path)?,
        Err(_) => {}
    }
    let mut file = File::create(path)?;
    io::copy(&mut File::open(backup)?, &mut file)?;
    let _ = chown(path, Some(original.uid()), Some(original.gid()));
    file.set_permissions(original.permissions()).and(file.set_modified(original.modified()?))
}
