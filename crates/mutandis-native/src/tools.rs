//! What `mut-gen`, `mut-list` and `mut-run` do.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use mutandis_core::process::exit_code;
use mutandis_core::{Error, IoContext, Result, Selection};

use crate::build::detect;
use crate::record::Record;
use crate::switch::{self, Mode, Switch, Word};
pub use crate::table::Entry;
use crate::wrapper::hook::{Hook, Purpose, Reading, Settings};
use crate::{clang, table, wrapper};

/// Runs a build with its mutants woven in. Returns its exit status, and what could not be woven.
pub fn generate(command: &[OsString], selection: Selection, cache: &Path) -> Result<(u8, Vec<String>)> {
    let (libclang, hook) = (clang::load()?, Hook::prepare(cache)?);
    let here = std::env::current_dir().cannot("open", ".".as_ref())?;
    let root = detect::project_root(&here).unwrap_or(here);
    let folder = tempfile::tempdir().cannot("create a folder in", &std::env::temp_dir())?;
    let settings = Settings::Read(Reading { root, libclang, selection, purpose: Purpose::Standalone });
    let status = execute(command, hook.environment(folder.path(), &settings)?)?;
    let records = Record::load_all(folder.path())?;
    if status != 0 {
        return Ok((status, Vec::new()));
    }
    if records.is_empty() && !folder.path().join(wrapper::PROBED).exists() {
        return Err(Error::baseline("the command compiled no C or C++ through mut-gen, so it made no mutants").help(
            "if the build is up to date, clean it first; it must start gcc or clang, and pass its environment on to them",
        ));
    }
    let plain = |record: &Record| {
        Some(format!("{} is compiled without mutants: {}", record.source, record.trouble.as_ref()?))
    };
    let mut notes: Vec<String> = records.iter().filter_map(plain).collect();
    notes.extend(records.iter().flat_map(|record| &record.skipped).map(|skipped| match skipped.lines {
        Some((line, _)) => format!("{}:{line} has no mutants: {}", skipped.file, skipped.reason),
        None => format!("{} has no mutants: {}", skipped.file, skipped.reason),
    }));
    notes.sort();
    notes.dedup();
    Ok((status, notes))
}

pub fn list(file: &Path) -> Result<Vec<Entry>> {
    let none = || {
        Error::baseline(format!("{} holds no mutants", file.display()))
            .help("clean the build, and run it again under mut-gen; tests and vendored code get no mutants")
    };
    Some(table::read(file)?).filter(|entries| !entries.is_empty()).ok_or_else(none)
}

/// Runs a command with one mutant on, and returns its exit status.
pub fn run(selector: &str, command: &[OsString]) -> Result<u8> {
    if selector.rsplitn(3, ':').take(2).filter(|part| part.parse::<usize>().is_ok()).count() < 2 {
        return Err(Error::input(format!("`{selector}` is not a selector"))
            .help("give a file, a line and a number, such as even.c:2:1; `mut-list -s` prints them"));
    }
    let (temp, key) = (std::env::temp_dir(), switch::key(&[selector]));
    // It has no name, so nothing is left behind however this process ends.
    let file = tempfile::tempfile().cannot("write to", &temp)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    let switch = Switch::open(file, &[key]).cannot("write to", &temp)?;
    switch.turn(&[0], Mode::On).and_then(|()| switch.set(Word::Wanted, key)).cannot("write to", &temp)?;
    let status = execute(command, vec![(switch::VARIABLE.into(), path)])?;
    if switch.get(Word::Known).cannot("read from", &temp)? == 0 {
        return Err(Error::input(format!("no program that the command ran has the mutant `{selector}`"))
            .help("build it with mut-gen, and take the selector from `mut-list -s`"));
    }
    Ok(status)
}

fn execute(command: &[OsString], environment: Vec<(String, String)>) -> Result<u8> {
    let mut child = Command::new(&command[0]);
    child.args(&command[1..]).envs(environment);
    // SAFETY: these calls are safe after a fork, and take no pointers.
    unsafe {
        // As with `system`, Ctrl-C is for the command, and this process then cleans up.
        let before = libc::signal(libc::SIGINT, libc::SIG_IGN);
        child.pre_exec(move || {
            libc::signal(libc::SIGINT, before);
            // Whoever ends this process means to end a mutant that may never stop.
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    child.status().map(exit_code).map_err(|cause| {
        let error = Error::input(format!("cannot start {}: {cause}", command[0].display()));
        if cause.kind() == ErrorKind::NotFound {
            error.help("a program in this folder needs ./ before its name")
        } else {
            error
        }
    })
}
