//! A trial, which is one run of some tests with some mutants on, and its result.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::footprint::Footprint;

/// The smallest part of a suite that a worker can run alone. Only the back end reads the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestKey(pub String);

/// How often each mutant's site ran.
pub type Hits = Vec<(usize, u64)>;

#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    /// Empty for an unmutated run.
    pub mutants: &'a [usize],
    pub tests: Tests<'a>,
    pub isolation: Isolation,
    pub purpose: Purpose,
    /// Only its outcome is wanted, so even a check need not tell what each test has left.
    pub is_a_proof: bool,
    /// The names of tests whose failures do not count.
    pub flaky: &'a [String],
    pub clock: Duration,
    /// A worker may end it as [`Outcome::Stalled`] as soon as a test has waited far longer than usual.
    pub is_impatient: bool,
    /// A worker may end it as [`Outcome::Looped`] once a loop has made this many iterations in one go, and far more than
    /// that loop usually makes. If this is absent, the trial is racing the clock, and nothing of ours may use up its
    /// time. A worker may still end it as [`Outcome::OutOfTime`] once it has proved that the tests will never end.
    pub most_iterations: Option<u64>,
}

impl<'a> Trial<'a> {
    pub fn unmutated_suite(flaky: &'a [String], clock: Duration) -> Self {
        Self {
            mutants: &[],
            tests: Tests::Suite,
            isolation: Isolation::Fresh,
            purpose: Purpose::Check,
            is_a_proof: false,
            flaky,
            clock,
            is_impatient: false,
            most_iterations: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Tests<'a> {
    /// A worker may add the tests that these cannot be run without, such as the others under their fixture.
    Listed(&'a [TestKey]),
    /// All of them, as the build would run them, in new processes.
    Suite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isolation {
    /// In the worker's warm process, which holds what the [`Purpose::Prepare`] trials have left there.
    Warm,
    /// With the project's code loaded anew, and the mutants on while it loads.
    Reloaded,
    /// In a new process.
    Fresh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To find a test that fails. The result is only a hint, so the worker may change the order and add tests. In a warm
    /// process, what the mutants would do at load time may be missing.
    Search,
    /// To get a result that stands for the suite's. The tests run in the order given, and the worker compares shared
    /// state after each. Tests that follow each other and leave nothing may change places. If they also follow each other
    /// in the suite, one comparison may serve for them all, and what they have left then counts as the first one's.
    Check,
    /// To run unmutated tests, in the order given, for the state that they leave in the warm process.
    Prepare,
}

#[derive(Clone, Debug)]
pub struct Ran {
    pub outcome: Outcome,
    /// The tests that started, in order.
    pub tests: Vec<TestKey>,
    pub setting: Setting,
    pub state: State,
    /// The functions that may have had a part in the result, if that is known. A search that passes need not have
    /// this.
    pub entered: Option<Footprint>,
}

/// What a trial did to shared state, which is all that one test can leave for another: static fields and globals with
/// all that they lead to, the settings of the process, threads, files, child processes and sockets.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// The worker ran the tests as the purpose asks, from the state that the isolation promises. For a warm check, it
    /// also compared the state after each test that passed.
    pub is_exact: bool,
    /// The worker compared the state after each test of a check that was not warm. It need do so only for a control, or
    /// if the mutant has an [`Audience`](super::Audience).
    pub is_compared: bool,
    /// The tests that left something, if the state was compared. A worker may tell of them in a warm search too.
    pub left: Vec<(TestKey, Left)>,
    /// The warm process and the files are as they were before the trial, since it left nothing or the worker undid that.
    pub is_undone: bool,
    /// The tests were set aside because they filled all the memory that a warm process may have.
    pub has_filled_memory: bool,
    /// The tests may have used a test file in a way that the trace did not show, so an edit to any may change their result.
    pub has_strayed: bool,
}

/// What one test has changed in shared state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Left {
    Nothing,
    /// A change that the worker can undo. Two runs from one state have the same digest only if they made the same change.
    Digest(u64),
    /// Something that cannot be compared or undone, such as a thread, or memory outside the heap.
    Unknown,
}

/// Where a trial in fact ran. A test that passes in one setting may fail in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    /// A worker may need more isolation than was asked for. The trial then has none of the warm process's state.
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
    /// The last test that began made too many iterations. That only sets it aside: it might still end in time.
    Looped,
    /// The last test that began was only waiting, for far longer than usual.
    Stalled,
    /// `busy` says that the tests had a processor for most of that time, so load was not the cause.
    OutOfTime {
        busy: bool,
    },
}

impl Outcome {
    pub fn has_passed(&self) -> bool {
        matches!(self, Self::Passed(_))
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) | Self::Crashed(failure) => Some(failure),
            _ => None,
        }
    }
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
