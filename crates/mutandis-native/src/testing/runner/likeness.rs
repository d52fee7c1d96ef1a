//! Whether a fork of a paused program would go on just as the program itself would.
//!
//! A fork has its parent's memory. It lacks the threads, children, timers and locks, has another id and a later time, and
//! shares the open files and the shared memory. The files that earlier forks have changed are made anew for it.

use std::collections::HashSet;
use std::fs;
use std::io::Result;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use libc::pid_t;
use mutandis_core::process::children;
use object::{Object, ObjectSegment, ObjectSymbol};

use super::Pause;
use super::instructions::asks_directly;
use super::procfs::{self, Mapping, Stat, field};
use crate::build::SWITCH;

/// `agent/pause.c` puts back the offsets of the descriptors below this.
const MOST_FILES: RawFd = 256;
/// Libraries that define the functions below, and use them only when asked to.
const SYSTEM_LIBRARIES: &[&str] =
    &["libc.so", "libc-", "ld-", "libpthread", "librt", "libstdc++", "mutandis-"];
/// These rest on the id of the first thread, or on something else that a fork does not inherit.
const NOT_FOR_A_FORK: &str = "pthread_kill pthread_cancel pthread_sigqueue pthread_getcpuclockid pthread_setaffinity_np \
    pthread_getaffinity_np pthread_setschedparam pthread_setschedprio pthread_setname_np pthread_mutexattr_setprotocol \
    pthread_mutexattr_setrobust timer_create semop semtimedop mlockall getpgrp getpgid setsid setpgid \
    __asan_init __tsan_init __msan_init __lsan_init __hwasan_init";
/// These are the starts of the names of functions that `agent/pause.c` does not watch. They can tell a file's identity, the
/// time or the id of the process, or else find a function that can.
const UNWATCHED: &str = "__xstat __lxstat __fxstat __readlink __realpath realpath canonicalize_file_name readdir_r readdir64_r \
    getdents getdirentries scandir ftw nftw fts_ fts64_ ftok name_to_handle_at _ZNSt10filesystem \
    __getpid __gettimeofday __clock_gettime sysinfo adjtimex ntp_ clock_adjtime getauxval dlsym dlvsym";
/// GoogleTest and Catch2 read the time only to print it, and look at files only for their reports.
const FRAMEWORKS: &[&str] = &["_ZN7testing", "_ZNK7testing", "_ZN5Catch", "_ZNK5Catch"];

/// What `agent/pause.c` says at a pause.
pub struct Report {
    process: u64,
    pipes: [u64; 2],
    is_unfit: bool,
    callers: Vec<u64>,
}

impl Report {
    pub const SIZE: usize = 8 * 32;

    pub fn of(bytes: &[u8; Self::SIZE]) -> Self {
        let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes));
        let callers = words[4..].iter().copied().filter(|&address| address != 0).collect();
        Self { process: words[0], pipes: [words[1], words[2]], is_unfit: words[3] != 0, callers }
    }
}

/// What has been found harmless at earlier pauses of one program.
#[derive(Default)]
pub struct Likeness {
    callers: HashSet<u64>,
    code: HashSet<PathBuf>,
}

impl Likeness {
    /// `output` is the runner's end of the pipe that the program prints to.
    pub fn of(&mut self, process: pid_t, output: RawFd, report: &Report) -> Result<Pause> {
        let folder = PathBuf::from(format!("/proc/{process}"));
        let (status, mappings) = (procfs::read(process, "status")?, Mapping::all_of(process)?);
        // Other threads and children would also go on running during the trials. A child that has ended may have asked anything.
        let is_alone = field(&status, "Threads:") == Some("1")
            && children(process).is_empty()
            && Stat::of(process).page_faults_of_children == 0;
        let mut code = mappings.iter().filter(|mapped| mapped.is_code());
        if report.process != process as u64
            || report.is_unfit
            || !is_alone
            || mappings.iter().any(is_made_at_run_time)
            || !code.all(|mapped| !self.code.insert(mapped.path.clone()) || may_be_forked(&mapped.path))
            || !report
                .callers
                .iter()
                .all(|&caller| !self.callers.insert(caller) || only_prints(caller, &mappings))
        {
            return Ok(Pause::Over);
        }
        let may_share = |mapped: &Mapping| {
            let is_only_read = !mapped.permissions.contains('w') && mapped.path.is_file();
            mapped.is_shared() && !is_only_read && !mapped.path.ends_with(SWITCH)
        };
        if procfs::has_a_pending_signal(&status) || mappings.iter().any(may_share) {
            return Ok(Pause::Unfit);
        }
        let (mut held, printed_to) =
            (vec![folder.join("cwd").read_link()?], fs::read_link(format!("/proc/self/fd/{output}"))?);
        for entry in fs::read_dir(folder.join("fd"))? {
            let (name, target) =
                entry.and_then(|entry| Ok((entry.file_name(), entry.path().read_link()?)))?;
            let descriptor: RawFd = name.to_string_lossy().parse().unwrap_or(MOST_FILES);
            // Real runs also share whatever Mutandis itself has inherited.
            let is_inherited =
                fs::read_link(format!("/proc/self/fd/{descriptor}")).is_ok_and(|ours| ours == target);
            if is_inherited
                || report.pipes.contains(&(descriptor as u64))
                || target == printed_to
                || target == Path::new("/dev/null")
            {
                continue;
            }
            let details = fs::read_to_string(folder.join("fdinfo").join(name))?;
            let flags = procfs::open_flags(&details);
            let is_only_read = flags.is_some_and(|flags| flags & libc::O_ACCMODE == libc::O_RDONLY);
            let is_a_file = target.is_absolute() && !target.starts_with("/proc") && target.is_file();
            if descriptor >= MOST_FILES || !is_only_read || !is_a_file || details.contains("lock:") {
                return Ok(Pause::Unfit);
            }
            held.push(target);
        }
        held.extend(mappings.into_iter().map(|mapped| mapped.path).filter(|path| path.is_absolute()));
        held.dedup();
        Ok(Pause::Fit(held))
    }
}

/// Whether the mapping holds code that is in no file, and is not the kernel's.
fn is_made_at_run_time(mapped: &Mapping) -> bool {
    mapped.permissions.contains('x')
        && !mapped.is_code()
        && !is_named(&mapped.path, &["[vdso]", "[vsyscall]"])
}

fn is_named(path: &Path, starts: &[&str]) -> bool {
    path.file_name()
        .is_some_and(|name| starts.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())))
}

/// Whether a program or a library uses nothing that a fork would lack.
fn may_be_forked(path: &Path) -> bool {
    let is_harmless = || {
        let bytes = fs::read(path).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let mut names = file.dynamic_symbols().flat_map(|symbol| symbol.name());
        let is_unfit = |name: &str| {
            NOT_FOR_A_FORK.split_whitespace().any(|unfit| unfit == name)
                || UNWATCHED.split_whitespace().any(|start| name.starts_with(start))
        };
        Some(!names.any(is_unfit) && !asks_directly(&file))
    };
    is_named(path, SYSTEM_LIBRARIES) || is_harmless() == Some(true)
}

/// Whether the code at `address`, which has asked a question, is a test framework's. The C++ library only passes a
/// question on, and its own caller is listed too.
fn only_prints(address: u64, mappings: &[Mapping]) -> bool {
    let Some(mapped) = mappings.iter().find(|mapped| mapped.addresses.contains(&address)) else {
        return false;
    };
    let is_a_frameworks = || {
        let (bytes, offset) =
            (fs::read(&mapped.path).ok()?, address - mapped.addresses.start + mapped.offset);
        let file = object::File::parse(&*bytes).ok()?;
        let linked = file.segments().find_map(|segment| {
            let (start, length) = segment.file_range();
            (start..start + length).contains(&offset).then(|| segment.address() + offset - start)
        })?;
        let mut symbols = file.symbols().chain(file.dynamic_symbols());
        let function =
            symbols.find(|symbol| (symbol.address()..symbol.address() + symbol.size()).contains(&linked))?;
        let name = function.name().ok()?;
        Some(FRAMEWORKS.iter().any(|start| name.starts_with(start)) && !name.contains("TestBody"))
    };
    is_named(&mapped.path, &["libstdc++"]) || is_a_frameworks() == Some(true)
}
