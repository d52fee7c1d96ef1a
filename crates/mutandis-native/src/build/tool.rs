//! The programs that run a build's tests: CTest, and `meson test`.

use std::path::{Path, PathBuf};

use mutandis_core::Result;
use mutandis_core::backend::Workdir;
use mutandis_core::process::Invocation;
use mutandis_core::worker::Failure;
use serde::{Deserialize, Serialize};

use super::{ctest, meson};

/// Printed between the runs of two lists.
const NEXT_LIST: &str = "Mutandis: the next list of tests";

/// Each with the folders that it runs in, which have one list of tests each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Tool {
    /// One run of several lists would mix up their settings, and the properties of tests that share a name.
    CTest(Vec<PathBuf>),
    Meson(PathBuf),
}

/// A test that the tool knows of. Only a run shows whether the tool starts it, and how.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    /// The tool may put a wrapper before this, and options after it.
    pub command: Vec<String>,
    /// Its own time limit.
    pub seconds: Option<f64>,
    /// Absent if only the tool can tell whether it passes.
    pub statuses: Option<Statuses>,
    pub is_judged_by_output: bool,
    /// It has a fixture, or depends on another test.
    pub has_order: bool,
}

/// What the tool makes of a test's exit status and output.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Statuses {
    /// The status with which it passes unmutated. If that is not zero, only the tool knows what another means.
    pub usual: i64,
    pub skipped: Option<i64>,
    /// A test that prints this is skipped, whatever its status.
    pub sign_of_a_skip: Option<String>,
    /// Patterns, of which the output must have one. The status then counts for nothing.
    pub signs_of_a_pass: Vec<String>,
    /// Patterns, of which it must have none.
    pub signs_of_a_failure: Vec<String>,
}

impl Statuses {
    pub fn looks_at_output(&self) -> bool {
        !self.signs_of_a_pass.is_empty() || !self.signs_of_a_failure.is_empty()
    }

    /// Whether a replay may end in a way that only the tool can judge.
    pub fn may_need_the_tool(&self) -> bool {
        self.usual != 0 || self.sign_of_a_skip.is_some() || self.looks_at_output()
    }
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

/// How the tool can be told to run only one test.
#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    /// An index into the tool's parts.
    pub list: usize,
    pub word: String,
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

    /// The innermost folder that holds all of its lists.
    pub fn folder(&self) -> &Path {
        match self {
            Self::CTest(folders) => {
                let holds_all = |outer: &&Path| folders.iter().all(|folder| folder.starts_with(outer));
                folders[0].ancestors().find(holds_all).expect("folders of one copy")
            }
            Self::Meson(folder) => folder,
        }
    }

    /// The folders in which it keeps its logs.
    pub fn logs(&self) -> Vec<PathBuf> {
        match self {
            Self::CTest(folders) => folders.iter().map(|folder| folder.join("Testing")).collect(),
            Self::Meson(folder) => vec![folder.join("meson-logs")],
        }
    }

    /// The tool for each of its lists alone.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::CTest(folders) => folders.iter().map(|folder| Self::CTest(vec![folder.clone()])).collect(),
            Self::Meson(_) => vec![self.clone()],
        }
    }

    /// It runs one test at a time, and prints the output of those that fail.
    fn command(&self) -> Vec<String> {
        let line = match self {
            Self::CTest(_) => "ctest --output-on-failure --parallel 1",
            Self::Meson(_) => "meson test --no-rebuild --print-errorlogs --num-processes 1",
        };
        line.split(' ').map(Into::into).collect()
    }

    /// The command for the tests with these choices, or else for all tests.
    pub fn command_for(&self, choices: Option<&[&Choice]>) -> Vec<String> {
        let for_list = |list: usize| {
            let Some(choices) = choices else { return Some(self.command()) };
            let chosen = choices.iter().filter(|choice| choice.list == list);
            let words = Vec::from_iter(chosen.map(|choice| choice.word.clone()));
            let arguments = match self {
                _ if words.is_empty() => return None,
                // The numbers follow a range, which is empty here. A fixture is a test of its own, so CTest is to add none.
                Self::CTest(_) => {
                    vec!["-I".into(), format!("0,0,0,{}", words.join(",")), "-FA".into(), ".".into()]
                }
                Self::Meson(_) => words,
            };
            Some([self.command(), arguments].concat())
        };
        let parts = self.parts();
        if parts.len() == 1 {
            return for_list(0).unwrap_or_else(|| self.command());
        }
        let run = |(list, part): (usize, &Self)| {
            let folder = Path::new(".").join(part.folder().strip_prefix(self.folder()).ok()?);
            let folder = shlex::try_quote(&folder.to_string_lossy()).ok()?.into_owned();
            Some(format!("(cd {folder} && exec {}) || status=1", for_list(list)?.join(" ")))
        };
        let runs = Vec::from_iter(parts.iter().enumerate().filter_map(run));
        let script = format!("status=0; {}; exit $status", runs.join(&format!("; echo '{NEXT_LIST}'; ")));
        vec!["/bin/sh".into(), "-c".into(), script]
    }

    /// What a run of all lists prints, given what each of the parts has printed.
    pub fn joined(outputs: &[String]) -> String {
        outputs.join(&format!("{NEXT_LIST}\n"))
    }

    pub fn invocation(&self) -> Invocation {
        let command = self.command_for(None);
        Invocation::new(&command[0], self.folder()).args(&command[1..])
    }

    /// The tests of each of its parts.
    pub fn listed(&self, workdir: &Workdir) -> Result<Vec<Vec<Listed>>> {
        match self {
            Self::CTest(folders) => folders.iter().map(|folder| ctest::listed(folder, workdir)).collect(),
            Self::Meson(folder) => Ok(vec![meson::listed(folder)?]),
        }
    }

    /// The tests of the run of one list that printed `output`, in their order.
    pub fn started<'l>(&self, output: &str, listed: &'l [Listed]) -> Vec<Started<'l>> {
        match self {
            Self::CTest(_) => ctest::started(output, listed),
            Self::Meson(_) => meson::started(output, listed),
        }
    }

    pub fn failed(&self, output: &str) -> Vec<Failed> {
        match self {
            Self::CTest(_) => output.split(NEXT_LIST).flat_map(ctest::failed).collect(),
            Self::Meson(folder) => meson::failed(output, &meson::listed(folder).unwrap_or_default()),
        }
    }

    pub fn found_no_tests(output: &str) -> bool {
        let signs = ["No tests were found", "No tests defined", "No suitable tests defined"];
        output.split(NEXT_LIST).all(|part| signs.iter().any(|sign| part.contains(sign)))
    }
}
