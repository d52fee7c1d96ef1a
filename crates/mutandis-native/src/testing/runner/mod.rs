//! The runner: this executable, as the process inside a worker's sandbox that starts its test commands.
//!
//! It lives under one reaper for many trials, which is far cheaper than a reaper for each command. It adopts the
//! processes that a command leaves running, so the worker can see them.

mod cycle;
mod instructions;
mod launch;
mod likeness;
mod meter;
mod paused;
mod procfs;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mutandis_core::agent::count_time_in_tests;
use mutandis_core::backend::Workdir;
use mutandis_core::process::{Channel, Invocation, Received, children, decode_line, encode_line, gist};
use mutandis_core::{Error, IoContext, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::launch::Launcher;
use self::paused::Paused;
use super::plan::Start;
use super::state::REACHED_OUT;
use crate::build::WRAPPER;

/// When the runner stops a command.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    pub clock: Option<Duration>,
    /// Of processor time, which load on the machine does not change.
    pub work: Option<Duration>,
    /// After this long, a command that only waits is stopped.
    pub waiting: Option<Duration>,
    /// After this long, a command is out of time as soon as it is proved that it will never end.
    pub proof_after: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Status(i64),
    Signal,
    Looped,
    Stalled,
    OutOfTime { busy: bool },
}

#[derive(Serialize, Deserialize)]
pub struct Launched {
    pub exit: Exit,
    pub duration: Duration,
    /// The last part of standard output and standard error.
    pub output: String,
    /// That is all of it, and it is UTF-8.
    pub is_complete: bool,
}

/// How far the paused program has come.
#[derive(Serialize, Deserialize)]
pub enum Pause {
    /// A fork from here runs as a real run would go on. The program has these files and folders open.
    Fit(Vec<PathBuf>),
    /// A fork from here would differ, but one from a later point might not.
    Unfit,
    /// The program has ended, or has done something after which every fork would differ.
    Over,
}

#[derive(Serialize, Deserialize)]
enum Request {
    Launch(Start, Limits),
    /// Runs the paused program to its next pause. With a start, a new one takes its place.
    Advance(Option<Start>, Limits),
    Fork(Limits),
    EndThePaused,
}

/// The worker's end.
pub struct Runner {
    channel: Channel,
    pub process: libc::pid_t,
    /// Whether it keeps a paused program.
    pub has_paused: bool,
}

impl Runner {
    pub fn start(workdir: &Workdir, environment: &[(String, String)]) -> Result<Self> {
        let executable = std::env::current_exe().cannot("find", "its own executable".as_ref())?;
        let runner = Invocation::new(executable, &workdir.project)
            .arg(crate::AS_RUNNER)
            .arg(workdir.home.join(WRAPPER));
        let channel = Channel::open(&workdir.confine(runner.envs(environment.to_vec())))?;
        let mut runner = Self { channel, process: 0, has_paused: false };
        match runner.receive() {
            Ok(Ok(process)) => Ok(Self { process, ..runner }),
            Err(error) if error.is_final() => Err(error),
            _ => Err(Error::unsupported(format!(
                "the test process does not start: {}",
                gist(&runner.channel.close())
            ))),
        }
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<std::result::Result<T, String>> {
        match self.channel.receive(None)? {
            Received::Message(fields) => {
                serde_json::from_str(&fields[0]).map_err(|cause| Error::internal(cause.to_string()))
            }
            _ => Err(Error::internal("the process that starts its tests has ended")),
        }
    }

    /// The inner error says why the runner could not do it.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<std::result::Result<T, String>> {
        self.channel
            .send([serde_json::to_string(request).map_err(|cause| Error::unsupported(cause.to_string()))?]);
        let (started, reply) = (Instant::now(), self.receive());
        count_time_in_tests(started.elapsed());
        reply
    }

    pub fn launch(&mut self, start: Start, limits: Limits) -> Result<std::result::Result<Launched, String>> {
        self.ask(&Request::Launch(start, limits))
    }

    pub fn advance(&mut self, start: Option<Start>, limits: Limits) -> Result<Pause> {
        let pause = self.ask(&Request::Advance(start, limits))?.unwrap_or(Pause::Over);
        self.has_paused = !matches!(pause, Pause::Over);
        Ok(pause)
    }

    /// The output starts with what the program had printed before its pause.
    pub fn fork(&mut self, limits: Limits) -> Result<Option<Launched>> {
        let launched = self.ask(&Request::Fork(limits))?.ok();
        self.has_paused = launched.is_some();
        Ok(launched)
    }

    pub fn end_the_paused(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_paused) {
            self.ask::<()>(&Request::EndThePaused).map(drop)
        } else {
            Ok(())
        }
    }

    /// Whether a command has left a process running. Only the end of the runner ends those.
    pub fn has_leftovers(&self) -> bool {
        children(self.process).len() > usize::from(self.has_paused)
    }
}

/// The runner's end. `folder` is the wrapper's.
pub fn serve(folder: &Path) -> io::Result<()> {
    // SAFETY: a channel passes these descriptors, which nothing else here owns. The pointer is to a live value.
    let (requests, replies) = unsafe {
        libc::fcntl(3, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::fcntl(4, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        (File::from_raw_fd(3), File::from_raw_fd(4))
    };
    let (launcher, mut paused) = (Launcher::new()?, None::<Paused>);
    send(&replies, Ok(std::process::id()))?;
    for line in BufReader::new(requests).lines() {
        match serde_json::from_str(&decode_line(&line?)[0])? {
            Request::Launch(start, limits) => {
                // A server that a test has reached may know its process, and so may whatever a test has left running.
                let is_alone = |command| {
                    let is_known = |child: &_| {
                        *child == command || paused.as_ref().is_some_and(|paused| paused.process == *child)
                    };
                    !folder.join(REACHED_OUT).exists()
                        && children(std::process::id() as libc::pid_t).iter().all(is_known)
                };
                send(&replies, launcher.launch(&start, limits, is_alone))
            }
            Request::Advance(start, limits) => {
                if let Some(start) = start {
                    drop(paused.take());
                    paused = Paused::start(&launcher, &start, folder).ok();
                }
                let pause = paused.as_mut().and_then(|program| program.advance(&launcher, limits).ok());
                paused.take_if(|_| matches!(pause, None | Some(Pause::Over)));
                send(&replies, Ok(pause.unwrap_or(Pause::Over)))
            }
            Request::Fork(limits) => {
                let program = paused.as_mut().ok_or(io::Error::from(io::ErrorKind::NotFound));
                let launched = program.and_then(|program| program.fork(&launcher, limits));
                paused.take_if(|_| launched.is_err());
                send(&replies, launched)
            }
            Request::EndThePaused => {
                paused = None;
                send(&replies, Ok(()))
            }
        }?;
    }
    Ok(())
}

fn send(mut replies: &File, reply: io::Result<impl Serialize>) -> io::Result<()> {
    let text = serde_json::to_string(&reply.map_err(|cause| cause.to_string()))?;
    replies.write_all(encode_line([text]).as_bytes())
}
