//! What a guarded trial has done to the real file system, so that it can be undone.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::calls::{Change, Write};
use super::heir::Heir;
use crate::sandbox::{copy_file, remove_tree};

const LARGEST_BACKUP: u64 = 256 << 20;

/// Paths are kept as `OsString` here, since that can be serialised even when it is no UTF-8.
#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    Written(OsString, Before),
    /// A tool's scratch, and the folder that holds it.
    Scratch(OsString, OsString),
    /// All earlier entries are dealt with.
    Undone,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Before {
    /// `is_moved_in` says that the trial renamed something to this path, so all that is inside it is the trial's.
    Absent {
        is_moved_in: bool,
    },
    /// A copy of the file, and what the file itself was like.
    File(OsString, Stamp),
    /// With its mode.
    Folder(u32),
    Link(OsString),
    /// A socket or a pipe that an earlier run of the tests left behind.
    Special,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: u64,
    length: u64,
    mode: u32,
    owner: (u32, u32),
    modified: SystemTime,
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> io::Result<Self> {
        Ok(Self {
            inode: file.ino(),
            length: file.len(),
            mode: file.mode(),
            owner: (file.uid(), file.gid()),
            modified: file.modified()?,
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}

#[derive(Default)]
pub struct Journal {
    backups: PathBuf,
    paths: BTreeMap<PathBuf, Before>,
    /// The tools' scratch that was written, each with the folder that holds it.
    scratch: BTreeMap<PathBuf, PathBuf>,
    heir: Option<Heir>,
}

impl Journal {
    pub fn new(backups: PathBuf) -> Self {
        Self { backups, ..Self::default() }
    }

    /// The heir undoes nothing while this descriptor is open in any process.
    pub fn hold_the_heir(&mut self) -> io::Result<OwnedFd> {
        match &self.heir {
            Some(heir) => heir.hold(),
            None => self.heir.insert(Heir::start()?).hold(),
        }
    }

    pub(super) fn add(&mut self, entry: Entry) {
        self.heir.iter().for_each(|heir| heir.tell(&entry));
        match entry {
            Entry::Written(path, before) => drop(self.paths.insert(path.into(), before)),
            Entry::Scratch(path, folder) => drop(self.scratch.insert(path.into(), folder.into())),
            Entry::Undone => (self.paths, self.scratch) = Default::default(),
        }
    }

    /// Whether the trial has made `path` or a folder above it.
    pub fn is_in_a_new_folder(&self, path: &Path) -> bool {
        path.ancestors().any(|path| matches!(self.paths.get(path), Some(Before::Absent { .. })))
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.paths.keys().cloned().collect()
    }

    pub fn note_scratch(&mut self, folder: &Path, path: &Path) {
        self.add(Entry::Scratch(path.into(), folder.into()));
    }

    pub fn note_new(&mut self, write: &Write) {
        let is_moved_in = write.change == Change::Replace;
        let is_news = |known: &Before| is_moved_in && matches!(known, Before::Absent { .. });
        if self.paths.get(&write.path).is_none_or(is_news) {
            self.add(Entry::Written(write.path.clone().into(), Before::Absent { is_moved_in }));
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
            let backup = tempfile::Builder::new().make_in(&self.backups, |backup| copy_file(path, backup))?;
            Before::File(backup.into_temp_path().keep()?.into(), Stamp::of(&metadata)?)
        } else if metadata.is_dir() {
            Before::Folder(metadata.mode())
        } else {
            path.read_link().map_or(Before::Special, |target| Before::Link(target.into()))
        };
        self.add(Entry::Written(path.into(), before));
        Ok(())
    }

    /// A new folder stays if another program has put something in it meanwhile.
    pub fn undo(&mut self) {
        let Self { paths, scratch, .. } = &*self;
        if paths.is_empty() && scratch.is_empty() {
            return;
        }
        for (path, folder) in scratch.iter().rev() {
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
                Before::File(backup, stamp) => {
                    restore(backup.as_ref(), stamp, path).and_then(|()| fs::remove_file(backup))
                }
                Before::Folder(mode) => fs::create_dir_all(path)
                    .and_then(|()| fs::set_permissions(path, Permissions::from_mode(*mode))),
                Before::Link(target) => {
                    let _ = fs::remove_file(path);
                    symlink(target, path)
                }
                Before::Absent { .. } | Before::Special => Ok(()),
            };
        }
        self.add(Entry::Undone);
    }
}

/// A file that is still there is rewritten in place, so that its other names and its open handles get the old text too.
fn restore(backup: &Path, original: &Stamp, path: &Path) -> io::Result<()> {
    let mut backup = File::open(backup)?;
    match path.symlink_metadata() {
        Ok(now) if Stamp::of(&now)? == *original => return Ok(()),
        Ok(now) if now.is_file() && now.ino() == original.inode => {
            let _ = fs::set_permissions(path, Permissions::from_mode(0o600));
        }
        Ok(_) => remove_tree(path)?,
        Err(_) => {}
    }
    let mut file = File::create(path)?;
    io::copy(&mut backup, &mut file)?;
    let _ = chown(path, Some(original.owner.0), Some(original.owner.1));
    file.set_permissions(Permissions::from_mode(original.mode)).and(file.set_modified(original.modified))
}
