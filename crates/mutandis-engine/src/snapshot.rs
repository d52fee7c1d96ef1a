//! Undoing what tests did to a copy's files, so that one trial cannot help or harm the next.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mutandis_core::backend::Workdir;
use mutandis_core::{IoContext, Result};

use crate::workspace::copy_file;

/// A file's length and modification time. A folder or a link has none.
type Stamp = Option<(u64, SystemTime)>;

pub struct Snapshot {
    workdir: Workdir,
    origin: PathBuf,
    entries: HashMap<PathBuf, Stamp>,
}

impl Snapshot {
    /// `origin` is the folder that `workdir` is a copy of. Folders that `ignore` picks are left alone.
    pub fn take(workdir: &Workdir, origin: &Path, ignore: &dyn Fn(&Path) -> bool) -> Self {
        Self {
            workdir: workdir.clone(),
            origin: origin.to_owned(),
            entries: survey(&workdir.project, ignore),
        }
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn restore(&self, ignore: &dyn Fn(&Path) -> bool) -> Result<()> {
        let project = &self.workdir.project;
        let now = survey(project, ignore);
        for added in now.keys().filter(|path| !self.entries.contains_key(*path)) {
            remove(&project.join(added));
        }
        for (path, &stamp) in self.entries.iter().filter(|&(path, stamp)| now.get(path) != Some(stamp)) {
            let (source, target) = (self.origin.join(path), project.join(path));
            if stamp.is_none() {
                fs::create_dir_all(&target).cannot("restore", &target)?;
            } else if stamp_of(&source) == stamp {
                remove(&target);
                fs::create_dir_all(target.parent().unwrap_or(project))
                    .and_then(|()| copy_file(&source, &target))
                    .cannot("restore", &target)?;
            }
        }
        remove(&self.workdir.temp);
        fs::create_dir_all(&self.workdir.temp).cannot("create", &self.workdir.temp)
    }
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn survey(project: &Path, ignore: &dyn Fn(&Path) -> bool) -> HashMap<PathBuf, Stamp> {
    walkdir::WalkDir::new(project)
        .into_iter()
        .filter_entry(|entry| {
            !(entry.file_type().is_dir() && (entry.file_name() == ".git" || ignore(entry.path())))
        })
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
    fn added_changed_and_deleted_files_are_put_back() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("shop");
        fs::create_dir_all(root.join("data")).unwrap();
        fs::write(root.join("data/deleted"), "1").unwrap();
        fs::write(root.join("changed"), "2").unwrap();
        let workspace = Workspace::open(&folder.path().join("cache"), &root, vec![]).unwrap();
        let copy = workspace.copy_project(|_| false).unwrap();
        let snapshot = Snapshot::take(&copy, &root, &|_| false);

        fs::remove_dir_all(copy.project.join("data")).unwrap();
        fs::write(copy.project.join("changed"), "other").unwrap();
        fs::write(copy.project.join("added"), "").unwrap();
        fs::write(copy.temp.join("added"), "").unwrap();
        snapshot.restore(&|_| false).unwrap();

        assert_eq!(survey(&copy.project, &|_| false), survey(&root, &|_| false));
        assert!(!copy.temp.join("added").exists());
    }
}
