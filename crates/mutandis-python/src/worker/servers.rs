//! Processes that wait at some stage of a test run, and the choice of one for a trial.

use std::collections::HashSet;
use std::path::PathBuf;

use mutandis_core::agent::Agent;
use mutandis_core::process::gist;
use mutandis_core::{Error, IoContext, Result};

use super::{PythonWorker, litter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// The tests are collected, so a mutant is swapped into its functions.
    Collected,
    /// The source with this index is about to run, or else the first source that the tests import.
    Importing(Option<usize>),
    /// Only the runner is loaded.
    Start,
    /// The same, and the runner is then left to itself. It only runs the whole suite.
    Bare,
}

/// What the forks of a server have done since it was last rewound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Warmth {
    Unused,
    /// They have run trials, and shown that those left nothing.
    Reused,
    Prepared,
}

pub struct Server {
    pub stage: Stage,
    pub agent: Agent,
    is_safe_to_fork: bool,
    pub warmth: Warmth,
    /// Line 0 of each loaded file, and the first lines of code that cannot be swapped.
    marks: HashSet<(usize, PathBuf)>,
}

impl Server {
    pub fn has_loaded(&self, path: &std::path::Path) -> bool {
        self.marks.contains(&(0, path.to_owned()))
    }
}

impl PythonWorker<'_, '_> {
    /// The server at `stage`, which from now on is the last in `servers`.
    pub(super) fn server(&mut self, stage: Stage) -> Result<&mut Server> {
        self.servers.retain(|server| server.agent.is_usable());
        let serves = |server: &Server| match (server.stage, stage) {
            (Stage::Importing(_), Stage::Importing(_)) => true,
            (now, wanted) => now == wanted,
        };
        let running = self.servers.iter().position(serves).map(|at| self.servers.remove(at));
        let server = match running {
            Some(server) if server.stage == stage => server,
            other => self
                .bring_to(stage, other.filter(|server| server.is_safe_to_fork).map(|server| server.agent))?,
        };
        self.servers.push(server);
        Ok(self.servers.last_mut().expect("it was just added"))
    }

    fn start_server(&self, stage: Stage) -> Result<Agent> {
        let notes = self.workdir.home.join("notes");
        let untraced_time = {
            let traced = self.program.traced.lock().unwrap();
            std::fs::write(&notes, &traced.notes).cannot("write", &notes)?;
            traced.untraced_time.as_secs_f64().to_string()
        };
        let command =
            self.environment.command("serve").arg(&self.workdir.project).arg(notes).arg(untraced_time);
        self.start(command.arg(match stage {
            Stage::Collected => "collected",
            Stage::Importing(_) => "importing",
            Stage::Start => "start",
            Stage::Bare => "bare",
        }))
    }

    /// One server waits before the first source, and forks another that goes on to whichever source is wanted.
    fn bring_to(&mut self, stage: Stage, running: Option<Agent>) -> Result<Server> {
        let before = litter::survey(&self.workdir);
        let mut agent = running.map_or_else(|| self.start_server(stage), Ok)?;
        let is_safe = |agent: &Agent| agent.greeting.iter().any(|field| field == "safe");
        if let (Stage::Importing(source), true) = (stage, is_safe(&agent)) {
            source.iter().for_each(|&source| agent.say("path", &self.path_of(source).to_string_lossy()));
            agent.say("unwatched", "");
            if !agent.move_on("advance")? {
                return Err(Error::unsupported(format!(
                    "the test process does not start: {}",
                    gist(&agent.close())
                )));
            }
        }
        let has_written =
            !matches!(stage, Stage::Start | Stage::Bare) && litter::survey(&self.workdir) != before;
        if has_written {
            self.program.stages_that_write.lock().unwrap().insert(stage);
            self.must_repeat = true;
        }
        let mark = |field: &String| {
            field.split_once(' ').and_then(|(line, path)| Some((line.parse().ok()?, path.into())))
        };
        let marks = agent.greeting.iter().filter_map(mark).collect();
        Ok(Server {
            stage,
            is_safe_to_fork: !has_written && is_safe(&agent),
            warmth: Warmth::Unused,
            agent,
            marks,
        })
    }

    /// The latest stage that can still see all of `mutants`.
    pub(super) fn stage_for(&mut self, mutants: &[usize], is_rough: bool) -> Result<Stage> {
        let program = self.program;
        let paths: Vec<PathBuf> =
            mutants.iter().map(|&mutant| self.path_of(program.entries[mutant].file)).collect();
        let (early, imported, patched) = {
            let traced = program.traced.lock().unwrap();
            let any_in = |sites: &HashSet<usize>| mutants.iter().any(|mutant| sites.contains(mutant));
            let is_untraced = mutants.iter().any(|&mutant| program.entries[mutant].place.is_none());
            let patched: Vec<usize> =
                mutants.iter().copied().filter(|mutant| traced.patched.contains(mutant)).collect();
            (is_untraced || any_in(&traced.early), any_in(&traced.imported), patched)
        };
        let stages = [
            (is_rough || !(early || imported)).then_some(Stage::Collected),
            (!early && !paths.is_empty() && paths.iter().all(|path| *path == paths[0]))
                .then(|| Stage::Importing(Some(program.entries[mutants[0]].file))),
            (!early).then_some(Stage::Importing(None)),
            Some(Stage::Start),
        ];
        for stage in stages.into_iter().flatten() {
            if program.stages_that_write.lock().unwrap().contains(&stage) {
                continue;
            }
            let server = self.server(stage)?;
            let can_swap = |mutant: usize, path: &PathBuf| {
                let entry = &program.entries[mutant];
                let holds = |line| entry.function().is_some_and(|lines| lines.contains(line));
                stage == Stage::Collected
                    && (program.is_swappable(mutant) || patched.contains(&mutant))
                    && !server.marks.iter().any(|(line, own)| holds(line) && own == path)
            };
            // An earlier trial may load the file in the warm process, and then only a swap reaches it.
            let sees = |(&mutant, path): (&usize, &PathBuf)| {
                can_swap(mutant, path) || stage != Stage::Collected && !server.has_loaded(path)
            };
            if (server.is_safe_to_fork || stage == Stage::Start) && mutants.iter().zip(&paths).all(sees) {
                return Ok(stage);
            }
        }
        Err(Error::unsupported("the interpreter imports its file as it starts"))
    }
}
