//! Compiling Kotlin outside the build, with the build's own compiler and options.

pub mod alone;
mod blame;
mod compiler;
pub mod overlay;
mod reach;
mod server;
pub mod weaving;

pub use compiler::Compiler;
