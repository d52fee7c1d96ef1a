//! What a language gives the engines: its mutants, its build, and its woven program.

use std::path::{Path, PathBuf};

use crate::observer::Observer;
use crate::process::{Finished, Invocation};
use crate::source::Skipped;
use crate::suppression::Rule;
use crate::worker::{Failure, Worker};
use crate::{Error, IoContext, Mutant, Result, Selection, SourceFile};

pub trait Backend: Sync {
    /// The root of the build that `folder` belongs to.
    fn project_root(&self, folder: &Path) -> Option<PathBuf>;

    /// Whether a build tool made this folder. It is neither searched nor copied.
    fn is_build_output(&self, folder: &Path) -> bool;

    /// Whether the file at `path`, relative to the root, may hold production code in this language.
    fn is_source(&self, path: &str) -> bool;

    /// The mutants of `sources`, which are all of the project's, in source order.
    fn find(&self, sources: &[SourceFile], selection: &Selection, rules: &[Rule]) -> Findings;

    /// The project's own way to build and test the copy in `workdir`.
    fn build(&self, workdir: &Workdir, cache: &Path) -> Result<Box<dyn Build>>;

    /// Variables that keep any command's build daemons private to `workdir`.
    fn environment(&self, workdir: &Workdir) -> Vec<(String, String)>;

    /// Builds the copy and compiles the mutants into one program, behind a switch.
    fn weave<'a>(&self, job: WeaveJob<'a>) -> Result<Box<dyn Program + 'a>>;
}

#[derive(Debug, Default)]
pub struct Findings {
    pub mutants: Vec<Mutant>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

/// A private copy of the project, with room beside it.
#[derive(Clone, Debug)]
pub struct Workdir {
    /// Holds `project` and `temp`, and whatever else a back end keeps for this copy.
    pub home: PathBuf,
    pub project: PathBuf,
    pub temp: PathBuf,
}

impl Workdir {
    /// Replaces a file of the copy. Removing it first copes with a read-only file.
    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.project.join(path);
        std::fs::remove_file(&file).and_then(|()| std::fs::write(&file, text)).cannot("write", &file)
    }
}

/// The commands that the reference engine runs in one copy. Asking for one clears the results of
/// any earlier test run.
pub trait Build: Send {
    fn compile_command(&self) -> Invocation;

    fn test_command(&self) -> Invocation;

    /// Whether `test_command` compiles what changed, so that `compile_command` would repeat it.
    fn tests_compile_first(&self) -> bool;

    /// What a finished compile or test command says about the project.
    fn read(&self, finished: &Finished) -> Reading;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// `tests` is absent when the command does not say how many ran.
    Passed {
        tests: Option<usize>,
    },
    /// The list is empty when the test process crashed or the command names no tests.
    TestsFailed(Vec<Failure>),
    DoesNotCompile,
    /// The command failed for a reason that is not about the code.
    Broken,
}

#[derive(Clone, Copy)]
pub struct WeaveJob<'a> {
    pub workdir: &'a Workdir,
    /// Outlives the run, for what is compiled on first use.
    pub cache: &'a Path,
    pub logs: &'a Logs,
    pub sources: &'a [SourceFile],
    /// Trials and traces name a mutant by its index here.
    pub mutants: &'a [&'a Mutant],
    pub observer: &'a dyn Observer,
}

/// The woven program.
pub trait Program: Sync {
    fn placement(&self, mutant: usize) -> Placement;

    /// A worker in `workdir`, which is a new copy of the folder that the program was built in.
    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>>;

    /// Roughly the most memory, in bytes, that one worker holds.
    fn worker_memory(&self) -> u64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Woven,
    /// It needs a compile of its own.
    Alone,
    /// The build does not compile its file as production code.
    Outside,
}

/// The folder of logs that a failure can point to.
pub struct Logs(pub PathBuf);

impl Logs {
    /// The output of the build or the tests that stopped a run.
    const BASELINE: &str = "baseline.log";
    /// Why mutants were not woven.
    pub const WEAVE: &str = "weave.log";
    /// The woven program's failure, when the plain one passes.
    pub const WOVEN_BASELINE: &str = "woven-baseline.log";
    pub const NAMES: [&str; 3] = [Self::BASELINE, Self::WEAVE, Self::WOVEN_BASELINE];

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.0.join(name);
        std::fs::create_dir_all(&self.0).and_then(|()| std::fs::write(&file, text)).cannot("write", &file)?;
        Ok(file)
    }

    /// The error that stops a run whose unmutated project fails. It quotes `evidence`.
    pub fn baseline_failure(&self, headline: &str, evidence: &str, output: &str) -> Error {
        let quoted: String = evidence.lines().take(25).map(|line| format!("\n    {line}")).collect();
        match self.write(Self::BASELINE, output) {
            Ok(log) => Error::baseline(format!("{headline}{quoted}"))
                .help(format!("fix this, then run again; full output: {}", log.display())),
            Err(error) => error,
        }
    }
}
