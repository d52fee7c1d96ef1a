//! Undoing what tests did to a copy's files, so that one trial cannot help or harm the next.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mutandis_core::backend::Workdir;
use mutandis_core::sandbox::{copy_file, remove_tree};
use mutandis_core::watch::Watch;
use mutandis_core::{IoContext, Result};

/// A file's length and modification time. A folder or a link has none.
type Stamp = Option<(u64, SystemTime)>;

pub struct Snapshot {
    workdir: Workdir,
    origin: PathBuf,
    entries: HashMap<PathBuf, Stamp>,
    watch: Option<Watch>,
}

impl Snapshot {
    /// `origin` is the folder that `workdir` is a copy of. What `ignore` picks is left alone.
    pub fn take(workdir: &Workdir, origin: &Path, ignore: &dyn Fn(&Path) -> bool) -> Self {
        let entries = survey(&workdir.project, ignore);
        let watch = watch(&workdir.project, &entries);
        Self { workdir: workdir.clone(), origin: origin.to_owned(), entries, watch }
    }

    pub fn restore(&mut self, ignore: &dyn Fn(&Path) -> bool) -> Result<()> {
        let project = &self.workdir.project;
        match self.watch.as_mut().and_then(Watch::touched) {
            Some(touched) => touched.iter().try_for_each(|path| self.put_back(path, ignore))?,
            None => {
                let now = survey(project, ignore);
                let differs = |path: &&PathBuf| now.get(*path) != self.entries.get(*path);
                let changed: BTreeSet<&PathBuf> =
                    now.keys().chain(self.entries.keys()).filter(differs).collect();
                changed.into_iter().try_for_each(|path| self.put_back(path, ignore))?;
                self.watch = self.watch.take().and_then(|_| watch(project, &self.entries));
            }
        }
        let temp = &self.workdir.temp;
        if !temp.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            remove(temp);
            fs::create_dir_all(temp).cannot("create", temp)?;
        }
        Ok(())
    }

    fn put_back(&self, path: &Path, ignore: &dyn Fn(&Path) -> bool) -> Result<()> {
        let (source, target) = (self.origin.join(path), self.workdir.project.join(path));
        match self.entries.get(path) {
            None if path.ends_with(".git") || ignore(&target) => {}
            None => remove(&target),
            Some(&stamp) if stamp == stamp_of(&target) && target.symlink_metadata().is_ok() => {}
            Some(None) => {
                remove(&target);
                fs::create_dir_all(&target).cannot("restore", &target)?
            }
            Some(&stamp) if stamp == stamp_of(&source) => {
                remove(&target);
                copy_file(&source, &target).cannot("restore", &target)?;
            }
            // A build has made it.
            Some(_) => {}
        }
        Ok(())
    }
}

fn watch(project: &Path, entries: &HashMap<PathBuf, Stamp>) -> Option<Watch> {
    let is_folder = |(path, stamp): &(&PathBuf, &Stamp)| {
        stamp.is_none() && project.join(path).symlink_metadata().is_ok_and(|own| own.is_dir())
    };
    Watch::of(project, entries.iter().filter(is_folder).map(|(path, _)| path))
}

fn remove(path: &Path) {
    let _ = remove_tree(path);
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn survey(project: &Path, ignore: &dyn Fn(&Path) -> bool) -> HashMap<PathBuf, Stamp> {
    walkdir::WalkDir::new(project)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git" && !ignore(entry.path()))
        .flatten()
        .filter_map(|entry| {
            Some((entry.path().strip_prefix(project).ok()?.to_owned(), stamp_of(entry.path())))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Workspace;

    #[test]
    fn whatever_is_done_to_a_copy_is_undone_with_a_watch_or_without() {
        const PATHS: [&str; 7] = ["a", "new", "data", "data/b", "data/new", "data/deep", "data/deep/c"];
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let root = folder.path().join("shop");
        fs::create_dir_all(root.join("data/deep")).unwrap();
        ["a", "data/b", "data/deep/c"].iter().for_each(|name| fs::write(root.join(name), "1").unwrap());
        let workspace =
            Workspace::open(&folder.path().join("cache"), &root, Default::default(), Vec::new(), &[], false)
                .unwrap();
        for is_watched in [true, false] {
            let copy = workspace.copy_project(|_| false, Default::default()).unwrap();
            let mut snapshot = Snapshot::take(&copy, &root, &|_| false);
            snapshot.watch.take_if(|_| !is_watched);
            for _ in 0..200 {
                for _ in 0..random.usize(..4) {
                    let [path, other] = [(); 2].map(|()| copy.project.join(random.choice(PATHS).unwrap()));
                    let _ = match random.u8(..4) {
                        0 => fs::write(path, "other"),
                        1 => fs::create_dir_all(path),
                        2 => fs::rename(path, other),
                        _ => fs::remove_file(&path).or_else(|_| fs::remove_dir_all(path)),
                    };
                }
                fs::write(copy.temp.join("added"), "").unwrap();
                snapshot.restore(&|_| false).unwrap();
                assert_eq!(survey(&copy.project, &|_| false), survey(&root, &|_| false));
                assert!(!copy.temp.join("added").exists());
            }
        }
    }
}
