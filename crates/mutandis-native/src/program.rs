//! The woven program: the built copy, and the plan for its tests.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use mutandis_core::backend::{Logs, Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::footprint::Body;
use mutandis_core::outline::Outline;
use mutandis_core::uses::{Means, Use, add_uses};
use mutandis_core::worker::{Audience, TestKey, Trace, Worker};
use mutandis_core::{Error, Mutant, Result, SourceFile};

use crate::build::Built;
use crate::build::files::Relocation;
use crate::readers::edits::Uses;
use crate::readers::rebuild;
use crate::record::State;
use crate::testing::keys;
use crate::testing::plan::{Plan, Test};
use crate::testing::worker::NativeWorker;
use crate::{layout, survey};

/// How far into a test each mutant would first change a value.
pub type FirstChanges = HashMap<usize, Duration>;

pub struct NativeProgram<'a> {
    pub built: Arc<Built>,
    pub sources: &'a [SourceFile],
    pub test_files: &'a [String],
    pub mutants: &'a [&'a Mutant],
    pub states: Vec<State>,
    /// For each mutant, its key in the switch.
    pub keys: Vec<u64>,
    pub learnt: RwLock<Learnt>,
    /// For each source.
    bodies: Vec<Vec<Body>>,
}

/// What one worker's trace tells all workers.
#[derive(Default)]
pub struct Learnt {
    /// As JSON, with the paths of the built copy.
    plan: Vec<u8>,
    /// How many there have been.
    pub traces: usize,
    /// It is empty unless the suite is one command.
    first_changes: FirstChanges,
    /// The least time that each test has taken unmutated, since the trace. Watching slows the trace down.
    unmutated_times: HashMap<usize, Duration>,
    pub uses: Uses,
    /// The tests have read these test files.
    pub read_tests: Vec<Use>,
}

impl<'a> NativeProgram<'a> {
    pub fn new(job: WeaveJob<'a>, built: Arc<Built>) -> Result<Self> {
        let WeaveJob { sources, test_files, mutants, .. } = job;
        let keys = mutants.iter().map(|mutant| survey::key(mutant)).collect();
        let plan = spelled(&Plan::of(&built)?)?;
        let states = survey::states(mutants, sources, &built, &rebuild::sources_that_matter(job, &built)?);
        let line = |(mutant, state): (&&Mutant, &State)| match state {
            State::Watched(reason) | State::Alone(reason) => {
                format!("{} {}:{} {}: {reason}\n", mutant.id, mutant.file, mutant.line, mutant.description)
            }
            _ => String::new(),
        };
        job.logs.write(Logs::WEAVE, &mutants.iter().zip(&states).map(line).collect::<String>())?;
        let bodies = sources.iter().map(|source| survey::bodies(source, &built)).collect();
        let learnt = RwLock::new(Learnt { plan, ..Learnt::default() });
        Ok(Self { built, sources, test_files, mutants, states, keys, learnt, bodies })
    }

    /// The plan with the paths of a worker's copy, and the number of traces that it knows of.
    pub fn plan_for(&self, workdir: &Workdir) -> Result<(Plan, usize)> {
        let learnt = self.learnt.read().unwrap();
        let moved = Relocation::new(&self.built.workdir, workdir).applied(&learnt.plan);
        Ok((
            serde_json::from_slice(&moved).map_err(|cause| Error::internal(cause.to_string()))?,
            learnt.traces,
        ))
    }

    /// Tells all workers what the one in `workdir` has traced.
    pub fn learn(
        &self,
        trace: &mut Trace,
        plan: &Plan,
        first_changes: FirstChanges,
        workdir: &Workdir,
    ) -> Result<()> {
        let mut learnt = self.learnt.write().unwrap();
        learnt.plan = Relocation::new(workdir, &self.built.workdir).applied(&spelled(plan)?);
        learnt.traces += 1;
        learnt.first_changes = first_changes;
        learnt.uses.add(trace, self.sources, self.mutants);
        let mut audiences = BTreeMap::<usize, Vec<TestKey>>::new();
        for test in &trace.cold.tests {
            let watched =
                test.hits.iter().filter(|&&(site, _)| matches!(self.states[site], State::Watched(_)));
            watched.for_each(|&(site, _)| audiences.entry(site).or_default().push(test.key.clone()));
        }
        trace.audiences =
            audiences.into_iter().map(|(site, tests)| Audience { mutants: vec![site], tests }).collect();
        Ok(())
    }

    /// The paths of the test files that may have an outline. Any other counts whole for every test.
    pub fn test_code(&self) -> Vec<String> {
        self.test_files.iter().filter(|path| layout::is_unit(path.as_ref())).cloned().collect()
    }

    /// It is zero if the mutant's trials cannot be forks.
    pub fn first_change(&self, mutant: usize) -> Duration {
        self.learnt.read().unwrap().first_changes.get(&mutant).copied().unwrap_or_default()
    }

    pub fn usual_time(&self, index: usize, test: &Test) -> Duration {
        self.learnt
            .read()
            .unwrap()
            .unmutated_times
            .get(&index)
            .map_or(test.duration, |&time| time.min(test.duration))
    }

    /// A test that may compile takes longer the first time in each copy.
    pub fn saw_unmutated_time(&self, index: usize, time: Duration) {
        if self.built.time_to_compile_tests().is_zero() {
            let mut learnt = self.learnt.write().unwrap();
            learnt.unmutated_times.entry(index).and_modify(|least| *least = time.min(*least)).or_insert(time);
        }
    }
}

fn spelled(plan: &Plan) -> Result<Vec<u8>> {
    serde_json::to_vec(plan).map_err(|cause| Error::unsupported(cause.to_string()))
}

impl Program for NativeProgram<'_> {
    fn placement(&self, mutant: usize) -> Placement {
        match self.states[mutant] {
            State::Woven => Placement::Woven,
            // Until its site runs, its switch does all that its edit does.
            State::Watched(_) if !self.has_run(mutant) => Placement::Woven,
            _ => Placement::Alone,
        }
    }

    /// A paused program can only go forward.
    fn rank(&self, mutant: usize) -> u64 {
        (self.first_change(mutant).as_nanos() as u64)
            .saturating_mul(self.mutants.len() as u64)
            .saturating_add(mutant as u64)
    }

    fn has_run(&self, mutant: usize) -> bool {
        self.learnt.read().unwrap().uses.run.contains(&mutant)
    }

    /// A body that a test reads can act without being entered.
    fn bodies(&self, source: usize) -> Vec<Body> {
        let is_read = self.learnt.read().unwrap().uses.read.contains(&self.sources[source].path);
        let body = |body: &Body| Body { range: body.range.clone(), is_marked: body.is_marked && !is_read };
        self.bodies[source].iter().map(body).collect()
    }

    fn outlines<'f>(&self, files: &'f [SourceFile], tests: &[&TestKey]) -> Vec<Outline<'f>> {
        let outlines = |(plan, _): (Plan, _)| crate::outline::outlines(files, self.sources, tests, &plan);
        let mut outlines = self.plan_for(&self.built.workdir).map(outlines).unwrap_or_default();
        let read_by_the_build = self.built.used_otherwise().map(|path| Use::by_any_test(path, Means::Text));
        // A build lists folders all the time, and a new file of tests seldom comes without a change to the build.
        let mut uses = Vec::from_iter(read_by_the_build.chain([Use::by_any_test("", Means::Names)]));
        uses.extend_from_slice(&self.learnt.read().unwrap().read_tests);
        add_uses(&uses, tests, &mut outlines);
        outlines
    }

    /// The cases of one program share its memory.
    fn groups(&self, tests: &[&TestKey]) -> Vec<Vec<TestKey>> {
        let programs = tests.chunk_by(|test, next| keys::parts(&test.0).0 == keys::parts(&next.0).0);
        programs.map(|cases| cases.iter().copied().cloned().collect()).collect()
    }

    fn lasting_key<'k>(&self, test: &'k TestKey) -> &'k str {
        test.0.split_once(' ').map_or(&test.0, |(_, name)| name)
    }

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(NativeWorker::open(self, workdir)?))
    }

    fn runtime(&self) -> Runtime {
        Runtime {
            worker_memory: 256 << 20,
            rewinds_quickly: true,
            repeats_first_uses: false,
            caches: &["CMakeFiles", ".deps"],
            family: |key| &key.0,
            name: |key| keys::name_of(&key.0),
            is_the_tests_own: |_| true,
        }
    }
}
