//! What the unmutated runs of the woven program show: which tests reach which sites, and what each leaves behind.

use std::time::Duration;

use super::{Failure, Hits, Left, TestKey};
use crate::footprint::Footprint;
use crate::sandbox::OutsideUse;

#[derive(Debug, Default)]
pub struct Trace {
    pub cold: Pass,
    pub warm: Pass,
    /// The time for the cold pass, with the start of its processes. Time that no test could use may be left out.
    pub duration: Duration,
    /// How much of that its probes and checks took, if a plain run of the suite does without them.
    pub overhead: Duration,
    /// What the tests printed.
    pub output: String,
    /// What the build's own test run did outside its copy, if this is that run.
    pub outside: Option<OutsideUse>,
    pub unreplayed: Vec<Unreplayed>,
    /// The mutants whose source files the tests read. A worker writes their edits there for each trial.
    pub read: Vec<usize>,
    /// Mutants that run only at load time, and that a warm search can imitate. It reports hits if it has done so.
    pub imitated: Vec<usize>,
    /// A mutant that needs loading, and is in none of these, may be noticed by any test.
    pub audiences: Vec<Audience>,
}

/// The only tests that can notice some mutants which run at load time or are compiled alone, unless one of those tests
/// leaves something for a later one.
#[derive(Clone, Debug)]
pub struct Audience {
    pub mutants: Vec<usize>,
    pub tests: Vec<TestKey>,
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
    /// Those of `totals` at which the mutant would have given the same value, with no other effect.
    pub unchanged: Hits,
    pub failures: Vec<Failure>,
    /// The most iterations that any loop made in one go.
    pub longest_loop: u64,
}

#[derive(Debug)]
pub struct TracedTest {
    pub key: TestKey,
    pub duration: Duration,
    pub hits: Hits,
    /// Those of `hits` at which the mutant would have given the same value, with no other effect.
    pub unchanged: Hits,
    /// Only that of the cold pass counts, and only its kind: a digest there is compared with nothing.
    pub left: Left,
    /// The functions that it entered in its own process, in the files that have no mutants, if those are known.
    pub entered: Option<Footprint>,
}

impl TracedTest {
    /// A test that may have left anything behind, and in which every mutant that it reaches may change a value.
    pub fn new(key: TestKey, duration: Duration, hits: Hits) -> Self {
        Self { key, duration, hits, unchanged: Hits::new(), left: Left::Unknown, entered: None }
    }
}
