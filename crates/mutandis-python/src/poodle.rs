//! The parts of a Poodle setup that are code, and so need the project's interpreter.

use std::ops::Range;
use std::path::Path;

use mutandis_core::process::{Channel, Invocation, Received, Restriction, gist};
use mutandis_core::{Error, Result, SourceFile};

use crate::agent;
use crate::environment::Interpreter;

pub const CONFIG: &str = "poodle_config.py";

/// The user's own.
#[derive(Clone, Default)]
pub struct Mutators {
    /// Dotted names, or [`CONFIG`] for those that it lists.
    pub names: Vec<String>,
    /// As JSON.
    pub options: String,
}

/// What one of those proposes. The range is in the file's text.
pub struct Edit {
    pub mutator: String,
    pub range: Range<usize>,
    pub replacement: String,
}

/// It runs in the user's own folder, so it can write nowhere.
fn start(interpreter: &Interpreter, root: &Path, cache: &Path, command: &str) -> Result<Channel> {
    let agent = agent::unpacked(cache)?.join("start.py");
    let invocation =
        Invocation::new(interpreter.locate()?, root).arg("-B").arg(agent).args(["poodle", command]);
    Channel::open(&Invocation { restriction: Restriction::ReadOnly, ..invocation })
}

/// Gives `take` each message before the last, and returns what that one holds.
fn read(mut channel: Channel, mut take: impl FnMut(&[String]) -> Result<()>) -> Result<String> {
    let failed = |cause: &str| Error::input(cause).help(format!("correct {CONFIG} or your mutator"));
    while let Received::Message(fields) = channel.receive(None)? {
        match &fields[..] {
            [key, value] if key == "done" => return Ok(value.clone()),
            [key, cause] if key == "error" => return Err(failed(cause)),
            _ => take(&fields[1..])?,
        }
    }
    Err(failed(&format!(
        "Python stopped while it ran the code of your Poodle setup: {}",
        gist(&channel.close())
    )))
}

/// The values in [`CONFIG`], as a JSON object.
pub(crate) fn settings(interpreter: &Interpreter, root: &Path, cache: &Path) -> Result<String> {
    read(start(interpreter, root, cache, "settings")?, |_| Ok(()))
}

impl Mutators {
    /// For each of `sources`.
    pub(crate) fn edits(
        &self,
        interpreter: &Interpreter,
        root: &Path,
        cache: &Path,
        sources: &[&SourceFile],
    ) -> Result<Vec<Vec<Edit>>> {
        let mut edits: Vec<Vec<Edit>> = sources.iter().map(|_| Vec::new()).collect();
        if self.names.is_empty() || sources.is_empty() {
            return Ok(edits);
        }
        let mut channel = start(interpreter, root, cache, "mutate")?;
        self.names.iter().for_each(|name| channel.send(["mutator", name]));
        sources.iter().for_each(|source| channel.send(["text", source.text.trim_start_matches('\u{feff}')]));
        channel.send(["options", &self.options]);
        channel.send(["go", ""]);
        read(channel, |fields| {
            let number = |at: usize| fields[at].parse::<usize>().ok();
            let (file, mutator) = (number(0).unwrap_or_default(), fields[5].clone());
            let source = sources[file];
            let mark = source.text.len() - source.text.trim_start_matches('\u{feff}').len();
            let offset = |at: usize| Some(source.line_start(number(at)?)?.max(mark) + number(at + 1)?);
            let range = offset(1).zip(offset(3)).map(|(start, end)| start..end);
            let range = range.filter(|own| source.text.get(own.clone()).is_some()).ok_or_else(|| {
                Error::input(format!(
                    "the mutator {mutator} gives a place that {} does not have: {}",
                    source.path,
                    fields[1..5].join(", ")
                ))
                .help("lines count from 1, and columns from 0 in bytes of UTF-8, as in Python's `ast`")
            })?;
            let line_end = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
            edits[file].push(Edit { mutator, range, replacement: fields[6].replace('\n', line_end) });
            Ok(())
        })?;
        Ok(edits)
    }
}
