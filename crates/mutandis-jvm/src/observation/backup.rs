//! Keeping the built copy as the build left it, while the build's own test run works in it.

use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::sandbox::{copy_file, remove_tree};
use mutandis_core::{IoContext, Result};

pub struct Backup {
    project: PathBuf,
    kept: PathBuf,
}

impl Backup {
    /// The files go back to the same place, so links are copied as they are.
    pub fn of(built: &Workdir) -> Result<Self> {
        let (project, kept) = (built.project.clone(), built.home.join("before-tests"));
        for entry in walkdir::WalkDir::new(&project) {
            let entry = entry.cannot("read", &project)?;
            let (source, kind) = (entry.path(), entry.file_type());
            let target = kept.join(source.strip_prefix(&project).cannot("copy", source)?);
            let copied = match () {
                () if kind.is_dir() => fs::create_dir_all(&target),
                () if kind.is_symlink() => {
                    source.read_link().and_then(|to| std::os::unix::fs::symlink(to, &target))
                }
                () if kind.is_file() => copy_file(source, &target),
                () => Ok(()),
            };
            copied.cannot("copy", source)?;
        }
        Ok(Self { project, kept })
    }

    /// The project's own folder stays, since our compilers run in it.
    pub fn restore(self) -> Result<()> {
        let entries = |folder: &Path| fs::read_dir(folder)?.collect::<std::io::Result<Vec<_>>>();
        let restore = || {
            entries(&self.project)?.iter().try_for_each(|entry| remove_tree(&entry.path()))?;
            entries(&self.kept)?
                .iter()
                .try_for_each(|entry| fs::rename(entry.path(), self.project.join(entry.file_name())))
        };
        restore().cannot("restore", &self.project)
    }
}
