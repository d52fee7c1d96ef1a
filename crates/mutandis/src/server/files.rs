//! Noticing that a project's files have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mutandis_core::{Error, Result, ignores};
use mutandis_engine::inventory::is_a_log;
use mutandis_engine::reuse::{Digest, Store};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use walkdir::WalkDir;

use crate::config;
use crate::project::Project;

pub struct Files {
    watcher: RecommendedWatcher,
    /// Each is watched by itself, so that the output of builds is not.
    folders: BTreeSet<PathBuf>,
    /// It spares the files that have not been touched from being read again.
    stamps: Store,
    contents: BTreeMap<String, Digest>,
}

fn refused(cause: notify::Error) -> Error {
    Error::input(format!("cannot watch the project's files: {cause}"))
        .help("name large folders that no test needs in `no-copy`, or raise fs.inotify.max_user_watches")
}

impl Files {
    /// Another thread calls `touched` whenever a file may have changed.
    pub fn watch(touched: impl Fn() + Send + 'static) -> Result<Self> {
        let hear = move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                touched();
            }
        };
        let watcher = notify::recommended_watcher(hear).map_err(refused)?;
        Ok(Self { watcher, folders: BTreeSet::new(), stamps: Store::in_memory()?, contents: BTreeMap::new() })
    }

    /// A file that differs from what the last call found, if one does. Logs and the files that git ignores do not count,
    /// since a program that keeps writing one would let no run end.
    pub fn changed(&mut self, project: &Project) -> Result<Option<String>> {
        self.follow_folders(project)?;
        let mut inputs = project.inputs(&self.stamps)?.project_files()?;
        let paths = project.inventory.files(&project.root, |path| !is_a_log(path), |_| false);
        let mut now: BTreeMap<String, Digest> =
            paths.iter().filter_map(|path| inputs.remove_entry(path)).collect();
        for name in config::MARKS.iter().chain([&ignores::FILE]) {
            now.insert(name.to_string(), Digest::of(&std::fs::read(project.root.join(name)).ok()));
        }
        let before = std::mem::replace(&mut self.contents, now);
        Ok(before
            .keys()
            .chain(self.contents.keys())
            .find(|path| before.get(*path) != self.contents.get(*path))
            .cloned())
    }

    /// A folder that was replaced has lost its watch, so all are watched again.
    fn follow_folders(&mut self, project: &Project) -> Result<()> {
        let holds_no_input = project.holds_no_input()?;
        let is_watched =
            |path: &Path| path == project.root || !path.ends_with(".git") && !holds_no_input(path);
        let walk = WalkDir::new(&project.root).into_iter();
        let folders =
            walk.filter_entry(|entry| entry.file_type().is_dir() && is_watched(entry.path())).flatten();
        let mut now = BTreeSet::new();
        for folder in folders.map(walkdir::DirEntry::into_path) {
            match self.watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Err(cause) if folder.read_dir().is_ok() => return Err(refused(cause)),
                _ => now.insert(folder),
            };
        }
        self.folders.difference(&now).for_each(|gone| drop(self.watcher.unwatch(gone)));
        self.folders = now;
        Ok(())
    }
}
