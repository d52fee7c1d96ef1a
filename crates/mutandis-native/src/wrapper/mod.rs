//! The compiler wrapper: this executable, started by the hook in place of the user's compiler.

mod apart;
mod blame;
pub mod command;
mod compiler;
mod dialect;
pub mod hook;
mod own;
pub mod repeats;
mod unit;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::{IoContext, Result};

use self::command::CommandLine;
use self::compiler::Compiler;
use self::hook::{Purpose, Reading, Settings};
use crate::outside;
use crate::record::{Link, Record};

/// Files whose presence in the wrapper's folder says what has happened.
pub const PROBED: &str = "probed";
pub const COMPILED: &str = "compiled";
pub const FAILED: &str = "failed";
pub const IN_A_WORKER: &str = "worker";

/// Does what `program` would do with `arguments`, and returns the exit status.
pub fn stand_in(program: OsString, arguments: Vec<OsString>) -> Result<u8> {
    let folder = PathBuf::from(std::env::var_os(hook::FOLDER).unwrap_or_default());
    let mut compiler =
        Compiler { program, line: CommandLine::parse(&arguments), twins: None, is_unrecorded: false };
    // A build server can outlive the command that it was started for.
    let Ok(settings) = fs::read(folder.join(hook::SETTINGS)) else { return compiler.run(&arguments) };
    let settings: Settings = serde_json::from_slice(&settings).cannot("read", &folder)?;
    let here = std::env::current_dir().cannot("open", ".".as_ref())?;
    let note = |name| fs::write(folder.join(name), "").cannot("write to", &folder);
    if let Settings::Read(Reading { purpose: Purpose::Run { twins, .. }, .. }) = &settings {
        compiler.twins = Some(twins.clone()).filter(|_| !compiler.line.copies_its_sources());
    }
    // The hook sends git here only so that it opens the twins too. A test that asks it must see the edit.
    if Path::new(&compiler.program).ends_with("git") {
        compiler.twins.take_if(|_| folder.join(IN_A_WORKER).exists());
        return compiler.run(&arguments);
    }
    let is_probe = compiler.line.is_probe(&here);
    compiler.is_unrecorded = is_probe || compiler.line.compiles_other_code();
    if is_probe {
        return note(PROBED).and_then(|()| compiler.run(&arguments));
    }
    let scratch = tempfile::tempdir_in(&folder).cannot("create a folder in", &folder)?;
    let mut compiled = Vec::new();
    if let Settings::Read(reading) = &settings {
        if matches!(reading.purpose, Purpose::Run { .. }) {
            note(COMPILED)?;
            outside::note(&folder, reading, outside::of_command(&compiler.program, &compiler.line))?;
            if let Some(output) = compiler.line.values("-o").last().filter(|_| compiler.line.links()) {
                let inputs = compiler.line.other_inputs().map(|input| here.join(input)).collect();
                Link { output: here.join(output), inputs }.save(&folder)?;
            }
        }
        for (number, source) in compiler.line.sources() {
            let linked = scratch.path().join(format!("{number}.o"));
            let object = if compiler.line.links() { linked } else { compiler.line.output(source) };
            let name = name_of(reading, source).unwrap_or(source.to_string_lossy().into_owned());
            let record = Record::new(name, &here.join(source), &here.join(compiler.line.output(source)));
            let (compiler, folder, scratch) = (&compiler, &folder, scratch.path());
            let job = unit::Job { compiler, reading, number, object: &object, folder, scratch };
            let is_woven = job.compile_apart(record)?;
            compiled.extend(is_woven.then_some((number, object)));
        }
    }
    let Some(mut rest) = compiler.line.rest(&compiled) else { return Ok(0) };
    if !matches!(settings, Settings::Read(Reading { purpose: Purpose::Standalone, .. })) {
        rest.insert(0, "-w".into());
    }
    let status = compiler.run(&rest)?;
    if status != 0 {
        note(FAILED)?;
    }
    Ok(status)
}

/// The path from the root. `mut-gen` may run outside the sources, and then the path starts where they part.
fn name_of(reading: &Reading, file: &Path) -> Option<String> {
    let file = file.canonicalize().ok()?;
    let is_installed =
        ["/usr", "/opt", "/nix"].iter().any(|top| file.starts_with(top) && !reading.root.starts_with(top));
    let levels = if matches!(reading.purpose, Purpose::Standalone) && !is_installed { usize::MAX } else { 1 };
    let name = reading.root.ancestors().take(levels).find_map(|base| file.strip_prefix(base).ok())?;
    name.to_str().map(str::to_owned)
}
