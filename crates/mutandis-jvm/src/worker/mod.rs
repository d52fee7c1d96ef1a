//! A worker: the test JVMs of one copy of the project.

pub mod keys;
pub mod overflows;
pub mod suite;
pub mod switch;
pub mod warm;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::agent::Agent;
use mutandis_core::backend::{Placement, Workdir};
use mutandis_core::footprint::{Footprint, SLOTS};
use mutandis_core::observer::Observer;
use mutandis_core::process::Invocation;
use mutandis_core::uses::TestFileWatch;
use mutandis_core::worker::{
    Compiled, Failure, Isolation, Outcome, Purpose, Ran, Setting, State, TestKey, Tests, Trace, Trial, Worker,
};
use mutandis_core::{Error, Mutant, Result, SourceFile};

use self::keys::split_key;
use self::overflows::overflows;
use self::switch::Switch;
use self::warm::{Jvm, WarmJvms};
use crate::compile::overlay::{self, Installation, Overlay};
use crate::program::JvmProgram;
use crate::test_files::unnamed;

const REPLAY_PATIENCE: Duration = Duration::from_secs(30);
/// A mutant that has looped in one test probably does so in the next. A loop may always make far more iterations than usual.
const ITERATIONS_AFTER_A_LOOP: u64 = 1 << 14;

pub struct JvmWorker<'p, 'a> {
    program: &'p JvmProgram<'a>,
    workdir: Workdir,
    /// One for each suite.
    invocations: Vec<Invocation>,
    warm: WarmJvms,
    switch: Switch,
    /// Functions whose work a running JVM may still hold: the trace never entered them, or their trial was not undone.
    untraced: Footprint,
    /// Whether the trial gets a JVM of its own, since it will probably have to be ended. Its controls then do too.
    is_racing: bool,
    /// The mutants of the last trial that was set aside for a loop.
    looping: Vec<usize>,
    /// For the uses of test files that the trace has not seen.
    test_files: TestFileWatch,
}

/// What a JVM is started for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Job {
    /// It must watch shared state, and its heap may be smaller than the build's.
    ManyTrials,
    Trace,
    OneTrial,
    /// Its one trial is of a mutant that is compiled alone, so it gets the build's own JIT compiler.
    RaceTheClock,
}

impl<'p, 'a> JvmWorker<'p, 'a> {
    pub fn open(program: &'p JvmProgram<'a>, workdir: &Workdir) -> Result<Self> {
        let switch = furnish(workdir, &program.runtime, program.placements.len())?;
        switch.set_usual_iterations(&program.usual_iterations)?;
        program.outputs.install(workdir, &program.woven, &Overlay::default())?.keep();
        let invocation = |(index, suite): (usize, &suite::Suite)| {
            suite.invocation(program.job.workdir, workdir, &workdir.home.join(format!("suite-{index}")))
        };
        let invocations = program.suites.iter().enumerate().map(invocation).collect::<Result<_>>()?;
        let mut uses = unnamed::possible_uses(program.job.test_files);
        uses.retain(|used| !program.unnamed.opened.contains(used));
        Ok(Self {
            test_files: TestFileWatch::start(&workdir.project, uses),
            program,
            workdir: workdir.clone(),
            invocations,
            warm: WarmJvms::default(),
            switch,
            untraced: Footprint::default(),
            is_racing: false,
            looping: Vec::new(),
        })
    }

    /// Adds to a request the fork that is to be replayed, and the tests that are not.
    fn choose_fork(&self, agent: &mut Agent, suite: usize, fork: usize) {
        agent.say("fork", &fork.to_string());
        let left_out = self.program.left_out.lock().unwrap();
        let keys = left_out.iter().map(split_key).filter(|&(holder, _)| holder == suite);
        keys.for_each(|(_, key)| agent.say("without", key));
    }

    /// The edited text of those files of the mutants that some test reads.
    fn read_sources(&self, mutants: &[usize]) -> Result<Vec<SourceFile>> {
        let (job, mut edited) = (self.program.job, Vec::new());
        let mut mutants: Vec<&Mutant> = mutants.iter().map(|&mutant| job.mutants[mutant]).collect();
        mutants.retain(|mutant| self.program.read.contains(&mutant.file));
        mutants.sort_by_key(|mutant| (&mutant.file, mutant.start));
        for in_file in mutants.chunk_by(|a, b| a.file == b.file) {
            if in_file.windows(2).any(|pair| pair[0].end > pair[1].start) {
                return Err(Error::unsupported("its edit overlaps another"));
            }
            let source = job.sources.iter().filter(|source| source.path == in_file[0].file);
            edited.extend(source.map(|source| source.with_text(source.edited(in_file))));
        }
        Ok(edited)
    }

    /// A JVM that may run `mutants` gets the build's own stack, since a larger one could hide an overflow.
    fn start(&self, suite: usize, job: Job, mutants: &[usize]) -> Result<Jvm> {
        let (mut invocation, needs_speed) = (self.invocations[suite].clone(), job == Job::RaceTheClock);
        if job == Job::ManyTrials || !mutants.is_empty() {
            let large_stack = suite::large_stack_option();
            invocation.arguments.retain(|option| *option != *large_stack);
        }
        if matches!(job, Job::ManyTrials | Job::Trace) {
            let option = self.program.suites[suite].watching_option(self.program.job.workdir, &self.workdir);
            invocation.arguments.splice(..0, option.map(Into::into));
        }
        if !needs_speed && !self.program.is_heavy {
            let full = invocation.arguments.iter_mut().filter(|option| *option == suite::FULL_JIT);
            full.for_each(|option| *option = suite::QUICK_JIT.into());
        }
        let small_heap = self.program.suites[suite].small_heap_option().filter(|_| job == Job::ManyTrials);
        // It comes after the project's own options, and so wins.
        let at = invocation.arguments.iter().rposition(|option| option == "-cp").unwrap_or(0);
        invocation.arguments.splice(at..at, small_heap.iter().map(Into::into));
        Ok(Jvm { agent: start(&invocation, suite)?, is_cramped: small_heap.is_some() })
    }

    fn footprint(&mut self, counts: &[u32], has_left_state: bool) -> Footprint {
        let traced = self.program.entries.lock().unwrap();
        let entered = || (0..SLOTS).filter(|&slot| counts[slot] > 0);
        self.untraced.extend(entered().filter(|&slot| has_left_state || !traced.entered.holds(slot)));
        entered().chain(self.untraced.slots()).chain(traced.lasting.slots()).collect()
    }

    fn run_suite(&mut self, trial: &Trial, switched: &[usize], begun: &mut Vec<TestKey>) -> Result<Outcome> {
        let deadline = Instant::now() + trial.clock;
        let mut outcome = Outcome::Passed(Vec::new());
        for (suite, fork) in forks(&self.program.suites) {
            let job = if switched == trial.mutants { Job::OneTrial } else { Job::RaceTheClock };
            let mut agent = self.start(suite, job, trial.mutants)?.agent;
            switch_on(&mut agent, switched);
            self.choose_fork(&mut agent, suite, fork);
            (!trial.mutants.is_empty()).then(|| agent.say("mutated", ""));
            outcome = joined(outcome, agent.try_out(trial, "suite", deadline, begun)?);
            // The failure of a shared run only starts a search for its cause.
            let is_hidden = switched.len() == 1 && self.program.handlers.may_hide_one(&outcome);
            if !switched.is_empty() && overflows(&outcome) || is_hidden {
                return Ok(Outcome::Looped);
            }
            match unlike_test(&agent, trial) {
                Some(test) if trial.mutants.is_empty() => return Ok(Outcome::Failed(test)),
                Some(test) => return Err(not_replayed(&test)),
                None => {}
            }
            if !matches!(outcome, Outcome::Passed(_)) {
                break;
            }
        }
        Ok(outcome)
    }

    fn run_listed(
        &mut self,
        trial: &Trial,
        switched: &[usize],
        tests: &[TestKey],
        begun: &mut Vec<TestKey>,
    ) -> Result<(Outcome, State)> {
        let mut by_suite: Vec<(usize, Vec<&str>)> = Vec::new();
        for (suite, key) in tests.iter().map(split_key) {
            match by_suite.iter_mut().find(|(holder, _)| *holder == suite) {
                Some((_, keys)) => keys.push(key),
                None => by_suite.push((suite, vec![key])),
            }
        }
        let mut outcome = Outcome::Passed(Vec::new());
        let mut state = State { is_exact: true, is_undone: true, is_compared: true, ..State::default() };
        for (suite, keys) in by_suite {
            let (result, mut part) = self.run_keys(trial, switched, (suite, &keys), begun)?;
            outcome = joined(outcome, result);
            state.is_exact &= part.is_exact;
            state.is_undone &= part.is_undone;
            state.is_compared &= part.is_compared;
            state.has_filled_memory |= part.has_filled_memory;
            state.left.append(&mut part.left);
            if !outcome.has_passed() {
                break;
            }
        }
        Ok((outcome, state))
    }

    /// Runs the part of a trial that lies in one suite.
    fn run_keys(
        &mut self,
        trial: &Trial,
        switched: &[usize],
        (suite, keys): (usize, &[&str]),
        begun: &mut Vec<TestKey>,
    ) -> Result<(Outcome, State)> {
        let (mode, job) = match trial.isolation {
            Isolation::Warm => ("warm", Job::ManyTrials),
            _ if self.is_racing => ("once", Job::RaceTheClock),
            _ if !self.program.suites[suite].can_reload(self.program.provides_services) => {
                ("once", Job::OneTrial)
            }
            _ => ("reloaded", Job::ManyTrials),
        };
        let running = (job == Job::ManyTrials).then(|| self.warm.take(suite)).flatten();
        let has_its_state = running.is_some() || mode != "warm" || !self.warm.has_changed(suite);
        // Running out of time ends the JVM, so one that is too slow to start would never get warm.
        let clock = if running.is_none() && trial.is_impatient { trial.clock * 3 } else { trial.clock };
        let Jvm { mut agent, is_cramped } =
            running.map_or_else(|| self.start(suite, job, trial.mutants), Ok)?;
        let choose = |agent: &mut Agent| {
            switch_on(agent, switched);
            keys.iter().for_each(|key| agent.say("test", key));
            is_cramped.then(|| agent.say("cramped", ""));
        };
        choose(&mut agent);
        let audiences = &self.program.with_an_audience;
        let has_an_audience =
            trial.mutants.first().map_or(!audiences.is_empty(), |one| audiences.contains(one));
        let is_compared =
            has_an_audience && trial.purpose == Purpose::Check && trial.most_iterations.is_some();
        for (key, holds) in [("control", trial.mutants.is_empty()), ("compare", is_compared)] {
            holds.then(|| agent.say(key, ""));
        }
        let (earlier, mut outcome) =
            (begun.len(), agent.try_out(trial, mode, Instant::now() + clock, begun)?);
        outcome = unlike_test(&agent, trial).map_or(outcome, Outcome::Failed);
        // A JVM that has ended tells nothing, but a new one holds nothing that another trial has left.
        let is_new = mode == "once" && !agent.is_usable();
        let mut state =
            State { is_exact: has_its_state && agent.state.is_exact || is_new, ..agent.state.clone() };
        let is_in_doubt = overflows(&outcome)
            || trial.purpose == Purpose::Check && self.program.handlers.may_hide_one(&outcome);
        if !trial.mutants.is_empty() && job != Job::RaceTheClock && is_in_doubt {
            // Our larger frames may be the cause, unless the tests fail in the same way on a stack with room for them.
            choose(&mut agent);
            agent.say("stack", &self.program.suites[suite].ample_stack().to_string());
            let again = Trial { purpose: Purpose::Search, is_impatient: false, ..*trial };
            let second = agent.try_out(&again, mode, Instant::now() + clock, &mut Vec::new())?;
            state.is_undone &= agent.state.is_undone;
            agent.state.is_undone = state.is_undone;
            let is_the_same = second.failure().is_some() && overflows(&second) == overflows(&outcome);
            outcome = if is_the_same { outcome } else { Outcome::Looped };
        }
        if matches!(outcome, Outcome::Crashed(_)) && is_cramped {
            self.warm.note_change(suite);
            state.has_filled_memory = agent.close().contains("OutOfMemoryError");
            outcome = if state.has_filled_memory { Outcome::Looped } else { outcome };
        } else if job == Job::ManyTrials {
            self.warm.give_back(suite, Jvm { agent, is_cramped });
        }
        if outcome != Outcome::Looped || job == Job::RaceTheClock {
            Ok((outcome, state))
        } else if trial.mutants.is_empty() && is_cramped {
            self.program.suites[suite].allow_heap(0);
            self.recycle();
            Err(Error::unsupported("its tests need a larger heap"))
        } else if trial.most_iterations.is_none() {
            // Nothing of ours may end such a trial.
            begun.truncate(earlier);
            self.is_racing = true;
            self.run_keys(trial, switched, (suite, keys), begun)
        } else {
            Ok((outcome, state))
        }
    }
}

/// Gives a copy what a test JVM needs: the classes in `runtime`, and a switch.
pub fn furnish(workdir: &Workdir, runtime: &Path, sites: usize) -> Result<Switch> {
    overlay::copy_into(runtime, &workdir.home.join(suite::RUNTIME))?;
    Switch::create(workdir, sites)
}

/// The index of each suite, with that of each JVM that the build started for it.
pub fn forks(suites: &[suite::Suite]) -> impl Iterator<Item = (usize, usize)> {
    suites.iter().enumerate().flat_map(|(index, suite)| (0..suite.plans.len()).map(move |fork| (index, fork)))
}

/// A pass proves nothing if one of its tests was skipped, or ran other cases than the build runs.
pub fn unlike_test(agent: &Agent, trial: &Trial) -> Option<Failure> {
    agent.unlike.iter().find(|test| !trial.flaky.contains(&test.name)).cloned()
}

pub fn not_replayed(test: &Failure) -> Error {
    Error::unsupported(format!("{} runs otherwise outside the build's own runner", test.name))
}

pub fn note_slow_test(observer: &dyn Observer, key: &str) {
    let name = keys::readable(key).replace(" > ", ".");
    observer.note(&format!(
        "{name} has run for a minute; the trace makes a tight loop several times slower, and `--exclude-test {name}` leaves it out"
    ))
}

pub fn start(invocation: &Invocation, suite: usize) -> Result<Agent> {
    Agent::start(invocation, keys::prefix(suite), keys::readable)
}

fn switch_on(agent: &mut Agent, sites: &[usize]) {
    sites.iter().for_each(|site| agent.say("on", &site.to_string()));
}

/// The outcome of two parts of one trial, of which the first passed.
fn joined(first: Outcome, second: Outcome) -> Outcome {
    match (first, second) {
        (Outcome::Passed(first), Outcome::Passed(second)) => {
            let mut hits = BTreeMap::new();
            first.into_iter().chain(second).for_each(|(site, count)| *hits.entry(site).or_default() += count);
            Outcome::Passed(hits.into_iter().collect())
        }
        (_, second) => second,
    }
}

impl Worker for JvmWorker<'_, '_> {
    fn trace(&mut self) -> Result<Trace> {
        if let Some(observed) = self.program.observed.lock().unwrap().take() {
            return Ok(observed);
        }
        let mut trace = Trace::default();
        for (suite, fork) in forks(&self.program.suites) {
            let started = Instant::now();
            let cold = RefCell::new(self.switch.take_entries());
            let mut agent = self.start(suite, Job::Trace, &[])?.agent;
            // A test may wait for ever for something that only the build provides.
            agent.cold_trace_limit = Some(self.program.observed_time * 4 + REPLAY_PATIENCE);
            agent.trace_twice(started, &mut trace, &|_| (), |agent| {
                cold.replace(self.switch.take_entries()).ok();
                self.choose_fork(agent, suite, fork)
            })?;
            let (cold, warm) = (cold.into_inner()?, self.switch.take_entries()?);
            let entries = &mut *self.program.entries.lock().unwrap();
            entries.entered.extend((0..SLOTS).filter(|&slot| cold[slot] > 0));
            entries.lasting.extend((0..SLOTS).filter(|&slot| cold[slot] != warm[slot]));
        }
        Ok(trace)
    }

    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        let mut alone = self.program.alone.lock().unwrap();
        let compiled = alone.compile(mutant)?;
        self.program
            .compiled_alone
            .lock()
            .unwrap()
            .extend(alone.overlay(mutant).map(|overlay| (mutant, overlay)));
        Ok(compiled)
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        let program = self.program;
        let _edited = Installation::of_sources(&self.workdir, &self.read_sources(trial.mutants)?)?;
        let overlay = match trial.mutants {
            [mutant] if trial.isolation != Isolation::Warm => {
                program.compiled_alone.lock().unwrap().get(mutant).cloned()
            }
            _ => None,
        };
        let installed = overlay
            .map(|overlay| program.outputs.install(&self.workdir, &overlay, &program.woven))
            .transpose()?;
        let switched = if installed.is_some() { &[] } else { trial.mutants };
        // A woven mutant is compiled alone only once its tests have been set aside.
        let is_set_aside = |&mutant: &usize| program.placements[mutant] == Placement::Woven;
        self.is_racing =
            trial.most_iterations.is_none() && trial.mutants.first().map_or(self.is_racing, is_set_aside);
        let is_hasty = trial.purpose == Purpose::Search && trial.mutants == self.looping;
        let most_iterations = if is_hasty { Some(ITERATIONS_AFTER_A_LOOP) } else { trial.most_iterations };
        let (trial, mut tests) = (&Trial { most_iterations, ..*trial }, Vec::new());
        let plain = installed.as_ref().map(|_| program.job.mutants[trial.mutants[0]].file.as_str());
        self.switch.set_handlers(&program.handlers.slots(plain))?;
        self.test_files.take();
        let (outcome, mut state) = match trial.tests {
            Tests::Suite => (self.run_suite(trial, switched, &mut tests)?, State::default()),
            Tests::Listed(listed) => self.run_listed(trial, switched, listed, &mut tests)?,
        };
        if outcome == Outcome::Looped {
            self.looping = trial.mutants.to_vec();
        }
        // The engine keeps track of what it has prepared.
        let has_left_state =
            trial.isolation == Isolation::Warm && trial.purpose != Purpose::Prepare && !state.is_undone;
        let counts = self.switch.take_entries()?;
        let entered = self.footprint(&counts, has_left_state);
        state.has_strayed = !self.test_files.take().is_empty()
            || program.seekers.may_have_run(&counts, plain, trial.isolation != Isolation::Warm);
        // Code that is compiled alone notes nothing, and a test that reads a source depends on all of its text.
        let entered = (installed.is_none() && program.read.is_empty()).then_some(entered);
        let is_apart = self.is_racing && trial.isolation == Isolation::Reloaded;
        let setting = Setting { isolation: trial.isolation, variant: usize::from(is_apart) };
        Ok(Ran { outcome, tests, setting, state, entered })
    }

    fn rewind(&mut self) {
        self.warm.rewind();
        if self.warm.is_empty() {
            self.recycle();
        }
    }

    fn recycle(&mut self) {
        (self.warm, self.untraced) = Default::default();
    }
}
