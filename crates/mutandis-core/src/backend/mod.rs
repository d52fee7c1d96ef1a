//! What a language gives the engines: its mutants, its build, and its woven program.

mod build;
mod logs;
mod program;
mod workdir;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::build::{Build, Reading};
pub use self::logs::Logs;
pub use self::program::{Placement, Program, Runtime, WeaveJob};
pub use self::workdir::Workdir;
use crate::evidence::lab::{Lab, LabJob};
use crate::kept::Keeper;
use crate::lines::Lines;
use crate::observer::Observer;
use crate::sandbox::ToolFiles;
use crate::source::Skipped;
use crate::suppression::Rules;
use crate::worker::TestKey;
use crate::{Error, Mutant, Result, Selection, SourceFile};

pub trait Backend: Sync {
    /// The languages that it is for.
    fn name(&self) -> &'static str;

    /// The root of the build that `folder` belongs to.
    fn project_root(&self, folder: &Path) -> Option<PathBuf>;

    /// If the tests take settings from a folder above the project: the project's path from there, which starts with
    /// that folder's name. Each copy of the project is then put at the end of such a path.
    fn path_in_workspace(&self) -> Option<PathBuf> {
        None
    }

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

    /// The file at `path` below `root`, in the encoding that it has there, or why it cannot be mutated.
    fn read(&self, root: &Path, path: &str) -> std::result::Result<SourceFile, Skipped> {
        SourceFile::read(root, path, |bytes| Ok(crate::encoding::likeliest(bytes, || None)))
    }

    /// Whether the project at `root` has a build or tests of its own for this language.
    fn is_at_home(&self, root: &Path) -> bool;

    /// What its build tools and its runtime write outside the copy for themselves.
    fn tool_files(&self) -> ToolFiles {
        ToolFiles::default()
    }

    /// The mutants of the job's sources, in source order.
    fn find(&self, job: FindJob) -> Result<Findings>;

    /// The copy that `find` has built, if it needed one. `weave` then gets that copy.
    fn built(&self) -> Option<Workdir> {
        None
    }

    /// The mutants that `weave` can take from a kept build, if it is asked for just these.
    fn kept_mutants(&self) -> Vec<Mutant> {
        Vec::new()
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
    /// Whether only some mutants of the last run are wanted. The build of that run then serves, whatever its operators were.
    pub is_a_recheck: bool,
    /// Whether any mutant of the file with this path may be wanted.
    pub is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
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

    /// The same with the means to keep its build, if this command keeps builds. A back end may ask for one only once.
    fn keeper_for(&self, backend: &dyn Backend) -> Result<Option<Keeper>>;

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

    /// A command that comes from the last run's report may lack a secret that is not known now.
    pub fn require_whole(&self) -> Result<()> {
        let commands = [("build", &self.build), ("test", &self.test)];
        match commands.iter().find(|(_, command)| command.as_deref().is_some_and(crate::secrets::has_a_label))
        {
            Some((kind, _)) => Err(Error::input(format!(
                "the last run's {kind} command holds a secret, which is not stored"
            ))
            .help(format!(
                "give --{kind}-command again, or have the command read the secret from a variable"
            ))),
            None => Ok(()),
        }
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
