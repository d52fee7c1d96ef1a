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
use std::io::Read;
use std::path::{Path, PathBuf};

use mutandis_core::{IoContext, Result};

use self::command::CommandLine;
use self::compiler::Compiler;
use self::hook::{Purpose, Reading, Settings};
use crate::record::Record;
use crate::{copies, outside, switch};

/// Files whose presence in the wrapper's folder says what has happened.
pub const PROBED: &str = "probed";
pub const FAILED: &str = "failed";

/// Does what `program` would do with `arguments`, and returns the exit status.
pub fn stand_in(program: OsString, arguments: Vec<OsString>) -> Result<u8> {
    let folder = PathBuf::from(std::env::var_os(hook::FOLDER).unwrap_or_default());
    let compiler = Compiler { program, line: CommandLine::parse(&arguments) };
    // A build server can outlive the command that it was started for.
    let Ok(settings) = fs::read(folder.join(hook::SETTINGS)) else { return compiler.run(&arguments) };
    let settings: Settings = serde_json::from_slice(&settings).cannot("read", &folder)?;
    let here = std::env::current_dir().cannot("open", ".".as_ref())?;
    let note = |name| fs::write(folder.join(name), "").cannot("write to", &folder);
    let is_run = matches!(settings, Settings::Read(Reading { purpose: Purpose::Run { .. }, .. }));
    let input = (is_run && compiler.line.compiles_its_input()).then(|| keep_input(&folder)).transpose()?;
    let finish = |arguments: &[OsString]| match &input {
        Some(code) => compiler.feed(arguments, code),
        None => compiler.run(arguments),
    };
    if compiler.line.is_probe(&here) {
        return note(PROBED).and_then(|()| finish(&arguments));
    }
    let scratch = tempfile::tempdir_in(&folder).cannot("create a folder in", &folder)?;
    let mut compiled = Vec::new();
    if let Settings::Read(reading) = &settings {
        if is_run {
            outside::note(&folder, reading, outside::of_command(&compiler.program, &compiler.line))?;
        }
        compiler.line.preprocessed().try_for_each(|file| keep_if_made(reading, &folder, file))?;
        for (number, source) in compiler.line.sources() {
            let linked = scratch.path().join(format!("{number}.o"));
            let object = if compiler.line.links() { linked } else { compiler.line.output(source) };
            let made = here.join(compiler.line.output(source));
            let id = switch::key(&[&here.join(source).to_string_lossy(), &made.to_string_lossy()]);
            let name = name_of(reading, source).unwrap_or(source.to_string_lossy().into_owned());
            let (compiler, folder, scratch) = (&compiler, &folder, scratch.path());
            let job = unit::Job { compiler, reading, number, object: &object, folder, scratch };
            let is_woven = job.compile_apart(Record::new(id, name))?;
            compiled.extend(is_woven.then_some((number, object)));
        }
    }
    let Some(mut rest) = compiler.line.rest(&compiled) else { return Ok(0) };
    if !matches!(settings, Settings::Read(Reading { purpose: Purpose::Standalone, .. })) {
        rest.insert(0, "-w".into());
    }
    let status = finish(&rest)?;
    if status != 0 {
        note(FAILED)?;
    }
    Ok(status)
}

fn keep_input(folder: &Path) -> Result<Vec<u8>> {
    let mut code = Vec::new();
    std::io::stdin().read_to_end(&mut code).cannot("read", "the compiler's input".as_ref())?;
    copies::keep(folder, "a compiler's input", &code).map(|()| code)
}

fn keep_if_made(reading: &Reading, folder: &Path, file: &Path) -> Result<()> {
    if matches!(reading.purpose, Purpose::Standalone) || !copies::is_newer(file, &folder.join(hook::SETTINGS))
    {
        return Ok(());
    }
    let name = name_of(reading, file).unwrap_or(file.to_string_lossy().into_owned());
    copies::keep(folder, &name, &fs::read(file).cannot("read", file)?)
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
