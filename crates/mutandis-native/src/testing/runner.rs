//! The runner: this executable, as the agent that starts a worker's test commands.
//!
//! It lives under one warden for many trials, which is far cheaper than a warden for each command.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Result, Write};
use std::os::fd::FromRawFd;
use std::path::Path;

use mutandis_core::process::{decode_line, encode_line};
use mutandis_core::worker::Hits;

use super::keys;
use super::launch::Leftovers;
use super::plan::Plan;
use super::trial::{Replay, Request};
use crate::switch::Switch;

pub struct Runner {
    pub plan: Plan,
    pub switch: Switch,
    /// What is known of replaying each of a tool's tests, by its index.
    pub replays: HashMap<usize, Replay>,
    /// What this trial's commands leave running, such as a server for later tests, lasts until the trial ends.
    pub leftovers: Vec<Leftovers>,
    replies: File,
}

/// A trace leaves the tests that it has found in the file `plan`.
pub fn serve(file: &Path) -> Result<()> {
    // SAFETY: a channel passes these descriptors, which nothing else here owns. The pointer is to a live value.
    let (requests, replies) = unsafe {
        libc::fcntl(3, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::fcntl(4, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        (File::from_raw_fd(3), File::from_raw_fd(4))
    };
    let plan: Plan = serde_json::from_slice(&std::fs::read(file)?)?;
    // SAFETY: no other thread has started.
    plan.environment.iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
    let switch = Switch::open(crate::build::open(&plan.switch)?, &plan.keys)?;
    let mut runner = Runner { switch, plan, replays: HashMap::new(), leftovers: Vec::new(), replies };
    runner.send(&["ready"])?;
    let mut request = Request::default();
    for line in BufReader::new(requests).lines() {
        request.0.push(decode_line(&line?));
        let Some(mode) = request.all("go").next() else { continue };
        if mode == "trace" { runner.trace(file) } else { runner.trial(&request, mode == "suite") }?;
        request.0.clear();
    }
    Ok(())
}

pub fn spelled(hits: &Hits) -> String {
    hits.iter().map(|(site, count)| format!("{site}:{count} ")).collect()
}

impl Runner {
    pub fn send(&self, fields: &[&str]) -> Result<()> {
        (&self.replies).write_all(encode_line(fields).as_bytes())
    }

    pub fn key(&self, index: usize, case: Option<&str>) -> String {
        keys::key(index, &self.plan.test(index).name, case)
    }
}
