//! The woven program: the built copy, and the plan for its tests.

use std::sync::{Arc, RwLock};

use mutandis_core::backend::{Logs, Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::footprint::Body;
use mutandis_core::worker::Worker;
use mutandis_core::{Error, Mutant, Result, SourceFile};

use crate::build::Built;
use crate::readers::edits::Uses;
use crate::readers::rebuild;
use crate::record::State;
use crate::survey;
use crate::testing::keys;
use crate::testing::plan::Plan;
use crate::testing::worker::NativeWorker;

pub struct NativeProgram<'a> {
    pub built: Arc<Built>,
    pub sources: &'a [SourceFile],
    pub mutants: &'a [&'a Mutant],
    pub states: Vec<State>,
    pub learnt: RwLock<Learnt>,
    /// For each source.
    bodies: Vec<Vec<Body>>,
}

/// What one worker's trace tells all workers.
#[derive(Default)]
pub struct Learnt {
    /// As JSON, with the paths of the built copy.
    pub plan: Vec<u8>,
    /// Each loop's length in the trace.
    pub usual_laps: Vec<u64>,
    pub uses: Uses,
}

impl<'a> NativeProgram<'a> {
    pub fn new(job: WeaveJob<'a>, built: Arc<Built>) -> Result<Self> {
        let WeaveJob { sources, mutants, .. } = job;
        let keys = mutants.iter().map(|mutant| survey::key(mutant)).collect();
        let plan = Plan::of(&built, keys, sources.iter().map(|source| source.path.clone()).collect())?;
        let states = survey::states(mutants, sources, &built, &rebuild::sources_that_matter(job, &built)?);
        let line = |(mutant, state): (&&Mutant, &State)| match state {
            State::Alone(reason) => {
                format!("{} {}:{} {}: {reason}\n", mutant.id, mutant.file, mutant.line, mutant.description)
            }
            _ => String::new(),
        };
        job.logs.write(Logs::WEAVE, &mutants.iter().zip(&states).map(line).collect::<String>())?;
        let plan = serde_json::to_vec(&plan).map_err(|cause| Error::unsupported(cause.to_string()))?;
        let bodies = sources.iter().map(|source| survey::bodies(source, &built)).collect();
        let learnt = RwLock::new(Learnt { plan, ..Learnt::default() });
        Ok(Self { built, sources, mutants, states, learnt, bodies })
    }
}

impl Program for NativeProgram<'_> {
    fn placement(&self, mutant: usize) -> Placement {
        if self.states[mutant] == State::Woven { Placement::Woven } else { Placement::Alone }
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

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(NativeWorker::open(self, workdir)?))
    }

    fn runtime(&self) -> Runtime {
        Runtime {
            worker_memory: 256 << 20,
            rewinds_quickly: true,
            caches: &["CMakeFiles", ".deps"],
            family: |key| &key.0,
            name: |key| keys::name_of(&key.0),
            is_the_tests_own: |_| true,
        }
    }
}
