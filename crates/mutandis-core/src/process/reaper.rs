//! The reaper: a small process between Mutandis and each program that it starts.
//!
//! It holds one end of a socket, the lifeline. When the other end closes, for whatever reason,
//! `kill -9` included, the reaper ends its own descendants and nothing else. On Linux it adopts
//! their orphans, so a daemon that detaches itself is still among them.

use std::io::{Read, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{ExitStatus, exit};
use std::sync::Arc;
use std::time::Duration;

/// The executable acts as a reaper when it is started under this name.
pub(super) const NAME: &str = "reaper";
pub(super) const LIFELINE: RawFd = 5;
const CANNOT_START: u8 = 127;

/// Call this first in `main`. It returns unless this process was started as a reaper, as an heir, or to make a view.
pub fn take_over_if_asked() {
    #[cfg(target_os = "linux")]
    {
        crate::sandbox::view::take_over_if_asked();
        crate::sandbox::guard::take_over_if_asked();
    }
    let mut arguments = std::env::args_os();
    if arguments.next().is_none_or(|name| name != NAME) {
        return;
    }
    // SAFETY: whoever starts a reaper passes the socket at this descriptor, and nothing else in
    // this process owns it. The other calls take no pointers but a static string and a function.
    let lifeline = Arc::new(unsafe {
        libc::setsid();
        #[cfg(target_os = "linux")]
        {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
            libc::prctl(libc::PR_SET_NAME, c"reaper".as_ptr());
        }
        for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGQUIT] {
            libc::signal(signal, cut_lifeline as extern "C" fn(libc::c_int) as libc::sighandler_t);
        }
        libc::fcntl(LIFELINE, libc::F_SETFD, libc::FD_CLOEXEC);
        UnixStream::from_raw_fd(LIFELINE)
    });
    let arguments: Vec<_> = arguments.collect();
    let (command, is_trial) = super::confinement::enter(arguments.iter().cloned(), &lifeline);
    let first = match command.and_then(|mut command| command.process_group(0).spawn()) {
        Ok(child) => child.id() as libc::pid_t,
        Err(cause) => {
            eprintln!("error: cannot start {}: {cause}", arguments[super::confinement::ARGUMENTS].display());
            let _ = (&*lifeline).write_all(&[CANNOT_START]);
            exit(0);
        }
    };
    // Readers of the program's pipes must see them end when the program does.
    for descriptor in 1..LIFELINE {
        // SAFETY: these were inherited for the program, and this process does not use them again.
        unsafe { libc::close(descriptor) };
    }
    if is_trial {
        super::memory::watch_descendants(first);
    }
    let watched = Arc::clone(&lifeline);
    std::thread::spawn(move || {
        let _ = (&*watched).read_to_end(&mut Vec::new());
        loop {
            end_children(first);
            std::thread::sleep(Duration::from_millis(2));
        }
    });
    reap(first, &lifeline);
    exit(0);
}

/// A reaper that just ended, as after `pkill -f mutandis`, would leave its program running.
extern "C" fn cut_lifeline(_: libc::c_int) {
    // SAFETY: `shutdown` takes no pointers, and may be called in a signal handler.
    unsafe { libc::shutdown(LIFELINE, libc::SHUT_RDWR) };
}

/// Reports the program's status, and returns once no descendant is left.
fn reap(first: libc::pid_t, mut lifeline: &UnixStream) {
    loop {
        let mut raw = 0;
        // SAFETY: the pointer is to a live integer.
        let ended = unsafe { libc::wait(&mut raw) };
        if ended == first {
            let _ = lifeline.write_all(&[super::exit_code(ExitStatus::from_raw(raw))]);
        } else if ended < 0 && std::io::Error::last_os_error().kind() != std::io::ErrorKind::Interrupted {
            return;
        }
    }
}

/// Their children pass to this process, and are ended in the next round.
#[cfg(target_os = "linux")]
fn end_children(_first: libc::pid_t) {
    let own = std::process::id().to_string();
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        let stat = std::fs::read(entry.path().join("stat")).unwrap_or_default();
        let stat = String::from_utf8_lossy(&stat);
        let parent = stat.rsplit_once(") ").and_then(|(_, fields)| fields.split(' ').nth(1));
        if parent == Some(&own) {
            // SAFETY: `kill` takes no pointers.
            unsafe { libc::kill(pid, libc::SIGKILL) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn end_children(first: libc::pid_t) {
    // SAFETY: `killpg` takes no pointers.
    unsafe { libc::killpg(first, libc::SIGKILL) };
}
