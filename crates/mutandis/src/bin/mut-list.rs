//! `mut-list`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use mutandis_report::print_line;

/// Describes the mutants in a file that mut-gen built
#[derive(Parser)]
#[command(name = "mut-list", version, arg_required_else_help = true)]
struct Arguments {
    /// Print only the selectors, for `mut-run -s`
    #[arg(short, long)]
    selectors: bool,
    /// An object, an archive, a shared library or a program
    file: PathBuf,
}

fn main() -> ExitCode {
    let Arguments { selectors, file } = mutandis::status::arguments();
    mutandis::status::exit(mutandis_native::tools::list(&file).map(|entries| {
        for entry in entries {
            print_line(&if selectors {
                entry.selector
            } else {
                format!("{}  {}", entry.selector, entry.description)
            });
        }
        0
    }))
}
