//! `mut-gen`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use mutandis_core::Selection;

/// Runs a C or C++ build so that what it compiles holds every mutant, each behind a switch
#[derive(Parser)]
#[command(name = "mut-gen", version, arg_required_else_help = true)]
struct Arguments {
    /// The sets default, stronger or all, or operator names
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_value = "default")]
    operators: Vec<String>,
    /// The build, such as `make even`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn main() -> ExitCode {
    mutandis_native::take_over_if_asked();
    let Arguments { operators, command } = mutandis::status::arguments();
    let generate = || {
        let (status, notes) =
            mutandis_native::tools::generate(&command, Selection::parse(&operators)?, &mutandis::cache()?)?;
        notes.iter().for_each(|note| mutandis_report::print_note(note));
        Ok(status)
    };
    mutandis::status::exit(generate())
}
