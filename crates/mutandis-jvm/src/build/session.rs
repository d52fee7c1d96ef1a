//! One start of Gradle or Maven, which builds the copy, waits for its classes to be woven, and then runs its tests.
//!
//! A daemon or a fork has no pipe to us, so the messages are files in one folder. The tool writes a `.unit` record for
//! each compilation, and then `paused`. It waits for `resume`, and writes `done` after the last test run.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mutandis_core::backend::Workdir;
use mutandis_core::process::{Channel, Received};
use mutandis_core::{IoContext, Result};

use super::description::Record;
use super::loads::Watch;
use super::steps::Steps;
use super::{Describable, gradle};

const POLL: Duration = Duration::from_millis(5);

/// Dropping it ends the tool.
pub struct Session {
    tool: Channel,
    watch: Watch,
    pub folder: PathBuf,
    pub tool_name: &'static str,
}

impl Session {
    pub fn start(build: &dyn Describable, workdir: &Workdir, watch: Watch) -> Result<Self> {
        let folder = workdir.home.join("session");
        std::fs::create_dir_all(&folder).cannot("create", &folder)?;
        let variables = gradle::private_daemon(workdir).into_iter().chain([watch.variable()]);
        let tool = Channel::open(&workdir.confine(build.session_command(&folder)).envs(variables))?;
        Ok(Self { tool, watch, folder, tool_name: build.name() })
    }

    /// Waits for the build until it `is_abandoned`, and says whether it succeeded.
    pub fn builds(&mut self, steps: &mut Steps, is_abandoned: &AtomicBool) -> Result<bool> {
        let paused = self.folder.join("paused");
        while !paused.exists() && !is_abandoned.load(Ordering::Relaxed) && self.is_running()? {
            steps.serve(&self.folder)?;
        }
        Ok(paused.exists())
    }

    /// Lets the tests run, and calls `serve` over and over meanwhile. Gives the tool's last message, unless it ended
    /// without one, and all that it printed.
    pub fn run_tests(
        mut self,
        mut settings: Record,
        mut serve: impl FnMut(&Path) -> Result<()>,
    ) -> Result<(Option<Record>, String)> {
        settings.add("watch", [self.watch.options()]);
        settings.post(&self.folder.join("resume"))?;
        let done = self.folder.join("done");
        while !done.exists() && self.is_running()? {
            serve(&self.folder)?;
        }
        let done = Record::read(&done).ok();
        // What the tool has to say about a failure may still be on its way.
        if done.as_ref().is_some_and(|done| done.all("problem").next().is_some()) {
            while self.is_running()? {}
        }
        Ok((done, self.close()))
    }

    /// Takes a moment if the tool still runs.
    fn is_running(&mut self) -> Result<bool> {
        Ok(!matches!(self.tool.receive(Some(Instant::now() + POLL))?, Received::Closed))
    }

    /// Ends the tool, and gives what it printed.
    pub fn close(self) -> String {
        self.watch.hide_in(&self.tool.close())
    }
}
