//! One module for each subcommand.

pub mod audit;
pub mod clean;
pub mod config;
pub mod explain;
pub mod ignore;
pub mod list;
pub mod manual;
pub mod merge;
pub mod report;
pub mod run;
pub mod schema;
pub mod serve;
pub mod show;
pub mod tests;
pub mod verify;
