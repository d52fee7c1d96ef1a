//! Sealing trials off from each other and from the user's files.
//!
//! Each copy of the project has a sandbox, which decides what becomes of a write outside that copy. The sandbox uses
//! the best [`Method`] that the kernel allows.

#[cfg(target_os = "linux")]
pub(crate) mod guard;
mod policy;
#[cfg(not(target_os = "linux"))]
mod unsupported;
#[cfg(target_os = "linux")]
pub(crate) mod view;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use self::guard::Guard;
pub use self::policy::{Places, Policy, ToolFiles};
#[cfg(not(target_os = "linux"))]
pub(crate) use self::unsupported::{guard, view};
use self::view::View;
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The copy's processes see a private, copy-on-write view of the whole file system.
    View,
    /// They see the real file system, and Mutandis checks each of their writes before it happens.
    Guard,
    /// The kernel allows neither, so no write is seen or stopped.
    Blind,
    /// The user has allowed writes everywhere.
    Open,
}

/// What a guarded trial may do outside its copy. In a view, every trial may do anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Other trials are running, so it may write nothing.
    Nothing,
    /// It may make new files, and change those that the baseline changed.
    Trial,
    /// It runs unmutated code, which may also change files that exist, apart from the project's.
    Baseline,
}

/// What a trial did, or tried to do, outside its copy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutsideUse {
    /// The first path that it wrote to in the real file system, which other trials can see.
    pub wrote: Option<PathBuf>,
    /// One of its writes was to a file that existed.
    pub changed_a_file: bool,
    /// Its view failed a rename that the real file system allows.
    pub met_a_limit: bool,
    /// It wanted to write under [`Access::Nothing`]. Its result means nothing until it has run again, alone.
    pub was_held_back: bool,
    /// The user's files that it was not allowed to change.
    pub refused: Vec<PathBuf>,
}

impl OutsideUse {
    /// What to tell the user, if this is a baseline's.
    pub fn note(&self) -> Option<String> {
        let path = self.wrote.as_ref()?.display();
        Some(format!(
            "the build or the tests write outside the project, as to {path}, and the workers have no private views of \
             the file system here; so such trials run one at a time"
        ))
    }
}

/// How the reaper puts a program into the sandbox.
pub(crate) enum Entrance {
    /// The guard, if the kernel allows one, only watches renames and contacts.
    View(Arc<view::Namespaces>, Option<Arc<Guard>>),
    Guard(Arc<Guard>),
    Open,
}

pub struct Sandbox {
    policy: Arc<Policy>,
    /// The folder of the copy, which its processes write to directly.
    home: PathBuf,
    tool_files: ToolFiles,
    /// It is made when the first process needs it.
    view: Mutex<Option<View>>,
    guard: Arc<Guard>,
    avoids_its_view: AtomicBool,
}

impl Sandbox {
    /// Its access is [`Access::Baseline`] until the first [`begin`](Self::begin).
    pub fn new(policy: &Arc<Policy>, home: &Path, tool_files: ToolFiles) -> Self {
        Self {
            guard: Arc::new(Guard::new(policy, home, &tool_files)),
            policy: Arc::clone(policy),
            home: home.to_owned(),
            tool_files,
            view: Mutex::default(),
            avoids_its_view: AtomicBool::new(false),
        }
    }

    pub fn tool_files(&self) -> &ToolFiles {
        &self.tool_files
    }

    pub fn protects_the_project(&self) -> bool {
        self.policy.protects_the_project()
    }

    /// Whether the user has allowed writes to some folder, which `written` does not list.
    pub fn allows_writes(&self) -> bool {
        !self.policy.places.allowed.is_empty()
    }

    pub fn method(&self) -> Method {
        match self.policy.method() {
            Method::View if self.avoids_its_view.load(Ordering::Relaxed) => Method::Guard,
            method => method,
        }
    }

    /// Makes the file `note` whenever a process that starts from now on reaches a server, System V shared memory or the like.
    /// Says whether the kernel can show that.
    pub fn note_contacts(&self, note: &Path) -> bool {
        self.guard.contact_note.get_or_init(|| note.to_owned());
        matches!(self.method(), Method::View | Method::Guard) && self.policy.can_guard()
    }

    /// Guards the processes that `work` starts, which would otherwise have the view. Gives nothing if they cannot be guarded.
    pub fn without_its_view<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.policy.can_guard().then(|| {
            self.avoids_its_view.store(true, Ordering::Relaxed);
            let result = work();
            self.avoids_its_view.store(false, Ordering::Relaxed);
            result
        })
    }

    pub(crate) fn entrance(&self) -> Result<Entrance> {
        Ok(match self.method() {
            Method::View => {
                let mut view = self.view.lock().unwrap();
                let view = match &mut *view {
                    Some(view) => view,
                    None => view.insert(View::make(&self.policy.places, &self.home, &self.tool_files)?),
                };
                Entrance::View(view.namespaces(), self.policy.can_guard().then(|| Arc::clone(&self.guard)))
            }
            Method::Guard => Entrance::Guard(Arc::clone(&self.guard)),
            Method::Blind | Method::Open => Entrance::Open,
        })
    }

    /// Starts a trial, in the processes that are running and in any new ones.
    pub fn begin(&self, access: Access) {
        self.guard.begin(access);
    }

    /// Ends a trial, and undoes its writes to the real file system.
    pub fn end(&self) -> OutsideUse {
        self.guard.end()
    }

    /// The paths outside the copy whose writes are still to be undone.
    pub fn written(&self) -> Vec<PathBuf> {
        let view = self.view.lock().unwrap();
        view.iter()
            .flat_map(|view| view.written(&self.tool_files))
            .chain(self.policy.journal.lock().unwrap().paths())
            .collect()
    }

    /// Undoes all writes to the view. Returns false if a new view was cheaper: the processes that are running have
    /// then lost theirs, and must be replaced.
    #[must_use]
    pub fn reset_view(&self) -> bool {
        let mut view = self.view.lock().unwrap();
        view.take_if(|view| view.undo(&self.tool_files).is_err()).is_none()
    }

    /// How the sandbox may have changed the result of a trial. `output` is that of its failure, if it has one.
    pub fn interference(&self, outside: &OutsideUse, output: &str) -> Option<String> {
        match self.method() {
            Method::View if outside.met_a_limit => Some("its private view failed a test's rename".into()),
            Method::View => view::limit_named_in(output).map(|sign| format!("a test failed with `{sign}`")),
            _ => {
                let refused = outside.refused.iter().find(|path| self.policy.may_explain(path, output));
                refused.map(|path| format!("Mutandis did not let a test change {}", path.display()))
            }
        }
    }
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "the sandbox of {}", self.home.display())
    }
}

/// Removes a file or a tree that a trial has made, even if the trial took away the right to list or change its folders.
pub fn remove_tree(path: &Path) -> std::io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
        fs::read_dir(path)?.try_for_each(|entry| remove_tree(&entry?.path()))?;
        fs::remove_dir(path)
    })
}

/// Copies a file with its permissions and its time.
pub fn copy_file(source: &Path, target: &Path) -> std::io::Result<()> {
    reflink_copy::reflink_or_copy(source, target)?;
    let metadata = source.metadata()?;
    fs::set_permissions(target, metadata.permissions())?;
    fs::File::open(target)?.set_modified(metadata.modified()?)
}
