//! The commands that make up a suite, as the runner needs them.

use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::process::{Invocation, gist};
use mutandis_core::{Error, IoContext, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::framework::Framework;
use crate::build::suite::Suite;
use crate::build::{Built, SWITCH, ctest, meson};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub tests: Vec<Test>,
    /// Runs all of `tests`, where running them in turn would not be the same.
    pub whole: Option<Test>,
    /// A test may compile, and must then weave too.
    pub environment: Vec<(String, String)>,
    pub switch: PathBuf,
    /// One for each mutant.
    pub keys: Vec<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub environment: Vec<(String, String)>,
    /// Its own time limit, unless that is zero.
    pub seconds: Option<f64>,
    pub skip_status: Option<i64>,
    pub framework: Option<Framework>,
    /// It may build, and may stop at its first failure.
    pub is_script: bool,
}

impl Test {
    /// A program that is given arguments may have a filter among them, so it stays one test.
    pub fn new(name: String, command: Vec<String>, folder: &Path) -> Self {
        let framework = Some(&command[0])
            .filter(|_| command.len() == 1)
            .and_then(|program| Framework::of(&folder.join(program)));
        Self { name, command, folder: folder.to_owned(), framework, ..Self::default() }
    }
}

/// The tests of a built copy, and what runs all of them where running them in turn would not be the same.
pub fn tests_of(suite: &Suite, workdir: &Workdir) -> Result<(Vec<Test>, Option<Test>)> {
    let (project, home) = (&workdir.project, &workdir.home);
    Ok(match suite {
        Suite::CTest(folder) => ctest::tests(folder, home)?,
        Suite::Meson(folder) => (meson::tests(folder, project)?, None),
        Suite::Command(line) if line.contains('/') && Framework::of(&project.join(line)).is_some() => (
            vec![Test::new(line.clone(), vec![project.join(line).to_string_lossy().into_owned()], project)],
            None,
        ),
        Suite::Command(line) => {
            let shell = Test::new(line.clone(), vec!["/bin/sh".into(), "-c".into(), line.clone()], project);
            (vec![Test { is_script: true, ..shell }], None)
        }
    })
}

impl Plan {
    pub fn of(built: &Built, keys: Vec<u64>) -> Result<Self> {
        let (tests, whole) = tests_of(built.suite.as_ref().ok_or_else(Suite::missing)?, &built.workdir)?;
        if tests.is_empty() {
            return Err(Error::no_tests());
        }
        Ok(Self {
            tests,
            whole,
            environment: built.environment.clone(),
            switch: built.workdir.home.join(SWITCH),
            keys,
        })
    }
}

/// The JSON that a command prints. It goes through a file in `scratch`, since it may be long.
pub fn ask<T: DeserializeOwned>(command: Invocation, scratch: &Path) -> Result<T> {
    let file = scratch.join("answer.json");
    let redirected =
        Invocation::shell(r#"exec "$@" > "$0""#, &command.folder).arg(&file).arg(&command.program);
    let finished = redirected.args(&command.arguments).run(None)?;
    if !finished.succeeded() {
        return Err(Error::unsupported(format!(
            "{} fails: {}",
            command.program.display(),
            gist(&finished.output)
        )));
    }
    serde_json::from_slice(&std::fs::read(&file).cannot("read", &file)?).cannot("read", &file)
}
