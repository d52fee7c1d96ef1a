//! Compiling outside the build, with the build's own compiler and options.

pub mod alone;
mod blame;
pub mod changed;
mod compiler;
pub mod edited_tests;
mod javac;
mod kotlinc;
pub mod overlay;
pub mod reach;
mod server;
pub mod standby;
pub mod weaving;

pub use compiler::{Changes, Compiler};
