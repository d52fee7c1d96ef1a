//! The copies that a run works on. They live in the cache directory, and go when the run ends.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mutandis_core::backend::{Backend, Workdir};
use mutandis_core::kept::shelf;
use mutandis_core::sandbox::{Access, Method, Places, Policy, Sandbox, ToolFiles, remove_tree};
use mutandis_core::{Error, IoContext, Result};

use crate::copying::copy_tree;
use crate::inventory::Inventory;
use crate::pool::{Concurrency, RunLock};

const LOCK: &str = "mutandis.lock";
/// The names of all workspaces have one length.
const NAME_LENGTH: usize = 8;
const LEAST_ROOM: u128 = 1 << 20;

pub struct Workspace {
    root: PathBuf,
    left_out: Vec<PathBuf>,
    inventory: Arc<Inventory>,
    policy: Arc<Policy>,
    run_lock: RunLock,
    folder: PathBuf,
    copies: AtomicUsize,
    /// Whether `folder` is the one that every command for this project asks for.
    is_in_its_usual_place: bool,
    /// See [`Backend::path_in_workspace`]. It must be set before the first copy is made.
    pub path_in_workspace: Option<PathBuf>,
    /// Held for as long as the run lives. An unlocked workspace is an abandoned one.
    _lock: File,
}

impl Workspace {
    /// `left_out` are folders of the project that no copy needs. Trials may write to the `allowed` folders. A command
    /// that `keeps_builds` gets the project's usual place, unless another has it.
    pub fn open(
        cache: &Path,
        root: &Path,
        inventory: Arc<Inventory>,
        mut left_out: Vec<PathBuf>,
        allowed: &[PathBuf],
        keeps_builds: bool,
    ) -> Result<Self> {
        let runs = cache.join("runs");
        fs::create_dir_all(&runs).cannot("create", &runs)?;
        let runs = runs.canonicalize().cannot("open", &runs)?;
        left_out.extend(runs.parent().map(Path::to_owned));
        let _sweeping = sweep(&runs)?;
        let usual = format!("run-{}", &shelf::name_of(root)[..NAME_LENGTH]);
        let is_in_its_usual_place = keeps_builds && !runs.join(&usual).exists();
        let (prefix, random) =
            if is_in_its_usual_place { (usual.as_str(), 0) } else { ("run-", NAME_LENGTH) };
        let folder = tempfile::Builder::new()
            .prefix(prefix)
            .rand_bytes(random)
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir_in(&runs)
            .cannot("create a folder in", &runs)?;
        let lock = locked(&folder.path().join(LOCK))?;
        let folder = folder.keep();
        let allowed = allowed.iter().flat_map(fs::canonicalize).collect();
        let places = Places { project: root.to_owned(), copies: folder.clone(), allowed };
        Ok(Self {
            root: root.to_owned(),
            left_out,
            inventory,
            policy: Arc::new(Policy::new(places)),
            run_lock: RunLock::default(),
            folder,
            copies: AtomicUsize::new(0),
            is_in_its_usual_place,
            path_in_workspace: None,
            _lock: lock,
        })
    }

    /// A build or a test that fails on a full disk says nothing about a mutant.
    pub fn check_room(&self) -> Result<()> {
        check_room(&self.folder)
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// Runs a trial once the others allow it, and tells it what it may then do outside its copy.
    pub(crate) fn with_concurrency<T>(&self, concurrency: Concurrency, trial: impl FnOnce(Access) -> T) -> T {
        match concurrency {
            Concurrency::Together if self.policy.method() != Method::Blind => {
                self.run_lock.pass(Concurrency::Together, || trial(Access::Nothing))
            }
            _ => self.run_lock.pass(Concurrency::Alone, || trial(Access::Trial)),
        }
    }

    /// For work that may write outside its copy. In a private view, that disturbs nobody.
    pub(crate) fn concurrency_for_outside_writes(&self) -> Concurrency {
        if self.policy.method() == Method::Guard { Concurrency::Alone } else { Concurrency::Together }
    }

    /// A copy of the user's project, less what a build has made in it.
    pub fn copy_for(&self, backend: &dyn Backend) -> Result<Workdir> {
        self.copy_project(|folder| backend.is_build_output(folder), backend.tool_files())
    }

    /// The same, where the back end had it in the last command. It is absent if another command has that place.
    pub(crate) fn usual_copy_for(&self, backend: &dyn Backend) -> Result<Option<Workdir>> {
        let name = format!("k{}", &blake3::hash(backend.name().as_bytes()).to_hex()[..3]);
        let leave_out = self.leaving_out(|folder| backend.is_build_output(folder));
        self.is_in_its_usual_place
            .then(|| self.copy(&name, &self.root, leave_out, backend.tool_files()))
            .transpose()
    }

    pub(crate) fn copy_project(
        &self,
        is_output: impl Fn(&Path) -> bool,
        tool_files: ToolFiles,
    ) -> Result<Workdir> {
        self.copy(&self.next_name(), &self.root, self.leaving_out(is_output), tool_files)
    }

    fn leaving_out(&self, is_output: impl Fn(&Path) -> bool) -> impl Fn(&Path) -> bool {
        move |path| {
            self.left_out.iter().any(|folder| folder == path)
                || self.inventory.is_made(&self.root, path, &is_output)
        }
    }

    fn next_name(&self) -> String {
        format!("{:04}", self.copies.fetch_add(1, Ordering::Relaxed))
    }

    /// A copy of a copy, with what was built in it.
    pub(crate) fn duplicate(&self, built: &Workdir) -> Result<Workdir> {
        self.copy(&self.next_name(), &built.project, |_| false, built.sandbox.tool_files().clone())
    }

    /// Frees the room of a copy that nothing runs in any more.
    pub(crate) fn discard(&self, workdir: Workdir) {
        let _ = remove_tree(&workdir.home);
    }

    fn copy(
        &self,
        name: &str,
        from: &Path,
        leave_out: impl Fn(&Path) -> bool,
        tool_files: ToolFiles,
    ) -> Result<Workdir> {
        let home = self.folder.join(name);
        // Build tools name a project after its folder, so the copy keeps that name.
        let name = self.root.file_name().unwrap_or("project".as_ref());
        let project = home.join("copy").join(self.path_in_workspace.as_deref().unwrap_or(name.as_ref()));
        let temp = home.join("temp");
        fs::create_dir_all(&temp).cannot("create", &temp)?;
        copy_tree(from, &project, &leave_out)?;
        let sandbox = Arc::new(Sandbox::new(&self.policy, &home, tool_files));
        Ok(Workdir { home, project, temp, origin: self.root.clone(), sandbox })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.policy.undo_real_writes();
        remove(&self.folder);
    }
}

/// The lock file goes last, so a later sweep finishes a removal that was cut short.
fn remove(workspace: &Path) {
    let entries = fs::read_dir(workspace).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name() != LOCK).for_each(|entry| drop(remove_tree(&entry.path())));
    let _ = remove_tree(workspace);
}

pub fn check_room(folder: &Path) -> Result<()> {
    let Ok(open) = File::open(folder) else { return Ok(()) };
    // SAFETY: all zeros is a valid `statvfs`, and the pointer is to that live value.
    let (status, disk) = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        (libc::fstatvfs(open.as_raw_fd(), &mut disk), disk)
    };
    // A file system that has no limit reports no blocks or no files at all.
    let lacks_bytes = disk.f_blocks > 0 && u128::from(disk.f_bavail) * u128::from(disk.f_frsize) < LEAST_ROOM;
    let lacks_files = disk.f_files > 0 && disk.f_favail < 16;
    if status == 0 && (lacks_bytes || lacks_files) { Err(Error::full(folder)) } else { Ok(()) }
}

/// Removes the workspaces of runs that were killed.
pub fn remove_abandoned(cache: &Path) -> Result<()> {
    let runs = cache.join("runs");
    if runs.is_dir() { sweep(&runs).map(drop) } else { Ok(()) }
}

/// The returned lock keeps other sweeps from a workspace that is not yet locked itself.
fn sweep(runs: &Path) -> Result<File> {
    let sweeping = locked(&runs.join(LOCK))?;
    for run in fs::read_dir(runs).cannot("list", runs)?.flatten().map(|entry| entry.path()) {
        // A folder without our lock file is not ours.
        if File::open(run.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            remove(&run);
        }
    }
    Ok(sweeping)
}

fn locked(path: &Path) -> Result<File> {
    let file = File::create(path).cannot("create", path)?;
    file.lock().cannot("lock", path)?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn project() -> (TempDir, PathBuf, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        fs::create_dir_all(base.join("shop/build")).unwrap();
        fs::write(base.join("shop/A.kt"), "a").unwrap();
        (folder, base.join("shop"), base.join("cache"))
    }

    #[test]
    fn a_copy_keeps_names_and_times_and_leaves_out_build_output() {
        let (_folder, root, cache) = project();
        let workspace = Workspace::open(&cache, &root, Default::default(), Vec::new(), &[], false).unwrap();
        let copy =
            workspace.copy_project(|folder| folder.ends_with("build"), Default::default()).unwrap().project;
        let modified = |folder: &Path| folder.join("A.kt").metadata().unwrap().modified().unwrap();
        assert!(copy.ends_with("shop") && !copy.join("build").exists());
        assert_eq!(modified(&copy), modified(&root));
        assert_eq!(workspace.folder.metadata().unwrap().permissions().mode() & 0o077, 0);
    }

    #[test]
    fn writing_through_a_link_in_the_copy_leaves_the_project_alone() {
        let (_folder, root, cache) = project();
        std::os::unix::fs::symlink(root.join("A.kt"), root.join("link")).unwrap();
        let workspace = Workspace::open(&cache, &root, Default::default(), Vec::new(), &[], false).unwrap();
        fs::write(
            workspace.copy_project(|_| false, Default::default()).unwrap().project.join("link"),
            "changed",
        )
        .unwrap();
        assert_eq!(fs::read_to_string(root.join("A.kt")).unwrap(), "a");
    }

    #[test]
    fn only_abandoned_workspaces_are_removed() {
        let (_folder, root, cache) = project();
        let live = Workspace::open(&cache, &root, Default::default(), Vec::new(), &[], false).unwrap();
        let abandoned = cache.join("runs/run-killed");
        fs::create_dir_all(&abandoned).unwrap();
        fs::write(abandoned.join(LOCK), "").unwrap();
        fs::create_dir(cache.join("runs/run-of-the-user")).unwrap();
        remove_abandoned(&cache).unwrap();
        assert!(live.folder.exists() && cache.join("runs/run-of-the-user").exists() && !abandoned.exists());
    }
}
