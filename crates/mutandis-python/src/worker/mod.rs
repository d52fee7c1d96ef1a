//! A worker: processes that wait at stages of a test run, and serve trials from there.
//!
//! A trial runs at the latest stage that can still see its mutants. The mutated files are on disk too, unless the trace
//! shows that nothing in the trial would import or read them.

mod bare;
mod files;
mod litter;
mod probes;
mod search;
mod servers;
mod trace;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mutandis_core::agent::Agent;
use mutandis_core::backend::Workdir;
use mutandis_core::process::Invocation;
use mutandis_core::worker::{
    Compiled, Isolation, Outcome, Purpose, Ran, Setting, TestKey, Tests, Trace, Trial, Worker,
};
use mutandis_core::{Error, Mutant, Result};

pub use self::bare::Replays;
use self::files::Edited;
pub use self::servers::Stage;
use self::servers::{Server, Warmth};
use crate::defaults::DefaultArgument;
use crate::environment::Environment;
use crate::find::Place;
use crate::marks::marked;
use crate::program::PythonProgram;
use crate::weave::probed_edit;

/// A server ends a trial after at most this many times its clock, if load has kept it from a processor.
const LONGEST_WAIT: u32 = 4;
/// The server gets this much longer to say so.
const SLOWEST_ANSWER: Duration = Duration::from_secs(5);

fn moves_lines(mutant: &Mutant) -> bool {
    let breaks = |code: &str| code.matches(['\n', '\r']).count();
    breaks(&mutant.original) != breaks(&mutant.replacement)
}

pub struct PythonWorker<'p, 'a> {
    program: &'p PythonProgram<'a>,
    workdir: Workdir,
    environment: Environment,
    /// The most recently used comes last.
    servers: Vec<Server>,
    /// An unmutated trial is a control, so it runs where the last mutated one did.
    last_stage: Option<(Isolation, Stage)>,
    /// A server wrote files as it started, during the last trial, or that trial's result was unclear or hasty.
    must_repeat: bool,
    /// The next run of the whole suite repeats an unclear one.
    needs_hooks: bool,
    /// How long each test that a search has set aside takes with no other before it, if it passes there.
    times_apart: HashMap<TestKey, Option<Duration>>,
}

impl<'p, 'a> PythonWorker<'p, 'a> {
    pub fn open(program: &'p PythonProgram<'a>, workdir: &Workdir) -> Result<Self> {
        let environment = Environment::open(&program.interpreter, workdir, program.job.cache)?;
        for (source, functions) in program.job.sources.iter().zip(&program.functions) {
            if workdir.project.join(&source.path).is_file() {
                files::write_twin(workdir, source, &marked(source, functions, &[]))?;
            }
        }
        Ok(Self {
            program,
            workdir: workdir.clone(),
            environment,
            servers: Vec::new(),
            last_stage: None,
            must_repeat: false,
            needs_hooks: false,
            times_apart: HashMap::new(),
        })
    }

    fn start(&self, invocation: Invocation) -> Result<Agent> {
        Agent::start(&self.workdir.confine(invocation), String::new(), str::to_owned)
    }

    fn path_of(&self, source: usize) -> PathBuf {
        self.workdir.project.join(&self.program.job.sources[source].path)
    }

    /// Tells the last server what to swap, and which imports show that a mutant was active.
    fn announce(&mut self, stage: Stage, trial: &Trial) {
        let program = self.program;
        let mut swaps = 0;
        for &number in trial.mutants {
            let entry = &program.entries[number];
            let (path, text) = (self.path_of(entry.file), &program.job.sources[entry.file].text);
            let (server, traced) =
                (self.servers.last_mut().expect("a trial has a server"), program.traced.lock().unwrap());
            let is_patched = traced.patched.contains(&number);
            if is_patched || !server.has_loaded(&path) {
                server
                    .agent
                    .say("imported", &format!("{number}:{} {}", traced.usual_hits(number), path.display()));
            }
            // A long module takes far longer to compile than one of its functions.
            let (mutant, is_waiting) =
                (program.job.mutants[number], stage == Stage::Importing(Some(entry.file)));
            let can_graft = is_waiting
                && trial.mutants.len() == 1
                && program.is_swappable(number)
                && !moves_lines(mutant);
            if let Some(Place { snippet, edit, .. }) = entry.place.as_ref().filter(|_| can_graft) {
                let code = snippet.render(text, Some((edit, &mutant.replacement)));
                server.agent.say("graft", &format!("{}\0{code}", snippet.lines()));
            }
            // A trial that prepares may have loaded more files than the server has.
            let Some(place) = entry.place.as_ref().filter(|_| stage == Stage::Collected) else { continue };
            if let Some(default) = place.default.as_ref().filter(|_| is_patched) {
                let DefaultArgument { line, function, parameter, value, .. } = default;
                let value = program.edited(number, value.clone());
                server
                    .agent
                    .say("default", &format!("{}\0{line}\0{function}\0{parameter}\0{value}", path.display()));
            } else if program.is_swappable(number) {
                let replacement = &mutant.replacement;
                let (span, code) = match trial.most_iterations {
                    Some(_) => probed_edit(text, &place.edit, replacement, &place.host, swaps)
                        .expect("it can be probed"),
                    None => (place.edit.clone(), replacement.clone()),
                };
                swaps += 1;
                server.agent.say("site", &number.to_string());
                server.agent.say("path", &path.to_string_lossy());
                server.agent.say("lines", &place.snippet.lines());
                server.agent.say("snippet", &place.snippet.render(text, Some((&span, &code))));
            }
        }
    }

    /// Ends the forks that have kept anything from the trials, if they are at least this warm.
    fn cool_down(&mut self, least: Warmth) {
        for server in
            self.servers.iter_mut().filter(|server| server.warmth >= least && server.agent.is_usable())
        {
            server.warmth = Warmth::Unused;
            let nothing = Trial::unmutated_suite(&[], Duration::ZERO);
            // A server that does not answer is no longer usable, and is replaced.
            let _ =
                server.agent.try_out(&nothing, "rewind", Instant::now() + SLOWEST_ANSWER, &mut Vec::new());
        }
    }
}

impl Worker for PythonWorker<'_, '_> {
    fn trace(&mut self) -> Result<Trace> {
        let trace = self.trace_suite();
        // A server has the notes of the trace as they were when it started.
        self.servers.clear();
        self.program.answers.as_ref().map_err(Error::clone).and(trace)
    }

    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        Ok(self.program.compiled(mutant))
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        let Tests::Listed(tests) = trial.tests else { return self.run_suite(trial) };
        if trial.isolation != Isolation::Warm {
            self.cool_down(Warmth::Prepared);
        }
        if trial.purpose == Purpose::Search {
            return self.search(trial, tests);
        }
        match (self.stage_of(trial)?, trial.purpose) {
            (stage, Purpose::Prepare) if stage != Stage::Collected => {
                Err(Error::unsupported("the process that has collected the tests cannot be forked"))
            }
            (stage, _) => self.run_at(stage, trial),
        }
    }

    fn take_repeat(&mut self) -> bool {
        std::mem::take(&mut self.must_repeat)
    }

    fn rewind(&mut self) {
        self.cool_down(Warmth::Prepared);
    }

    /// A server itself never runs a test.
    fn recycle(&mut self) {
        self.cool_down(Warmth::Reused);
    }
}

impl PythonWorker<'_, '_> {
    fn stage_of(&mut self, trial: &Trial) -> Result<Stage> {
        let is_control = trial.mutants.is_empty() && trial.purpose != Purpose::Prepare;
        let stage = match self.last_stage {
            Some((isolation, stage))
                if is_control && isolation == trial.isolation && isolation != Isolation::Fresh =>
            {
                stage
            }
            _ => self.stage_for(
                trial.mutants,
                trial.purpose == Purpose::Search && trial.isolation == Isolation::Warm,
            )?,
        };
        self.last_stage = Some((trial.isolation, stage));
        Ok(stage)
    }

    fn run_at(&mut self, stage: Stage, trial: &Trial) -> Result<Ran> {
        let program = self.program;
        self.server(stage)?;
        self.announce(stage, trial);
        let server = self.servers.last_mut().expect("it was just started");
        let listed = match trial.tests {
            Tests::Listed(keys) => Some(keys),
            Tests::Suite => None,
        };
        let is_warm = stage == Stage::Collected && listed.is_some();
        let is_self_contained = is_warm && {
            let traced = program.traced.lock().unwrap();
            listed.into_iter().flatten().all(|test| traced.self_contained.contains(test))
        };

        let mut by_file: BTreeMap<usize, Vec<&Mutant>> = BTreeMap::new();
        for &mutant in trial.mutants {
            by_file.entry(program.entries[mutant].file).or_default().push(program.job.mutants[mutant]);
        }
        let mut edited = Edited::new(&self.workdir);
        for (file, mutants) in by_file {
            let source = &program.job.sources[file];
            let is_loaded = server.has_loaded(&self.workdir.project.join(&source.path));
            if is_loaded && is_self_contained {
                continue;
            }
            edited.write(source, &source.edited(&mutants))?;
            if !is_loaded {
                edited.add_twin(source, &marked(source, &program.functions[file], &mutants))?;
            }
            server.agent.say("edited", &source.path);
        }
        server.warmth = match (is_warm, trial.purpose) {
            (true, Purpose::Prepare) => Warmth::Prepared,
            (true, _) => server.warmth.max(Warmth::Reused),
            (false, _) => Warmth::Unused,
        };
        let agent = &mut server.agent;
        if stage == Stage::Bare || trial.most_iterations.is_none() {
            agent.say("unwatched", "");
        }
        // A warm check that must run anywhere else compares no state.
        if trial.purpose != Purpose::Search && (is_warm || trial.isolation != Isolation::Warm) {
            agent.say("exact", "");
        }
        if let Some(keys) = listed {
            agent.say("tests", &Vec::from_iter(keys.iter().map(|key| key.0.as_str())).join("\0"));
            for (key, time) in keys.iter().flat_map(|key| self.times_apart.get_key_value(key)) {
                let seconds = time.map(|time| time.as_secs_f64().to_string()).unwrap_or_default();
                agent.say("apart", &format!("{seconds} {}", key.0));
            }
        }
        agent.say("clock", &trial.clock.as_secs_f64().to_string());
        let mode = if is_warm { "warm" } else { "fork" };
        let mut tests = Vec::new();
        let mut outcome = agent.try_out(
            trial,
            mode,
            Instant::now() + trial.clock * LONGEST_WAIT + SLOWEST_ANSWER,
            &mut tests,
        )?;
        if let Outcome::Passed(hits) = &mut outcome {
            let traced = &mut *program.traced.lock().unwrap();
            let is_swapped = |mutant: &usize| {
                server.has_loaded(&self.workdir.project.join(&program.job.mutants[*mutant].file))
            };
            traced.run.extend(hits.iter().map(|&(mutant, _)| mutant).filter(is_swapped));
            // The trace saw these files of this copy imported, run or read, as they were again. A bare suite may run
            // in other processes, which read the edit from disk.
            let is_unseen = |mutant: &&usize| {
                (stage == Stage::Bare
                    || traced.elsewhere.contains(mutant)
                    || traced.imported.contains(mutant))
                    && hits.iter().all(|(seen, _)| seen != *mutant)
            };
            let unseen: Vec<usize> = trial.mutants.iter().filter(is_unseen).copied().collect();
            hits.extend(unseen.into_iter().map(|mutant| (mutant, traced.usual_hits(mutant))));
            hits.retain(|&(_, count)| count > 0);
        }
        let setting = match stage {
            Stage::Collected => Setting::of(Isolation::Warm),
            Stage::Start => Setting::of(Isolation::Reloaded),
            Stage::Bare => Setting::of(Isolation::Fresh),
            Stage::Importing(file) => {
                Setting { isolation: Isolation::Reloaded, variant: file.map_or(1, |file| file + 2) }
            }
        };
        // Nothing watches what the tests of a bare suite use.
        server.agent.state.has_strayed |= stage == Stage::Bare;
        let ran = Ran {
            outcome,
            tests,
            setting,
            state: std::mem::take(&mut server.agent.state),
            entered: server.agent.entered.take(),
        };
        program.replays.lock().unwrap().note(stage, trial, &ran);
        Ok(ran)
    }
}
