//! Running the woven program's tests for the fast engine.

pub mod framework;
pub mod keys;
mod launch;
pub mod observer;
pub mod plan;
pub mod runner;
mod trace;
mod trial;
pub mod worker;
