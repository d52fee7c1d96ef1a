//! The `mutandis` executable: it knows every engine, back end and report, and wires them together.

mod arguments;
mod commands;
mod options;
mod output;
mod project;
mod status;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use console::style;
use mutandis_core::backend::{Backend, TestFilter};
use mutandis_core::{Result, process};

use crate::arguments::{Arguments, Command};
use crate::status::Status;

fn backends(python: Option<PathBuf>, tests: TestFilter) -> Result<Vec<Box<dyn Backend>>> {
    Ok(vec![
        Box::new(mutandis_jvm::Jvm::new(project::cache()?, tests)),
        Box::new(mutandis_python::Python::new(python)),
    ])
}

fn main() -> ExitCode {
    process::warden::take_over_if_asked();
    let arguments = Arguments::parse();
    ctrlc::set_handler(process::interrupt).expect("no other signal handler is set");

    let result = match arguments.command {
        Command::Run(target) => commands::run::run(target),
        Command::List(target) => commands::list::list(target),
        Command::Show { id, options } => commands::show::show(&id, options),
        Command::Audit { sample, seed, target } => commands::audit::audit(sample, seed, target),
        Command::Config(target) => commands::config::config(target),
        Command::Clean(target) => commands::clean::clean(target),
    };
    let status = process::check_interrupt().and(result).unwrap_or_else(|error| {
        let mut stderr = std::io::stderr();
        let _ = writeln!(stderr, "{} {error}", style("error:").red().bold().for_stderr());
        if let Some(help) = &error.help {
            let _ = writeln!(stderr, "{} {help}", style(" help:").cyan().for_stderr());
        }
        Status::from(error.kind)
    });
    ExitCode::from(status as u8)
}
