//! The system calls by which a process reaches something that outlasts it and is no file, such as a server.

use libc::c_long;

use super::calls::Call;

/// Each makes or finds such a thing, so a program calls it seldom. POSIX shared memory and semaphores are files.
pub const CALLS: [c_long; 8] = [
    libc::SYS_socket,
    libc::SYS_connect,
    libc::SYS_shmget,
    libc::SYS_semget,
    libc::SYS_msgget,
    libc::SYS_mq_open,
    libc::SYS_add_key,
    libc::SYS_keyctl,
];

/// For one of those calls. The C library looks up users and addresses through sockets that leave nothing anywhere: it asks
/// the kernel, and tries a server that is seldom there.
pub fn is_made_by(call: &Call) -> bool {
    let [domain, kind] = [0, 1].map(|at| call.arguments[at] as i32);
    let is_a_stream = kind & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK) == libc::SOCK_STREAM;
    match call.number {
        // Any other socket can send without connecting.
        libc::SYS_socket => domain != libc::AF_NETLINK && !(domain == libc::AF_UNIX && is_a_stream),
        libc::SYS_connect => call.socket_path().is_none_or(|path| path.exists()),
        _ => true,
    }
}
