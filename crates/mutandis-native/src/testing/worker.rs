//! A worker: the runner of one copy of the built project.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use mutandis_core::agent::Agent;
use mutandis_core::backend::{Program, Workdir};
use mutandis_core::process::{Invocation, gist};
use mutandis_core::worker::{Compiled, Isolation, Outcome, Ran, Setting, Tests, Trace, Trial, Worker};
use mutandis_core::{Error, IoContext, Result};

use super::keys;
use crate::build::files::{self, Listing, Relocation};
use crate::build::{self, SWITCH, WRAPPER};
use crate::program::NativeProgram;
use crate::readers::edits::{self, Edits};
use crate::readers::twins;
use crate::record::State;
use crate::switch::Switch;
use crate::wrapper::hook::SETTINGS;
use crate::wrapper::{IN_A_WORKER, repeats};

pub struct NativeWorker<'p> {
    program: &'p NativeProgram<'p>,
    workdir: Workdir,
    agent: Option<Agent>,
}

impl<'p> NativeWorker<'p> {
    pub fn open(program: &'p NativeProgram, workdir: &Workdir) -> Result<Self> {
        let (built, wrapper) = (&program.built, workdir.home.join(WRAPPER));
        let relocation = Relocation::new(&built.workdir, workdir);
        let original = built.workdir.home.join(WRAPPER).join(SETTINGS);
        repeats::start_keeping(&wrapper)?;
        fs::write(wrapper.join(IN_A_WORKER), "").cannot("write to", &wrapper)?;
        fs::copy(original, wrapper.join(SETTINGS)).cannot("write to", &wrapper)?;
        relocation.apply_to_files(&workdir.home)?;

        // Ninja sees that the paths in its commands have changed, and would build in every trial.
        if let Some(suite) = built.suite.as_ref().filter(|suite| suite.may_compile())
            && files::walk(&workdir.project).any(|entry| entry.file_name() == ".ninja_log")
        {
            let moved = |text: &[u8]| String::from_utf8_lossy(&relocation.applied(text)).into_owned();
            let mut tests = suite.invocation(&workdir.project);
            tests.folder = moved(tests.folder.as_os_str().as_encoded_bytes()).into();
            let environment =
                built.environment.iter().map(|(name, value)| (name.clone(), moved(value.as_bytes())));
            let before = Listing::of(&workdir.project);
            workdir.confine(tests).envs(environment).run(None)?;
            before.restore(&workdir.project, workdir);
        }
        Ok(Self { program, workdir: workdir.clone(), agent: None })
    }

    fn with_switch<T>(&self, action: impl FnOnce(Switch) -> std::io::Result<T>) -> Result<T> {
        let path = self.workdir.home.join(SWITCH);
        build::open(&path).map(Switch::of).and_then(action).cannot("use", &path)
    }

    fn plan_file(&self) -> PathBuf {
        self.workdir.home.join("plan")
    }

    fn start(&self) -> Result<Agent> {
        let (workdir, file, learnt) = (&self.workdir, self.plan_file(), self.program.learnt.read().unwrap());
        fs::write(&file, Relocation::new(&self.program.built.workdir, workdir).applied(&learnt.plan))
            .cannot("write", &file)?;
        let executable = std::env::current_exe().cannot("find", "its own executable".as_ref())?;
        let runner = Invocation::new(executable, &workdir.project).arg(crate::AS_RUNNER).arg(file);
        let agent = Agent::start(&workdir.confine(runner), String::new(), keys::name_of)?;
        self.with_switch(|switch| switch.set_usual_laps(&learnt.usual_laps))?;
        Ok(agent)
    }

    fn try_out(&mut self, trial: &Trial) -> Result<Ran> {
        let mut agent = self.agent.take().map_or_else(|| self.start(), Ok)?;
        trial.mutants.iter().for_each(|site| agent.say("on", &site.to_string()));
        let mode = match trial.tests {
            Tests::Suite => "suite",
            Tests::Listed(tests) => {
                tests.iter().for_each(|test| agent.say("test", &test.0));
                "listed"
            }
        };
        let (deadline, mut tests) = (Instant::now() + trial.clock, Vec::new());
        let outcome = agent.try_out(trial, mode, deadline, &mut tests)?;
        if !agent.is_usable() && !matches!(outcome, Outcome::OutOfTime { .. }) {
            let output = gist(&agent.close());
            return Err(Error::internal(format!("its tests could not be started: {output}")));
        }
        let (entered, state) = (agent.entered.take(), std::mem::take(&mut agent.state));
        self.agent = Some(agent).filter(Agent::is_usable);
        Ok(Ran { outcome, tests, setting: Setting::of(Isolation::Fresh), state, entered })
    }
}

impl Worker for NativeWorker<'_> {
    fn trace(&mut self) -> Result<Trace> {
        self.agent = None;
        let NativeProgram { built, sources, mutants, .. } = self.program;
        twins::make(&self.workdir, *sources, &[])?;
        let mut trace = self.start()?.trace_once()?;
        let plan = fs::read(self.plan_file()).cannot("read", &self.plan_file())?;
        let mut learnt = self.program.learnt.write().unwrap();
        learnt.plan = Relocation::new(&self.workdir, &built.workdir).applied(&plan);
        learnt.usual_laps = self.with_switch(|switch| switch.usual_laps())?;
        learnt.uses.add(&mut trace, sources, mutants);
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
        let program = self.program;
        let is_read =
            |&site: &usize| program.learnt.read().unwrap().uses.read.contains(&program.mutants[site].file);
        let read: Vec<usize> = trial.mutants.iter().copied().filter(is_read).collect();
        let edits = Edits::make(
            &self.workdir,
            program.sources,
            &Vec::from_iter(read.iter().map(|&site| program.mutants[site])),
        )?;
        let ran = self.try_out(trial);
        let mut ran = edits.undo(&self.workdir).and(ran)?;
        // A site that ran in the trace must still show that it has run here.
        if let Outcome::Passed(hits) = &mut ran.outcome {
            edits::count_a_read(hits, read.into_iter().filter(|&site| !program.has_run(site)));
        }
        Ok(ran)
    }

    /// Every test has a new process in any case.
    fn recycle(&mut self) {}
}
