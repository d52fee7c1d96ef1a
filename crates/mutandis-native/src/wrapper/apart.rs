//! Reading a unit in a process of its own, so that a crash there cannot pass for the compiler's.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use mutandis_core::Result;

const NO: i32 = 0;
const YES: i32 = 1;
const FAILED: i32 = 2;
const PANICKED: i32 = 3;

pub enum Ending {
    Answered(bool),
    /// The work has printed its error.
    Failed,
    OutOfStack,
    Crashed,
}

/// The caller's thread must be the only one that is at work.
pub fn apart(work: impl FnOnce() -> Result<bool>) -> std::io::Result<Ending> {
    // SAFETY: no other thread holds a lock that the child could need.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let status = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
            Ok(Ok(answer)) => {
                if answer {
                    YES
                } else {
                    NO
                }
            }
            Ok(Err(error)) => {
                eprintln!("error: {error}");
                FAILED
            }
            Err(_) => PANICKED,
        };
        // SAFETY: `_exit` takes no pointers.
        unsafe { libc::_exit(status) };
    }
    let mut raw = 0;
    // SAFETY: the pointer is to a live integer.
    if child < 0 || unsafe { libc::waitpid(child, &mut raw, 0) } < 0 {
        return Err(std::io::Error::last_os_error());
    }
    let status = ExitStatus::from_raw(raw);
    Ok(match (status.code(), status.signal()) {
        (Some(answer @ (NO | YES)), _) => Ending::Answered(answer == YES),
        (Some(FAILED), _) => Ending::Failed,
        // Rust aborts where it sees the overflow, and libclang's own handler has no stack to run on.
        (_, Some(libc::SIGSEGV | libc::SIGABRT)) => Ending::OutOfStack,
        _ => Ending::Crashed,
    })
}
