//! Keeping what a build has made, so that the next command need only build what has changed.
//!
//! A command always starts from a new copy of the project. A kept build is laid over that, and never changes itself.

mod archive;
mod fresh;
pub mod shelf;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use self::archive::Archive;
use self::fresh::Fresh;
use crate::backend::Workdir;
use crate::sandbox::{Access, copy_file, remove_tree};
use crate::{IoContext, Result};

/// A copy that has the same place in every command, since builds write that place into their files.
pub struct Keeper {
    pub workdir: Workdir,
    file: PathBuf,
    /// A hash of all that must stay as it is: the tools, the settings, and the names of the project's files.
    circumstances: String,
    fresh: Fresh,
    /// The project's plain files, each with a hash of what the copy had.
    inputs: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Manifest<Notes> {
    circumstances: String,
    /// The files outside the project that the build has used, and a hash of their lengths and times.
    dependencies: (Vec<PathBuf>, String),
    inputs: BTreeMap<String, (String, Fate)>,
    notes: Notes,
}

/// What a build has done to a file of the project.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Fate {
    /// It has at most given the file this time.
    Left(SystemTime),
    Replaced,
}

/// A build of the same files, with the same tools and settings.
pub struct Kept<Notes> {
    /// What its back end knows about it.
    pub notes: Notes,
    /// The files that have other contents now.
    pub edited: Vec<String>,
    inputs: BTreeMap<String, (String, Fate)>,
    archive: Archive,
}

/// The notes of the kept build in `file`, which may be out of date.
pub fn notes<Notes: DeserializeOwned>(file: &Path) -> Option<Notes> {
    Archive::open(file).ok().map(|(_, manifest): (_, Manifest<Notes>)| manifest.notes)
}

fn hash_of(file: &Path) -> Option<String> {
    let mode = file.symlink_metadata().ok().filter(fs::Metadata::is_file)?.mode().to_le_bytes();
    Some(
        blake3::Hasher::new()
            .update(&mode)
            .update_reader(File::open(file).ok()?)
            .ok()?
            .finalize()
            .to_string(),
    )
}

fn stamp_of(paths: &[PathBuf]) -> String {
    let files = paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name());
    let stamps = files.flatten().filter_map(|entry| {
        let file = entry.metadata().ok()?;
        Some((entry.into_path(), file.len(), file.ino(), file.ctime(), file.ctime_nsec()))
    });
    blake3::hash(format!("{:?}", Vec::from_iter(stamps)).as_bytes()).to_string()
}

impl Keeper {
    /// `workdir` is a new copy, and `file` holds its kept build. `files` are those of the project that a build may use, each with
    /// a digest. `surroundings` stands for all else that it may use.
    pub fn new<'f>(
        workdir: Workdir,
        file: PathBuf,
        files: impl IntoIterator<Item = (&'f String, &'f String)>,
        surroundings: &str,
    ) -> Self {
        let fresh = Fresh::of(&workdir.home);
        let (mut inputs, mut names) = (BTreeMap::new(), Vec::new());
        for (path, digest) in files {
            // A file that only a link leads to may be the user's own, and must never be written.
            let hash = Some(workdir.project.join(path))
                .filter(|file| fresh.has(file))
                .and_then(|file| hash_of(&file));
            names.push((path, hash.is_none().then_some(digest)));
            inputs.extend(hash.map(|hash| (path.clone(), hash)));
        }
        let circumstances = format!("{:?}", (surroundings, &workdir.project, fresh.links(), names));
        let circumstances = blake3::hash(circumstances.as_bytes()).to_string();
        Self { workdir, file, circumstances, fresh, inputs }
    }

    /// The paths of the project's files that an edit may change.
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        self.inputs.keys()
    }

    /// The kept build, unless more has changed since than the contents of files that it has left as they were.
    pub fn last<Notes: DeserializeOwned>(&self) -> Option<Kept<Notes>> {
        let (archive, manifest) = Archive::open(&self.file).ok()?;
        let Manifest { circumstances, dependencies: (paths, stamp), inputs, notes } = manifest;
        if circumstances != self.circumstances || stamp != stamp_of(&paths) {
            return None;
        }
        let edited =
            Vec::from_iter(inputs.iter().filter(|(path, (hash, _))| self.inputs.get(*path) != Some(hash)));
        let is_usable = edited.iter().all(|(_, (_, fate))| matches!(fate, Fate::Left(_)));
        let edited = edited.into_iter().map(|(path, _)| path.clone()).collect();
        is_usable.then_some(Kept { notes, edited, inputs, archive })
    }

    /// Lays a kept build over the copy, in which the edited files are then newer than all others. If the build is damaged,
    /// this fails, and the copy must [start over](Self::start_over).
    pub fn restore<Notes>(&self, kept: &mut Kept<Notes>) -> Result<()> {
        for (path, (hash, fate)) in &kept.inputs {
            let file = self.workdir.project.join(path);
            let done = match *fate {
                Fate::Replaced => fs::remove_file(&file),
                Fate::Left(time) => {
                    let time = if self.inputs.get(path) == Some(hash) { time } else { SystemTime::now() };
                    File::open(&file).and_then(|open| open.set_modified(time))
                }
            };
            done.cannot("restore", &file)?;
        }
        kept.archive.unpack(&self.workdir.home).cannot("read", &self.file)?;
        shelf::note_use(&self.file);
        Ok(())
    }

    /// Makes the copy new again. No process may be running in it.
    pub fn start_over(&mut self) -> Result<()> {
        let Workdir { home, project, origin, sandbox, .. } = &self.workdir;
        sandbox.end();
        let _ = sandbox.reset_view();
        sandbox.begin(Access::Baseline);
        self.fresh.go_back(home)?;
        for (path, hash) in &mut self.inputs {
            let file = project.join(path);
            if hash_of(&file).as_ref() != Some(hash) {
                let _ = remove_tree(&file);
                copy_file(&origin.join(path), &file).cannot("restore", &file)?;
                *hash = hash_of(&file).unwrap_or_default();
            }
        }
        Ok(())
    }

    /// Keeps what has been made in the copy of the project, and `more` of its home. A build that cannot be kept is made again
    /// by the next command, so that is no error.
    pub fn keep(&self, notes: &impl Serialize, more: &[PathBuf], dependencies: Vec<PathBuf>) {
        if !self.fresh.has_its_shapes() {
            return;
        }
        let Workdir { home, project, .. } = &self.workdir;
        let with_its_fate = |(path, hash): (&String, &String)| {
            let file = project.join(path);
            let time = file.metadata().and_then(|file| file.modified()).ok();
            let time = time.filter(|_| hash_of(&file).as_ref() == Some(hash));
            (path.clone(), (hash.clone(), time.map_or(Fate::Replaced, Fate::Left)))
        };
        let inputs: BTreeMap<_, _> = self.inputs.iter().map(with_its_fate).collect();
        let is_replaced = |path: &Path| {
            let input = path.strip_prefix(project).ok().and_then(|path| inputs.get(path.to_str()?));
            matches!(input, Some((_, Fate::Replaced)))
        };
        let entries = [project].into_iter().chain(more).flat_map(|folder| self.fresh.all_in(folder));
        let made = Vec::from_iter(
            entries.filter(|entry| !self.fresh.has(entry.path()) || is_replaced(entry.path())),
        );
        let (circumstances, stamp) = (self.circumstances.clone(), stamp_of(&dependencies));
        let manifest = Manifest { circumstances, dependencies: (dependencies, stamp), inputs, notes };
        let draft = home.join("kept-build");
        let _ = Archive::write(&draft, &manifest, home, &made).and_then(|()| shelf::put(&draft, &self.file));
        let _ = fs::remove_file(draft);
    }
}
