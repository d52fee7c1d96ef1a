//! Stopping a run from a signal handler's thread.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::{Error, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static IS_TIME_UP: AtomicBool = AtomicBool::new(false);
static LIFELINES: Mutex<Vec<Weak<UnixStream>>> = Mutex::new(Vec::new());

/// Ends every child process. Whatever waits for one then fails as interrupted.
pub fn interrupt() {
    let lifelines = LIFELINES.lock().unwrap();
    INTERRUPTED.store(true, Ordering::SeqCst);
    for lifeline in lifelines.iter().filter_map(Weak::upgrade) {
        let _ = lifeline.shutdown(Shutdown::Write);
    }
}

/// Interrupts a run once its time is up, unless it is dropped first.
pub struct Alarm {
    _cancel: Sender<()>,
}

impl Alarm {
    pub fn after(limit: Duration) -> Self {
        let (cancel, cancelled) = channel();
        std::thread::spawn(move || {
            if cancelled.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) && check_interrupt().is_ok() {
                IS_TIME_UP.store(true, Ordering::SeqCst);
                interrupt();
            }
        });
        Self { _cancel: cancel }
    }
}

/// Fails only if the user has stopped the command, and not if an [`Alarm`] has.
pub fn check_users_interrupt() -> Result<()> {
    if IS_TIME_UP.load(Ordering::SeqCst) { Ok(()) } else { check_interrupt() }
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::SeqCst) { Err(Error::interrupted()) } else { Ok(()) }
}

pub(super) fn cut_on_interrupt(lifeline: &Arc<UnixStream>) -> Result<()> {
    let mut lifelines = LIFELINES.lock().unwrap();
    lifelines.retain(|held| held.strong_count() > 0);
    lifelines.push(Arc::downgrade(lifeline));
    check_interrupt()
}
