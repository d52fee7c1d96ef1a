//! Running the woven program's tests for the fast engine.

pub mod framework;
mod launch;
pub mod plan;
pub mod runner;
pub mod worker;
