//! Exit statuses.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use console::style;
use mutandis_core::{ErrorKind, Result};
use mutandis_report::{print_aside, stdout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed = 0,
    /// The score is below the threshold, an audit disagrees, or one mutant is still not caught.
    Failed = 1,
    BadInput = 2,
    NotJudged = 3,
    Interrupted = 130,
}

/// The command line's arguments. If they ask for help or are wrong, this says so and ends the process.
pub fn arguments<T: Parser>() -> T {
    T::try_parse().unwrap_or_else(|message| {
        let written = message.print().and_then(|()| std::io::stdout().flush());
        if !message.use_stderr() {
            stdout::note_failure(written);
        }
        std::process::exit(conclude(Ok(message.exit_code() as u8)).into())
    })
}

/// Prints the error, if there is one.
pub fn exit(result: Result<u8>) -> ExitCode {
    conclude(result).into()
}

fn conclude(result: Result<u8>) -> u8 {
    result.and_then(|status| stdout::check().map(|()| status)).unwrap_or_else(|error| {
        print_aside(&format!("{} {error}", style("error:").red().bold().for_stderr()));
        if let Some(help) = &error.help {
            print_aside(&format!("{} {help}", style(" help:").cyan().for_stderr()));
        }
        Status::from(error.kind) as u8
    })
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Input => Self::BadInput,
            ErrorKind::Baseline | ErrorKind::Unsupported | ErrorKind::Internal | ErrorKind::Full => {
                Self::NotJudged
            }
            ErrorKind::Interrupted => Self::Interrupted,
        }
    }
}
