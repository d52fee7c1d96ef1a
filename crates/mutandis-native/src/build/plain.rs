//! The reference engine's commands: the project's own build and test runner.

use std::cell::RefCell;
use std::mem::replace;
use std::path::PathBuf;
use std::sync::Arc;

use mutandis_core::Result;
use mutandis_core::backend::{Build, Reading, Workdir};
use mutandis_core::process::{Finished, Invocation};

use super::detect::{self, Steps};
use super::files::{self, Listing};
use super::suite::Suite;
use super::tool::Tool;
use super::{Built, Phase, WRAPPER};
use crate::wrapper::FAILED;

pub struct Plain {
    workdir: Workdir,
    steps: Option<Steps>,
    /// The copy that the mutants were found in, which shows what is read to configure the project.
    built: Option<Arc<Built>>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    is_configured: bool,
    is_configured_from_an_edit: bool,
    /// The suite that the last command was for, if it was a test command.
    testing: Option<Suite>,
    /// The copy as it was before the last tests, which may write anywhere in its build folders.
    before: Option<Listing>,
}

impl Plain {
    pub fn new(workdir: &Workdir, built: Option<Arc<Built>>) -> Result<Self> {
        let steps =
            detect::system_in(&workdir.project).map(|system| system.steps(&workdir.project)).transpose()?;
        files::forget_builds(&workdir.project)?;
        Ok(Self { workdir: workdir.clone(), steps, built, state: RefCell::default() })
    }

    fn failure_note(&self) -> PathBuf {
        self.workdir.home.join(WRAPPER).join(FAILED)
    }

    fn clean_up(&self) {
        if let Some(before) = self.state.borrow_mut().before.take() {
            before.restore(&self.workdir.project, &self.workdir);
        }
    }

    /// Forgets what the last command left.
    fn begin(&self) -> std::cell::RefMut<'_, State> {
        let _ = std::fs::remove_file(self.failure_note());
        let mut state = self.state.borrow_mut();
        state.testing = None;
        state
    }
}

impl Build for Plain {
    fn compile_command(&self, edited: Option<&str>) -> Invocation {
        let mut state = self.begin();
        // A build does not always know that it must be configured again, as after `file(COPY)`.
        let is_read = self
            .built
            .as_ref()
            .zip(edited)
            .is_some_and(|(built, path)| built.is_read_in(Phase::Configuring, path));
        let was_read = replace(&mut state.is_configured_from_an_edit, is_read);
        let command = match &self.steps {
            None => "true".into(),
            Some(steps) if !replace(&mut state.is_configured, true) => {
                format!("{} && {}", steps.configure, steps.build)
            }
            Some(steps) if is_read || was_read => format!("{} && {}", steps.reconfigure, steps.build),
            Some(steps) => steps.build.clone(),
        };
        Invocation::shell(&command, &self.workdir.project)
    }

    fn test_command(&self) -> Invocation {
        let (mut state, project) = (self.begin(), &self.workdir.project);
        let suite = Suite::detect(project).unwrap_or(Suite::Command("exit 127".into()));
        state.before = matches!(suite, Suite::Tool { .. }).then(|| Listing::of(project));
        state.before.iter().for_each(|before| before.save_build_data(&self.workdir));
        let invocation = suite.invocation(project);
        state.testing = Some(suite);
        invocation
    }

    fn tests_compile_first(&self) -> bool {
        false
    }

    fn read(&self, finished: &Finished) -> Reading {
        let reading = match &self.state.borrow().testing {
            Some(Suite::Tool { .. }) if finished.succeeded() => {
                Reading::Passed { tests: Tool::found_no_tests(&finished.output).then_some(0) }
            }
            // Only the output of a test that fails is printed, and that test may be the one that builds.
            Some(Suite::Tool { builds: true, .. })
                if self.failure_note().exists() && finished.output.contains("error: ") =>
            {
                Reading::DoesNotCompile
            }
            Some(Suite::Tool { tool, .. }) => Reading::TestsFailed(
                tool.failed(&finished.output).into_iter().map(|test| test.failure).collect(),
            ),
            _ if finished.succeeded() => Reading::Passed { tests: None },
            _ if self.failure_note().exists() => Reading::DoesNotCompile,
            // No compiler failed, so a program that the build or the tests ran did.
            _ => Reading::TestsFailed(Vec::new()),
        };
        self.clean_up();
        reading
    }

    /// Any later clean-up would take the next edit for the tests' doing, and undo it.
    fn abandon(&self) {
        self.clean_up();
    }
}
