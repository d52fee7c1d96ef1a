//! Kotlin source: finding its mutants, and weaving them into it.

pub mod callable;
pub mod candidate;
pub mod constants;
mod effects;
pub mod find;
mod flat;
mod flow;
mod index;
mod logging;
mod operators;
pub mod outline;
mod parsing;
pub mod probe;
mod soundness;
pub mod syntax;
#[cfg(test)]
mod testing;
mod types;
mod usage;
pub mod weave;
