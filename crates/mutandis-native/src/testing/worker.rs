//! A worker: one copy of the built project, with the runner that starts its tests.
//!
//! Every test has a process of its own. So a worker's warm state is its files, and the processes that tests leave running.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use mutandis_core::backend::{Program, Workdir};
use mutandis_core::footprint::Footprint;
use mutandis_core::uses::{Means, TestFileWatch, Use};
use mutandis_core::worker::{Compiled, Isolation, Outcome, Ran, Trace, Trial, Worker};
use mutandis_core::{IoContext, Result};

use super::command::Replay;
use super::files::Changes;
use super::forks::Forks;
use super::plain::PlainBuilds;
use super::plan::Plan;
use super::runner::Runner;
use super::state::{Mark, SharedState};
use crate::build::files::{self, Listing, Relocation};
use crate::build::{self, SWITCH, WRAPPER};
use crate::program::NativeProgram;
use crate::readers::edits::{self, Edits};
use crate::readers::twins;
use crate::record::State;
use crate::switch::Switch;
use crate::wrapper::hook::{SETTINGS, also_preloading};
use crate::wrapper::{IN_A_WORKER, repeats};

pub struct NativeWorker<'p> {
    pub(super) program: &'p NativeProgram<'p>,
    pub(super) workdir: Workdir,
    /// The variables of the runner, with which a test that compiles weaves too.
    pub(super) environment: Vec<(String, String)>,
    runner: Option<Runner>,
    pub(super) switch: Switch,
    pub(super) plan: Arc<Plan>,
    /// How many traces the plan knows of.
    traces: usize,
    pub(super) state: SharedState,
    /// The tests that have been run for what they leave, by their indices.
    pub(super) prepared: HashSet<usize>,
    /// What is known of replaying each of a tool's tests, by its index.
    pub(super) replays: HashMap<usize, Replay>,
    pub(super) forks: Forks,
    /// The functions that a forked trial's program had entered before the fork.
    pub(super) entered_before: Option<Footprint>,
    pub(super) plain: PlainBuilds<'p>,
    /// The mutant whose trials run on plain code.
    compiled: Option<usize>,
    pub(super) test_reads: TestFileWatch,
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
        files::keep_ninja_up_to_date(&workdir.project)?;
        let moved = |text: &[u8]| String::from_utf8_lossy(&relocation.applied(text)).into_owned();
        let environment =
            built.environment.iter().map(|(name, value)| (name.clone(), moved(value.as_bytes())));
        let environment = Vec::from_iter(environment);

        // A test command may write Ninja's file anew. Ninja then sees that its paths have changed, and would build in every trial.
        if let Some(suite) = built.suite.as_ref().filter(|suite| suite.may_compile())
            && files::walk(&workdir.project).any(|entry| entry.file_name() == ".ninja_log")
        {
            let mut tests = suite.invocation(&workdir.project);
            tests.folder = moved(tests.folder.as_os_str().as_encoded_bytes()).into();
            let before = Listing::of(&workdir.project);
            workdir.confine(tests).envs(environment.clone()).run(None)?;
            before.restore(&workdir.project, workdir);
        }
        let (path, (plan, traces)) = (workdir.home.join(SWITCH), program.plan_for(workdir)?);
        twins::make(workdir, [], &[])?;
        let reads = program.test_code().into_iter().map(|path| Use::by_any_test(&path, Means::Text));
        let worker = Self {
            test_reads: TestFileWatch::start(&workdir.project, reads.collect()),
            program,
            workdir: workdir.clone(),
            runner: None,
            switch: build::open(&path)
                .and_then(|file| Switch::open(file, &program.keys))
                .cannot("use", &path)?,
            state: SharedState::new(
                workdir,
                &built.workdir,
                plan.tool.iter().flat_map(|tool| tool.logs()).collect(),
            )?,
            plan: Arc::new(plan),
            traces,
            prepared: HashSet::new(),
            replays: HashMap::new(),
            forks: Forks::default(),
            entered_before: None,
            plain: PlainBuilds::new(program, workdir, &environment)?,
            environment: also_preloading(environment, &built.library_for_tests),
            compiled: None,
        };
        worker.hide_the_compiles_of_tests().map(|()| worker)
    }

    /// A test command may compile the tests, which is no read of their text.
    fn hide_the_compiles_of_tests(&self) -> Result<()> {
        twins::add(&self.workdir, &self.program.test_code())
    }

    pub(super) fn with_switch<T>(&self, action: impl FnOnce(&Switch) -> std::io::Result<T>) -> Result<T> {
        action(&self.switch).cannot("use", &self.workdir.home.join(SWITCH))
    }

    /// It is started on first use.
    pub(super) fn runner(&mut self) -> Result<&mut Runner> {
        let runner =
            self.runner.take().map_or_else(|| Runner::start(&self.workdir, &self.environment), Ok)?;
        Ok(self.runner.insert(runner))
    }

    pub(super) fn take_runner(&mut self) -> Result<Runner> {
        self.runner()?;
        Ok(self.runner.take().expect("it has just been started"))
    }

    pub(super) fn mark(&mut self) -> Result<Mark> {
        let runner = self.runner()?.process;
        Ok(self.state.mark(runner))
    }

    /// Makes the copy differ from the built project by just `changes`.
    pub(super) fn show(&mut self, changes: &Changes) -> Result<()> {
        let is_disturbed = self.forks.holds_any(self.state.files.changes()) || self.forks.holds_any(changes);
        self.runner.as_mut().filter(|_| is_disturbed).map(Runner::end_the_paused).transpose()?;
        self.state.files.show(changes).cannot("restore", &self.workdir.project)
    }

    /// Goes back to a mark at which no test had left a process running. Says whether that was possible.
    pub(super) fn go_back_to(&mut self, mark: &Mark) -> Result<bool> {
        let is_outside_changed = self.mark()?.outside != mark.outside;
        // A paused program may have one of those files open.
        self.runner.take_if(|runner| runner.has_leftovers() || is_outside_changed);
        if is_outside_changed && mark.outside.is_empty() {
            let _ = self.workdir.sandbox.reset_view();
        }
        Ok(self.show(&mark.inside).is_ok()
            && (!is_outside_changed || self.workdir.sandbox.written().is_empty() && mark.outside.is_empty()))
    }
}

impl Worker for NativeWorker<'_> {
    fn trace(&mut self) -> Result<Trace> {
        twins::make(&self.workdir, self.program.sources, &[])?;
        self.hide_the_compiles_of_tests()?;
        self.test_reads.take();
        let traced = self.run_the_trace();
        self.program.learnt.write().unwrap().read_tests.extend(self.test_reads.take());
        self.recycle();
        let (mut trace, plan, first_changes) = traced?;
        self.program.learn(&mut trace, &plan, first_changes, &self.workdir).map(|()| trace)
    }

    /// A woven mutant is known to compile. So its build waits for a trial, which shows the programs that are needed.
    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        self.compiled = Some(mutant);
        match self.program.states[mutant] {
            State::Woven | State::Watched(_) => Ok(Compiled::Ready),
            State::Alone(_) => self.plain.build(mutant, None, &mut self.state.files),
            State::Unviable => Ok(Compiled::Unviable),
        }
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        let program = self.program;
        if self.traces != program.learnt.read().unwrap().traces {
            let (plan, traces) = program.plan_for(&self.workdir)?;
            (self.plan, self.traces) = (Arc::new(plan), traces);
        }
        if trial.isolation != Isolation::Warm {
            self.rewind();
        }
        let plain =
            self.compiled.filter(|&mutant| trial.mutants == [mutant] && trial.isolation != Isolation::Warm);
        let is_read = |&site: &usize| {
            plain.is_none() && program.learnt.read().unwrap().uses.read.contains(&program.mutants[site].file)
        };
        let read: Vec<usize> = trial.mutants.iter().copied().filter(is_read).collect();
        let edits = Edits::make(
            &self.workdir,
            program.sources,
            &Vec::from_iter(read.iter().map(|&site| program.mutants[site])),
        )?;
        if !read.is_empty() {
            self.hide_the_compiles_of_tests()?;
        }
        let ran = match plain {
            Some(mutant) => self.try_out_plain(trial, mutant),
            None => self.try_out(trial),
        };
        let mut ran = edits.undo(&self.workdir).and(ran).inspect_err(|_| self.recycle())?;
        // A site that ran in the trace must still show that it has run here.
        if let Outcome::Passed(hits) = &mut ran.outcome {
            edits::count_a_read(hits, read.into_iter().filter(|&site| !program.has_run(site)));
        }
        Ok(ran)
    }

    /// The engine puts back whatever files this cannot.
    fn rewind(&mut self) {
        self.runner.take_if(|runner| runner.has_leftovers());
        self.prepared.clear();
        let _ = self.show(&Changes::new());
    }

    fn recycle(&mut self) {
        self.runner.take_if(|runner| runner.end_the_paused().is_err());
        self.rewind();
    }
}
