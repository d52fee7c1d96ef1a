//! The seccomp filter: the reaper installs it and hands us its listener, on which a thread then answers each stopped call.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::{MaybeUninit, offset_of};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Weak;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{self, RecvAncillaryMessage, SendAncillaryMessage};

use super::calls::{self, Call, Effect};
use super::{Duty, Guard, contacts};

/// The kernel's number for this architecture. The writes of any other, such as those of a 32-bit program, pass unseen.
const ARCHITECTURE: Option<u32> = match std::env::consts::ARCH.as_bytes() {
    b"x86_64" => Some(0xc000_003e),
    b"aarch64" => Some(0xc000_00b7),
    _ => None,
};
/// Earlier kernels cannot let a stopped call go on, or never say that the last process has ended.
const OLDEST_KERNEL: [u32; 2] = [5, 8];

fn program(duty: Duty, sees_contacts: bool) -> io::Result<Vec<sock_filter>> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let [allow, stop] =
        [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|action| step(BPF_RET, action, 0, 0));
    let mut steps = vec![
        load(offset_of!(seccomp_data, arch)),
        step(BPF_JMP | BPF_JEQ, ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, 1, 0),
        if sees_contacts { stop } else { allow },
        load(offset_of!(seccomp_data, nr)),
    ];
    for number in contacts::CALLS.into_iter().filter(|_| sees_contacts) {
        steps.extend([step(BPF_JMP | BPF_JEQ, number as u32, 0, 1), stop]);
    }
    for (number, effect) in calls::all() {
        let body = match effect {
            Effect::Rename(..) => vec![stop],
            _ if duty == Duty::WatchRenames => continue,
            // Opening a file to read it must stay as fast as it is.
            Effect::Open(_, flags) => vec![
                load(offset_of!(seccomp_data, args) + 8 * flags),
                step(BPF_JMP | BPF_JSET, calls::WRITING as u32, 0, 1),
                stop,
                allow,
            ],
            _ => vec![stop],
        };
        steps.push(step(BPF_JMP | BPF_JEQ, number as u32, 0, body.len() as u8));
        steps.extend(body);
    }
    steps.push(allow);
    Ok(steps)
}

/// Filters this thread and all that it starts, and gives the listener.
fn filter_this_thread(duty: Duty, sees_contacts: bool) -> io::Result<OwnedFd> {
    let mut steps = program(duty, sees_contacts)?;
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true)?;
    let usual = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // Since Linux 5.19, a signal need not interrupt a call that waits for our answer.
    for flags in [usual | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, usual] {
        // SAFETY: the pointer is to a live program, and the result is a new descriptor that nothing else owns.
        unsafe {
            let listener = libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program);
            if listener >= 0 {
                return Ok(OwnedFd::from_raw_fd(listener as i32));
            }
        }
    }
    Err(io::Error::last_os_error())
}

/// A thread that ends at once tries it, since a filter can never be taken off again.
pub fn is_possible() -> bool {
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let version: Vec<u32> = release.split(['.', '-']).take(2).flat_map(str::parse).collect();
    // From level 2, Yama keeps us from reading the paths in a child's memory.
    let level = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    level.trim() < "2"
        && version[..] >= OLDEST_KERNEL[..]
        && std::thread::spawn(|| filter_this_thread(Duty::CheckWrites, false).is_ok()).join().unwrap_or(false)
}

/// The reaper's side. It must have one thread.
pub fn install(lifeline: &UnixStream, duty: Duty, sees_contacts: bool) -> io::Result<()> {
    let listener = filter_this_thread(duty, sees_contacts)?;
    let (descriptors, mut space) =
        ([listener.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut control = net::SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    net::sendmsg(lifeline, &[IoSlice::new(&[0])], &mut control, net::SendFlags::empty())?;
    Ok(())
}

/// Our side of [`install`].
pub fn receive(lifeline: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = net::RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        net::recvmsg(lifeline, &mut [IoSliceMut::new(&mut [0])], &mut control, net::RecvFlags::CMSG_CLOEXEC)
    })?;
    let listener = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    listener.ok_or_else(|| io::Error::other("its writes cannot be guarded"))
}

/// Answers stopped calls until no process has the filter any more.
pub fn serve(listener: &OwnedFd, guard: &Weak<Guard>, duty: Duty) {
    loop {
        let mut waiting = [PollFd::new(listener, PollFlags::IN)];
        if rustix::io::retry_on_intr(|| poll(&mut waiting, None)).is_err()
            || waiting[0].revents().contains(PollFlags::HUP)
        {
            return;
        }
        // SAFETY: all zeros is a valid notice, as the kernel requires, and the pointer is to that live value.
        let (status, notice) = unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            (libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice), notice)
        };
        // The thread that made the call may have been killed meanwhile.
        if status != 0 {
            continue;
        }
        let call = Call {
            thread: notice.pid,
            is_foreign: Some(notice.data.arch) != ARCHITECTURE,
            number: notice.data.nr.into(),
            arguments: notice.data.args,
        };
        let is_allowed = guard.upgrade().is_some_and(|guard| guard.answer(duty, &call));
        let (error, flags) =
            if is_allowed { (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32) } else { (-libc::EACCES, 0) };
        let mut answer = libc::seccomp_notif_resp { id: notice.id, val: 0, error, flags };
        // SAFETY: the pointer is to a live answer.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
    }
}
