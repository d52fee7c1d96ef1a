//! How a worker's copy and its temporary folder differ from the built project, and making them differ in a chosen way.
//!
//! That serves to compare what tests leave, to undo it, to give a fork the files of its pause, and to keep plain builds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{ErrorKind, Result, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use mutandis_core::backend::Workdir;
use mutandis_core::sandbox::remove_tree;
use mutandis_core::watch::Watch;
use walkdir::WalkDir;

use crate::build::files::{Relocation, walk};

/// The changed files are held in memory, up to this many bytes.
const ROOM: u64 = 512 << 20;

/// What a path leads to.
#[derive(Clone, PartialEq, Eq)]
pub enum Entry {
    Absent,
    Folder {
        mode: u32,
    },
    File {
        bytes: Arc<Vec<u8>>,
        mode: u32,
        modified: SystemTime,
    },
    Link(PathBuf),
    /// It can be removed, but neither compared nor made again, as with a socket or a huge file.
    Other(Stamp),
}

/// The entries that differ from those of the built project, by their absolute paths.
pub type Changes = BTreeMap<PathBuf, Entry>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    mode: u32,
    /// The length and the time, unless it is a folder.
    contents: Option<(u64, SystemTime)>,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let contents =
            metadata.modified().ok().filter(|_| !metadata.is_dir()).map(|time| (metadata.len(), time));
        Self { mode: metadata.mode(), contents }
    }
}

impl Entry {
    /// `room` is how many more bytes may be held.
    pub fn read(path: &Path, room: &mut u64) -> Self {
        let Ok(metadata) = path.symlink_metadata() else { return Self::Absent };
        let (mode, stamp) = (metadata.mode() & 0o7777, Stamp::of(&metadata));
        let entry = match stamp.contents {
            None => path.read_dir().ok().map(|_| Self::Folder { mode }),
            Some(_) if metadata.is_symlink() => path.read_link().ok().map(Self::Link),
            // A write through one name of a file would change it under the other too.
            Some((length, modified)) if metadata.is_file() && metadata.nlink() == 1 && length <= *room => {
                *room -= length;
                fs::read(path).ok().map(|bytes| Self::File { bytes: Arc::new(bytes), mode, modified })
            }
            Some(_) => None,
        };
        entry.unwrap_or(Self::Other(stamp))
    }

    /// Whatever else was at `path` has been removed.
    fn write(&self, path: &Path) -> Result<()> {
        match self {
            Self::Absent => Ok(()),
            Self::Folder { mode } => fs::create_dir_all(path)
                .and_then(|()| fs::set_permissions(path, Permissions::from_mode(*mode))),
            Self::File { bytes, mode, modified } => {
                let mut file = File::create_new(path)?;
                file.write_all(bytes)?;
                file.set_modified(*modified)
                    .and_then(|()| file.set_permissions(Permissions::from_mode(*mode)))
            }
            Self::Link(target) => symlink(target, path),
            Self::Other(_) => Err(ErrorKind::Unsupported.into()),
        }
    }

    fn length(&self) -> u64 {
        if let Self::File { bytes, .. } = self { bytes.len() as u64 } else { 0 }
    }
}

/// The paths at which two sets of changes differ, with a folder before its entries.
pub fn differences<'c>(first: &'c Changes, second: &'c Changes) -> BTreeSet<&'c PathBuf> {
    first.keys().chain(second.keys()).filter(|path| first.get(*path) != second.get(*path)).collect()
}

pub struct Files {
    workdir: Workdir,
    /// The copy in which the project was built. It has the original contents, but for its own paths in them.
    built: Workdir,
    /// The entries with which the worker began.
    originals: HashMap<PathBuf, Stamp>,
    /// Those of them that the built copy does not have in the same form.
    kept: Changes,
    changes: Changes,
    watch: Option<Watch>,
}

impl Files {
    pub fn new(workdir: &Workdir, built: &Workdir) -> Self {
        let (workdir, built, originals) = (workdir.clone(), built.clone(), survey(workdir));
        let mut files =
            Self { workdir, built, originals, kept: Changes::new(), changes: Changes::new(), watch: None };
        let mut room = ROOM;
        for (path, stamp) in &files.originals {
            let twin = files
                .twin_of(path)
                .symlink_metadata()
                .ok()
                .filter(|twin| twin.is_file() && twin.nlink() == 1);
            if twin.is_none_or(|twin| Stamp::of(&twin) != *stamp) {
                files.kept.insert(path.clone(), Entry::read(path, &mut room));
            }
        }
        files.watch_anew();
        files
    }

    fn twin_of(&self, path: &Path) -> PathBuf {
        self.built.home.join(path.strip_prefix(&self.workdir.home).unwrap_or(path))
    }

    fn is_an_original_folder(&self, path: &Path) -> bool {
        self.originals.get(path).is_some_and(|stamp| stamp.contents.is_none())
    }

    fn watch_anew(&mut self) {
        self.watch =
            Watch::of("/".as_ref(), self.originals.keys().filter(|path| self.is_an_original_folder(path)));
    }

    fn original(&self, path: &Path) -> Entry {
        match self.kept.get(path) {
            Some(entry) => entry.clone(),
            None if !self.originals.contains_key(path) => Entry::Absent,
            None => match Entry::read(&self.twin_of(path), &mut { ROOM }) {
                Entry::File { bytes, mode, modified } => {
                    let bytes = Arc::new(Relocation::new(&self.built, &self.workdir).applied(&bytes));
                    Entry::File { bytes, mode, modified }
                }
                other => other,
            },
        }
    }

    /// Looks at what has been touched since the last call, and gives all changes.
    pub fn changes(&mut self) -> &Changes {
        let mut pending = self.watch.as_mut().and_then(Watch::touched).unwrap_or_else(|| {
            self.watch_anew();
            let now = survey(&self.workdir);
            let differs = |path: &&PathBuf| now.get(*path) != self.originals.get(*path);
            now.keys()
                .chain(self.originals.keys())
                .filter(differs)
                .chain(self.changes.keys())
                .cloned()
                .collect()
        });
        // No watch sees into a folder that a test has made.
        let is_unwatched = |path: &Path| !self.is_an_original_folder(path);
        let is_a_folder = |entry: &Entry| matches!(entry, Entry::Folder { .. });
        let unseen = self
            .changes
            .iter()
            .filter(|(path, entry)| is_a_folder(entry) || path.parent().is_some_and(is_unwatched));
        pending.extend(unseen.map(|(path, _)| path.clone()));
        pending.remove(&self.workdir.project.join(".git"));
        let is_outermost = |path: &&PathBuf| is_unwatched(path) && !path.parent().is_some_and(is_unwatched);
        let within = pending
            .iter()
            .filter(is_outermost)
            .flat_map(|path| WalkDir::new(path).follow_root_links(false).min_depth(1));
        pending.extend(Vec::from_iter(within.flatten().map(walkdir::DirEntry::into_path)));
        self.changes.retain(|path, _| !pending.contains(path));
        let mut room = ROOM.saturating_sub(self.changes.values().map(Entry::length).sum());
        for path in pending {
            // A folder may have become a link, which would lead out of the copy.
            let is_hidden = path
                .ancestors()
                .skip(1)
                .any(|outer| self.changes.get(outer).is_some_and(|entry| !is_a_folder(entry)));
            let entry = if is_hidden { Entry::Absent } else { Entry::read(&path, &mut room) };
            if entry != self.original(&path) {
                self.changes.insert(path, entry);
            }
        }
        &self.changes
    }

    /// Makes the copy differ from the built project by just `wanted`.
    pub fn show(&mut self, wanted: &Changes) -> Result<()> {
        self.changes();
        let entry =
            |path: &PathBuf| (path.clone(), wanted.get(path).cloned().unwrap_or_else(|| self.original(path)));
        let entries = Vec::from_iter(differences(&self.changes, wanted).into_iter().map(entry));
        // A folder is dealt with before its entries, so no path leads through a link that a test has made.
        for (path, entry) in &entries {
            let is_in_a_folder = path
                .parent()
                .and_then(|outer| outer.symlink_metadata().ok())
                .is_some_and(|outer| outer.is_dir());
            let is_hidden =
                path.ancestors().skip(1).any(|outer| matches!(wanted.get(outer), Some(Entry::Link(_))));
            let found = path.symlink_metadata().ok().filter(|_| is_in_a_folder && !is_hidden);
            if found.is_some_and(|found| !(found.is_dir() && matches!(entry, Entry::Folder { .. }))) {
                remove_tree(path)?;
            }
            entry.write(path)?;
        }
        if !entries.is_empty() && self.watch.as_mut().and_then(Watch::touched).is_none() {
            self.watch_anew();
        }
        self.changes = wanted.clone();
        Ok(())
    }
}

fn survey(workdir: &Workdir) -> HashMap<PathBuf, Stamp> {
    let entries = walk(&workdir.project).chain(walk(&workdir.temp));
    entries.filter_map(|entry| Some((entry.path().to_owned(), Stamp::of(&entry.metadata().ok()?)))).collect()
}
