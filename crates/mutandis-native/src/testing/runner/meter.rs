//! Comparing a running command with its limits.

use std::time::{Duration, Instant};

use libc::pid_t;
use mutandis_core::process::children;

use super::procfs::Stat;
use super::{Exit, Limits};

/// A command only waits if it has done no work for this long.
const IDLE: Duration = Duration::from_millis(200);

pub struct Meter {
    process: pid_t,
    limits: Limits,
    started: Instant,
    /// For how long the runner itself has held the command up.
    pub delay: Duration,
    /// Its processor time, and when it was last seen to work or to want a processor.
    work: Duration,
    worked_at: Duration,
}

impl Meter {
    pub fn new(process: pid_t, limits: Limits) -> Self {
        let (delay, work, worked_at) = Default::default();
        Self { process, limits, started: Instant::now(), delay, work, worked_at }
    }

    /// For how long the command has run.
    pub fn time(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.delay)
    }

    pub fn passed_limit(&mut self) -> Option<Exit> {
        let (now, Limits { clock, work, waiting, .. }) = (self.time(), self.limits);
        let is_past = |limit: Option<Duration>, time: Duration| limit.is_some_and(|limit| time > limit);
        if ![clock, work, waiting].into_iter().any(|limit| is_past(limit, now)) {
            return None;
        }
        let (so_far, wants_more) = work_of(self.process);
        if wants_more || so_far != self.work {
            (self.work, self.worked_at) = (so_far, now);
        }
        match () {
            // A test with several threads works for longer than it takes.
            () if is_past(work, so_far.min(now)) => Some(Exit::Looped),
            () if is_past(waiting, now) && now - self.worked_at > IDLE => Some(Exit::Stalled),
            () => is_past(clock, now).then_some(Exit::OutOfTime { busy: so_far > now / 2 }),
        }
    }
}

/// The processor time of a process with its descendants, and whether any of them is running or using the disk.
fn work_of(process: pid_t) -> (Duration, bool) {
    let (mut pending, mut ticks, mut wants_more) = (vec![process], 0, false);
    while let Some(process) = pending.pop() {
        pending.extend(children(process));
        let stat = Stat::of(process);
        wants_more |= matches!(stat.state, 'R' | 'D');
        ticks += stat.ticks;
    }
    // SAFETY: `sysconf` takes no pointers.
    let per_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) }.max(1) as u32;
    (Duration::from_secs(ticks) / per_second, wants_more)
}
