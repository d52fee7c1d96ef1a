//! The heir: a small process that undoes a trial's writes if Mutandis is killed before it can.
//!
//! It reads a copy of the journal from a pipe. Mutandis and the reapers of guarded programs hold the other end, so the
//! pipe closes only when no trial can write any more.

use std::io::{self, BufRead, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};

use super::journal::{Entry, Journal};

const NAME: &str = "heir";

pub struct Heir(ChildStdin);

impl Heir {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new("/proc/self/exe");
        command.arg0(NAME).process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(command.spawn()?.stdin.expect("a pipe was asked for")))
    }

    pub fn hold(&self) -> io::Result<OwnedFd> {
        self.0.as_fd().try_clone_to_owned()
    }

    /// Mutandis still undoes the trial itself if the heir has gone.
    pub(super) fn tell(&self, entry: &Entry) {
        let line = serde_json::to_string(entry).map_err(io::Error::from);
        let _ = line.and_then(|line| (&self.0).write_all((line + "\n").as_bytes()));
    }
}

/// It returns unless this process was started as the heir.
pub fn take_over_if_asked() {
    if std::env::args_os().next().is_none_or(|name| name != NAME) {
        return;
    }
    let _ = rustix::thread::set_name(c"heir");
    let mut journal = Journal::default();
    let lines = io::stdin().lock().lines().map_while(Result::ok);
    lines.flat_map(|line| serde_json::from_str(&line)).for_each(|entry| journal.add(entry));
    journal.undo();
    std::process::exit(0);
}
