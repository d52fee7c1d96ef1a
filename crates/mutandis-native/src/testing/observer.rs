//! Running CTest or Meson, and seeing how it starts each test. `agent/observer.c` is the other end.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use mutandis_core::process::Invocation;
use mutandis_core::{IoContext, Result};

use super::plan::{Start, Test};
use crate::build::tool::{Listed, Tool};
use crate::wrapper::hook::preloading;

const VARIABLE: &str = "MUTANDIS_OBSERVER";
/// Follows the last start. The zero byte before it ends any field that was cut short.
const END: &[u8] = b"\0q\0";

pub struct Observer<'a> {
    pub tool: &'a Tool,
    /// For each of the tool's parts.
    pub listed: &'a [Vec<Listed>],
    pub library: &'a Path,
    /// A folder that the tool can write to.
    pub scratch: &'a Path,
}

pub struct Observed<T> {
    /// Each with its measure, unless its start was not seen.
    pub tests: Vec<(Test, Option<T>)>,
    /// What has happened outside the tests, as in commands that the tool runs before and after them.
    pub outside: Vec<T>,
    /// Running the tests in turn would not be the same as the tool's run.
    pub needs_whole: bool,
    pub succeeded: bool,
    pub output: String,
}

/// The command with its standard output in `file`, since that may be longer than a capture keeps.
pub fn printing_to(file: &Path, command: Invocation) -> Invocation {
    let redirected = Invocation::shell(r#"exec "$@" > "$0""#, &command.folder).arg(file).arg(command.program);
    redirected.args(command.arguments).envs(command.environment)
}

impl Observer<'_> {
    /// `execute` runs a command, and gives whether it has succeeded and what it has printed. `measure` is called between any two tests, and gives what has happened since its last call.
    pub fn run<T>(
        &self,
        execute: impl Fn(Invocation) -> Result<(bool, String)> + Sync,
        mut measure: impl FnMut() -> std::io::Result<T>,
    ) -> Result<Observed<T>> {
        let (mut tests, mut outside, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut needs_whole, mut succeeded) = (false, true);
        for list in 0..self.listed.len() {
            let part = self.run_list(list, &execute, &mut measure)?;
            tests.extend(part.tests);
            outside.extend(part.outside);
            outputs.push(part.output);
            needs_whole |= part.needs_whole;
            succeeded &= part.succeeded;
        }
        Ok(Observed { tests, outside, needs_whole, succeeded, output: Tool::joined(&outputs) })
    }

    fn run_list<T>(
        &self,
        list: usize,
        execute: &(impl Fn(Invocation) -> Result<(bool, String)> + Sync),
        measure: &mut impl FnMut() -> std::io::Result<T>,
    ) -> Result<Observed<T>> {
        let (tool, listed) = (&self.tool.parts()[list], &self.listed[list]);
        let folder = tempfile::tempdir_in(self.scratch).cannot("create a folder in", self.scratch)?;
        let [starts, answers, printed] = ["starts", "answers", "output"].map(|name| folder.path().join(name));
        let (starts, answers) =
            (pipe(&starts).cannot("create", &starts)?, pipe(&answers).cannot("create", &answers)?);
        let variables = [preloading(self.library), (VARIABLE.into(), folder.path().display().to_string())];
        let (finished, seen) = std::thread::scope(|scope| {
            let run = scope.spawn(|| {
                let finished = execute(printing_to(&printed, tool.invocation().envs(variables)));
                let _ = (&starts).write_all(END);
                finished
            });
            let seen = serve(&starts, &answers, listed, measure);
            (run.join().expect("the tool's thread panicked"), seen)
        });
        let (succeeded, errors) = finished?;
        let output =
            String::from_utf8_lossy(&fs::read(&printed).cannot("read", &printed)?).into_owned() + &errors;
        let Seen { before, starts: mut seen } = seen.cannot("follow the tests in", tool.folder())?;

        let mut tests = Vec::new();
        for started in tool.started(&output, listed) {
            let place = seen.iter().position(|(start, _)| started.has(&start.arguments));
            let (start, measured) = place.map(|place| seen.remove(place)).unzip();
            tests.push((Test::of_a_tool(started, list, start), measured));
        }
        // What else the tool has started, such as a check after the last test, may fail too.
        let needs_whole = !seen.is_empty();
        let outside = seen.into_iter().map(|(_, measured)| measured).chain([before]).collect();
        Ok(Observed { tests, outside, needs_whole, succeeded, output })
    }
}

/// A named pipe, open at both ends so that no other process waits to open it.
pub fn pipe(path: &Path) -> std::io::Result<File> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the string outlives the call. If the call fails, so does the next.
    unsafe { libc::mkfifo(name.as_ptr(), 0o600) };
    File::options().read(true).write(true).open(path)
}

struct Seen<T> {
    /// What has happened before the first test.
    before: T,
    starts: Vec<(Start, T)>,
}

/// Answers each start until the tool has ended. An error waits until then too, or the tool would hang.
fn serve<T>(
    starts: &File,
    mut answers: &File,
    listed: &[Listed],
    measure: &mut impl FnMut() -> std::io::Result<T>,
) -> std::io::Result<Seen<T>> {
    let (mut fields, mut seen) = (BufReader::new(starts).split(0).map_while(std::io::Result::ok), Vec::new());
    let mut running: Option<Start> = None;
    let mut before = None;
    loop {
        let next = read_start(&mut fields);
        // What starts before the first test, such as a script in front of the tool, must stay observed.
        let is_a_test =
            |start: &Start| running.is_some() || listed.iter().any(|test| test.is_in(&start.arguments));
        if next.as_ref().is_some_and(|start| !is_a_test(start)) {
            answers.write_all(b"n")?;
            continue;
        }
        let measured = measure();
        match running.take() {
            Some(start) => seen.push(measured.map(|measured| (start, measured))),
            None => before = Some(measured),
        }
        let Some(start) = next else {
            let before = before.expect("the first measure has no test")?;
            return Ok(Seen { before, starts: seen.into_iter().collect::<std::io::Result<_>>()? });
        };
        running = Some(start);
        answers.write_all(b"y")?;
    }
}

fn read_start(fields: &mut impl Iterator<Item = Vec<u8>>) -> Option<Start> {
    let (mut start, mut variables) = (Start::default(), BTreeMap::new());
    loop {
        let field = fields.next()?;
        let Some((kind, text)) = field.split_first() else { continue };
        let text = String::from_utf8_lossy(text).into_owned();
        match kind {
            b'p' => (start, variables) = (Start { program: text, ..Start::default() }, BTreeMap::new()),
            b'f' => start.folder = text.into(),
            b'a' => start.arguments.push(text),
            b'e' => variables
                .extend(text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))),
            b'.' => return Some(Start { environment: changes(variables), ..start }),
            _ => return None,
        }
    }
}

/// How `variables` differ from those of this process.
fn changes(mut variables: BTreeMap<String, String>) -> Vec<(String, Option<String>)> {
    let differs = |(name, inherited): (std::ffi::OsString, std::ffi::OsString)| {
        let name = name.to_string_lossy().into_owned();
        let value = variables.remove(&name);
        (value.as_deref() != Some(&inherited.to_string_lossy())).then_some((name, value))
    };
    let changed: Vec<_> = std::env::vars_os().filter_map(differs).collect();
    changed.into_iter().chain(variables.into_iter().map(|(name, value)| (name, Some(value)))).collect()
}
