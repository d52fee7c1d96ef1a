//! `mut-run`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Runs a command with one mutant switched on, and passes on its exit status
#[derive(Parser)]
#[command(name = "mut-run", version, arg_required_else_help = true)]
struct Arguments {
    /// The mutant, as `mut-list -s` prints it
    #[arg(short, long)]
    selector: String,
    /// Any command that starts a program which mut-gen built
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn main() -> ExitCode {
    let Arguments { selector, command } = mutandis::status::arguments();
    mutandis::status::exit(mutandis_native::tools::run(&selector, &command))
}
