//! How a run tells its user what it is doing.

use std::time::Duration;

use crate::{Judgement, Mutant};

pub trait Observer: Sync {
    /// A step begins, such as "building with Gradle".
    fn step(&self, what: &str);
    /// Something that the user should know, such as the reason for a slower engine.
    fn note(&self, text: &str);
    /// Trials begin, for `count` mutants.
    fn planned(&self, count: usize, estimate: Duration);
    /// How long the trials that were planned will still take.
    fn time_left(&self, estimate: Duration);
    /// The tests that reach the mutant pass; the whole suite is still to run.
    fn provisional(&self, mutant: &Mutant);
    /// A verdict. A later one for the same mutant replaces it, if its test turns out to be flaky.
    fn judged(&self, mutant: &Mutant, judgement: &Judgement);
}
