//! The fast engine: build once, trace once, and run only the tests that matter.

mod baseline;
mod batch;
mod confirm;
mod coverage;
#[cfg(test)]
pub mod fake;
mod fingerprint;
pub mod idle;
mod loading;
mod order;
mod outside;
mod proof;
mod reliability;
mod replay;
mod screen;
mod seat;
mod session;
mod single;
mod spread;
#[cfg(test)]
mod tests;
mod timings;
mod waiting;
mod witness;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use mutandis_core::backend::{Placement, Program, WeaveJob};
use mutandis_core::worker::{Compiled, Failure, Isolation, Outcome, Tests, Trial};
use mutandis_core::{Judgement, Mutant, Result, Tier, Verdict};

use self::baseline::Baseline;
use self::coverage::Coverage;
use self::order::Killers;
use self::reliability::Reliability;
use self::replay::Replay;
use self::screen::Screened;
use self::seat::{Seat, Shared};
pub use self::session::with_session;
use self::timings::Timings;
use self::witness::Proofs;
use crate::pool::{Company, share};
use crate::reuse::ledger::Ledger;
use crate::{Job, limits};

/// What all trials of a run share.
struct Trials<'a> {
    job: Job<'a>,
    shared: Shared<'a>,
    program: &'a dyn Program,
    coverage: Coverage,
    killers: Killers,
    reliability: Reliability,
    replay: Replay,
    ledger: Option<Ledger<'a>>,
    /// How many each file has had.
    load_time_misses: Mutex<HashMap<String, usize>>,
    /// The time for the suite without the probes of the trace, once that is known.
    plain_time: OnceLock<Duration>,
    is_untimed: AtomicBool,
}

/// Where the fast engine leaves a mutant.
#[derive(Clone, Debug)]
enum Ending {
    Judged(Judgement),
    /// The reference engine must take it, for this reason.
    Referred(String),
}

/// Weaves the program and traces its tests. The workers end when `work` does.
fn with_trials<T>(job: Job, work: impl FnOnce(&Trials, &mut [Seat]) -> Result<T>) -> Result<T> {
    let new_copy = &|| job.workspace.copy_for(job.backend);
    let built = job.backend.built().map_or_else(new_copy, Ok)?;
    let Job { cache, logs, sources, mutants, observer, .. } = job;
    let program =
        job.backend.weave(WeaveJob { workdir: &built, new_copy, cache, logs, sources, mutants, observer })?;
    let program = program.as_ref();
    built.sandbox.end();

    let count = limits::workers(job.workers.min(mutants.len()), program.runtime().worker_memory);
    let (proofs, timings) = (&Proofs::default(), &Timings::open(job)?);
    let outside_writers = &Default::default();
    let shared =
        Shared { workspace: job.workspace, built: &built, program, proofs, timings, outside_writers };
    let mut seats = (0..count).map(|_| Seat::open(shared)).collect::<Result<Vec<_>>>()?;
    let mut ledger = Ledger::open(job, Some(program))?;
    let acquitted = ledger.as_ref().map(Ledger::acquitted).transpose()?.unwrap_or_default();
    let Baseline { coverage, reliability, replay, failed_warm } =
        baseline::establish(job, program, &mut seats[0], &acquitted)?;
    if job.workspace.policy().has_outgrown_views() {
        crate::reference::give_up_views(job);
        return Err(mutandis_core::Error::unsupported("the tests need the real file system"));
    }
    shared.outside_writers.note().iter().for_each(|note| observer.note(note));
    if let Some(ledger) = &mut ledger {
        ledger.find_unmarked(program);
        ledger.set_baseline(fingerprint::of_baseline(&coverage, program, mutants.len()));
        ledger.name_the_change()?;
    }
    let trials = Trials {
        job,
        shared,
        program,
        // A run of the suite is saved where the probes of the trace made no real difference.
        is_untimed: AtomicBool::new(coverage.overhead > coverage.suite_time / 20),
        ledger,
        coverage,
        killers: Killers::default(),
        reliability,
        replay,
        load_time_misses: Mutex::default(),
        plain_time: OnceLock::new(),
    };

    if seats[0].is_pristine() {
        trials.acquit(&mut seats[0], &failed_warm, &acquitted)?;
    }
    work(&trials, &mut seats)
}

impl Trials<'_> {
    /// `endings` has one for each of `chosen`. Those that it lacks are added, unless the build has no such file.
    fn try_all(&self, seats: &mut [Seat], chosen: &[usize], endings: &mut [Option<Ending>]) -> Result<()> {
        let places: HashMap<usize, usize> = chosen.iter().copied().zip(0..).collect();
        let is_open = |mutant: &usize| {
            endings[places[mutant]].is_none() && self.program.placement(*mutant) != Placement::Outside
        };
        let mut pending: Vec<usize> = chosen.iter().copied().filter(is_open).collect();
        // Any test may catch these, so they wait for the killers of their neighbours to be known.
        pending.sort_by_key(|&mutant| self.coverage.is_sticky(mutant));
        self.job.observer.planned(pending.len(), self.estimate(&pending) / seats.len() as u32);

        self.reliability.take_newly_distrusted();
        while !pending.is_empty() {
            let screened = share(seats, &pending, |seat, &mutant| {
                if self.is_untimed.swap(false, Ordering::Relaxed) {
                    self.time_the_suite(seat);
                }
                let screened = match self.screen(seat, mutant) {
                    Ok(Screened::Ended(ending)) => Screened::Ended(self.unless_unreplayed(mutant, ending)),
                    screened => screened.or_else(|error| referred(error).map(Screened::Ended))?,
                };
                match &screened {
                    Screened::Ended(ending) => self.announce(mutant, ending)?,
                    Screened::Survived(_) | Screened::SurvivedCalls => {
                        self.job.observer.provisional(self.mutant(mutant))
                    }
                    _ => {}
                }
                Ok((mutant, screened))
            })?;
            for (mutant, ending) in self.confirm(seats, screened)? {
                endings[places[&mutant]] = Some(ending);
            }
            let distrusted = self.reliability.take_newly_distrusted();
            let rests_on_distrusted = |mutant: &usize| match &endings[places[mutant]] {
                Some(Ending::Judged(own)) => {
                    own.caught_by.as_ref().is_some_and(|test| distrusted.contains(test))
                }
                _ => false,
            };
            pending = chosen.iter().copied().filter(rests_on_distrusted).collect();
        }
        Ok(())
    }

    fn is_uncovered(&self, mutant: usize) -> bool {
        self.program.placement(mutant) == Placement::Woven
            && self.coverage.hits(mutant) == 0
            && !self.may_affect_any_test(mutant)
    }

    /// Whether a test may notice the mutant without reaching its site.
    fn may_affect_any_test(&self, mutant: usize) -> bool {
        self.coverage.is_sticky(mutant)
            || self.coverage.is_read(mutant)
            || self.program.placement(mutant) == Placement::Alone
    }

    /// Forks run plain code, so their clock must not allow for probes.
    fn time_the_suite(&self, seat: &mut Seat) {
        let started = Instant::now();
        if let Ok(Outcome::Passed(_)) = self.run_suite(seat, &[], Company::Together) {
            self.plain_time.get_or_init(|| started.elapsed());
            self.reliability.saw_suite_pass();
        }
    }

    /// Every fork runs a test for the first time, so one that passes only once is as good as any.
    fn acquit(&self, seat: &mut Seat, failures: &[Failure], known: &[String]) -> Result<()> {
        let mut acquitted = Vec::new();
        for failure in failures {
            if known.contains(&failure.name) || self.passes_unmutated(seat, failure)? {
                self.reliability.acquit(failure);
                acquitted.push(&failure.name);
            }
        }
        self.ledger.as_ref().map_or(Ok(()), |ledger| ledger.set_acquitted(&acquitted))
    }

    fn suite_time(&self) -> Duration {
        self.plain_time.get().copied().unwrap_or(self.coverage.suite_time)
    }

    /// It assumes that a fifth of the mutants are missed, and are confirmed in groups.
    fn estimate(&self, mutants: &[usize]) -> Duration {
        const TRIAL: Duration = Duration::from_millis(20);
        let misses = mutants.iter().filter(|&&own| !self.is_uncovered(own)).count() / 5;
        let suites = misses.min(2 * misses.isqrt());
        let cost = |&mutant: &usize| match self.program.placement(mutant) {
            Placement::Woven if self.coverage.hits(mutant) == 0 => Duration::ZERO,
            Placement::Woven if self.coverage.is_sticky(mutant) => self.coverage.suite_time / 4,
            Placement::Woven => self.coverage.covering_time(mutant) / 4 + TRIAL,
            Placement::Alone => self.coverage.suite_time + Duration::from_secs(1),
            Placement::Outside => Duration::ZERO,
        };
        mutants.iter().map(cost).sum::<Duration>() + self.coverage.suite_time * suites as u32
    }

    fn mutant(&self, index: usize) -> &Mutant {
        self.job.mutants[index]
    }

    /// Whether a loop that this mutant seems to make endless may still end.
    fn may_wrap(&self, mutant: usize) -> bool {
        self.program.counter_wraps(mutant) && self.mutant(mutant).can_reverse_a_counter()
    }

    fn announce(&self, mutant: usize, ending: &Ending) -> Result<()> {
        let (proof, Ending::Judged(judgement)) = (self.shared.proofs.take(mutant), ending) else {
            return Ok(());
        };
        let judgement = &self.with_coverage(mutant, judgement.clone());
        self.store_doubts()?;
        self.ledger
            .as_ref()
            .map_or(Ok(()), |ledger| ledger.keep(self.mutant(mutant), Some(judgement), proof))?;
        self.job.observer.judged(self.mutant(mutant), judgement);
        Ok(())
    }

    /// Whoever is to fix a miss needs more of its tests.
    fn with_coverage(&self, mutant: usize, judgement: Judgement) -> Judgement {
        if self.program.placement(mutant) != Placement::Woven {
            return judgement;
        }
        if judgement.verdict == Verdict::Missed && !self.program.has_run(mutant) {
            return Judgement { verdict: Verdict::Uncovered, covering_tests: Some(0), ..judgement };
        }
        let (covering, most) =
            (self.coverage.covering(mutant), if judgement.verdict == Verdict::Missed { 20 } else { 3 });
        let names = covering
            .iter()
            .take(most)
            .map(|&test| (self.program.runtime().name)(&self.coverage.tests[test].0));
        Judgement { covering_tests: Some(covering.len()), covered_by: names.collect(), ..judgement }
    }

    fn trial<'t>(
        &self,
        mutants: &'t [usize],
        tests: Tests<'t>,
        isolation: Isolation,
        flaky: &'t [String],
    ) -> Trial<'t> {
        let lap_limit = limits::laps(self.coverage.longest_loop);
        Trial {
            mutants,
            tests,
            isolation,
            flaky,
            clock: self.job.clock.limit(self.suite_time()),
            is_impatient: false,
            is_rough: false,
            lap_limit,
        }
    }

    fn tier(&self, mutant: usize, isolation: Isolation) -> Tier {
        match (self.program.placement(mutant), isolation) {
            (Placement::Alone, _) => Tier::Compiled,
            (_, Isolation::Warm) => Tier::Warm,
            (_, Isolation::Reloaded) => Tier::Reloaded,
            (_, Isolation::Fresh) => Tier::Fresh,
        }
    }
}

/// Our own failure says nothing about the mutant.
fn referred(error: mutandis_core::Error) -> Result<Ending> {
    if error.is_final() { Err(error) } else { Ok(Ending::Referred(error.message)) }
}

/// Compiles a mutant on its own. That ends it, unless it is then ready for trials.
fn compile(seat: &mut Seat, mutant: usize) -> Result<Option<Ending>> {
    Ok(match seat.compile(mutant)? {
        Compiled::Ready => None,
        Compiled::Unviable => Some(Ending::Judged(Judgement::new(Verdict::Unviable, Tier::Compiled))),
        Compiled::NeedsFullBuild => Some(Ending::Referred("its change needs a full build".into())),
    })
}
