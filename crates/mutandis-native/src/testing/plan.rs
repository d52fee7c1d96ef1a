//! The commands that make up a suite, as the runner needs them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use mutandis_core::Result;
use mutandis_core::process::Invocation;
use mutandis_core::worker::{Left, TestKey};
use serde::{Deserialize, Serialize};

use super::framework::Framework;
use super::keys;
use crate::build::Built;
use crate::build::suite::Suite;
use crate::build::tool::{Choice, Listed, Started, Statuses, Tool, only_name_a_report};

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    /// With a tool, the trace finds these.
    pub tests: Vec<Test>,
    /// The tool's run of all of `tests`.
    pub whole: Option<Test>,
    /// Running `tests` in turn would not be the same as that.
    pub needs_whole: bool,
    pub tool: Option<Tool>,
    /// For each of the tool's parts.
    pub listed: Vec<Vec<Listed>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    /// Absent if only the tool can run it.
    pub start: Option<Start>,
    pub statuses: Statuses,
    /// Absent if its tool can run it only with all the others.
    pub choice: Option<Choice>,
    /// Its own time limit, unless that is zero.
    pub seconds: Option<f64>,
    pub framework: Option<Framework>,
    /// It may build, and may stop at its first failure.
    pub is_script: bool,
    /// It needs other tests to run before it.
    pub has_order: bool,
    /// The trace finds these three.
    pub duration: Duration,
    pub left: Left,
    pub cases: Vec<Case>,
}

/// One case of a framework's program, and how it runs alone.
#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub duration: Duration,
    pub passes_alone: bool,
}

/// How a process is started.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Start {
    pub program: String,
    /// The first is the name that the program gets.
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    /// The variables that differ from the runner's. One with no value is removed.
    pub environment: Vec<(String, Option<String>)>,
}

impl Start {
    pub fn new(arguments: Vec<String>, folder: &Path) -> Self {
        Self { program: arguments[0].clone(), arguments, folder: folder.to_owned(), environment: Vec::new() }
    }

    pub fn of(command: &Invocation) -> Self {
        let words = [&command.program].into_iter().chain(&command.arguments);
        let environment =
            command.environment.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect();
        Self {
            environment,
            ..Self::new(words.map(|word| word.to_string_lossy().into_owned()).collect(), &command.folder)
        }
    }

    /// Has `tool` run `tests`.
    pub fn by(tool: &Tool, tests: &[&Test]) -> Self {
        let choices: Option<Vec<_>> = tests.iter().map(|test| test.choice.as_ref()).collect();
        Self::new(tool.command_for(choices.as_deref()), tool.folder())
    }

    /// A program that is given other arguments may have a filter among them, so it stays one test.
    fn framework(&self) -> Option<Framework> {
        only_name_a_report(&self.arguments[1..]).then(|| Framework::of(&self.folder.join(&self.program)))?
    }
}

impl Test {
    fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            start: None,
            statuses: Statuses::default(),
            choice: None,
            seconds: None,
            framework: None,
            is_script: false,
            has_order: false,
            duration: Duration::ZERO,
            left: Left::Nothing,
            cases: Vec::new(),
        }
    }

    pub fn time_of(&self, cases: &[&str]) -> Duration {
        self.cases.iter().filter(|case| cases.contains(&case.name.as_str())).map(|case| case.duration).sum()
    }

    /// `start` is how the tool was seen to start it, in the run of its part with the index `list`.
    pub fn of_a_tool(
        Started { listed, choice, statuses, .. }: Started,
        list: usize,
        start: Option<Start>,
    ) -> Self {
        let (start, statuses) = start.zip(statuses).unzip();
        let statuses = statuses.unwrap_or_default();
        Self {
            framework: start
                .as_ref()
                .filter(|_| statuses.usual == 0 && !statuses.looks_at_output())
                .and_then(Start::framework),
            start,
            statuses,
            choice: choice.map(|word| Choice { list, word }),
            seconds: listed.seconds,
            has_order: listed.has_order,
            ..Self::named(&listed.name)
        }
    }

    /// A command that only runs programs with a known framework has one test for each. Any other is one test.
    pub fn of_a_command(line: &str, project: &Path) -> Vec<Self> {
        let test = |name: &str, arguments| {
            let start = Start::new(arguments, project);
            Self { framework: start.framework(), start: Some(start), ..Self::named(name) }
        };
        let program = |part: &str| {
            let [path] =
                <[String; 1]>::try_from(shlex::split(part)?).ok().filter(|[path]| path.contains('/'))?;
            Some(test(part, vec![project.join(path).to_string_lossy().into_owned()]))
                .filter(|test| test.framework.is_some())
        };
        // A lone program takes the shell's place, so that it can be paused and forked.
        let is_plain = |letter: char| letter.is_alphanumeric() || " /._-".contains(letter);
        let is_lone =
            line.chars().all(is_plain) && line.split(' ').next().is_some_and(|first| first.contains('/'));
        let command = if is_lone { format!("exec {line}") } else { line.to_owned() };
        let script = || Self { is_script: true, ..test(line, vec!["/bin/sh".into(), "-c".into(), command]) };
        line.split(" && ").map(program).collect::<Option<_>>().unwrap_or_else(|| vec![script()])
    }
}

impl Plan {
    pub fn of(built: &Built) -> Result<Self> {
        let (tests, tool) = match built.suite.as_ref().ok_or_else(Suite::missing)? {
            Suite::Tool { tool, .. } => (Vec::new(), Some(tool.clone())),
            Suite::Command(line) => (Test::of_a_command(line, &built.workdir.project), None),
        };
        let listed = tool.as_ref().map(|tool| tool.listed(&built.workdir)).transpose()?.unwrap_or_default();
        Ok(Self {
            listed,
            tests,
            whole: tool.as_ref().map(|tool| Test::named(tool.name())),
            needs_whole: false,
            tool,
        })
    }

    /// Those of a test's cases, or else its own.
    pub fn keys_of(&self, index: usize) -> Vec<TestKey> {
        let test = self.test(index);
        let cases = test
            .cases
            .iter()
            .map(|case| Some(case.name.as_str()))
            .chain(test.cases.is_empty().then_some(None));
        cases.map(|case| TestKey(keys::key(index, &test.name, case))).collect()
    }

    /// The index after those of `tests` is that of `whole`.
    pub fn test(&self, index: usize) -> &Test {
        self.tests.get(index).or(self.whole.as_ref()).expect("a key of this plan")
    }
}
