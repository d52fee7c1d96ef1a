//! Proving that a test will never end, so that nobody has to wait for the clock to say so.
//!
//! The proof has two parts. `period` shows that the test's busy process, left to itself, comes back to the very state that
//! it was in. `solitude` shows that it will be left to itself. Wherever either is in doubt there is no proof, and the test
//! goes on as if nothing had happened.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod period;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod solitude;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod tracee;

use std::time::{Duration, Instant};

use libc::pid_t;
use mutandis_core::process::children;

use super::procfs::{self, Stat};

/// An attempt may hold a test up for this part of the time that the test has run. The next one comes when that time has
/// doubled, so all attempts together take at most twice that part.
const SHARE: u32 = 16;

/// Decides when to attempt a proof for one command.
pub struct Prover {
    command: pid_t,
    next_attempt: Duration,
    /// At the last look: the command's innermost process, and counts that grow whenever that enters the kernel.
    last_seen: Option<(pid_t, [u64; 3])>,
    /// For how long the attempts have held the command up. That time is not the test's.
    pub delay: Duration,
}

impl Prover {
    /// The first attempt comes once the command has run for its `usual` time.
    pub fn new(command: pid_t, usual: Duration) -> Self {
        Self { command, next_attempt: usual, last_seen: None, delay: Duration::ZERO }
    }

    /// Call this now and then, with the time that the command has run. `is_alone` must say whether no process outside the
    /// command could act on it.
    pub fn proves_endless(&mut self, time: Duration, is_alone: impl Fn() -> bool) -> bool {
        if time < self.next_attempt {
            return false;
        }
        let Some(line) = line_of_descent(self.command) else { return false };
        // A process that allocates or makes system calls is in no cycle, and a stop might cut one of its calls short.
        let seen = activity(line[line.len() - 1]);
        if std::mem::replace(&mut self.last_seen, seen) != seen || seen.is_none() || !is_alone() {
            return false;
        }
        let started = Instant::now();
        let is_proved = prove(&line, time / SHARE, &is_alone).is_some();
        self.delay += started.elapsed();
        self.next_attempt = time * 2;
        is_proved
    }
}

/// The processes of a command, outermost first, if each has at most one child.
fn line_of_descent(command: pid_t) -> Option<Vec<pid_t>> {
    let mut line = vec![command];
    loop {
        match children(line[line.len() - 1])[..] {
            [] => return Some(line),
            [only] => line.push(only),
            _ => return None,
        }
    }
}

/// Gives nothing unless the process is running.
fn activity(process: pid_t) -> Option<(pid_t, [u64; 3])> {
    let (stat, status) = (Stat::of(process), procfs::read(process, "status").ok()?);
    let waits = procfs::field(&status, "voluntary_ctxt_switches:")?.parse().ok()?;
    (stat.state == 'R').then_some((process, [stat.page_faults, stat.ticks_in_the_kernel, waits]))
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn prove(line: &[pid_t], allowance: Duration, is_alone: &dyn Fn() -> bool) -> Option<()> {
    let mut stopped = solitude::stop_all(line)?;
    period::find(stopped.last_mut()?, allowance)?;
    // Nothing in the command can start a process or send a signal while it is stopped, so these answers will last.
    (is_alone() && line_of_descent(line[0])? == line && solitude::is_undisturbed(line)).then_some(())
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn prove(_: &[pid_t], _: Duration, _: &dyn Fn() -> bool) -> Option<()> {
    None
}
