//! What a language gives the engines: its mutants, its build, and its woven program.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use encoding_rs::Encoding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::lab::{Lab, LabJob};
use crate::footprint::Body;
use crate::lines::Lines;
use crate::observer::Observer;
use crate::process::{Finished, Invocation};
use crate::source::Skipped;
use crate::suppression::Rules;
use crate::worker::{Failure, TestKey, Worker};
use crate::{Error, IoContext, Mutant, Result, Selection, SourceFile};

pub trait Backend: Sync {
    /// The languages that it is for.
    fn name(&self) -> &'static str;

    /// The root of the build that `folder` belongs to.
    fn project_root(&self, folder: &Path) -> Option<PathBuf>;

    /// Whether a build tool made this folder. It is neither searched nor copied.
    fn is_build_output(&self, folder: &Path) -> bool;

    /// Whether the file at `path`, relative to the root, may hold production code in this language.
    fn is_source(&self, path: &str) -> bool;

    /// Whether the file at `path` is a test, or a helper or data for tests.
    fn is_test(&self, path: &str) -> bool;

    /// The dotted name that comes before those of the file's classes and functions.
    fn package(&self, file: &SourceFile) -> String {
        file.path.rsplit_once('/').map_or("", |(folder, _)| folder).replace('/', ".")
    }

    /// If `file` declares the test, the offsets at which its name stands. There may be none.
    fn declarations(&self, test: &TestKey, file: &SourceFile) -> Option<Vec<usize>>;

    /// What the project at `root` uses from outside itself, as far as that is known without a build.
    fn toolchain(&self, root: &Path, cache: &Path) -> Result<Toolchain>;

    /// The rest of that, as `find` or `weave` has seen it.
    fn dependencies(&self, _root: &Path) -> Dependencies {
        Dependencies::Pinned(Vec::new())
    }

    /// The encoding of a source file with these bytes, or why it cannot be read.
    fn encoding(&self, _bytes: &[u8]) -> std::result::Result<&'static Encoding, String> {
        Ok(encoding_rs::UTF_8)
    }

    /// Whether the project at `root` has a build or tests of its own for this language.
    fn is_at_home(&self, root: &Path) -> bool;

    /// Folders outside the copy that its build tools and runtime must be able to write to.
    fn shared_folders(&self) -> Vec<PathBuf>;

    /// The mutants of the job's sources, in source order.
    fn find(&self, job: FindJob) -> Result<Findings>;

    /// The copy that `find` has built, if it needed one. `weave` then gets that copy.
    fn built(&self) -> Option<Workdir> {
        None
    }

    /// Whether the fast engine can work with the user's own commands.
    fn weaves_with_commands(&self) -> bool {
        false
    }

    /// Whether it heeds a [`TestFilter`].
    fn filters_tests(&self) -> bool {
        false
    }

    /// Replaces a source of the copy, so that the next build notices.
    fn write(&self, workdir: &Workdir, path: &str, contents: &[u8]) -> Result<()> {
        workdir.write(path, contents)
    }

    /// The project's own way to build and test the copy in `workdir`.
    fn build(&self, workdir: &Workdir, cache: &Path) -> Result<Box<dyn Build>>;

    /// Variables that make any command use the code in `workdir`, and daemons of its own.
    fn environment(&self, workdir: &Workdir, cache: &Path) -> Result<Vec<(String, String)>>;

    /// Builds the copy and compiles the mutants into one program, behind a switch.
    fn weave<'a>(&self, job: WeaveJob<'a>) -> Result<Box<dyn Program + 'a>>;

    /// What `explain` works with.
    fn lab<'a>(&'a self, _job: LabJob<'a>) -> Result<Box<dyn Lab + 'a>> {
        Err(Error::unsupported("its language gives no evidence"))
    }
}

#[derive(Clone, Copy)]
pub struct FindJob<'a> {
    pub root: &'a Path,
    /// All of the project's.
    pub sources: &'a [SourceFile],
    pub selection: &'a Selection,
    pub rules: &'a Rules,
    pub commands: &'a Commands,
    /// Whether `weave` comes next.
    pub will_weave: bool,
    /// No mutant on any other line is wanted.
    pub focus: Option<&'a Lines>,
    pub workshop: &'a dyn Workshop,
    pub observer: &'a dyn Observer,
}

#[derive(Default)]
pub struct Toolchain {
    pub description: String,
    /// Files and folders. Their contents count, and not their places.
    pub paths: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Dependencies {
    /// Another build of the same project would use the same files.
    Pinned(Vec<PathBuf>),
    /// Another build may fetch newer ones.
    Floating(Vec<PathBuf>),
    Unknown,
}

/// For a language that can only be read while it is built.
pub trait Workshop {
    /// It lasts as long as the command.
    fn copy_for(&self, backend: &dyn Backend) -> Result<Workdir>;

    fn logs(&self) -> Result<Logs>;
}

/// The user's own commands, which replace those of the detected build.
#[derive(Clone, Debug, Default)]
pub struct Commands {
    pub build: Option<String>,
    pub test: Option<String>,
}

impl Commands {
    pub fn are_given(&self) -> bool {
        self.build.is_some() || self.test.is_some()
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    pub mutants: Vec<Mutant>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

/// The tests that the user narrows the build's suite to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestFilter {
    pub only_test: Vec<String>,
    pub exclude_test: Vec<String>,
    pub only_tag: Vec<String>,
    pub exclude_tag: Vec<String>,
}

/// A private copy of the project, with room beside it.
#[derive(Clone, Debug)]
pub struct Workdir {
    /// Holds `project` and `temp`, and whatever else a back end keeps for this copy. The homes of one
    /// run have paths of one length.
    pub home: PathBuf,
    pub project: PathBuf,
    pub temp: PathBuf,
    /// The user's project. Nothing may write to it.
    pub origin: PathBuf,
    /// Where trials may write, apart from `home`.
    pub writable: Vec<PathBuf>,
}

impl Workdir {
    /// Replaces a file of the copy.
    ///
    /// Tools that compare lengths and whole seconds, as Python does for its bytecode, must notice
    /// every change. So each write gets a later second than the one before.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.write_dated(path, contents.as_ref(), |before| {
            static LAST: Mutex<SystemTime> = Mutex::new(SystemTime::UNIX_EPOCH);
            let mut last = LAST.lock().unwrap();
            *last = SystemTime::now().max(before.max(*last) + Duration::from_secs(1));
            *last
        })
    }

    /// `date` gives the file's new time, from its old one. Removing it first copes with a read-only file.
    pub fn write_dated(&self, path: &str, contents: &[u8], date: fn(SystemTime) -> SystemTime) -> Result<()> {
        let file = self.project.join(path);
        let replace = || {
            let before = file.metadata()?;
            std::fs::remove_file(&file)?;
            std::fs::write(&file, contents)?;
            std::fs::File::open(&file)?.set_modified(date(before.modified()?))?;
            std::fs::set_permissions(&file, before.permissions())
        };
        replace().cannot("write", &file)
    }

    /// `invocation` as a trial: with this copy's temporary folder, and unable to write elsewhere.
    pub fn confine(&self, mut invocation: Invocation) -> Invocation {
        invocation.writable = Some(self.writable.iter().chain([&self.home]).cloned().collect());
        invocation.envs([("TMPDIR".to_owned(), self.temp.to_string_lossy().into_owned())])
    }
}

/// The commands that the reference engine runs in one copy. Asking for one clears the results of
/// any earlier test run.
pub trait Build: Send {
    /// `edited` is the file that differs from the project's, if one does.
    fn compile_command(&self, edited: Option<&str>) -> Invocation;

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

    /// Whether a counter that this mutant sends the wrong way wraps around, and so may end its loop.
    fn counter_wraps(&self, mutant: usize) -> bool;

    /// Those of the source with this index, in order, and apart from each other.
    fn bodies(&self, source: usize) -> Vec<Body>;

    /// A worker in `workdir`, which is a new copy of the folder that the program was built in.
    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>>;

    fn runtime(&self) -> Runtime;
}

/// What the engine must know about the way a program runs.
#[derive(Clone, Copy, Debug)]
pub struct Runtime {
    /// Roughly the most memory, in bytes, that one worker holds.
    pub worker_memory: u64,
    /// Every trial starts from the same memory, so none can poison another.
    pub forks: bool,
    /// The names of folders in a copy that only hold caches, and are not reset between trials.
    pub caches: &'static [&'static str],
    /// The part of a key that the cases of one test share. Under a new load they all run together.
    pub family: fn(&TestKey) -> &str,
    pub name: fn(&TestKey) -> String,
    /// Whether a test failed by itself, and was not just the first in line when loading failed.
    pub is_the_tests_own: fn(&Failure) -> bool,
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
    /// The last test that `explain` wrote and that did not pass on the original.
    pub const REJECTED: &str = "rejected-test.log";
    /// How long each trial has taken since the last run began.
    pub const TRIALS: &str = "trials.tsv";
    pub const NAMES: [&str; 5] =
        [Self::BASELINE, Self::WEAVE, Self::WOVEN_BASELINE, Self::REJECTED, Self::TRIALS];

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.0.join(name);
        std::fs::create_dir_all(&self.0).and_then(|()| std::fs::write(&file, text)).cannot("write", &file)?;
        Ok(file)
    }

    /// The error that stops a run whose unmutated project fails. It quotes `evidence`.
    pub fn baseline_failure(&self, headline: &str, evidence: &str, output: &str) -> Error {
        let quoted: String = evidence.lines().take(25).map(|line| format!("\n    {line}")).collect();
        let refused = ["Permission denied", "AccessDeniedException"]
            .iter()
            .any(|sign| evidence.contains(sign) || output.contains(sign));
        let step = if refused {
            "tests may write only to their copy and to temporary folders; allow another folder with --allow-write DIR"
        } else {
            "fix this, then run again"
        };
        match self.write(Self::BASELINE, output) {
            Ok(log) => Error::baseline(format!("{headline}{quoted}"))
                .help(format!("{step}; full output: {}", log.display())),
            Err(error) => error,
        }
    }
}
