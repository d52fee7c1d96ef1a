//! Exit statuses.

use std::io::Write;
use std::process::ExitCode;

use console::style;
use mutandis_core::{ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed = 0,
    /// The score is below the threshold, an audit disagrees, or one mutant is still not caught.
    Failed = 1,
    BadInput = 2,
    NotJudged = 3,
    Interrupted = 130,
}

/// Prints the error, if there is one.
pub fn exit(result: Result<u8>) -> ExitCode {
    ExitCode::from(result.unwrap_or_else(|error| {
        let mut stderr = std::io::stderr();
        let _ = writeln!(stderr, "{} {error}", style("error:").red().bold().for_stderr());
        if let Some(help) = &error.help {
            let _ = writeln!(stderr, "{} {help}", style(" help:").cyan().for_stderr());
        }
        Status::from(error.kind) as u8
    }))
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
