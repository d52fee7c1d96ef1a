//! Showing that nothing in a command will disturb its busy process, which is the innermost of a line of descent.
//!
//! Every outer process must be waiting for its child to end, as a shell or `make` does. None may have a second thread, or
//! anything that makes the kernel send it a signal.

use std::fs;

use libc::pid_t;

use super::tracee::Tracee;
use crate::testing::runner::procfs::{self, field};

/// The result of a system call that a stop has interrupted, and that the kernel will start again.
const WILL_RESTART: u64 = -512_i64 as u64;

/// Stops the processes, if they are such a line.
pub fn stop_all(line: &[pid_t]) -> Option<Vec<Tracee>> {
    let (&busy, outer) = line.split_last()?;
    // A stop would make some other system calls fail, so /proc is asked first.
    let is_waiting = |&process: &pid_t| {
        let call = procfs::read(process, "syscall").unwrap_or_default();
        call.split(' ').next().and_then(|number| number.parse().ok()).is_some_and(is_a_wait)
    };
    if !outer.iter().all(is_waiting) || !line.iter().all(|&process| is_simple(process) == Some(true)) {
        return None;
    }
    let stop = |&process: &pid_t| {
        let mut tracee = Tracee::stop(process)?;
        let registers = tracee.registers()?;
        let is_as_it_seemed = match process == busy {
            true => registers.orig_rax == super::tracee::NO_SYSTEM_CALL,
            false => is_a_wait(registers.orig_rax) && registers.rax == WILL_RESTART,
        };
        (is_as_it_seemed && is_simple(process)? && !tracee.has_a_timer()?).then_some(tracee)
    };
    line.iter().map(stop).collect()
}

/// Whether no signal has come since the processes were stopped.
pub fn is_undisturbed(line: &[pid_t]) -> bool {
    let has_none = |status: String| !procfs::has_a_pending_signal(&status);
    line.iter().all(|&process| procfs::read(process, "status").is_ok_and(has_none))
}

/// These two calls have no time limit.
fn is_a_wait(number: u64) -> bool {
    [libc::SYS_wait4, libc::SYS_waitid].contains(&(number as libc::c_long))
}

/// Whether /proc shows no cause of a later signal, and nothing that stepping would upset.
fn is_simple(process: pid_t) -> Option<bool> {
    let (status, limits) = (procfs::read(process, "status").ok()?, procfs::read(process, "limits").ok()?);
    let ours = procfs::read(std::process::id() as pid_t, "status").ok()?;
    // A step unblocks SIGTRAP and stops ignoring it. A filter of the test's own may forbid `getitimer`.
    let masked = procfs::signals(&status, "SigBlk:")? | procfs::signals(&status, "SigIgn:")?;
    let can_be_stepped = masked & 1 << (libc::SIGTRAP - 1) == 0
        && ["Seccomp:", "Seccomp_filters:"].iter().all(|name| field(&status, name) == field(&ours, name));
    let is_unlimited = |name: &&str| field(&limits, name).is_some_and(|limit| limit.starts_with("unlimited"));
    let signals_its_input = |entry: std::io::Result<fs::DirEntry>| {
        let details = entry.and_then(|entry| fs::read_to_string(entry.path())).unwrap_or_default();
        procfs::open_flags(&details).is_none_or(|flags| flags & libc::O_ASYNC != 0)
    };
    Some(
        can_be_stepped
            && field(&status, "Threads:")? == "1"
            && ["Max cpu time", "Max realtime timeout"].iter().all(is_unlimited)
            && procfs::read(process, "timers").ok()?.is_empty()
            && !fs::read_dir(format!("/proc/{process}/fdinfo")).ok()?.any(signals_its_input),
    )
}
