//! A worker: processes that wait at three stages of a test run, and fork for each trial.
//!
//! A trial forks from the latest stage that can still see its mutants. The mutated files are
//! always on disk too, for whatever imports or reads them later.

mod files;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mutandis_core::agent::Agent;
use mutandis_core::backend::Workdir;
use mutandis_core::process::Invocation;
use mutandis_core::worker::{Compiled, Isolation, Outcome, Ran, Tests, Trace, Trial, Worker};
use mutandis_core::{IoContext, Mutant, Result};

use self::files::Edited;
use crate::environment::Environment;
use crate::program::PythonProgram;
use crate::weave::{probed_edit, weave};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// The tests are collected, so a mutant is swapped into its functions.
    Collected,
    /// The runner is configured, with its plugins and `conftest.py`.
    Configured,
    /// Only the runner is loaded.
    Start,
}

struct Server {
    agent: Agent,
    is_safe_to_fork: bool,
    /// Line 0 of each loaded file, and the first lines of code that cannot be swapped.
    marks: HashSet<(usize, PathBuf)>,
}

pub struct PythonWorker<'p, 'a> {
    program: &'p PythonProgram<'a>,
    workdir: Workdir,
    environment: Environment,
    servers: BTreeMap<Stage, Server>,
    /// An unmutated trial is a control, so it runs where the last mutated one did.
    last_stage: Option<Stage>,
    /// Mutants that must beat the clock, with no loop cut short.
    compiled_alone: HashSet<usize>,
}

impl<'p, 'a> PythonWorker<'p, 'a> {
    pub fn open(program: &'p PythonProgram<'a>, workdir: &Workdir) -> Result<Self> {
        let environment = Environment::open(&program.interpreter, workdir, program.job.cache)?;
        Ok(Self {
            program,
            workdir: workdir.clone(),
            environment,
            servers: BTreeMap::new(),
            last_stage: None,
            compiled_alone: HashSet::new(),
        })
    }

    fn start(&self, invocation: Invocation) -> Result<Agent> {
        Agent::start(&self.workdir.confine(invocation), String::new(), str::to_owned)
    }

    fn path_of(&self, mutant: usize) -> PathBuf {
        self.workdir.project.join(&self.program.entries[mutant].source.path)
    }

    fn server(&mut self, stage: Stage) -> Result<&mut Server> {
        if !self.servers.contains_key(&stage) {
            let notes = self.workdir.home.join("notes");
            std::fs::write(&notes, &self.program.traced.lock().unwrap().notes).cannot("write", &notes)?;
            let name = format!("{stage:?}").to_lowercase();
            let agent = self
                .start(self.environment.command("serve").arg(name).arg(&self.workdir.project).arg(notes))?;
            let mark = |field: &String| {
                field.split_once(' ').and_then(|(line, path)| Some((line.parse().ok()?, path.into())))
            };
            let marks = agent.greeting.iter().filter_map(mark).collect();
            self.servers.insert(
                stage,
                Server { is_safe_to_fork: agent.greeting.iter().any(|field| field == "safe"), agent, marks },
            );
        }
        Ok(self.servers.get_mut(&stage).expect("it was just added"))
    }

    fn stage_for(&mut self, mutants: &[usize]) -> Result<Stage> {
        let program = self.program;
        let paths: Vec<PathBuf> = mutants.iter().map(|&mutant| self.path_of(mutant)).collect();
        let is_loaded = |server: &Server, path: &PathBuf| server.marks.contains(&(0, path.clone()));
        let is_swappable = |server: &Server, mutant: usize, path: &PathBuf| {
            let entry = &program.entries[mutant];
            let holds = |line: &usize| {
                entry.place.snippet.functions.first().is_some_and(|lines| lines.contains(line))
            };
            entry.fits_closures
                && probed_edit(&entry.source.text, &entry.place.edit, "", &entry.place.host, 0).is_some()
                && !server.marks.iter().any(|(line, own)| holds(line) && own == path)
        };
        let (early, on_disk) = {
            let traced = program.traced.lock().unwrap();
            let any_in = |sites: &HashSet<usize>| mutants.iter().any(|mutant| sites.contains(mutant));
            (any_in(&traced.early), any_in(&traced.on_disk))
        };
        if early {
            return Ok(Stage::Start);
        }
        if !on_disk {
            let server = self.server(Stage::Collected)?;
            if server.is_safe_to_fork
                && mutants
                    .iter()
                    .zip(&paths)
                    .all(|(&mutant, path)| !is_loaded(server, path) || is_swappable(server, mutant, path))
            {
                return Ok(Stage::Collected);
            }
        }
        let server = self.server(Stage::Configured)?;
        Ok(if server.is_safe_to_fork && !paths.iter().any(|path| is_loaded(server, path)) {
            Stage::Configured
        } else {
            Stage::Start
        })
    }
}

impl Worker for PythonWorker<'_, '_> {
    fn trace(&mut self) -> Result<Trace> {
        let (program, started) = (self.program, Instant::now());
        let (counters, notes) = (self.workdir.home.join("counters"), self.workdir.home.join("notes"));
        std::fs::write(&counters, vec![0; 16 * program.entries.len()]).cannot("write", &counters)?;
        // The line is ASCII whatever the paths are, since the file may have any encoding.
        let spelled = |path: &PathBuf| format!("bytes({:?}).decode()", path.as_os_str().as_encoded_bytes());
        let probe = spelled(&self.environment.agent.join("probe.py"));
        let opening = format!(
            "__mutandis_hit__ = __import__('runpy').run_path({probe})['connect']({})",
            spelled(&counters)
        );

        let mut edited = Edited::new(&self.workdir);
        let mut listing = Vec::new();
        for source in program.job.sources {
            let Some(&code_start) = program.code_starts.get(source.path.as_str()) else { continue };
            let own =
                program.entries.iter().enumerate().filter(|(_, entry)| entry.source.path == source.path);
            let hosts: Vec<_> = own.map(|(site, entry)| (site, &entry.place.host)).collect();
            edited.write(source, &weave(&source.text, &hosts, code_start, &opening))?;
            let sites: Vec<String> = hosts.iter().map(|(site, _)| site.to_string()).collect();
            listing.push(format!(
                "{} {}",
                sites.join(","),
                self.workdir.project.join(&source.path).display()
            ));
        }
        let mut trace = Trace::default();
        let agent = self.start(self.environment.command("trace").arg(counters).arg(&notes))?;
        agent.trace_twice(started, &mut trace, |agent| {
            listing.iter().for_each(|file| agent.say("file", file))
        })?;

        let mut traced = program.traced.lock().unwrap();
        traced.notes = std::fs::read_to_string(notes).unwrap_or_default();
        let notes = traced.notes.clone();
        let sites = |kind: &'static str| {
            notes.lines().filter_map(move |line| line.strip_prefix(kind)?.parse::<usize>().ok())
        };
        traced.on_disk.extend(sites("site "));
        traced.early.extend(sites("early "));
        traced.hits.extend(trace.cold.totals.iter().copied());
        traced.slowest_test = trace.cold.tests.iter().map(|test| test.duration).max().unwrap_or_default();
        Ok(trace)
    }

    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        self.compiled_alone.insert(mutant);
        Ok(self.program.entries[mutant].compiled)
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        let program = self.program;
        let stage = match self.last_stage {
            Some(stage) if trial.mutants.is_empty() && trial.isolation != Isolation::Fresh => stage,
            _ => self.stage_for(trial.mutants)?,
        };
        self.last_stage = Some(stage);
        self.server(stage)?;
        let paths: Vec<PathBuf> = trial.mutants.iter().map(|&mutant| self.path_of(mutant)).collect();
        let server = self.servers.get_mut(&stage).expect("it was just started");

        let mut by_file: BTreeMap<&str, Vec<&Mutant>> = BTreeMap::new();
        let mut unseen = Vec::new();
        let traced = program.traced.lock().unwrap();
        let mut swaps = 0;
        for (&number, path) in trial.mutants.iter().zip(paths) {
            let (entry, mutant) = (&program.entries[number], program.job.mutants[number]);
            by_file.entry(&mutant.file).or_default().push(mutant);
            let usual = (number, traced.hits.get(&number).copied().unwrap_or(0));
            let is_loaded = server.marks.contains(&(0, path.clone()));
            let swap = probed_edit(
                &entry.source.text,
                &entry.place.edit,
                &mutant.replacement,
                &entry.place.host,
                swaps,
            );
            if let Some((span, code)) = swap.filter(|_| is_loaded) {
                swaps += 1;
                server.agent.say("site", &number.to_string());
                server.agent.say("path", &path.to_string_lossy());
                server.agent.say("lines", &entry.place.snippet.lines());
                server
                    .agent
                    .say("snippet", &entry.place.snippet.render(&entry.source.text, Some((&span, &code))));
            } else if traced.on_disk.contains(&number) {
                // The trace saw this file of this copy imported, run or read, as it will be again.
                unseen.push(usual);
            } else {
                server.agent.say("imported", &format!("{}:{} {}", usual.0, usual.1, path.display()));
            }
        }
        let races_the_clock = trial.mutants.iter().any(|mutant| self.compiled_alone.contains(mutant));
        let patience = if races_the_clock {
            Duration::ZERO
        } else {
            traced.slowest_test * 3 + Duration::from_millis(200)
        };
        drop(traced);

        let mut edited = Edited::new(&self.workdir);
        for (file, mutants) in by_file {
            let source =
                program.job.sources.iter().find(|source| source.path == file).expect("a mutant's own file");
            edited.write(source, &source.edited(&mutants))?;
            server.agent.say("edited", file);
        }
        server.agent.say("patience", &patience.as_secs_f64().to_string());
        if let Tests::Listed(keys) = trial.tests {
            keys.iter().for_each(|key| server.agent.say("test", &key.0));
        }
        let mode = if matches!(trial.tests, Tests::Suite) { "suite" } else { "listed" };
        let mut tests = Vec::new();
        let mut outcome = server.agent.try_out(trial, mode, Instant::now() + trial.clock, &mut tests)?;
        match &mut outcome {
            Outcome::Passed(hits) => hits.extend(unseen),
            Outcome::OutOfTime { .. } | Outcome::Crashed(_) => drop(self.servers.remove(&stage)),
            Outcome::Failed(_) | Outcome::Looped => {}
        }
        Ok(Ran { outcome, tests })
    }

    /// Forks leave nothing behind in their servers.
    fn recycle(&mut self) {}
}
