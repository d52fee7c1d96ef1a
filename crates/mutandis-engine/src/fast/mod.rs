//! The fast engine: build once, trace once, and run only the tests that matter.

mod baseline;
mod fingerprint;
pub mod idle;
mod mentions;
mod outside;
mod plan;
mod run;
mod session;
mod timings;
mod worker;

use mutandis_core::Result;
use mutandis_core::backend::WeaveJob;

use self::baseline::Baseline;
use self::fingerprint::Fingerprints;
use self::plan::facts::{Facts, Learnt, LeaveOut};
pub use self::session::with_session;
use self::timings::Timings;
use self::worker::{Shared, Worker};
use crate::reuse::verdict_cache::VerdictCache;
use crate::{Job, limits, pool};

/// A project that is woven and traced, with the workers that run its trials.
struct Traced<'a> {
    job: Job<'a>,
    shared: Shared<'a>,
    workers: Vec<Worker<'a>>,
    facts: Facts<'a>,
    verdict_cache: Option<VerdictCache<'a>>,
    fingerprints: Fingerprints,
    /// The names of the tests that failed when the baseline ran them again in one process.
    failed_warm: Vec<String>,
}

/// Weaves the program and traces its tests. The workers end when `work` does.
fn with_trace<T>(job: Job, work: impl FnOnce(Traced) -> Result<T>) -> Result<T> {
    let new_copy = &|| job.workspace.copy_for(job.backend);
    let built = job.backend.built().map_or_else(new_copy, Ok)?;
    let Job { workspace, cache, logs, sources, mutants, observer, confirm, clock, .. } = job;
    let test_files = &job.test_files();
    let program = job.backend.weave(WeaveJob {
        workdir: &built,
        new_copy,
        cache,
        logs,
        sources,
        test_files,
        mutants,
        observer,
    })?;
    let program = program.as_ref();
    built.sandbox.end();

    let runtime = program.runtime();
    let count = limits::workers(job.workers.min(mutants.len()), runtime.worker_memory);
    let (timings, outside_writers, strays) = (&Timings::open(job)?, &Default::default(), &Default::default());
    let shared = Shared { workspace, built: &built, program, timings, outside_writers, strays };
    let mut workers = pool::share(&mut vec![(); count], &vec![(); count], |(), ()| Worker::open(shared))?;
    let mut verdict_cache = VerdictCache::open(job, Some(program))?;
    let cleared = verdict_cache.as_ref().map(VerdictCache::cleared).transpose()?.unwrap_or_default();
    let Baseline { coverage, flaky, unreplayed, failed_warm } =
        baseline::establish(job, program, &mut workers[0], &cleared)?;
    if workspace.policy().has_outgrown_views() {
        crate::reference::give_up_views(job);
        return Err(mutandis_core::Error::unsupported("the tests need the real file system"));
    }
    outside_writers.note().iter().for_each(|note| observer.note(note));

    let leave_out: LeaveOut = &|failure| program.leave_out(failure);
    let mut facts = Facts {
        mutants,
        placements: (0..mutants.len()).map(|mutant| program.placement(mutant)).collect(),
        ranks: (0..mutants.len()).map(|mutant| program.rank(mutant)).collect(),
        coverage: &coverage,
        runtime,
        confirm,
        clock,
        leave_out: program.observes_the_build().then_some(leave_out),
        mentions: Default::default(),
        learnt: Learnt::default(),
    };
    let widely_felt: Vec<usize> =
        (0..mutants.len()).filter(|&mutant| facts.may_affect_any_test(mutant)).collect();
    facts.mentions = mentions::find(job, &built.origin, &widely_felt, &coverage, program);
    flaky.iter().for_each(|test| facts.learnt.trust.saw_flaky(test));
    failed_warm
        .iter()
        .filter(|test| !cleared.contains(test))
        .for_each(|test| facts.learnt.trust.suspect(test));
    unreplayed.into_iter().for_each(|tests| facts.add_gap(tests));
    let (mut code, mut epoch) = (vec![0; coverage.tests.len()], Default::default());
    if let Some(verdict_cache) = &mut verdict_cache {
        verdict_cache.find_unmarked(program);
        let keys: Vec<_> = coverage.tests.iter().map(|test| &test.key).collect();
        (code, epoch) = verdict_cache.take_out_tests(program, &built.project, test_files, &keys)?;
        verdict_cache.name_the_change()?;
    }
    let fingerprints = Fingerprints::of(program, &coverage, &code, epoch);
    work(Traced { job, shared, workers, facts, verdict_cache, fingerprints, failed_warm })
}
