//! What the planner asks of a worker, and what it hears back.

use std::time::Duration;

use mutandis_core::worker::Ran;

use crate::pool::Concurrency;

/// The state in which a trial's first test is to start. A depth is a number of the suite's leavers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// Just what the leavers up to this depth have left, unmutated.
    Exactly(usize),
    /// The same, but a worker that cannot undo a trial may also hold what earlier trials at such a start have left.
    Roughly(usize),
    /// Whatever state the warm process is in.
    Anywhere,
    /// The project's code is loaded anew, with the mutants on.
    Loading,
    /// New processes run the whole suite.
    Suite,
}

impl Start {
    pub fn depth(self) -> Option<usize> {
        match self {
            Self::Exactly(depth) | Self::Roughly(depth) => Some(depth),
            Self::Anywhere | Self::Loading | Self::Suite => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// A test that loops or waits for long is set aside, and so is one that takes much longer than the whole suite.
    Little,
    /// Only a test that loops is set aside.
    Usual,
    /// The tests may take the whole time limit, on plain code.
    Full,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Empty for a control, which is a run without any mutant.
    pub mutants: Vec<usize>,
    pub start: Start,
    /// Empty for the whole suite.
    pub tests: Vec<usize>,
    /// The result is only a hint, so the order of the tests is free.
    pub is_search: bool,
    /// Nothing rests on what its tests leave.
    pub is_a_proof: bool,
    /// The mutant is compiled on its own, without switches.
    pub is_plain: bool,
    pub patience: Patience,
    pub concurrency: Concurrency,
}

impl Request {
    pub fn new(mutants: Vec<usize>, start: Start, tests: Vec<usize>) -> Self {
        let (patience, concurrency) = (Patience::Usual, Concurrency::Together);
        Self {
            mutants,
            start,
            tests,
            is_search: false,
            is_a_proof: false,
            is_plain: false,
            patience,
            concurrency,
        }
    }

    pub fn is_the_unmutated_suite(&self) -> bool {
        self.mutants.is_empty() && self.start == Start::Suite
    }

    pub fn control(&self) -> Self {
        Self { mutants: Vec::new(), is_plain: false, ..self.clone() }
    }
}

/// A request, with the limits that hold for it.
#[derive(Clone, Debug)]
pub struct Order {
    pub request: Request,
    pub flaky: Vec<String>,
    pub clock: Duration,
    /// The time limit of the whole suite, which also holds for the tests that prepare the start.
    pub suite_clock: Duration,
}

#[derive(Debug)]
pub enum Reply {
    Ran(Ran),
    Unviable,
    /// Only the project's own build can try the mutant.
    NeedsBuild,
    /// The worker cannot do this kind of trial, for this reason. A slower kind may still work.
    Declined(String),
}

impl Reply {
    pub fn has_passed(&self) -> bool {
        matches!(self, Self::Ran(ran) if ran.outcome.has_passed())
    }
}

#[derive(Debug)]
pub struct Answer {
    pub reply: Reply,
    pub duration: Duration,
    /// How much of that it took to bring the worker to the start.
    pub preparation: Duration,
}
