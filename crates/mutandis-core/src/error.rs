//! Failures that end a command, each with its cause and the next step.

use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// Bad usage, configuration or input, or a missing tool.
    Input,
    /// The unmutated project does not build or pass, or has nothing to test.
    Baseline,
    /// The fast engine cannot drive this build. The reference engine may still judge it.
    Unsupported,
    /// Mutandis or the machine failed.
    Internal,
    /// The disk is full, so no result can be trusted.
    Full,
    Interrupted,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None }
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub fn baseline(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Baseline, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    pub fn full(path: &Path) -> Self {
        Self::new(ErrorKind::Full, format!("the disk that holds {} is full", path.display())).help(
            "make room, or move the copies with MUTANDIS_CACHE and the reports with --output; then run again",
        )
    }

    /// Whether it ends the run, so that no other engine should try the mutant.
    pub fn is_final(&self) -> bool {
        matches!(self.kind, ErrorKind::Full | ErrorKind::Interrupted)
    }

    pub fn no_tests() -> Self {
        Self::baseline("the project runs no tests: there are none, or all are skipped or filtered out")
            .help("run them yourself in the same environment, and check that some pass")
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// A name that is not among `known`, with the nearest one as the suggestion.
    pub fn unknown_name(what: &str, name: &str, known: &[&str]) -> Self {
        let nearest = known.iter().min_by_key(|candidate| {
            strsim::damerau_levenshtein(&name.to_lowercase(), &candidate.to_lowercase())
        });
        let error = Self::input(format!("unknown {what} `{name}`"));
        match nearest {
            Some(nearest) => {
                error.help(format!("did you mean `{nearest}`? The choices are: {}", known.join(", ")))
            }
            None => error,
        }
    }
}

/// Names the action and the path in a file system failure.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T, E: std::fmt::Display> IoContext<T> for std::result::Result<T, E> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| match cause.to_string() {
            cause if mentions_a_full_disk(&cause) => Error::full(path),
            cause => Error::internal(format!("cannot {action} {}: {cause}", path.display())),
        })
    }
}

pub fn mentions_a_full_disk(output: &str) -> bool {
    ["No space left on device", "Disk quota exceeded", "disk is full"]
        .iter()
        .any(|sign| output.contains(sign))
}
