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
pub mod ranking;
pub mod stdout;

use std::io::Write;

/// Prints a line to standard output.
pub fn print_line(line: &str) {
    stdout::print(format!("{line}\n").as_bytes());
}

/// Prints a line to standard error, without secrets. There is nowhere to report a failure of that.
pub fn print_aside(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", mutandis_core::secrets::masked(line));
}

pub fn print_note(note: &str) {
    print_aside(&format!("note: {note}"));
}

/// `1 mutant`, or `2 mutants`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
