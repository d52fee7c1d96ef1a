//! A unit's preprocessed text, and the way back from it to the files as they are written.

pub mod lexer;
mod macros;
pub mod origins;
pub mod preprocessed;
