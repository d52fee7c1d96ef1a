//! The output formats, one module each.

pub mod audit;
pub mod explanation;
pub mod export;
pub mod human;
pub mod idle;
pub mod json;
pub mod jsonl;
pub mod patch;
pub mod progress;
mod save;

use std::io::Write;

pub use crate::save::save;

/// Prints a line to standard output. A reader that has gone, such as `head`, is no failure.
pub fn print_line(line: &str) {
    let _ = writeln!(std::io::stdout().lock(), "{line}");
}

/// `1 mutant`, or `2 mutants`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
