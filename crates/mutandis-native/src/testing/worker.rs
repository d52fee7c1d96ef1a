//! A worker: the runner of one copy of the built project.

use std::fs;
use std::time::Instant;

use mutandis_core::agent::Agent;
use mutandis_core::backend::Workdir;
use mutandis_core::process::{Invocation, gist};
use mutandis_core::worker::{Compiled, Isolation, Outcome, Ran, Setting, Tests, Trace, Trial, Worker};
use mutandis_core::{Error, IoContext, Result};

use super::runner;
use crate::build::files::{self, Listing, Relocation};
use crate::build::suite::Suite;
use crate::build::{self, SWITCH, WRAPPER};
use crate::program::NativeProgram;
use crate::record::State;
use crate::switch::Switch;
use crate::wrapper::hook::SETTINGS;
use crate::wrapper::repeats;

pub struct NativeWorker<'p> {
    program: &'p NativeProgram,
    invocation: Invocation,
    workdir: Workdir,
    agent: Option<Agent>,
}

impl<'p> NativeWorker<'p> {
    pub fn open(program: &'p NativeProgram, workdir: &Workdir) -> Result<Self> {
        let (built, home) = (&program.built, &workdir.home);
        let relocation = Relocation::new(&built.workdir, workdir);
        let (plan, settings) = (home.join("plan"), home.join(WRAPPER).join(SETTINGS));
        let original = built.workdir.home.join(WRAPPER).join(SETTINGS);
        fs::create_dir_all(home.join(WRAPPER).join(repeats::FOLDER))
            .and_then(|()| fs::copy(original, &settings))
            .cannot("write", &settings)?;
        fs::write(&plan, &program.plan).cannot("write", &plan)?;
        relocation.apply_to_files(home)?;

        // Ninja sees that the paths in its commands have changed, and would build in every trial.
        if let Some(Suite::Command(command)) = &built.suite
            && files::walk(&workdir.project).any(|entry| entry.file_name() == ".ninja_log")
        {
            let moved = |(name, value): (String, String)| {
                let mut value = value.into_bytes();
                relocation.apply(&mut value);
                (name, String::from_utf8_lossy(&value).into_owned())
            };
            let before = Listing::of(&workdir.project);
            let environment = built.environment.iter().cloned().map(moved);
            workdir.confine(Invocation::shell(command, &workdir.project)).envs(environment).run(None)?;
            before.restore(&workdir.project, workdir);
        }
        let executable = std::env::current_exe().cannot("find", "its own executable".as_ref())?;
        let invocation =
            workdir.confine(Invocation::new(executable, &workdir.project).arg(crate::AS_RUNNER).arg(plan));
        Ok(Self { program, invocation, workdir: workdir.clone(), agent: None })
    }

    fn with_switch<T>(&self, action: impl FnOnce(Switch) -> std::io::Result<T>) -> Result<T> {
        let path = self.workdir.home.join(SWITCH);
        build::open(&path).map(Switch::of).and_then(action).cannot("use", &path)
    }

    fn start(&self) -> Result<Agent> {
        let agent = Agent::start(&self.invocation, String::new(), runner::name_of)?;
        self.with_switch(|switch| switch.set_usual_laps(&self.program.usual_laps.lock().unwrap()))?;
        Ok(agent)
    }
}

impl Worker for NativeWorker<'_> {
    fn trace(&mut self) -> Result<Trace> {
        self.agent = None;
        let trace = self.start()?.trace_once()?;
        *self.program.usual_laps.lock().unwrap() = self.with_switch(|switch| switch.usual_laps())?;
        Ok(trace)
    }

    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        Ok(if self.program.states[mutant] == State::Unviable {
            Compiled::Unviable
        } else {
            Compiled::NeedsFullBuild
        })
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        let mut agent = self.agent.take().map_or_else(|| self.start(), Ok)?;
        trial.mutants.iter().for_each(|site| agent.say("on", &site.to_string()));
        let mode = match trial.tests {
            Tests::Suite => "suite",
            Tests::Listed(tests) => {
                tests.iter().for_each(|test| agent.say("test", &test.0));
                "listed"
            }
        };
        let (deadline, mut tests) = (Instant::now() + trial.clock + trial.lap_limit.grace, Vec::new());
        let outcome = agent.try_out(trial, mode, deadline, &mut tests)?;
        if !agent.is_usable() && !matches!(outcome, Outcome::OutOfTime { .. }) {
            let output = gist(&agent.close());
            return Err(Error::internal(format!("its tests could not be started: {output}")));
        }
        let entered = agent.entered.take();
        self.agent = Some(agent).filter(Agent::is_usable);
        Ok(Ran { outcome, tests, setting: Setting::of(Isolation::Fresh), entered })
    }

    /// Every test has a new process in any case.
    fn recycle(&mut self) {}
}
