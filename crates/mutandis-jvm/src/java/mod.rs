//! Java source: finding its mutants, and weaving them into it.

pub mod analyser;
mod candidate;
mod constants;
mod effects;
pub mod fields;
pub mod find;
mod flow;
pub mod jdk;
pub mod lexing;
mod logging;
mod operators;
pub mod outline;
pub mod probe;
pub mod syntax;
pub mod weave;
