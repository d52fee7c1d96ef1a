//! What one test command can leave for another: files in the copy or outside it, processes, and whatever it has reached
//! through a socket or shared memory.

use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::worker::Left;
use mutandis_core::{IoContext, Result};

use super::files::{Changes, Entry, Files, differences};
use crate::build::WRAPPER;

/// In the wrapper's folder. It exists if a test may have reached a server or the like.
pub const REACHED_OUT: &str = "reached-out";
/// How many bytes of the files outside the copy are compared.
const ROOM_OUTSIDE: u64 = 16 << 20;

/// The files at one moment.
#[derive(Clone, Default)]
pub struct Mark {
    pub inside: Changes,
    pub outside: Changes,
}

pub struct SharedState {
    pub files: Files,
    workdir: Workdir,
    /// The folders in which CTest or Meson keeps its logs, which no test leaves there.
    logs: Vec<PathBuf>,
    sees_contacts: bool,
}

impl SharedState {
    pub fn new(workdir: &Workdir, built: &Workdir, logs: Vec<PathBuf>) -> Result<Self> {
        let note = contact_note(workdir);
        let sees_contacts = workdir.sandbox.note_contacts(&note);
        if !sees_contacts {
            fs::write(&note, "").cannot("write", &note)?;
        }
        Ok(Self { files: Files::new(workdir, built), workdir: workdir.clone(), logs, sees_contacts })
    }

    /// `runner` is a process inside the sandbox, whose view of the files is that of the tests.
    pub fn mark(&mut self, runner: libc::pid_t) -> Mark {
        let mut room = ROOM_OUTSIDE;
        let read = |path: PathBuf| {
            let entry = Entry::read(Path::new(&format!("/proc/{runner}/root{}", path.display())), &mut room);
            (path, entry)
        };
        Mark {
            inside: self.files.changes().clone(),
            outside: self.workdir.sandbox.written().into_iter().map(read).collect(),
        }
    }

    /// Whether a test has used something that cannot be seen, since the last call.
    pub fn take_unseen_use(&self) -> bool {
        !self.sees_contacts
            || fs::remove_file(contact_note(&self.workdir)).is_ok()
            || self.workdir.sandbox.allows_writes()
            || !Path::new("/proc/thread-self/children").exists()
    }

    /// The digest leaves out the times of files and the worker's own paths, so that it is the same in every run.
    pub fn left_between(&self, before: &Mark, after: &Mark) -> Left {
        let home = self.workdir.home.as_os_str().as_encoded_bytes();
        let (mut hasher, mut is_empty) = (blake3::Hasher::new(), true);
        for (before, after) in [(&before.inside, &after.inside), (&before.outside, &after.outside)] {
            // Nothing shows whether a test has changed an entry that cannot be compared.
            if after.values().any(|entry| matches!(entry, Entry::Other(_))) {
                return Left::Unknown;
            }
            for path in differences(before, after)
                .into_iter()
                .filter(|path| !self.logs.iter().any(|logs| is_a_log(path, logs)))
            {
                let (kind, contents) = match after.get(path) {
                    Some(Entry::File { bytes, mode, .. }) => (format!("file {mode}"), &bytes[..]),
                    Some(Entry::Folder { mode }) => (format!("folder {mode}"), &[][..]),
                    Some(Entry::Link(target)) => ("link".into(), target.as_os_str().as_encoded_bytes()),
                    Some(_) => ("absent".into(), &[][..]),
                    None => ("as it was built".into(), &[][..]),
                };
                for bytes in [path.as_os_str().as_encoded_bytes(), kind.as_bytes(), contents] {
                    let mut start = 0;
                    for end in memchr::memmem::find_iter(bytes, home).chain([bytes.len()]) {
                        hasher.update(&end.to_le_bytes()).update(&bytes[start..end]);
                        start = end + home.len();
                    }
                }
                is_empty = false;
            }
        }
        let digest =
            u64::from_le_bytes(*hasher.finalize().as_bytes().first_chunk().expect("a hash has 32 bytes"));
        if is_empty { Left::Nothing } else { Left::Digest(digest) }
    }
}

fn contact_note(workdir: &Workdir) -> PathBuf {
    workdir.home.join(WRAPPER).join(REACHED_OUT)
}

/// Projects keep their tests' output beside CTest's logs too, so there only CTest's own names count.
fn is_a_log(path: &Path, folder: &Path) -> bool {
    let Some(inner) = path.strip_prefix(folder).ok().and_then(Path::to_str) else { return false };
    !folder.ends_with("Testing")
        || ["", "Temporary"].contains(&inner)
        || ["Temporary/LastTest", "Temporary/CTest"].iter().any(|name| inner.starts_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tests_output_among_ctests_logs_is_no_log() {
        let is_ctests = |name| is_a_log(&Path::new("b/Testing").join(name), "b/Testing".as_ref());
        assert_eq!(
            ["Temporary", "Temporary/LastTest.log", "Temporary/out.txt", "data"].map(is_ctests),
            [true, true, false, false]
        );
        assert!(is_a_log("b/meson-logs/testlog.txt".as_ref(), "b/meson-logs".as_ref()));
    }
}
