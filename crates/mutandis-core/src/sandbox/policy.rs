//! What all sandboxes of a run share: the places that are special, the method, and what the baseline has shown.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use globset::{GlobBuilder, GlobSet};

use super::view::View;
use super::{Method, guard};

/// All paths are canonical.
#[derive(Clone, Debug)]
pub struct Places {
    /// The user's project, which no trial may change.
    pub project: PathBuf,
    /// The folder that holds the run's copies. A trial may change only its own.
    pub copies: PathBuf,
    /// The folders that the user has allowed all trials to write to.
    pub allowed: Vec<PathBuf>,
}

/// What a language's own tools write outside the project. None of it has a bearing on a test.
#[derive(Clone, Debug, Default)]
pub struct ToolFiles {
    /// Caches that all copies share, such as those of downloads. The tools lock them by themselves.
    pub shared: Vec<PathBuf>,
    /// The user's own files inside those folders, which stay read-only.
    pub(super) settings: Vec<PathBuf>,
    scratch: GlobSet,
}

impl ToolFiles {
    /// `scratch` are globs for files and folders that are no reason to run alone. They are undone only if
    /// something beside them is, since they may have been made from it, as bytecode is from a source.
    pub fn new(shared: &[PathBuf], scratch: &[&str]) -> Self {
        let globs = scratch.iter().map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
        Self {
            shared: shared.iter().flat_map(|folder| folder.canonicalize()).collect(),
            settings: Vec::new(),
            scratch: globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new).expect("valid globs"),
        }
    }

    /// Protects the files and folders with these names in each shared folder.
    pub fn with_settings(self, names: &[&str]) -> Self {
        let paths = self.shared.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        Self { settings: paths.filter(|path| path.exists() && !path.is_symlink()).collect(), ..self }
    }

    pub(super) fn is_scratch(&self, path: &Path) -> bool {
        self.folder_of_scratch(path).is_some()
    }

    /// The folder that holds the scratch which `path` belongs to.
    pub(super) fn folder_of_scratch<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|folder| self.scratch.is_match(folder))?.parent()
    }
}

pub struct Policy {
    pub(super) places: Places,
    /// Only one trial at a time may write to the real file system, so one journal serves all.
    pub(super) journal: Mutex<guard::Journal>,
    can_make_views: OnceLock<bool>,
    can_guard: OnceLock<bool>,
    has_given_up_views: AtomicBool,
    /// Files that the unmutated tests change, so that a mutant may change them too.
    changed_by_the_baseline: Mutex<HashSet<PathBuf>>,
    /// Files that the unmutated tests were not allowed to change either.
    refused_to_the_baseline: Mutex<HashSet<PathBuf>>,
    has_hindered_a_trial: AtomicBool,
    has_hindered_the_baseline: AtomicBool,
}

impl Policy {
    pub fn new(places: Places) -> Self {
        Self {
            journal: Mutex::new(guard::Journal::new(places.copies.clone())),
            places,
            can_make_views: OnceLock::new(),
            can_guard: OnceLock::new(),
            has_given_up_views: AtomicBool::new(false),
            changed_by_the_baseline: Mutex::default(),
            refused_to_the_baseline: Mutex::default(),
            has_hindered_a_trial: AtomicBool::new(false),
            has_hindered_the_baseline: AtomicBool::new(false),
        }
    }

    /// The first call finds out what the kernel allows, by trying.
    pub fn method(&self) -> Method {
        let try_a_view = || {
            let home = tempfile::tempdir_in(&self.places.copies);
            home.is_ok_and(|home| View::make(&self.places, home.path(), &ToolFiles::default()).is_ok())
        };
        if self.places.allowed.iter().any(|folder| folder.parent().is_none()) {
            Method::Open
        } else if !self.has_given_up_views.load(Ordering::Relaxed)
            && *self.can_make_views.get_or_init(try_a_view)
        {
            Method::View
        } else if self.can_guard() {
            Method::Guard
        } else {
            Method::Blind
        }
    }

    pub(super) fn can_guard(&self) -> bool {
        *self.can_guard.get_or_init(guard::is_possible)
    }

    /// Undoes what guarded processes have written outside their copies.
    pub fn undo_real_writes(&self) {
        self.journal.lock().unwrap().undo();
    }

    /// Whether nothing that runs in a sandbox can change the user's project.
    pub fn protects_the_project(&self) -> bool {
        let project = &self.places.project;
        matches!(self.method(), Method::View | Method::Guard)
            && !self
                .places
                .allowed
                .iter()
                .any(|folder| project.starts_with(folder) || folder.starts_with(project))
    }

    /// Guards all processes from now on. This is for a suite that passes only on the real file system.
    pub fn give_up_views(&self) {
        self.has_given_up_views.store(true, Ordering::Relaxed);
    }

    /// Whether the run still uses views, though one has failed a rename of the unmutated tests.
    pub fn has_outgrown_views(&self) -> bool {
        self.has_hindered_the_baseline.load(Ordering::Relaxed) && self.method() == Method::View
    }

    pub(super) fn learn_limit(&self, is_baseline: bool) {
        let flag = if is_baseline { &self.has_hindered_the_baseline } else { &self.has_hindered_a_trial };
        flag.store(true, Ordering::Relaxed);
    }

    pub fn has_given_up_views(&self) -> bool {
        self.has_given_up_views.load(Ordering::Relaxed)
    }

    /// Whether a sandbox may have changed the result of any trial so far. `output` is that of the last failure.
    pub fn may_have_interfered(&self, output: &str) -> bool {
        self.has_hindered_a_trial.load(Ordering::Relaxed)
            || self.method() == Method::View && super::view::limit_named_in(output).is_some()
    }

    pub(super) fn learn_change(&self, path: &Path) {
        self.changed_by_the_baseline.lock().unwrap().insert(path.to_owned());
    }

    pub(super) fn is_changed_by_the_baseline(&self, path: &Path) -> bool {
        self.changed_by_the_baseline.lock().unwrap().contains(path)
    }

    pub(super) fn learn_refusal(&self, path: &Path, is_baseline: bool) {
        match is_baseline {
            true => drop(self.refused_to_the_baseline.lock().unwrap().insert(path.to_owned())),
            false => self.has_hindered_a_trial.store(true, Ordering::Relaxed),
        }
    }

    /// Whether refusing `path` may explain a result. Some code only tries to write, as SQLite does to a database that
    /// it merely reads. So a refusal that the baseline met too counts only if the failure speaks of it.
    pub(super) fn may_explain(&self, path: &Path, output: &str) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !self.refused_to_the_baseline.lock().unwrap().contains(path)
            || [&name, "Permission denied", "AccessDenied", "readonly"]
                .iter()
                .any(|sign| output.contains(sign))
    }
}
