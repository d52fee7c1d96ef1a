//! A test program that runs unmutated from one pause to the next, and forks there. `agent/pause.c` is the other end.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Result, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::{Duration, Instant};

use libc::pid_t;

use super::launch::{self, Launcher, Output};
use super::likeness::{Likeness, Report};
use super::{Launched, Limits, Pause};
use crate::testing::observer::pipe;
use crate::testing::plan::Start;

const SLOWEST_FORK: Duration = Duration::from_secs(10);

pub struct Paused {
    pub process: pid_t,
    output: Output,
    orders: File,
    reports: File,
    has_paused: bool,
    likeness: Likeness,
}

impl Paused {
    /// `folder` is the wrapper's.
    pub fn start(launcher: &Launcher, start: &Start, folder: &Path) -> Result<Self> {
        let [orders, reports] = ["orders", "reports"].map(|name| {
            let _ = fs::remove_file(folder.join(name));
            pipe(&folder.join(name))
        });
        let (orders, reports) = (orders?, reports?);
        let (process, output) = launcher.spawn(start)?;
        Ok(Self { process, output, orders, reports, has_paused: false, likeness: Likeness::default() })
    }

    pub fn advance(&mut self, launcher: &Launcher, limits: Limits) -> Result<Pause> {
        if std::mem::replace(&mut self.has_paused, true) {
            self.orders.write_all(b"g")?;
        }
        if launcher.wait(self.process, &mut self.output, limits, Some(self.reports.as_raw_fd())).is_some() {
            return Ok(Pause::Over);
        }
        let mut report = [0; Report::SIZE];
        self.reports.read_exact(&mut report)?;
        self.likeness.of(self.process, self.output.as_raw_fd(), &Report::of(&report))
    }

    pub fn fork(&mut self, launcher: &Launcher, limits: Limits) -> Result<Launched> {
        let (started, mut id) = (Instant::now(), [0; 8]);
        self.orders.write_all(b"f")?;
        // A child's end, even the fork's own, may interrupt the wait.
        while launch::ready([self.reports.as_raw_fd()], SLOWEST_FORK) == [false] {
            if started.elapsed() >= SLOWEST_FORK {
                return Err(ErrorKind::TimedOut.into());
            }
        }
        self.reports.read_exact(&mut id)?;
        let fork =
            Some(i64::from_ne_bytes(id) as pid_t).filter(|&id| id > 0).ok_or(ErrorKind::OutOfMemory)?;
        let beginning = self.output.bytes.clone();
        let exit = launcher.wait(fork, &mut self.output, limits, None).expect("only its end ends the wait");
        let launched = self.output.launched(exit, started.elapsed());
        self.output.bytes = beginning;
        Ok(launched)
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        launch::end(self.process);
    }
}
