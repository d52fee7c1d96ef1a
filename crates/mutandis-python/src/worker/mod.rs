//! A worker: processes that wait at stages of a test run, and fork for each trial.
//!
//! A trial forks from the latest stage that can still see its mutants. The mutated files are
//! always on disk too, for whatever imports or reads them later.

mod bare;
mod files;
mod litter;
mod servers;
mod trace;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use mutandis_core::agent::Agent;
use mutandis_core::backend::Workdir;
use mutandis_core::process::Invocation;
use mutandis_core::worker::{
    Compiled, Isolation, Outcome, Purpose, Ran, Setting, Tests, Trace, Trial, Worker,
};
use mutandis_core::{Mutant, Result};

pub use self::bare::Replays;
use self::files::Edited;
use self::servers::Server;
pub use self::servers::Stage;
use crate::environment::Environment;
use crate::marks::marked;
use crate::program::PythonProgram;
use crate::weave::probed_edit;

pub struct PythonWorker<'p, 'a> {
    program: &'p PythonProgram<'a>,
    workdir: Workdir,
    environment: Environment,
    /// The most recently used comes last.
    servers: Vec<Server>,
    /// An unmutated trial is a control, so it runs where the last mutated one did.
    last_stage: Option<Stage>,
    /// A server wrote files as it started, during the last trial.
    has_stray_files: bool,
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
            has_stray_files: false,
        })
    }

    fn start(&self, invocation: Invocation) -> Result<Agent> {
        Agent::start(&self.workdir.confine(invocation), String::new(), str::to_owned)
    }

    fn path_of(&self, source: usize) -> PathBuf {
        self.workdir.project.join(&self.program.job.sources[source].path)
    }

    /// Tells the last server what to swap, and which imports show that a mutant was active.
    fn announce(&mut self, mutants: &[usize]) {
        let program = self.program;
        let mut swaps = 0;
        for &number in mutants {
            let entry = &program.entries[number];
            let (path, text, place) =
                (self.path_of(entry.file), &program.job.sources[entry.file].text, &entry.place);
            let server = self.servers.last_mut().expect("a trial has a server");
            if let Some(place) = place.as_ref().filter(|_| server.has_loaded(&path)) {
                let replacement = &program.job.mutants[number].replacement;
                let (span, code) = probed_edit(text, &place.edit, replacement, &place.host, swaps)
                    .expect("the stage is one that can swap it");
                swaps += 1;
                server.agent.say("site", &number.to_string());
                server.agent.say("path", &path.to_string_lossy());
                server.agent.say("lines", &place.snippet.lines());
                server.agent.say("snippet", &place.snippet.render(text, Some((&span, &code))));
            } else {
                let usual = program.traced.lock().unwrap().usual_hits(number);
                server.agent.say("imported", &format!("{number}:{usual} {}", path.display()));
            }
        }
    }
}

impl Worker for PythonWorker<'_, '_> {
    fn trace(&mut self) -> Result<Trace> {
        let trace = self.trace_suite();
        // A server has the notes of the trace as they were when it started.
        self.servers.clear();
        trace
    }

    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        self.program.racing_the_clock.lock().unwrap().insert(mutant);
        // Only a new server's use of the processor tells whether load slowed the trial.
        self.servers.clear();
        Ok(self.program.entries[mutant].compiled)
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        match trial.tests {
            Tests::Suite => self.run_suite(trial),
            Tests::Listed(_) => self.stage_of(trial).and_then(|stage| self.run_at(stage, trial)),
        }
    }

    fn take_stray_files(&mut self) -> bool {
        std::mem::take(&mut self.has_stray_files)
    }

    /// Forks leave nothing behind in their servers.
    fn recycle(&mut self) {}
}

impl PythonWorker<'_, '_> {
    fn stage_of(&mut self, trial: &Trial) -> Result<Stage> {
        let stage = match self.last_stage {
            Some(stage) if trial.mutants.is_empty() && trial.isolation != Isolation::Fresh => stage,
            _ => self.stage_for(
                trial.mutants,
                trial.purpose == Purpose::Search && trial.isolation == Isolation::Warm,
            )?,
        };
        Ok(*self.last_stage.insert(stage))
    }

    fn run_at(&mut self, stage: Stage, trial: &Trial) -> Result<Ran> {
        let program = self.program;
        self.server(stage)?;
        self.announce(trial.mutants);
        let server = self.servers.last_mut().expect("it was just started");

        let mut by_file: BTreeMap<usize, Vec<&Mutant>> = BTreeMap::new();
        for &mutant in trial.mutants {
            by_file.entry(program.entries[mutant].file).or_default().push(program.job.mutants[mutant]);
        }
        let mut edited = Edited::new(&self.workdir);
        for (file, mutants) in by_file {
            let source = &program.job.sources[file];
            edited.write(source, &source.edited(&mutants))?;
            if !server.has_loaded(&self.workdir.project.join(&source.path)) {
                edited.add_twin(source, &marked(source, &program.functions[file], &mutants))?;
            }
            server.agent.say("edited", &source.path);
        }
        let agent = &mut server.agent;
        let is_racing = |mutant| program.racing_the_clock.lock().unwrap().contains(mutant);
        if stage == Stage::Bare || trial.mutants.iter().any(is_racing) {
            agent.say("unwatched", "");
        }
        if let Tests::Listed(keys) = trial.tests {
            keys.iter().for_each(|key| agent.say("test", &key.0));
        }
        let mode = if matches!(trial.tests, Tests::Suite) { "suite" } else { "listed" };
        let mut tests = Vec::new();
        let mut outcome = agent.try_out(trial, mode, Instant::now() + trial.clock, &mut tests)?;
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
            Stage::Importing(file) => Setting { isolation: Isolation::Reloaded, variant: file + 1 },
        };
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
