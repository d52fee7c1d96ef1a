//! One module for each subcommand.

pub mod audit;
pub mod clean;
pub mod config;
pub mod list;
pub mod run;
pub mod show;
