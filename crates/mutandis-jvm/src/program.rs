//! The woven program: the built copy, the woven classes, and the suites that test them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use mutandis_core::backend::{Logs, Placement, Program, Runtime, WeaveJob, Workdir};
use mutandis_core::footprint::Body;
use mutandis_core::observer::Observer;
use mutandis_core::worker::Worker;
use mutandis_core::{Error, Result};

use crate::build_time::BuildTime;
use crate::built::Built;
use crate::compile::alone::Alone;
use crate::compile::overlay::{Outputs, Overlay};
use crate::compile::weaving::{Blame, Target, weave_all};
use crate::worker::suite::{self, Suite};
use crate::worker::switch::TracedEntries;
use crate::worker::{JvmWorker, keys};
use crate::woven::Plan;
use crate::{Jvm, language};

pub struct JvmProgram<'a> {
    pub built: &'a Workdir,
    pub observer: &'a dyn Observer,
    pub placements: Vec<Placement>,
    pub suites: Vec<Suite>,
    pub outputs: Outputs,
    pub woven: Overlay,
    pub runtime: PathBuf,
    pub alone: Mutex<Alone<'a>>,
    /// Kept apart from `alone`, so that no trial waits for a compile.
    pub compiled_alone: Mutex<HashMap<usize, Overlay>>,
    /// The part of the switch in which the trace has noted each loop's usual length.
    pub usual_laps: Mutex<Vec<u8>>,
    pub entries: Mutex<TracedEntries>,
    /// Whether its test JVMs work long enough for the optimising JIT compiler to pay.
    pub is_heavy: AtomicBool,
    /// For each source.
    bodies: Vec<Vec<Body>>,
}

impl<'a> JvmProgram<'a> {
    pub fn weave(job: WeaveJob<'a>, backend: &Jvm, built: Built) -> Result<Self> {
        let Built { suites, outputs, sources, mut compiler, loaded, .. } = built;
        job.observer.step("compiling the mutants into one program");
        let mut plans = language::plans(&backend.analyser, job.sources, job.mutants)?;

        let hosts = |plan: &Plan| plan.entries.iter().map(|wrap| wrap.host.clone()).collect();
        let ranges: Vec<Vec<_>> =
            job.sources.iter().map(|source| plans.get(&source.path).map(hosts).unwrap_or_default()).collect();
        let mut placements = vec![Placement::Outside; job.mutants.len()];
        let mut targets = Vec::new();
        for source in job.sources.iter().filter(|source| compiler.unit_of(&source.path).is_some()) {
            let Some(file) = sources.file(&job.workdir.project.join(&source.path)) else { continue };
            if file.text != source.text {
                return Err(Error::unsupported(format!("the build rewrites {}", source.path)));
            }
            let Some(plan) = plans.remove(&source.path) else { continue };
            plan.sites.iter().for_each(|site| placements[site.number] = Placement::Woven);
            targets.push(Target::new(source, file, plan));
        }
        if targets.is_empty() {
            return Err(Error::baseline("the build compiles none of the files as production code for the JVM")
                .help("check the paths; for a build that Mutandis does not know, give --build-command and --test-command"));
        }
        let weaving = weave_all(&mut compiler, &sources, targets)?;

        let BuildTime { mut sites, entered } = BuildTime::trace(job, &backend.tests, &loaded, &weaving)?;
        sites.retain(|&site| placements[site] != Placement::Outside);

        let mut log = String::new();
        let left_out = weaving.left_out.iter().map(|(&number, (_, reason))| (number, reason.as_str()));
        for (number, reason) in left_out.chain(sites.iter().map(|&site| (site, "the build runs it"))) {
            let mutant = job.mutants[number];
            log +=
                &format!("{} {}:{} {}: {reason}\n", mutant.id, mutant.file, mutant.line, mutant.description);
            placements[number] = Placement::Alone;
        }
        job.logs.write(Logs::WEAVE, &log)?;
        let doubtful = weaving
            .left_out
            .iter()
            .filter(|(_, (blame, _))| *blame == Blame::OwnArm)
            .map(|(&number, _)| number)
            .collect();
        let bodies = job.sources.iter().zip(ranges).map(|(source, ranges)| {
            let is_marked = weaving.marked.contains(&source.path);
            ranges.into_iter().map(|range| Body { range, is_marked }).collect()
        });
        let bodies = bodies.collect();
        let alone = Mutex::new(Alone::new(job, compiler, sources, doubtful, loaded, &sites));
        Ok(Self {
            built: job.workdir,
            placements,
            suites,
            outputs,
            woven: weaving.overlay,
            runtime: weaving.runtime,
            alone,
            compiled_alone: Mutex::default(),
            observer: job.observer,
            usual_laps: Mutex::default(),
            is_heavy: AtomicBool::new(job.mutants.len() >= suite::MANY_MUTANTS),
            entries: Mutex::new(TracedEntries { lasting: entered, ..TracedEntries::default() }),
            bodies,
        })
    }
}

impl Program for JvmProgram<'_> {
    fn placement(&self, mutant: usize) -> Placement {
        self.placements[mutant]
    }

    fn bodies(&self, source: usize) -> Vec<Body> {
        self.bodies[source].clone()
    }

    fn worker(&self, workdir: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(JvmWorker::open(self, workdir)?))
    }

    fn counter_wraps(&self, _: usize) -> bool {
        true
    }

    fn runtime(&self) -> Runtime {
        let worker_memory = (768 << 20) * self.suites.len().min(crate::worker::WARM_PROCESSES) as u64;
        Runtime {
            worker_memory,
            forks: false,
            caches: &[],
            family: |key| &key.0,
            name: |key| keys::readable(keys::split_key(key).1),
            is_the_tests_own: |_| true,
        }
    }
}
