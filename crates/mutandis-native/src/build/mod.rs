//! Building a copy of the project through the wrapper, which is how its mutants are found.

mod ctest;
pub mod detect;
pub mod failure;
pub mod files;
pub mod kept;
mod meson;
mod options;
pub mod plain;
pub mod programs;
pub mod suite;
pub mod tool;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mutandis_core::backend::{Commands, FindJob, Workdir};
use mutandis_core::opens::Watch;
use mutandis_core::process::{Exit, Finished, Invocation};
use mutandis_core::{Error, IoContext, Result};
use serde::{Deserialize, Serialize};

use self::detect::Steps;
use self::failure::Failure;
use self::files::Listing;
use self::suite::Suite;
use crate::readers::twins;
use crate::record::Record;
use crate::switch::{Switch, Word};
use crate::wrapper::hook::{Hook, Purpose, Reading, Settings};
use crate::wrapper::{COMPILED, FAILED, repeats};
use crate::{clang, layout};

/// In a copy's home.
pub const SWITCH: &str = "switch";
pub const WRAPPER: &str = "wrapper";
const NOTHING: &str = "true";

/// The commands that build a copy, and their name for the user.
fn steps_for(commands: &Commands, project: &Path) -> Result<(&'static str, Steps)> {
    if let Some(system) = detect::system_in(project).filter(|_| commands.build.is_none()) {
        return Ok((system.name(), system.steps(project)?));
    }
    let build = commands.build.clone().unwrap_or(NOTHING.into());
    Ok(("your command", Steps { configure: NOTHING.into(), reconfigure: NOTHING.into(), build }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Configuring,
    Building,
}

pub struct Built {
    pub workdir: Workdir,
    /// The variables under which it was built.
    pub environment: Vec<(String, String)>,
    /// The library that sees how CTest or Meson starts its tests.
    pub observer: PathBuf,
    /// The library that the fast engine's tests run with.
    pub library_for_tests: PathBuf,
    pub suite: Option<Suite>,
    pub records: Vec<Record>,
    pub is_woven: bool,
    pub history: History,
}

/// What has been seen of a copy's builds, apart from the wrapper's records.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// Units of programs that the build itself ran, so that a mutant could change what it makes.
    pub run_by_the_build: HashSet<u64>,
    /// The paths of the units that the tests compile, and that the build, which compiles others, leaves out.
    pub compiled_for_the_tests: BTreeSet<String>,
    /// For each phase, the paths of the sources that some program other than a compiler has read.
    read: [BTreeSet<String>; 2],
    /// The other sources and tests of which the build has made more than the records show.
    used_otherwise: BTreeSet<String>,
    /// Units of all programs that the build has run, tests included.
    started: HashSet<u64>,
    steps: Steps,
    /// The tests have read sources and compiled, so they count as part of the build.
    ends_with_the_tests: bool,
    tests_compile: bool,
    /// That of the longest build.
    duration: Duration,
}

/// The name of each source's encoding, by its path.
fn encodings(job: &FindJob) -> BTreeMap<String, String> {
    job.sources.iter().map(|source| (source.path.clone(), source.encoding().name().into())).collect()
}

impl Built {
    /// Builds a new copy. It also notes which of the files in `tests` the build reads.
    pub fn make(
        job: &FindJob,
        workdir: Workdir,
        hook: &Hook,
        tests: &[String],
    ) -> Result<std::result::Result<Self, Failure>> {
        files::forget_builds(&workdir.project)?;
        let (name, steps) = steps_for(job.commands, &workdir.project)?;
        job.observer.step(&format!("building a copy with {name}"));
        let history = History { steps, ..History::default() };
        Self::new(job, workdir, hook, history)?.build(job, &[Phase::Configuring, Phase::Building], tests)
    }

    fn new(job: &FindJob, workdir: Workdir, hook: &Hook, history: History) -> Result<Self> {
        let folder = workdir.home.join(WRAPPER);
        let reading = Reading {
            root: workdir.project.clone(),
            libclang: clang::load()?,
            selection: job.selection.clone(),
            purpose: Purpose::Run {
                files: encodings(job),
                focus: job.focus.cloned(),
                switch: job.will_weave.then(|| workdir.home.join(SWITCH)),
                twins: hook.twins(),
            },
        };
        repeats::start_keeping(&folder)?;
        Ok(Self {
            environment: hook.environment(&folder, &Settings::Read(reading))?,
            observer: hook.observer(),
            library_for_tests: hook.for_tests(),
            suite: None,
            records: Vec::new(),
            is_woven: job.will_weave,
            history,
            workdir,
        })
    }

    fn build(
        mut self,
        job: &FindJob,
        phases: &[Phase],
        tests: &[String],
    ) -> Result<std::result::Result<Self, Failure>> {
        let (folder, path) = (self.workdir.home.join(WRAPPER), self.workdir.home.join(SWITCH));
        let switch = open(&path).and_then(Switch::for_logging).cannot("write", &path)?;
        twins::make(&self.workdir, job.sources, &[])?;
        twins::add(&self.workdir, tests)?;
        let (project, started) = (self.workdir.project.clone(), Instant::now());
        let watch = Watch::of(&project, job.sources.iter().map(|source| &source.path));
        let take_reads =
            || Vec::from_iter(watch.take().into_iter().map(|index| job.sources[index].path.clone()));
        let watch_of_tests = Watch::of(&project, tests);
        let take_read_tests = || watch_of_tests.take().into_iter().map(|index| tests[index].clone());

        let is_linked = |path: &String| project.join(path).metadata().is_ok_and(|file| file.nlink() > 1);
        for &phase in phases {
            let Steps { configure, build, .. } = &self.history.steps;
            let line = if phase == Phase::Configuring { configure } else { build };
            let finished = self.run(Invocation::shell(line, &project), None)?;
            if !finished.succeeded() {
                return Ok(Err(Failure { is_in_the_tests: false, output: finished.output }));
            }
            let linked = job.sources.iter().map(|source| source.path.clone()).filter(is_linked);
            self.history.read[phase as usize].extend(linked.chain(take_reads()));
        }
        self.history
            .used_otherwise
            .extend(tests.iter().filter(|path| is_linked(path)).cloned().chain(take_read_tests()));
        let log =
            switch.log().and_then(|log| switch.set(Word::LogRoom, 0).map(|()| log)).cannot("read", &path)?;

        self.records = Record::load_all(&folder)?;
        self.suite = Suite::of(job.commands, &project);
        if let Some(suite) = self.suite.as_ref().filter(|suite| suite.may_compile()) {
            let _ = fs::remove_file(folder.join(COMPILED));
            let Finished { output, exit, .. } = self.run_tests(suite.invocation(&project), None)?;
            if folder.join(FAILED).exists() && exit != Exit::Status(0) {
                return Ok(Err(Failure { is_in_the_tests: true, output }));
            }
            let history = &mut self.history;
            history.tests_compile |= folder.join(COMPILED).exists();
            let read = if history.tests_compile { take_reads() } else { Vec::new() };
            history.ends_with_the_tests |= !read.is_empty();
            history.read[Phase::Building as usize].extend(read);
            history.used_otherwise.extend(take_read_tests().filter(|_| history.tests_compile));
            let earlier = std::mem::replace(&mut self.records, Record::load_all(&folder)?);
            let earlier: HashSet<String> = earlier.into_iter().map(|record| record.source).collect();
            let later = self.records.iter().map(|record| record.source.clone());
            let is_clean = phases.contains(&Phase::Configuring);
            history
                .compiled_for_the_tests
                .extend(later.filter(|path| is_clean && !earlier.is_empty() && !earlier.contains(path)));
        }
        let code = job.sources.iter().map(|source| &source.path).chain(tests);
        self.history
            .used_otherwise
            .extend(code.filter(|path| twins::has_an_unrecorded_use(&self.workdir, path)).cloned());
        self.history.started.extend(log.iter().flatten().map(|&[_, unit]| unit));
        self.history.duration = started.elapsed().max(self.history.duration);
        if self.records.is_empty() {
            return Err(Error::baseline("the build compiled no C or C++ through Mutandis").help(
                "it must start gcc or clang, and pass its environment on to them; check --build-command",
            ));
        }
        self.history.run_by_the_build.extend(run_by_the_build(
            log,
            &self.records,
            job.commands.build.is_none(),
        ));
        Ok(Ok(self))
    }

    fn run(&self, invocation: Invocation, limit: Option<Duration>) -> Result<Finished> {
        self.workdir.confine(invocation).envs(self.environment.clone()).run(limit)
    }

    /// Only what the tests compile stays.
    fn run_tests(&self, tests: Invocation, limit: Option<Duration>) -> Result<Finished> {
        let before = Listing::of(&self.workdir.project);
        let finished = self.run(tests, limit);
        before.restore(&self.workdir.project, &self.workdir);
        finished
    }

    pub fn is_read_in(&self, phase: Phase, path: &str) -> bool {
        self.history.read[phase as usize].contains(path)
    }

    pub fn is_read(&self, path: &str) -> bool {
        self.history.read.iter().any(|paths| paths.contains(path))
    }

    /// The paths of the sources and tests of which the build has made more than objects.
    pub fn used_otherwise(&self) -> impl Iterator<Item = &String> {
        self.history.used_otherwise.iter()
    }

    /// The command that builds a copy of this one again.
    pub fn building(&self, copy: &Workdir) -> Invocation {
        Invocation::shell(&self.history.steps.build, &copy.project)
    }

    pub fn build_limit(&self) -> Duration {
        self.history.duration * 4 + Duration::from_secs(10)
    }

    /// How long the test command may take to compile what an edit has made out of date.
    pub fn time_to_compile_tests(&self) -> Duration {
        if self.history.tests_compile { self.history.duration } else { Duration::ZERO }
    }

    /// Repeats a phase with some more variables, and says whether it passes.
    pub fn repeat(&self, phase: Phase, variables: &[(String, String)]) -> Result<bool> {
        let (project, limit) = (&self.workdir.project, Some(self.build_limit()));
        let line = if phase == Phase::Building {
            &self.history.steps.build
        } else {
            &self.history.steps.reconfigure
        };
        if !self.run(Invocation::shell(line, project).envs(variables.to_vec()), limit)?.succeeded() {
            return Ok(false);
        }
        let suite =
            self.suite.as_ref().filter(|_| self.history.ends_with_the_tests && phase == Phase::Building);
        let tests = suite.map(|suite| suite.invocation(project).envs(variables.to_vec()));
        tests.map_or(Ok(true), |tests| Ok(self.run_tests(tests, limit)?.exit != Exit::OutOfTime))
    }
}

pub fn open(switch: &Path) -> std::io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(switch)
}

/// A failing test that a build runs is a catch like any other, if the build's failure can be told
/// from a compiler's.
fn run_by_the_build(log: Option<Vec<[u64; 2]>>, records: &[Record], tests_count: bool) -> HashSet<u64> {
    let Some(log) = log else { return records.iter().map(|record| record.id).collect() };
    let is_test = |record: &&Record| tests_count && layout::is_named_as_a_test(&record.source);
    let tests: HashSet<u64> = records.iter().filter(is_test).map(|record| record.id).collect();
    let mut processes: HashMap<u64, Vec<u64>> = HashMap::new();
    log.into_iter().for_each(|[process, unit]| processes.entry(process).or_default().push(unit));
    processes.into_values().filter(|units| !units.iter().any(|unit| tests.contains(unit))).flatten().collect()
}
