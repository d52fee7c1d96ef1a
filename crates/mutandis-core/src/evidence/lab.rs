//! What a language gives the search for evidence.
//!
//! A replayer is an agent that makes calls. It says what can be called, as [`Catalogue::hear`]
//! describes, and then `ready`. A request is a `call` line for each call, and `go`. The reply has
//! `did nearness digest effect` for each, and then `done`. The digest is of the values that the site gave.
//! `warned kind message` goes before the `did` of a call that gave a warning.

use std::time::Duration;

use super::call::{Call, Check};
use super::catalogue::{Catalogue, Signature};
use super::draft::Draft;
use super::probe::Probe;
use super::value::Value;
use crate::backend::{FindJob, Reading, Workdir};
use crate::process::Invocation;
use crate::{IoContext, Mutant, Result, SourceFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Original,
    Mutated,
    /// The original again, with whatever may differ between a user's runs set another way.
    Witness,
}

pub struct Tested {
    /// Absent if the tests ran out of time.
    pub reading: Option<Reading>,
    pub output: String,
    /// What a probe wrote.
    pub log: String,
}

pub trait Lab {
    /// Builds the project with `files` in place of its own, and runs the whole suite.
    fn test(&mut self, side: Side, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested>;

    /// The ways to probe a mutant, the most telling first. The methods below are about that mutant.
    fn focus(&mut self, source: &SourceFile, mutant: &Mutant) -> Result<Vec<Probe>>;

    /// The tests that reached the site in the original's last run, if its log does not name them.
    fn reaching_tests(&mut self, _clock: Duration) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// The calls that the tests make: lines of `test name` and `call number callee value...`.
    fn recording(&mut self, catalogue: &mut Catalogue, clock: Duration) -> Result<String>;

    /// Absent if nothing of `file` can be called.
    fn replayer(&mut self, side: Side, file: &SourceFile) -> Result<Option<Invocation>>;

    /// The call with this number, for a replayer.
    fn request(&self, number: usize, call: &Call, signature: &Signature) -> String;

    /// Whether the mutant's file declares it.
    fn is_near(&self, signature: &Signature) -> bool;

    /// A result or the class of an exception, as the language writes it.
    fn show(&self, value: &Value) -> String;

    /// The project's test files that could take another test.
    fn hosts(&self) -> Vec<SourceFile>;

    /// Absent if the check cannot be written there.
    fn draft(&self, check: &Check, catalogue: &Catalogue, host: &SourceFile) -> Option<Draft>;
}

/// A copy that is built and tested by the project's own commands.
pub trait Rig {
    fn workdir(&self) -> &Workdir;

    /// Builds the project with `files` in place of its own. A build that fails is no error.
    fn build(&mut self, files: &[SourceFile]) -> Result<()>;

    /// The same, and then the whole suite. It reads no log.
    fn test(&mut self, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested>;
}

pub trait Copies {
    fn rig(&self) -> Result<Box<dyn Rig + '_>>;

    /// A copy of a copy, with what was built in it.
    fn duplicate(&self, built: &Workdir) -> Result<Workdir>;
}

#[derive(Clone, Copy)]
pub struct LabJob<'a> {
    pub find: FindJob<'a>,
    pub cache: &'a std::path::Path,
    pub flaky_tests: &'a [String],
    pub copies: &'a dyn Copies,
}

/// One rig for the original and one for the mutant, each opened on first use.
pub struct Rigs<'a> {
    copies: &'a dyn Copies,
    both: [Option<Box<dyn Rig + 'a>>; 2],
}

impl<'a> Rigs<'a> {
    pub fn new(copies: &'a dyn Copies) -> Self {
        Self { copies, both: [None, None] }
    }

    pub fn of(&mut self, side: Side) -> Result<&mut (dyn Rig + 'a)> {
        Ok(match &mut self.both[usize::from(side == Side::Mutated)] {
            Some(rig) => rig,
            absent => absent.insert(self.copies.rig()?),
        }
        .as_mut())
    }

    /// As [`Lab::test`].
    pub fn test(&mut self, side: Side, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested> {
        let rig = self.of(side)?;
        let (tested, log) = logged(&rig.workdir().clone(), || rig.test(files, clock))?;
        Ok(Tested { log, ..tested })
    }
}

/// The file in a copy's home that probes append to, if it is there.
pub const LOG: &str = "mutandis-probe";

/// What probes wrote to the log in `workdir` during `run`. A test may have been ended in mid-line.
pub fn logged<T>(workdir: &Workdir, run: impl FnOnce() -> Result<T>) -> Result<(T, String)> {
    let file = workdir.home.join(LOG);
    std::fs::write(&file, "").cannot("write", &file)?;
    let result = run()?;
    let log = std::fs::read(&file).and_then(|log| std::fs::remove_file(&file).map(|()| log));
    Ok((result, String::from_utf8_lossy(&log.cannot("read", &file)?).into_owned()))
}
