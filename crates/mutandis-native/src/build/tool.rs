//! The programs that run a build's tests: CTest, and `meson test`.

use std::path::{Path, PathBuf};

use mutandis_core::Result;
use mutandis_core::backend::Workdir;
use mutandis_core::process::Invocation;
use mutandis_core::worker::Failure;
use serde::{Deserialize, Serialize};

use super::{ctest, meson};

/// Each with the folder that it runs in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Tool {
    CTest(PathBuf),
    Meson(PathBuf),
}

/// A test that the tool knows of. Only a run shows whether the tool starts it, and how.
#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    /// The tool may put a wrapper before this, and options after it.
    pub command: Vec<String>,
    /// Its own time limit.
    pub seconds: Option<f64>,
    /// Absent if more than its exit status decides whether it passes, or if it needs other tests.
    pub statuses: Option<Statuses>,
    pub is_judged_by_output: bool,
    /// Running the tests in turn is not the same as what the tool does.
    pub has_order: bool,
}

/// What the tool makes of a test's exit status.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Statuses {
    /// The status with which it passes unmutated. If that is not zero, only the tool knows what another means.
    pub usual: i64,
    pub skipped: Option<i64>,
    /// A test that prints this is skipped, whatever its status.
    pub sign_of_a_skip: Option<String>,
}

/// A test that the tool has started.
pub struct Started<'l> {
    pub listed: &'l Listed,
    /// As the tool reports it.
    pub command: Vec<String>,
    /// The word by which the tool can be told to run only this test, if there is one.
    pub choice: Option<String>,
    pub statuses: Option<Statuses>,
}

#[derive(Clone)]
pub struct Failed {
    /// The name of the tool's test. That of the failure may be one of its cases.
    pub test: String,
    pub is_out_of_time: bool,
    pub failure: Failure,
}

impl Listed {
    pub fn is_in(&self, arguments: &[String]) -> bool {
        !self.command.is_empty() && arguments.windows(self.command.len()).any(|part| part == self.command)
    }
}

impl Started<'_> {
    pub fn has(&self, arguments: &[String]) -> bool {
        arguments.strip_prefix(&self.command[..]).is_some_and(only_name_a_report)
    }
}

/// Meson adds such an option for GoogleTest, and does not log it.
pub fn only_name_a_report(arguments: &[String]) -> bool {
    arguments.iter().all(|argument| argument.starts_with("--gtest_output="))
}

impl Tool {
    pub fn name(&self) -> &'static str {
        match self {
            Self::CTest(_) => "ctest",
            Self::Meson(_) => "meson test",
        }
    }

    pub fn folder(&self) -> &Path {
        let (Self::CTest(folder) | Self::Meson(folder)) = self;
        folder
    }

    /// It runs one test at a time, and prints the output of those that fail.
    fn command(&self) -> Vec<String> {
        let line = match self {
            Self::CTest(_) => "ctest --output-on-failure --parallel 1",
            Self::Meson(_) => "meson test --no-rebuild --print-errorlogs --num-processes 1",
        };
        line.split(' ').map(Into::into).collect()
    }

    /// The command for the tests with these choices. If one has none, it is for all tests.
    pub fn command_for<'c>(&self, choices: impl Iterator<Item = Option<&'c str>>) -> Vec<String> {
        let words = match (self, choices.map(|choice| choice.map(String::from)).collect::<Option<Vec<_>>>()) {
            (_, None) => Vec::new(),
            // The list follows a range, which is empty here.
            (Self::CTest(_), Some(numbers)) => vec!["-I".into(), format!("0,0,0,{}", numbers.join(","))],
            (Self::Meson(_), Some(names)) => names,
        };
        [self.command(), words].concat()
    }

    pub fn invocation(&self) -> Invocation {
        let command = self.command();
        Invocation::new(&command[0], self.folder()).args(&command[1..])
    }

    pub fn listed(&self, workdir: &Workdir) -> Result<Vec<Listed>> {
        match self {
            Self::CTest(folder) => ctest::listed(folder, workdir),
            Self::Meson(folder) => meson::listed(folder),
        }
    }

    /// The tests of the run that printed `output`, in their order.
    pub fn started<'l>(&self, output: &str, listed: &'l [Listed]) -> Vec<Started<'l>> {
        match self {
            Self::CTest(_) => ctest::started(output, listed),
            Self::Meson(_) => meson::started(output, listed),
        }
    }

    pub fn failed(&self, output: &str) -> Vec<Failed> {
        match self {
            Self::CTest(_) => ctest::failed(output),
            Self::Meson(folder) => meson::failed(output, &meson::listed(folder).unwrap_or_default()),
        }
    }

    pub fn found_no_tests(output: &str) -> bool {
        ["No tests were found", "No tests defined", "No suitable tests defined"]
            .iter()
            .any(|sign| output.contains(sign))
    }
}
