//! The tests that reach mutants and catch none.

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct IdleTests {
    /// How many tests reach a mutant.
    pub reaching: usize,
    pub tests: Vec<IdleTest>,
    /// Those that could not be judged: they are flaky, or do not pass on their own.
    pub unjudged: Vec<String>,
}

#[derive(Serialize)]
pub struct IdleTest {
    pub name: String,
    /// How many mutants it reaches.
    pub reached: usize,
}
