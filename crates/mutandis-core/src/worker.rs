//! Workers, which run the woven program's tests for the fast engine.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::footprint::Footprint;
use crate::sandbox::OutsideUse;

pub trait Worker: Send {
    /// Runs the whole suite, unmutated, in a new process: once cold, then once more warm. Where the program
    /// observes the build, the first call gives the build's own test run instead.
    fn trace(&mut self) -> Result<Trace>;

    /// Compiles a mutant on its own. Trials of it then use the result, even if it is woven too.
    fn compile(&mut self, mutant: usize) -> Result<Compiled>;

    /// Runs tests until the first one fails.
    fn run(&mut self, trial: &Trial) -> Result<Ran>;

    /// Whether the last trial ran among files that the worker's own preparations wrote, and so must run again.
    fn take_stray_files(&mut self) -> bool {
        false
    }

    /// Forgets all warm state.
    fn recycle(&mut self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiled {
    Ready,
    Unviable,
    /// Only the project's own build can carry this change everywhere that it goes.
    NeedsFullBuild,
}

/// The smallest part of a suite that a worker can run alone. Only the back end reads the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestKey(pub String);

/// How often each mutant's site ran.
pub type Hits = Vec<(usize, u64)>;

#[derive(Debug, Default)]
pub struct Trace {
    pub cold: Pass,
    pub warm: Pass,
    /// The time for the cold pass, with the start of its processes.
    pub duration: Duration,
    /// How much of that its probes took, if trials run without them.
    pub overhead: Duration,
    /// What the tests printed.
    pub output: String,
    /// What the build's own test run did outside its copy, if this is that run.
    pub outside: Option<OutsideUse>,
    pub unreplayed: Vec<Unreplayed>,
    /// The mutants whose source files the tests read. A worker writes their edits there for each trial.
    pub read: Vec<usize>,
}

/// Tests that the build runs, and that workers do not. Only the reference engine can say that they miss a mutant.
#[derive(Clone, Debug)]
pub struct Unreplayed {
    /// It completes the sentence "the reference engine takes the mutant because".
    pub reason: String,
    /// Those of them that the cold pass lists.
    pub tests: Vec<TestKey>,
    /// The other sites that they reach. It is absent if they might notice any mutant.
    pub sites: Option<Vec<usize>>,
}

#[derive(Debug, Default)]
pub struct Pass {
    /// In suite order. A test's hits include those of the fixtures that it shares.
    pub tests: Vec<TracedTest>,
    /// Every hit, counted once, including those outside any test.
    pub totals: Hits,
    pub failures: Vec<Failure>,
    /// The most laps that any loop made in one go.
    pub longest_loop: u64,
}

#[derive(Debug)]
pub struct TracedTest {
    pub key: TestKey,
    pub duration: Duration,
    pub hits: Hits,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Absent outside any test, and for the reference engine.
    pub key: Option<TestKey>,
    pub name: String,
    pub output: String,
}

impl Failure {
    /// Whether the test seems to have lost a port or a lock to another worker.
    pub fn is_contention(&self) -> bool {
        mentions_contention(&self.output)
    }
}

pub fn mentions_contention(output: &str) -> bool {
    [
        "already in use",
        "BindException",
        "FileLockException",
        "database is locked",
        "Resource temporarily unavailable",
    ]
    .iter()
    .any(|sign| output.contains(sign))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isolation {
    /// In a process that may have run other trials.
    Warm,
    /// The same, with the project's code loaded anew.
    Reloaded,
    /// In a new process.
    Fresh,
}

#[derive(Clone, Copy, Debug)]
pub enum Tests<'a> {
    /// Roughly in this order. Under a mutant, a worker may add tests that cost little more.
    Listed(&'a [TestKey]),
    /// All of them, as the build would run them, in new processes.
    Suite,
}

#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    /// Empty for an unmutated run.
    pub mutants: &'a [usize],
    pub tests: Tests<'a>,
    pub isolation: Isolation,
    /// The names of tests whose failures do not count.
    pub flaky: &'a [String],
    pub clock: Duration,
    /// A worker may call it out of time as soon as a test has waited far longer than usual.
    pub is_impatient: bool,
    /// The result is only a hint, so what the mutants do at load time may be missing.
    pub is_rough: bool,
    pub lap_limit: LapLimit,
}

/// A loop is stopped once it has made `laps` in one go, and then gone on for `grace`.
#[derive(Clone, Copy, Debug)]
pub struct LapLimit {
    pub laps: u64,
    pub grace: Duration,
}

#[derive(Clone, Debug)]
pub struct Ran {
    pub outcome: Outcome,
    /// The tests that started, in order.
    pub tests: Vec<TestKey>,
    pub setting: Setting,
    /// For a trial that did not pass, the functions that may have had a part in it, if that is known.
    pub entered: Option<Footprint>,
}

/// Where a trial in fact ran. A test that passes in one setting may fail in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    /// A worker may need more isolation than was asked for, or get the same result with less.
    pub isolation: Isolation,
    /// Tells apart a worker's ways to give that isolation.
    pub variant: usize,
}

impl Setting {
    pub fn of(isolation: Isolation) -> Self {
        Self { isolation, variant: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With the hits of the mutants that were switched on.
    Passed(Hits),
    Failed(Failure),
    /// The process ended, or ran out of memory, in the named test.
    Crashed(Failure),
    Looped,
    /// `busy` says that the tests had a processor for most of that time, so load was not the cause.
    OutOfTime {
        busy: bool,
    },
}
