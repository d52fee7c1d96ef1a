//! How much memory there is, and ending a trial's process before it takes all of it.

use std::fs::read_to_string;
use std::time::Duration;

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// The machine's available memory, or the container's limit if that is lower.
pub fn free_memory() -> Option<u64> {
    Some(bytes_in("/proc/meminfo", "MemAvailable:")?.min(container_limit()))
}

fn container_limit() -> u64 {
    read_to_string("/sys/fs/cgroup/memory.max")
        .ok()
        .and_then(|limit| limit.trim().parse().ok())
        .unwrap_or(u64::MAX)
}

fn bytes_in(file: &str, label: &str) -> Option<u64> {
    let text = read_to_string(file).ok()?;
    let line = text.lines().find_map(|line| line.strip_prefix(label))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// It does not depend on what else is running, so neither does a verdict.
fn cap() -> Option<u64> {
    let mut own = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a live value of the right type.
    unsafe { libc::getrlimit(libc::RLIMIT_RSS, &mut own) };
    Some((bytes_in("/proc/meminfo", "MemTotal:")?.min(container_limit()) / 4 * 3).min(own.rlim_cur))
}

/// Ends any descendant of this process that outgrows the cap. Should several exhaust the machine
/// together, the kernel picks its victim among them.
pub(super) fn watch_descendants(first: libc::pid_t) {
    let Some(cap) = cap() else { return };
    let _ = std::fs::write(format!("/proc/{first}/oom_score_adj"), "1000");
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(LOOK_EVERY);
            let mut pending = children(std::process::id() as libc::pid_t);
            while let Some(process) = pending.pop() {
                pending.extend(children(process));
                if bytes_in(&format!("/proc/{process}/status"), "RssAnon:").is_some_and(|held| held > cap) {
                    // SAFETY: `kill` takes no pointers.
                    unsafe { libc::kill(process, libc::SIGKILL) };
                }
            }
        }
    });
}

/// The processes that `process` has started or adopted, and not yet reaped.
pub fn children(process: libc::pid_t) -> Vec<libc::pid_t> {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}
