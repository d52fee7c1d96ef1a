//! One run of one test command, by the runner.

use std::io::{self, PipeReader, Read, Result};
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use libc::pid_t;

use super::cycle::Prover;
use super::meter::Meter;
use super::{Exit, Launched, Limits};
use crate::testing::plan::Start;

const LARGEST_OUTPUT: usize = 1 << 20;
/// How often a command that is still running is compared with its limits.
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A process that a command has left running may be about to end, and may have more to print.
const STRAGGLING: Duration = Duration::from_millis(50);

/// The pipe that gets a byte whenever a child has ended.
static ENDED: AtomicI32 = AtomicI32::new(-1);

extern "C" fn note_an_end(_: libc::c_int) {
    // SAFETY: `write` may be called in a signal handler, and the pointer is to a static byte.
    unsafe { libc::write(ENDED.load(Ordering::Relaxed), b".".as_ptr().cast(), 1) };
}

pub struct Launcher {
    ended: PipeReader,
}

/// What a command prints.
pub struct Output {
    pipe: PipeReader,
    has_ended: bool,
    pub bytes: Vec<u8>,
}

impl Launcher {
    pub fn new() -> Result<Self> {
        let (ended, sink) = io::pipe()?;
        [ended.as_raw_fd(), sink.as_raw_fd()].into_iter().for_each(never_block);
        ENDED.store(sink.into_raw_fd(), Ordering::Relaxed);
        // SAFETY: all zeros is a valid action, and the handler does only what a signal handler may.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = note_an_end as extern "C" fn(libc::c_int) as libc::sighandler_t;
            action.sa_flags = libc::SA_RESTART | libc::SA_NOCLDSTOP;
            libc::sigaction(libc::SIGCHLD, &action, std::ptr::null_mut());
        }
        Ok(Self { ended })
    }

    /// `is_alone` says whether only the command with the given process could act on it.
    pub fn launch(
        &self,
        start: &Start,
        limits: Limits,
        is_alone: impl Fn(pid_t) -> bool,
    ) -> Result<Launched> {
        let (started, (process, mut output)) = (Instant::now(), self.spawn(start)?);
        let mut meter = Meter::new(process, limits);
        let mut prover = limits.proof_after.map(|usual| Prover::new(process, usual));
        let passed_limit = || {
            let Some(prover) = &mut prover else { return meter.passed_limit() };
            if prover.proves_endless(meter.time(), || is_alone(process)) {
                return Some(Exit::OutOfTime { busy: true });
            }
            meter.delay = prover.delay;
            meter.passed_limit()
        };
        let exit =
            self.wait_until(process, &mut output, passed_limit, None).expect("only its end ends the wait");
        let duration = started.elapsed().saturating_sub(meter.delay);
        output.await_end();
        let launched = output.launched(exit, duration);
        if !output.has_ended {
            // A daemon that prints must neither block nor lose its pipe.
            // SAFETY: `fcntl` takes no pointers here.
            unsafe { libc::fcntl(output.pipe.as_raw_fd(), libc::F_SETFL, 0) };
            std::thread::spawn(move || io::copy(&mut output.pipe, &mut io::sink()));
        }
        Ok(launched)
    }

    pub fn spawn(&self, start: &Start) -> Result<(pid_t, Output)> {
        let (pipe, sink) = io::pipe()?;
        let mut command = Command::new(&start.program);
        for (name, value) in &start.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let child = command
            .arg0(&start.arguments[0])
            .args(&start.arguments[1..])
            .current_dir(&start.folder)
            .stdin(Stdio::null())
            .stdout(sink.try_clone()?)
            .stderr(sink)
            .process_group(0)
            .spawn()?;
        never_block(pipe.as_raw_fd());
        Ok((child.id() as pid_t, Output { pipe, has_ended: false, bytes: Vec::new() }))
    }

    /// Waits until the child has ended, or has been stopped for a limit. Gives nothing if `other` has data before that.
    pub fn wait(
        &self,
        process: pid_t,
        output: &mut Output,
        limits: Limits,
        other: Option<RawFd>,
    ) -> Option<Exit> {
        let mut meter = Meter::new(process, limits);
        self.wait_until(process, output, || meter.passed_limit(), other)
    }

    fn wait_until(
        &self,
        process: pid_t,
        output: &mut Output,
        mut passed_limit: impl FnMut() -> Option<Exit>,
        other: Option<RawFd>,
    ) -> Option<Exit> {
        let mut last_look = Instant::now();
        loop {
            let printing = if output.has_ended { -1 } else { output.pipe.as_raw_fd() };
            let [_, has_ended, has_data] =
                ready([printing, self.ended.as_raw_fd(), other.unwrap_or(-1)], LOOK_EVERY);
            let exit = has_ended.then(|| self.reap(process)).flatten();
            output.read();
            if exit.is_some() || has_data {
                return exit;
            }
            if last_look.elapsed() >= LOOK_EVERY {
                if let Some(exit) = passed_limit() {
                    end(process);
                    return Some(exit);
                }
                last_look = Instant::now();
            }
        }
    }

    /// Reaps every child that has ended, and gives the exit of `process` if it is among them.
    fn reap(&self, process: pid_t) -> Option<Exit> {
        let _ = (&self.ended).read(&mut [0; 256]);
        let (mut exit, mut raw) = (None, 0);
        // SAFETY: the pointer is to a live integer.
        while let ended @ 1.. = unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG) } {
            if ended == process {
                exit = Some(if libc::WIFEXITED(raw) {
                    Exit::Status(libc::WEXITSTATUS(raw).into())
                } else {
                    Exit::Signal
                });
            }
        }
        exit
    }
}

/// Ends a child with its group. Once a child is reaped, its id may pass to another process, so it is then left alone.
pub fn end(process: pid_t) {
    // SAFETY: the null pointers are allowed, and the other calls take none.
    unsafe {
        if libc::waitpid(process, std::ptr::null_mut(), libc::WNOHANG) == 0 {
            libc::killpg(process, libc::SIGKILL);
            libc::kill(process, libc::SIGKILL);
            libc::waitpid(process, std::ptr::null_mut(), 0);
        }
    }
}

fn never_block(descriptor: RawFd) {
    // SAFETY: `fcntl` takes no pointers here.
    unsafe { libc::fcntl(descriptor, libc::F_SETFL, libc::O_NONBLOCK) };
}

/// Waits until one of the descriptors can be read, and says which can. A negative one is passed over.
pub fn ready<const N: usize>(descriptors: [RawFd; N], longest: Duration) -> [bool; N] {
    let mut polled = descriptors.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    // SAFETY: the pointer is to `N` live values.
    unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, longest.as_millis() as libc::c_int) };
    polled.map(|descriptor| descriptor.revents != 0)
}

impl Output {
    /// Takes what the pipe holds now. A command that prints without end does not hold this up.
    fn read(&mut self) {
        let read = (&self.pipe).take(LARGEST_OUTPUT as u64).read_to_end(&mut self.bytes);
        self.has_ended |= read.is_ok_and(|length| length < LARGEST_OUTPUT);
        if self.bytes.len() > 4 * LARGEST_OUTPUT {
            self.bytes.drain(..self.bytes.len() - LARGEST_OUTPUT);
        }
    }

    fn await_end(&mut self) {
        let started = Instant::now();
        while let Some(left) = STRAGGLING.checked_sub(started.elapsed()).filter(|_| !self.has_ended) {
            ready([self.pipe.as_raw_fd()], left);
            self.read();
        }
    }

    pub fn launched(&self, exit: Exit, duration: Duration) -> Launched {
        let tail = &self.bytes[self.bytes.len().saturating_sub(LARGEST_OUTPUT)..];
        let is_complete = tail.len() < LARGEST_OUTPUT && std::str::from_utf8(tail).is_ok();
        Launched { exit, duration, output: String::from_utf8_lossy(tail).into_owned(), is_complete }
    }
}

impl AsRawFd for Output {
    fn as_raw_fd(&self) -> RawFd {
        self.pipe.as_raw_fd()
    }
}
