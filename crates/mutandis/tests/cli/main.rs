//! The executable, tested as its users run it, with real compilers and test frameworks.

mod bad_input;
mod builds;
mod commands;
mod dask;
mod explain;
mod explain_jvm;
mod explain_native;
mod follow_up;
mod from_kraken;
mod from_pit;
mod from_poodle;
mod interruption;
mod java;
mod java_operators;
mod kit;
mod listing;
mod native;
mod native_tools;
mod plugins;
mod python;
mod reuse;
mod reuse_edits;
mod settings;
mod shards;
mod since;
mod traps;
