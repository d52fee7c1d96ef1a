//! Programs other than compilers that read the project's sources.
//!
//! An edit reaches such a reader, and a switch does not. Where a test is the reader, a trial also makes the
//! edit in the file. Where the build is, and edits change what it makes, each mutant gets a build of its own.

pub mod edits;
pub mod rebuild;
pub mod twins;
