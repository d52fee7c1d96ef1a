//! What a copy held before any build, which shows what a build has made.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::sandbox::remove_tree;
use crate::{IoContext, Result};

/// A folder comes before what it holds.
pub struct Fresh(BTreeMap<PathBuf, Shape>);

#[derive(Debug, PartialEq, Eq)]
enum Shape {
    File,
    Folder,
    Link(PathBuf),
}

impl Shape {
    fn of(path: &Path) -> Option<Self> {
        Some(match path.symlink_metadata().ok()?.file_type() {
            kind if kind.is_symlink() => Self::Link(path.read_link().ok()?),
            kind if kind.is_dir() => Self::Folder,
            _ => Self::File,
        })
    }
}

/// It follows no link, and does not enter the repositories that `is_the_projects` picks.
fn walk(folder: &Path, is_the_projects: impl Fn(&Path) -> bool) -> Vec<DirEntry> {
    let is_inside = |entry: &DirEntry| {
        entry.path().parent().is_some_and(|outer| outer.ends_with(".git") && is_the_projects(outer))
    };
    let entries = WalkDir::new(folder).follow_root_links(false).sort_by_file_name().into_iter();
    entries.filter_entry(|entry| !is_inside(entry)).flatten().collect()
}

impl Fresh {
    pub fn of(home: &Path) -> Self {
        let with_its_shape =
            |entry: DirEntry| Shape::of(entry.path()).map(|shape| (entry.into_path(), shape));
        Self(walk(home, |_| true).into_iter().filter_map(with_its_shape).collect())
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    /// A description of all links, with their targets.
    pub fn links(&self) -> String {
        format!("{:?}", Vec::from_iter(self.0.iter().filter(|(_, shape)| matches!(shape, Shape::Link(_)))))
    }

    /// All that `folder` holds now, with each folder before what it holds.
    pub fn all_in(&self, folder: &Path) -> Vec<DirEntry> {
        walk(folder, |repository| self.has(repository))
    }

    /// Whether all links are as they were, and nothing else has become one. Otherwise a path that is now inside the copy may
    /// lead to the user's files in another.
    pub fn has_its_shapes(&self) -> bool {
        self.0.iter().all(|(path, shape)| {
            Shape::of(path).map_or(!matches!(shape, Shape::Link(_)), |now| now == *shape)
        })
    }

    /// Removes all that has been added to `home`, and puts back its folders and links.
    pub fn go_back(&self, home: &Path) -> Result<()> {
        for (path, shape) in self.0.iter().filter(|&(path, shape)| Shape::of(path).as_ref() != Some(shape)) {
            let _ = remove_tree(path);
            let made = match shape {
                Shape::File => Ok(()),
                Shape::Folder => fs::create_dir(path),
                Shape::Link(target) => std::os::unix::fs::symlink(target, path),
            };
            made.cannot("restore", path)?;
        }
        self.all_in(home)
            .iter()
            .filter(|entry| !self.has(entry.path()))
            .for_each(|entry| drop(remove_tree(entry.path())));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_link_that_a_build_makes_or_replaces_leads_to_a_change_outside() {
        let folder = tempfile::tempdir().unwrap();
        let [home, outside] = ["home", "outside"].map(|name| folder.path().join(name));
        let [data, packages] = ["data", "packages"].map(|name| home.join(name));
        [&data, &outside].into_iter().try_for_each(fs::create_dir_all).unwrap();
        [&data, &outside].into_iter().try_for_each(|folder| fs::write(folder.join("a"), "")).unwrap();
        symlink(&outside, &packages).unwrap();
        let fresh = Fresh::of(&home);
        fs::create_dir_all(home.join("made/.git/refs")).unwrap();
        assert!(
            fresh.has_its_shapes() && fresh.all_in(&home).iter().any(|entry| entry.path().ends_with("refs"))
        );

        fs::remove_file(&packages).and_then(|()| fs::rename(&data, &packages)).unwrap();
        assert!(!fresh.has_its_shapes());
        symlink(&outside, &data).unwrap();
        fresh.go_back(&home).unwrap();
        assert!(fresh.has_its_shapes() && outside.join("a").exists() && !home.join("made").exists());
    }
}
