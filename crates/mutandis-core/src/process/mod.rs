//! Child processes that cannot outlive the run. Each runs under a [`reaper`].

mod capture;
mod channel;
mod child;
mod confinement;
mod interrupt;
mod memory;
pub mod reaper;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use capture::Capture;
pub use channel::{Channel, Received, decode_line, encode_line};
pub use child::Child;
pub use interrupt::{Alarm, check_interrupt, check_users_interrupt, interrupt};
pub use memory::{children, free_memory};

use crate::Result;
use crate::sandbox::Sandbox;

/// A program to start, with its arguments, folder and environment.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub folder: PathBuf,
    pub environment: Vec<(String, String)>,
    /// Whether `environment` adds to our own variables, or is all that the program gets.
    pub inherits_environment: bool,
    /// A trial has one, and its memory is capped too.
    pub sandbox: Option<Arc<Sandbox>>,
    pub restriction: Restriction,
}

/// What a program may not do, where the kernel has Landlock to enforce it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restriction {
    None,
    /// It may not use TCP, or signal a process that it did not start.
    Offline,
    /// It may write to no file.
    ReadOnly,
}

impl Invocation {
    pub fn new(program: impl Into<OsString>, folder: &Path) -> Self {
        Self {
            program: program.into(),
            arguments: Vec::new(),
            folder: folder.to_owned(),
            environment: Vec::new(),
            inherits_environment: true,
            sandbox: None,
            restriction: Restriction::None,
        }
    }

    pub fn shell(command: &str, folder: &Path) -> Self {
        Self::new("/bin/sh", folder).args(["-c", command])
    }

    pub fn arg(self, argument: impl Into<OsString>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        self.environment.extend(variables);
        self
    }

    /// Runs the program to its end, or until `limit` has passed.
    pub fn run(&self, limit: Option<Duration>) -> Result<Finished> {
        let started = Instant::now();
        let mut child = Child::start(self, Vec::new())?;
        let exit = child.wait(limit)?;
        let duration = started.elapsed();
        let was_busy = exit == Exit::OutOfTime && child.was_busy_since(started);
        Ok(Finished { exit, duration, was_busy, output: child.final_output(), leftovers: child })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(u8),
    OutOfTime,
}

/// As in a shell, a signal's number is added to 128.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

pub struct Finished {
    pub exit: Exit,
    pub duration: Duration,
    /// It ran out of time, though it had a processor for most of it.
    pub was_busy: bool,
    /// The last 1 MiB of standard output and standard error.
    pub output: String,
    /// Dropping this ends whatever the program left running, such as a build daemon.
    pub leftovers: Child,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Status(0)
    }
}

/// The lines of a command's output that most likely say why it failed.
pub fn gist(output: &str) -> String {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    if lines.is_empty() {
        return "(it printed nothing)".into();
    }
    let signs = ["e: ", "[ERROR]", "* What went wrong", "error:", "ERROR:"];
    let first = lines.iter().position(|line| signs.iter().any(|sign| line.starts_with(sign)));
    let from = first.unwrap_or(lines.len().saturating_sub(12));
    excerpt(&lines[from..].join("\n"))
}

/// The start and the end of a long text. A Java stack trace has its cause at the start, and a Python traceback at the end.
pub fn excerpt(text: &str) -> String {
    const EACH: usize = 12;
    let mut lines: Vec<&str> = text.trim_end().lines().collect();
    if lines.len() > 2 * EACH + 1 {
        lines.splice(EACH..lines.len() - EACH, ["..."]);
    }
    lines.join("\n")
}
