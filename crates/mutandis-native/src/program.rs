//! The woven program: the built copy, and the plan for its tests.

use std::sync::{Arc, Mutex};

use mutandis_core::backend::{Logs, Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::footprint::Body;
use mutandis_core::worker::Worker;
use mutandis_core::{Error, Mutant, Result};

use crate::build::Built;
use crate::record::State;
use crate::survey;
use crate::testing::plan::Plan;
use crate::testing::runner;
use crate::testing::worker::NativeWorker;

pub struct NativeProgram {
    pub built: Arc<Built>,
    pub states: Vec<State>,
    /// As JSON.
    pub plan: Vec<u8>,
    /// Each loop's length in the trace.
    pub usual_laps: Mutex<Vec<u64>>,
    is_narrow: Vec<bool>,
    /// For each source.
    bodies: Vec<Vec<Body>>,
}

impl NativeProgram {
    pub fn new(job: WeaveJob, built: Arc<Built>) -> Result<Self> {
        let (states, narrow) = (survey::states(job.mutants, job.sources, &built), survey::narrow(&built));
        let line = |(mutant, state): (&&Mutant, &State)| match state {
            State::Alone(reason) => {
                format!("{} {}:{} {}: {reason}\n", mutant.id, mutant.file, mutant.line, mutant.description)
            }
            _ => String::new(),
        };
        job.logs.write(Logs::WEAVE, &job.mutants.iter().zip(&states).map(line).collect::<String>())?;
        let plan = Plan::of(&built, job.mutants.iter().map(|mutant| survey::key(mutant)).collect())?;
        let is_narrow = plan.keys.iter().map(|key| narrow.contains(key)).collect();
        let plan = serde_json::to_vec(&plan).map_err(|cause| Error::unsupported(cause.to_string()))?;
        let bodies = job.sources.iter().map(|source| survey::bodies(source, &built)).collect();
        Ok(Self { built, states, plan, usual_laps: Mutex::default(), is_narrow, bodies })
    }
}

impl Program for NativeProgram {
    fn placement(&self, mutant: usize) -> Placement {
        if self.states[mutant] == State::Woven { Placement::Woven } else { Placement::Alone }
    }

    fn counter_wraps(&self, mutant: usize) -> bool {
        self.is_narrow[mutant]
    }

    fn bodies(&self, source: usize) -> Vec<Body> {
        self.bodies[source].clone()
    }

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(NativeWorker::open(self, workdir)?))
    }

    fn runtime(&self) -> Runtime {
        Runtime {
            worker_memory: 256 << 20,
            forks: true,
            caches: &["CMakeFiles", ".deps"],
            family: |key| &key.0,
            name: |key| runner::name_of(&key.0),
            is_the_tests_own: |_| true,
        }
    }
}
