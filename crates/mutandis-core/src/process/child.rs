//! Our end of a reaper: starting a program under one, and waiting for it.

use std::io::{ErrorKind, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use command_fds::{CommandFdExt, FdMapping};

use super::capture::Capture;
use super::interrupt::{check_interrupt, cut_on_interrupt};
use super::{Exit, Invocation, confinement, reaper};
use crate::{Error, IoContext, Result};

/// A running program. Dropping it ends the program and everything that the program started.
pub struct Child {
    reaper: std::process::Child,
    lifeline: Arc<UnixStream>,
    output: Capture,
    reaped: bool,
}

impl Child {
    pub(super) fn start(invocation: &Invocation, mut descriptors: Vec<FdMapping>) -> Result<Self> {
        let program = Path::new(&invocation.program);
        let (ours, theirs) = UnixStream::pair().cannot("start", program)?;
        let lifeline = Arc::new(ours);
        cut_on_interrupt(&lifeline)?;
        descriptors.push(FdMapping { parent_fd: theirs.into(), child_fd: reaper::LIFELINE });
        let entrance = invocation.sandbox.as_ref().map(|sandbox| sandbox.entrance()).transpose()?;
        let (confinement, namespaces) =
            confinement::prepare(entrance.as_ref(), invocation.restriction).cannot("start", program)?;
        descriptors.extend(namespaces);
        let (output, sink) = std::io::pipe().cannot("start", program)?;

        let mut command = Command::new(own_executable().cannot("start", program)?);
        if !invocation.inherits_environment {
            command.env_clear();
        }
        command
            .arg0(reaper::NAME)
            .args(confinement)
            .arg(program)
            .args(&invocation.arguments)
            .current_dir(&invocation.folder)
            .envs(invocation.environment.iter().cloned())
            .stdin(Stdio::null())
            .stdout(sink.try_clone().cannot("start", program)?)
            .stderr(sink)
            .fd_mappings(descriptors)
            .cannot("start", program)?;
        let reaper = command.spawn().cannot("start", program)?;
        // The command holds the reaper's ends of the pipes, which must close if the reaper ends.
        drop(command);
        let child = Self { reaper, lifeline, output: Capture::of(output), reaped: false };
        let entered =
            entrance.map_or(Ok(()), |entrance| confinement::await_entry(&entrance, &child.lifeline));
        check_interrupt()?;
        entered.cannot("start", program).map(|()| child)
    }

    pub(super) fn wait(&mut self, limit: Option<Duration>) -> Result<Exit> {
        let lost = |cause| Error::internal(format!("lost a child process: {cause}"));
        self.lifeline.set_read_timeout(limit).map_err(lost)?;
        let mut status = [0];
        let read = (&*self.lifeline).read_exact(&mut status);
        check_interrupt()?;
        match read {
            Ok(()) => Ok(Exit::Status(status[0])),
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok(Exit::OutOfTime)
            }
            Err(cause) => Err(lost(cause)),
        }
    }

    /// Whether the program, or anything that it started, still runs.
    pub fn is_running(&mut self) -> bool {
        matches!(self.reaper.try_wait(), Ok(None))
    }

    /// Ends the program, and says whether it and its descendants had a processor for most of that time.
    pub(super) fn was_busy_since(&mut self, start: Instant) -> bool {
        let _ = self.lifeline.shutdown(Shutdown::Write);
        // SAFETY: all zeros is a valid `rusage`, and the pointer is to that live value.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(self.reaper.id() as libc::pid_t, std::ptr::null_mut(), 0, &mut usage);
            usage
        };
        self.reaped = true;
        [usage.ru_utime, usage.ru_stime]
            .iter()
            .map(|time| Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64))
            .sum::<Duration>()
            >= start.elapsed().mul_f64(0.75)
    }

    pub(super) fn final_output(&self) -> String {
        self.output.await_end();
        self.output.text()
    }

    pub(super) fn end(&mut self) {
        let _ = self.lifeline.shutdown(Shutdown::Write);
        if !self.reaped {
            let _ = self.reaper.wait();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// On Linux this path still works after an upgrade has replaced the executable.
fn own_executable() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
