//! Keeping a copy's files as a build and its tests expect them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use mutandis_core::backend::Workdir;
use mutandis_core::{IoContext, Result};
use walkdir::{DirEntry, WalkDir};

use super::detect::{self, System};
use crate::layout;

/// In a copy's home.
const SAVED: &str = "build-data";

/// Everything in `folder` but git's own files.
pub fn walk(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
        .flatten()
}

pub fn regular(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walk(folder).filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
}

/// Replaces a source, so that the next build notices. A time in the future would make every build do so.
pub fn write_source(workdir: &Workdir, path: &str, contents: &[u8]) -> Result<()> {
    workdir.write_dated(path, contents, |_| SystemTime::now())?;
    // A makefile that is written by hand seldom names the headers that an object depends on.
    let knows_headers = detect::system_in(&workdir.project).is_some_and(|system| system != System::Make);
    if knows_headers || layout::is_unit(path.as_ref()) { Ok(()) } else { touch_sources(&workdir.project) }
}

/// CMake cuts the time of a copy to whole seconds, and the copy must still be newer than what was built before.
pub fn await_a_new_second() {
    let passed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
    std::thread::sleep(Duration::from_secs(1) - Duration::from_nanos(passed.into()));
}

/// Makes a build compile every source again.
fn touch_sources(project: &Path) -> Result<()> {
    let now = SystemTime::now();
    let touch =
        |file: PathBuf| File::open(&file).and_then(|open| open.set_modified(now)).cannot("touch", &file);
    regular(project).filter(|file| layout::is_unit(file)).try_for_each(touch)
}

/// Prepares a new copy. What CMake left among the sources would build and test the original.
pub fn forget_builds(project: &Path) -> Result<()> {
    let is_left = |file: &PathBuf| file.ends_with("CMakeCache.txt") || file.ends_with("CTestTestfile.cmake");
    regular(project).filter(is_left).try_for_each(|file| fs::remove_file(&file).cannot("remove", &file))?;
    touch_sources(project)
}

/// Ninja compiles anew wherever a command has changed, and a move to another copy changes the paths in all of them. It makes
/// an exception for steps with the variable `generator`, which they take from their file if they do not set it.
pub fn keep_ninja_up_to_date(project: &Path) -> Result<()> {
    let append = |file: &Path| {
        let (time, mut open) = (file.metadata()?.modified()?, File::options().append(true).open(file)?);
        open.write_all(b"\ngenerator = 1\n").and_then(|()| open.set_modified(time))
    };
    let mut builds = regular(project)
        .filter(|file| file.ends_with("build.ninja") && detect::is_output(file.parent().unwrap_or(file)));
    builds.try_for_each(|file| append(&file).cannot("write", &file))
}

/// What a folder held before some tests ran.
#[derive(Default)]
pub struct Listing(HashMap<PathBuf, Option<SystemTime>>);

fn modified(entry: &DirEntry) -> Option<SystemTime> {
    entry.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()
}

impl Listing {
    pub fn of(folder: &Path) -> Self {
        Self(walk(folder).map(|entry| (entry.path().to_owned(), modified(&entry))).collect())
    }

    /// Saves the data in a copy's build folders, so that `restore` can put that back too.
    pub fn save_build_data(&self, workdir: &Workdir) {
        let folders = self.0.iter().filter(|(path, time)| time.is_none() && detect::is_output(path));
        let folders = Vec::from_iter(folders.map(|(path, _)| path));
        for (path, time) in &self.0 {
            let (Some(time), Ok(name)) = (*time, path.strip_prefix(&workdir.project)) else { continue };
            let saved = workdir.home.join(SAVED).join(name);
            let is_saved =
                || saved.metadata().and_then(|file| file.modified()).is_ok_and(|when| when == time);
            if folders.iter().any(|folder| path.starts_with(folder)) && !is_saved() && !is_compiled(path) {
                let _ = copy_dated(path, &saved, time);
            }
        }
    }

    /// Removes what the tests added to `folder`, and puts back the project's files and the saved data that they
    /// changed or removed. What they compiled stays.
    pub fn restore(&self, folder: &Path, workdir: &Workdir) {
        let now = Self::of(folder);
        let mut added: Vec<&PathBuf> =
            now.0.keys().filter(|path| !self.0.contains_key(*path) && !is_compiled(path)).collect();
        added.sort();
        for path in added.into_iter().rev() {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
        for (path, time) in
            self.0.iter().filter(|&(path, time)| now.0.get(path) != Some(time) && !is_compiled(path))
        {
            let Ok(name) = path.strip_prefix(&workdir.project) else { continue };
            let saved = Some(workdir.home.join(SAVED).join(name)).filter(|saved| saved.exists());
            let _ = match *time {
                Some(time) => copy_dated(&saved.unwrap_or(workdir.origin.join(name)), path, time),
                None => fs::create_dir_all(path),
            };
        }
    }
}

fn copy_dated(from: &Path, to: &Path, time: SystemTime) -> std::io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).and_then(|_| File::open(to)?.set_modified(time))
}

/// Libtool's programs are scripts, with the real one in a folder beside them.
fn is_compiled(file: &Path) -> bool {
    let mut start = [0; 4];
    let is_read = file.is_file() && File::open(file).and_then(|mut open| open.read_exact(&mut start)).is_ok();
    let by_libtool = file.file_name().is_some_and(|name| file.with_file_name(".libs").join(name).exists());
    is_read && matches!(&start, b"\x7fELF" | b"!<ar" | b"BC\xc0\xde")
        || by_libtool
        || file
            .extension()
            .is_some_and(|own| ["d", "lo", "la", "Po", "Plo", "gcno"].iter().any(|kept| own == *kept))
        || file.iter().any(|name| name == ".deps" || name == "CMakeFiles")
        || file
            .file_name()
            .is_some_and(|name| name == ".dirstamp" || name.as_encoded_bytes().starts_with(b".ninja"))
}

/// Moves absolute paths from one copy to another, in programs too. Their homes' names have one length.
pub struct Relocation {
    from: Vec<u8>,
    to: Vec<u8>,
}

impl Relocation {
    pub fn new(from: &Workdir, to: &Workdir) -> Self {
        let end = |workdir: &Workdir| {
            let parts: Vec<_> =
                workdir.home.iter().rev().take(2).map(|part| part.as_encoded_bytes()).collect();
            [parts[1], b"/", parts[0]].concat()
        };
        Self { from: end(from), to: end(to) }
    }

    pub fn applied(&self, bytes: &[u8]) -> Vec<u8> {
        let mut moved = bytes.to_vec();
        self.apply(&mut moved);
        moved
    }

    /// Returns whether it changed anything.
    fn apply(&self, bytes: &mut [u8]) -> bool {
        let places: Vec<usize> = memchr::memmem::find_iter(bytes, &self.from).collect();
        places.iter().for_each(|&at| bytes[at..at + self.from.len()].copy_from_slice(&self.to));
        !places.is_empty()
    }

    /// Files keep their times, so that the build stays up to date.
    pub fn apply_to_files(&self, folder: &Path) -> Result<()> {
        let change = |file: &Path| {
            let (mut bytes, before) = (fs::read(file)?, file.metadata()?);
            if self.apply(&mut bytes) {
                fs::set_permissions(file, PermissionsExt::from_mode(0o600))?;
                fs::write(file, bytes)?;
                File::open(file)?.set_modified(before.modified()?)?;
                fs::set_permissions(file, before.permissions())?;
            }
            std::io::Result::Ok(())
        };
        regular(folder).try_for_each(|file| change(&file).cannot("rewrite", &file))
    }
}
