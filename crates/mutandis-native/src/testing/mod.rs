//! Running the woven program's tests for the fast engine.

mod batches;
mod command;
mod ending;
mod files;
mod forks;
pub mod framework;
pub mod keys;
pub mod observer;
mod outcome;
mod plain;
pub mod plan;
pub mod runner;
mod state;
mod trace;
mod trial;
pub mod worker;
