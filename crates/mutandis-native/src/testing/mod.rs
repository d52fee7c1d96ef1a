//! Running the woven program's tests for the fast engine.

mod command;
mod ending;
mod files;
mod forks;
pub mod framework;
pub mod keys;
pub mod observer;
mod plain;
pub mod plan;
pub mod runner;
mod state;
mod trace;
mod trial;
pub mod worker;
