//! The baseline, which is taken inside the build's own test run.
//!
//! An agent in each test JVM notes its command line and the tests that the runner chooses, and traces them. Workers
//! replay what it has seen. The runner's own report then shows whether the agent has missed any tests.

mod audiences;
mod backup;
mod fork;
mod reads;
pub mod stand_in;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mutandis_core::agent::count_time_in_tests;
use mutandis_core::backend::Workdir;
use mutandis_core::observer::Observer;
use mutandis_core::process::gist;
use mutandis_core::uses::{Means, TestFileWatch, Use};
use mutandis_core::worker::{Failure, Trace, Unreplayed};
use mutandis_core::{Error, IoContext, Result, SourceFile};

use self::audiences::Audiences;
use self::backup::Backup;
use self::fork::{Fork, Forks};
use self::reads::ReadWatch;
use self::stand_in::StandIn;
use crate::build::description::Record;
use crate::build::session::Session;
use crate::build::unit::Unit;
use crate::build::{self, results};
use crate::compile::overlay::{self, Outputs, Overlay};
use crate::test_files::unnamed::{self, Unnamed};
use crate::worker::suite::{self, Suite};
use crate::worker::switch::TracedEntries;
use crate::{agent, worker};

const MANIFEST: agent::Source = ("META-INF/MANIFEST.MF", "Premain-Class: mutandis.observe.Observer\n");

#[derive(Clone, Copy)]
pub struct ObservationJob<'a> {
    pub built: &'a Workdir,
    pub cache: &'a Path,
    pub units: &'a [Unit],
    pub outputs: &'a Outputs,
    /// The classes that the tests get in place of the build's.
    pub woven: &'a Overlay,
    pub runtime: &'a Path,
    /// Absent if nothing is woven. There is then no need for a warm trace.
    pub sites: Option<usize>,
    /// For each mutant that is compiled alone and may have an audience, the names of the files whose classes it changes.
    pub alone: &'a BTreeMap<usize, Vec<String>>,
    pub sources: &'a [SourceFile],
    /// See [`WeaveJob::test_files`](mutandis_core::backend::WeaveJob::test_files).
    pub test_files: &'a [String],
    pub observer: &'a dyn Observer,
}

#[derive(Default)]
pub struct Observation {
    pub suites: Vec<Suite>,
    pub trace: Trace,
    pub entries: TracedEntries,
    pub usual_iterations: Vec<u8>,
    /// The classes that the runners treat as tests.
    pub test_classes: BTreeSet<String>,
    /// A line for each test that leaves something in shared state, with what that is.
    pub leavers: String,
    /// Whether a runner might run the tests of a class, and still not run a new one there.
    pub picks_methods: bool,
    /// Whether a runner does what no worker can stand in for, such as to leave out some tests of a class, or the build makes more of a test than its classes.
    pub needs_the_runner: bool,
    /// The paths of the sources that the tests have opened.
    pub read: BTreeSet<String>,
    /// The same, where they have opened a copy that the build made.
    pub read_as_copies: BTreeSet<String>,
    pub unnamed: Unnamed,
    audiences: Audiences,
}

/// What runs the tests.
pub enum Runner {
    /// A build that has paused before them.
    Build(Session),
    /// With the names of the classes that have been compiled since it has seen the build's runner.
    StandIn(StandIn, Vec<String>),
}

impl Runner {
    /// Gives the last message of the tool unless it ended without one, the forks, and all that was printed.
    fn run_tests(self, job: ObservationJob) -> Result<(Option<Record>, Vec<Fork>, String)> {
        let mut settings = Record::default();
        settings
            .add("alone", job.alone.iter().map(|(mutant, files)| format!("{mutant}/{}", files.join("/"))));
        settings.add("followed", unnamed::followed(job.test_files, job.sources));
        match self {
            Self::Build(session) => {
                job.observer
                    .step(&format!("running the tests with {}, to trace what they reach", session.tool_name));
                add_the_agent(job, &session.folder, &mut settings)?;
                let mut forks = Forks::new(job.cache, job.observer);
                let (done, output) = session.run_tests(settings, |folder| forks.serve(folder))?;
                Ok((done, forks.finish(), output))
            }
            Self::StandIn(stand_in, classes) => {
                job.observer.step("running the tests to trace what they reach");
                let (folder, mut done) = (job.built.home.join("stand-in"), Record::default());
                std::fs::create_dir(&folder).cannot("create", &folder)?;
                settings.post(&folder.join("resume"))?;
                let (forks, output) = stand_in.run(job, &folder, &classes)?;
                let mut runs = Vec::from_iter(forks.iter().map(Fork::run));
                runs.dedup();
                done.add("run", runs);
                Ok((Some(done), forks, output))
            }
        }
    }
}

/// Has the tests run. Afterwards the built copy is as it was before.
pub fn observe(runner: Runner, job: ObservationJob) -> Result<Observation> {
    let (built, sites) = (job.built, job.sites.unwrap_or(0));
    let switch = worker::furnish(built, job.runtime, sites)?;
    switch.count_all(sites)?;

    let (backup, is_a_stand_in) = (Backup::of(built)?, matches!(runner, Runner::StandIn(..)));
    job.outputs.install(built, job.woven, &Overlay::default())?.keep();
    let reads = ReadWatch::start(built, job.sources.iter().map(|source| &source.path).collect(), job.units);
    let test_reads = ReadWatch::start(built, unnamed::code_among(job.test_files).collect(), job.units);
    let listings = TestFileWatch::start(&built.project, unnamed::possible_uses(job.test_files));
    let (done, forks, output) = runner.run_tests(job)?;
    let (read, read_as_copies) = reads.finish();
    let copied_tests = test_reads.finish().1.into_iter().map(|path| Use::by_any_test(&path, Means::Text));
    let opened = copied_tests.chain(listings.take()).collect();
    backup.restore()?;

    let mut observation = Observation {
        read,
        read_as_copies,
        unnamed: Unnamed { opened, ..Unnamed::default() },
        usual_iterations: switch.usual_iterations()?,
        ..Observation::default()
    };
    (observation.trace.output, observation.trace.outside) = (output, Some(built.sandbox.end()));
    let mut stray: Vec<usize> =
        (0..).zip(switch.hits(sites)?).filter(|hit| hit.1 > 0).map(|hit| hit.0).collect();
    let Some(done) = done else {
        let cause = gist(&observation.trace.output);
        return Err(Error::unsupported(format!("the build's tests cannot be observed: {cause}")));
    };
    observation.picks_methods = done.all("picksMethods").next().is_some();
    observation.needs_the_runner = done.all("needsTheRunner").next().is_some();
    for run in done.all("run") {
        let problem = done.all("problem").find_map(|text| text.strip_prefix(run)?.strip_prefix(' '));
        let forks: Vec<&Fork> = forks.iter().filter(|fork| fork.run() == run).collect();
        observation.add_run(job, run, &forks, problem, &mut stray)?;
    }
    observation.add_stray_hits(stray);
    let Trace { cold, unreplayed, .. } = &observation.trace;
    let failures = cold.failures.iter().map(|failure| format!("{} fails", failure.name));
    let mut doubts = failures.chain(unreplayed.iter().map(|tests| tests.reason.clone()));
    if let Some(doubt) = doubts.next().filter(|_| is_a_stand_in) {
        return Err(Error::unsupported(doubt));
    }
    observation.trace.audiences =
        std::mem::take(&mut observation.audiences).finish(forks.len(), &observation.trace.cold);
    if observation.suites.is_empty() && observation.trace.unreplayed.is_empty() {
        return Err(Error::no_tests());
    }
    count_time_in_tests(observation.trace.duration);
    Ok(observation)
}

/// The observer's classes, and the agent that compares shared state.
pub fn agent_classes(cache: &Path) -> Result<(PathBuf, PathBuf)> {
    let jdk = build::any_jdk()?;
    let state = agent::state_agent(cache, &jdk)?;
    let sources = [agent::WIRE, agent::OBSERVER].concat();
    Ok((agent::compiled(cache, &jdk, &sources, std::slice::from_ref(&state))?, state))
}

/// Packs the agent, and says how the tool and the agent are to run the tests.
fn add_the_agent(job: ObservationJob, session: &Path, settings: &mut Record) -> Result<()> {
    let (classes, jar) = (session.join("agent"), session.join("mutandis-observer.jar"));
    let (observer, state) = agent_classes(job.cache)?;
    [job.runtime, &observer].into_iter().try_for_each(|folder| overlay::copy_into(folder, &classes))?;
    agent::pack(&classes, &[MANIFEST], &jar)?;

    settings.add("agent", [jar.display()]);
    settings.add("option", suite::options(job.built));
    settings.add("option", job.sites.map(|_| suite::large_stack_option()));
    settings.add("option", [format!("-javaagent:{}={}/", state.display(), job.built.home.display())]);
    settings.add("replay", job.sites.map(|_| ""));
    let runtime: PathBuf = job.built.home.join(suite::RUNTIME);
    settings.add("runtime", Unit::any_is_a_module(job.units).then(|| runtime.display()));
    Ok(())
}

impl Observation {
    /// Adds one Gradle task, or one execution of Surefire. `problem` is what the tool threw, if it failed.
    fn add_run(
        &mut self,
        job: ObservationJob,
        run: &str,
        forks: &[&Fork],
        problem: Option<&str>,
        stray: &mut Vec<usize>,
    ) -> Result<()> {
        let (failures_before, totals_before) = (self.trace.cold.failures.len(), self.trace.cold.totals.len());
        let (mut cases, mut was_cut_short) = (0, false);
        for fork in forks {
            let summary = fork.add_to(self)?;
            cases += summary.cases;
            stray.extend(summary.stray);
            was_cut_short |= job.sites.is_some() && !summary.has_warm_trace;
        }
        let report = results::read(&results::folder(job.built).join(run));
        if report.ran > cases {
            let sites = self.trace.cold.totals[totals_before..].iter().map(|&(site, _)| site).collect();
            let reason = "the build runs tests that the fast engine cannot follow".to_owned();
            self.trace.unreplayed.push(Unreplayed { reason, tests: Vec::new(), sites: Some(sites) });
        }
        // The tool also fails where our warm trace has ended its JVM.
        let thrown = problem.filter(|_| !was_cut_short).map(|text| Failure {
            key: None,
            name: "the build's test step".into(),
            output: text.to_owned(),
        });
        if self.trace.cold.failures.len() == failures_before
            && let Some(unseen) = report.failures.into_iter().next().or(thrown)
        {
            self.add_unseen_failure(unseen);
        }
        Ok(())
    }

    /// Nobody knows which tests would have run after it.
    fn add_unseen_failure(&mut self, failure: Failure) {
        let reason = format!("{} fails under the fast engine alone", failure.name);
        self.trace.unreplayed.push(Unreplayed { reason, tests: Vec::new(), sites: None });
        self.trace.cold.failures.push(failure);
    }

    /// These sites ran where no agent was tracing, so they belong to whichever tests we could not follow.
    fn add_stray_hits(&mut self, stray: Vec<usize>) {
        if !stray.is_empty() {
            let reason = "the build's tests run it where the fast engine cannot follow".to_owned();
            self.trace.unreplayed.push(Unreplayed { reason, tests: Vec::new(), sites: Some(stray) });
        }
    }
}
