//! The `mutandis` executable: it knows every engine, back end and report, and wires them together.

mod arguments;
mod commands;
mod dask;
mod exports;
mod history;
mod ignores;
mod judging;
mod lookup;
mod options;
mod output;
mod project;
mod publish;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use mutandis::{cache, status};
use mutandis_core::backend::{Backend, TestFilter};
use mutandis_core::{Result, process};

use crate::arguments::{Arguments, Command};

fn backends(python: Option<PathBuf>, tests: TestFilter, place: &Path) -> Result<Vec<Box<dyn Backend>>> {
    Ok(vec![
        Box::new(mutandis_jvm::Jvm::new(cache()?, tests)),
        Box::new(mutandis_native::Native::new(cache()?)),
        Box::new(mutandis_python::Python::new(python, place)),
    ])
}

fn main() -> ExitCode {
    process::warden::take_over_if_asked();
    mutandis_native::take_over_if_asked();
    let arguments = Arguments::parse();
    ctrlc::set_handler(process::interrupt).expect("no other signal handler is set");

    let result = match arguments.command {
        Command::Run(target) => commands::run::run(target),
        Command::List(target) => commands::list::list(target),
        Command::Show { id, options } => commands::show::show(&id, options),
        Command::Explain { ids, apply, options } => commands::explain::explain(&ids, apply, options),
        Command::Verify { id, options } => commands::verify::verify(&id, options),
        Command::Ignore { id, reason, options } => commands::ignore::ignore(&id, &reason, options),
        Command::Tests(target) => commands::tests::tests(target),
        Command::Audit { sample, seed, target } => commands::audit::audit(sample, seed, target),
        Command::Report(target) => commands::report::report(target),
        Command::Schema { of } => Ok(commands::schema::schema(of)),
        Command::Merge { reports, options } => commands::merge::merge(&reports, options),
        Command::Serve { project, workers } => commands::serve::serve(project, workers),
        Command::Config(target) => commands::config::config(target),
        Command::Clean(target) => commands::clean::clean(target),
    };
    status::exit(process::check_interrupt().and(result).map(|status| status as u8))
}
