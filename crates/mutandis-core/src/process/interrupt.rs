//! Stopping a run from a signal handler's thread.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use crate::{Error, Result};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static LIFELINES: Mutex<Vec<Weak<UnixStream>>> = Mutex::new(Vec::new());

/// Ends every child process. Whatever waits for one then fails as interrupted.
pub fn interrupt() {
    let lifelines = LIFELINES.lock().unwrap();
    INTERRUPTED.store(true, Ordering::SeqCst);
    for lifeline in lifelines.iter().filter_map(Weak::upgrade) {
        let _ = lifeline.shutdown(Shutdown::Write);
    }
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
