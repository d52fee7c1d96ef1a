//! The `mutandis` executable: it knows every engine, back end and report, and wires them together.

mod arguments;
mod commands;
mod config;
mod dask;
mod exports;
mod history;
mod ignores;
mod judging;
mod last_report;
mod lookup;
mod options;
mod output;
mod project;
mod publish;
mod server;

use std::path::Path;
use std::process::ExitCode;

use mutandis::{cache, status};
use mutandis_core::backend::Backend;
use mutandis_core::{Result, process};

use crate::arguments::{Arguments, Command};
use crate::options::Settings;

fn backends(settings: &Settings, place: &Path) -> Result<Vec<Box<dyn Backend>>> {
    Ok(vec![
        Box::new(mutandis_jvm::Jvm::new(cache()?, settings.test_filter())),
        Box::new(mutandis_native::Native::new(cache()?)),
        Box::new(settings.python(place)?),
    ])
}

fn main() -> ExitCode {
    process::reaper::take_over_if_asked();
    mutandis_native::take_over_if_asked();
    let arguments: Arguments = status::arguments();
    ctrlc::set_handler(process::interrupt).expect("no other signal handler is set");

    let _standby = arguments.on_cue.as_ref().and_then(|root| mutandis_jvm::stand_by(cache().ok()?, root));
    if arguments.on_cue.is_some() && !server::task::gets_its_cue() {
        return ExitCode::SUCCESS;
    }
    arguments.as_task.then(server::task::stop_when_input_ends);

    let result = match arguments.command {
        Command::Run(target) => commands::run::run(target, arguments.as_task),
        Command::Watch(target) => server::watch::watch(target),
        Command::Lsp { options, .. } => server::lsp::serve(options),
        Command::Mcp { options } => server::mcp::serve(options),
        Command::List { write_files, target } => commands::list::list(target, write_files),
        Command::Show { id, options } => commands::show::show(&id, options),
        Command::Explain { ids, apply, options } => commands::explain::explain(&ids, apply, options),
        Command::Verify { ids, options } => commands::verify::verify(&ids, options, arguments.as_task),
        Command::Ignore { id, reason, options } => commands::ignore::ignore(&id, &reason, options),
        Command::Tests(target) => commands::tests::tests(target),
        Command::Audit { sample, seed, target } => commands::audit::audit(sample, seed, target),
        Command::Report(target) => commands::report::report(target),
        Command::Schema { of } => Ok(commands::schema::schema(of)),
        Command::Merge { reports, options } => commands::merge::merge(&reports, options),
        Command::Serve { project, workers } => commands::serve::serve(project, workers),
        Command::Config { setup, target } => commands::config::config(target, setup),
        Command::Completions { shell } => Ok(commands::manual::completions(shell)),
        Command::Man => Ok(commands::manual::man()),
        Command::Clean(target) => commands::clean::clean(target),
    };
    status::exit(process::check_users_interrupt().and(result).map(|status| status as u8))
}
