//! The woven program, as the fast engine sees it.

use std::path::Path;

use super::{Logs, Workdir};
use crate::footprint::Body;
use crate::observer::Observer;
use crate::outline::Outline;
use crate::worker::{Failure, TestKey, Worker};
use crate::{Mutant, Result, SourceFile};

#[derive(Clone, Copy)]
pub struct WeaveJob<'a> {
    pub workdir: &'a Workdir,
    /// Makes another copy that is not yet built.
    pub new_copy: &'a (dyn Fn() -> Result<Workdir> + Sync),
    /// Outlives the run, for what is compiled on first use.
    pub cache: &'a Path,
    pub logs: &'a Logs,
    pub sources: &'a [SourceFile],
    /// The paths of the test files whose [uses](crate::outline::Use) the trace is to note. There are none if no verdict is kept.
    pub test_files: &'a [String],
    /// Trials and traces name a mutant by its index here.
    pub mutants: &'a [&'a Mutant],
    pub observer: &'a dyn Observer,
}

pub trait Program: Sync {
    fn placement(&self, mutant: usize) -> Placement;

    /// Trials that can run in any order go by this number. A worker may make use of that, as by running what they
    /// share only once.
    fn rank(&self, mutant: usize) -> u64 {
        mutant as u64
    }

    /// Whether a woven mutant's site is known to have run. A trace may count a site for a test that only reads its
    /// file. If the tests then pass, the mutant is uncovered, and not missed.
    fn has_run(&self, _mutant: usize) -> bool {
        true
    }

    /// Those of the source with this index, in order, and apart from each other.
    fn bodies(&self, source: usize) -> Vec<Body>;

    /// The outlines of those of the project's test `files` that it can take apart. `tests` are all that the trace has shown.
    /// An edit to any other file may affect every test.
    fn outlines<'f>(&self, _files: &'f [SourceFile], _tests: &[&TestKey]) -> Vec<Outline<'f>> {
        Vec::new()
    }

    /// The groups among `tests` that always run together, since one of their tests may leave something for another that no
    /// comparison shows.
    fn groups(&self, _tests: &[&TestKey]) -> Vec<Vec<TestKey>> {
        Vec::new()
    }

    /// What of a test's key stays the same when other tests are added.
    fn lasting_key<'k>(&self, test: &'k TestKey) -> &'k str {
        &test.0
    }

    /// A worker in `workdir`, which is a new copy of the folder that the program was built in.
    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>>;

    fn runtime(&self) -> Runtime;

    /// Whether the first trace is the build's own test run, so that it does not show that workers can replay the tests.
    fn observes_the_build(&self) -> bool {
        false
    }

    /// Makes all workers run the suite without the tests behind a failure that the build's own runner does not have.
    /// Gives their keys, and none if that cannot be done.
    fn leave_out(&self, _failure: &Failure) -> Vec<TestKey> {
        Vec::new()
    }
}

/// What the engine must know about the way a program runs.
#[derive(Clone, Copy, Debug)]
pub struct Runtime {
    /// Roughly the most memory, in bytes, that one worker holds.
    pub worker_memory: u64,
    /// A worker can rewind in a few milliseconds.
    pub rewinds_quickly: bool,
    /// What a site does inside a test, as when it fills a cache, a warm process can do again without loading the code anew.
    pub repeats_first_uses: bool,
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
