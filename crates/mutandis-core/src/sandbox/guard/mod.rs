//! Checking each write of a trial before it happens, for kernels and containers that allow no namespaces.
//!
//! A seccomp filter stops each system call that could change a file, and a thread of ours lets it go on or refuses it.
//! This guards against accidents. It is no defence against code that sets out to escape.

mod calls;
mod contacts;
mod crossing;
mod filter;
mod heir;
mod journal;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustix::fs::{Access as Permission, access};

use self::calls::{Call, Change, Write};
pub use self::filter::{install, is_possible, receive, serve};
pub use self::heir::take_over_if_asked;
pub use self::journal::Journal;
use super::{Access, OutsideUse, Policy, ToolFiles};

/// Which of a process's calls are stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    CheckWrites,
    /// The process is in a view, where any write is safe.
    WatchRenames,
}

pub struct Guard {
    policy: Arc<Policy>,
    /// The folders that any trial may write to at any time.
    free: Vec<PathBuf>,
    tool_files: ToolFiles,
    state: Mutex<State>,
    /// The file that is made whenever a process reaches a server or the like, if anyone wants to know.
    pub(crate) contact_note: OnceLock<PathBuf>,
}

struct State {
    access: Access,
    outside: OutsideUse,
}

impl Guard {
    pub fn new(policy: &Arc<Policy>, home: &Path, tool_files: &ToolFiles) -> Self {
        let shared = policy.places.allowed.iter().chain(&tool_files.shared).cloned();
        Self {
            policy: Arc::clone(policy),
            free: shared.chain([home.to_owned()]).collect(),
            tool_files: tool_files.clone(),
            state: Mutex::new(State { access: Access::Baseline, outside: OutsideUse::default() }),
            contact_note: OnceLock::new(),
        }
    }

    /// A reaper keeps this open for as long as its program may write.
    pub fn hold_the_heir(&self) -> std::io::Result<std::os::fd::OwnedFd> {
        self.policy.journal.lock().unwrap().hold_the_heir()
    }

    pub fn begin(&self, access: Access) {
        self.policy.undo_real_writes();
        let mut state = self.state.lock().unwrap();
        (state.access, state.outside) = (access, OutsideUse::default());
    }

    pub fn end(&self) -> OutsideUse {
        let mut state = self.state.lock().unwrap();
        state.access = Access::Nothing;
        self.policy.undo_real_writes();
        std::mem::take(&mut state.outside)
    }

    /// Whether a stopped call may go on.
    fn answer(&self, duty: Duty, call: &Call) -> bool {
        // The calls of another architecture have other numbers, so any of them may be a contact.
        if call.is_foreign || contacts::CALLS.contains(&call.number) {
            let note = self.contact_note.get().filter(|_| call.is_foreign || contacts::is_made_by(call));
            return note.is_none_or(|note| std::fs::write(note, "").is_ok());
        }
        if duty == Duty::CheckWrites {
            return call.writes().iter().all(|write| self.allows(write));
        }
        let Some([old, new]) = call.renamed() else { return true };
        let names = [old.as_path(), new.as_path()];
        let is_a_tools = |path: &&Path| {
            self.tool_files.is_scratch(path)
                || self.tool_files.shared.iter().any(|folder| path.starts_with(folder))
        };
        let is_real = |path: &Path| self.free.iter().any(|folder| path.starts_with(folder));
        if !names.iter().any(is_a_tools) && crossing::fails_only_in_the_view(call.thread, &names, is_real) {
            let mut state = self.state.lock().unwrap();
            state.outside.met_a_limit = true;
            self.policy.learn_limit(state.access == Access::Baseline);
        }
        true
    }

    /// Whether a system call may make this write.
    fn allows(&self, write: &Write) -> bool {
        let (path, places) = (write.path.as_path(), &self.policy.places);
        let is_in = |folders: &[PathBuf]| folders.iter().any(|folder| path.starts_with(folder));
        if is_in(&self.free) && !is_in(&self.tool_files.settings) || calls::is_the_kernels(path) {
            return true;
        }
        let exists = path.symlink_metadata().is_ok();
        if changes_nothing(write, exists) {
            return true;
        }
        let is_protected = path.starts_with(&places.project) || path.starts_with(&places.copies);
        let (mut state, mut journal) = (self.state.lock().unwrap(), self.policy.journal.lock().unwrap());
        if journal.is_in_a_new_folder(path) {
            journal.note_new(write);
            return true;
        }
        if let Some(folder) = self.tool_files.folder_of_scratch(path) {
            (!is_protected).then(|| journal.note_scratch(folder, path));
            return !is_protected;
        }
        let is_baseline = state.access == Access::Baseline;
        if !is_protected && (!exists || is_baseline || self.policy.is_changed_by_the_baseline(path)) {
            if state.access == Access::Nothing {
                state.outside.was_held_back = true;
                return false;
            }
            if !exists {
                journal.note_new(write);
            }
            if !exists || journal.keep_original(write).is_ok() {
                exists.then(|| self.policy.learn_change(path));
                state.outside.changed_a_file |= exists;
                state.outside.wrote.get_or_insert_with(|| path.to_owned());
                return true;
            }
        }
        self.policy.learn_refusal(path, is_baseline);
        if !state.outside.refused.contains(&write.path) {
            state.outside.refused.push(write.path.clone());
        }
        false
    }
}

/// Whether the call will fail by itself, or only opens a device, a pipe or a socket.
fn changes_nothing(write: &Write, exists: bool) -> bool {
    let path = &write.path;
    let is_denied = |path: Option<&Path>| path.is_none_or(|path| access(path, Permission::WRITE_OK).is_err());
    match (write.change, exists) {
        (Change::Create, true)
        | (Change::Edit | Change::Remove | Change::MoveAway | Change::Attributes, false) => true,
        (Change::CreateOrEdit | Change::Edit, true) => !path.is_file() || is_denied(Some(path)),
        (Change::Attributes, true) => false,
        _ => is_denied(path.parent()),
    }
}
