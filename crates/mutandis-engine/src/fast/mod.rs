//! The fast engine: build once, trace once, and run only the tests that matter.

mod baseline;
mod batch;
mod confirm;
mod coverage;
#[cfg(test)]
pub mod fake;
pub mod idle;
mod loading;
mod order;
mod proof;
mod reliability;
mod screen;
mod seat;
mod single;
#[cfg(test)]
mod tests;
mod waiting;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use mutandis_core::backend::{Placement, Program, WeaveJob, Workdir};
use mutandis_core::worker::{Compiled, Failure, Isolation, Outcome, Tests, Trial};
use mutandis_core::{ErrorKind, Judgement, Mutant, Result, Tier, Verdict};

use self::baseline::Baseline;
use self::coverage::Coverage;
use self::order::Killers;
use self::reliability::Reliability;
use self::screen::Screened;
use self::seat::Seat;
use crate::pool::{Company, Turnstile, share};
use crate::{Job, Judgements, limits, reference};

/// What all trials of a run share.
struct Trials<'a> {
    job: Job<'a>,
    built: &'a Workdir,
    program: &'a dyn Program,
    coverage: Coverage,
    killers: Killers,
    reliability: Reliability,
    turnstile: Turnstile,
    /// How many each file has had.
    load_time_misses: Mutex<HashMap<String, usize>>,
    /// The time for the suite without the probes of the trace, once that is known.
    plain_time: OnceLock<Duration>,
}

/// Where the fast engine leaves a mutant.
#[derive(Clone, Debug)]
enum Ending {
    Judged(Judgement),
    /// The reference engine must take it, for this reason.
    Referred(String),
}

pub fn judge(job: Job) -> Result<Judgements> {
    let (endings, flaky_tests) =
        with_trials(job, |trials, seats| Ok((trials.try_all(seats)?, trials.reliability.flaky())))?;
    let of_mutants = refer_the_rest(Job { flaky_tests: &flaky_tests, ..job }, endings)?;
    Ok(Judgements { of_mutants, flaky_tests, fallback: None })
}

/// Weaves the program and traces its tests. The workers end when `work` does.
fn with_trials<T>(job: Job, work: impl FnOnce(&Trials, &mut [Seat]) -> Result<T>) -> Result<T> {
    let built = job.backend.built().map_or_else(|| job.workspace.copy_for(job.backend), Ok)?;
    let Job { cache, logs, sources, mutants, observer, .. } = job;
    let program = job.backend.weave(WeaveJob { workdir: &built, cache, logs, sources, mutants, observer })?;
    let program = program.as_ref();

    let count = limits::workers(job.workers.min(mutants.len()), program.runtime().worker_memory);
    let mut seats =
        (0..count).map(|_| Seat::open(job.workspace, &built, program)).collect::<Result<Vec<_>>>()?;
    let Baseline { coverage, reliability, failed_warm } = baseline::establish(job, &mut seats[0])?;
    let trials = Trials {
        job,
        built: &built,
        program,
        coverage,
        killers: Killers::default(),
        reliability,
        turnstile: Turnstile::default(),
        load_time_misses: Mutex::default(),
        plain_time: OnceLock::new(),
    };

    if seats[0].is_pristine() {
        trials.acquit(&mut seats[0], &failed_warm)?;
    }
    work(&trials, &mut seats)
}

impl Trials<'_> {
    fn try_all(&self, seats: &mut [Seat]) -> Result<Vec<Option<Ending>>> {
        let mut endings = vec![None; self.job.mutants.len()];
        let mut pending: Vec<usize> = (0..endings.len())
            .filter(|&mutant| self.program.placement(mutant) != Placement::Outside)
            .collect();
        // Any test may catch these, so they wait for the killers of their neighbours to be known.
        pending.sort_by_key(|&mutant| self.coverage.is_sticky(mutant));
        self.job.observer.planned(pending.len(), self.estimate(&pending) / seats.len() as u32);

        let is_untimed = AtomicBool::new(self.program.runtime().forks);
        while !pending.is_empty() {
            let screened = share(seats, &pending, |seat, &mutant| {
                if is_untimed.swap(false, Ordering::Relaxed) {
                    self.time_the_suite(seat);
                }
                let screened =
                    self.screen(seat, mutant).or_else(|error| referred(error).map(Screened::Ended))?;
                match &screened {
                    Screened::Ended(ending) => self.announce(mutant, ending),
                    Screened::Survived(_) | Screened::SurvivedCalls => {
                        self.job.observer.provisional(self.mutant(mutant))
                    }
                    _ => {}
                }
                Ok((mutant, screened))
            })?;
            for (mutant, ending) in self.confirm(seats, screened)? {
                endings[mutant] = Some(ending);
            }
            let distrusted = self.reliability.take_newly_distrusted();
            let rests_on_distrusted = |ending: &Option<Ending>| matches!(ending, Some(Ending::Judged(Judgement { caught_by: Some(test), .. })) if distrusted.contains(test));
            pending = (0..endings.len()).filter(|&mutant| rests_on_distrusted(&endings[mutant])).collect();
        }
        Ok(endings)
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
    fn acquit(&self, seat: &mut Seat, failures: &[Failure]) -> Result<()> {
        for failure in failures {
            if self.passes_unmutated(seat, failure)? {
                self.reliability.acquit(failure);
            }
        }
        Ok(())
    }

    fn suite_time(&self) -> Duration {
        self.plain_time.get().copied().unwrap_or(self.coverage.suite_time)
    }

    fn estimate(&self, mutants: &[usize]) -> Duration {
        let cost = |&mutant: &usize| match self.program.placement(mutant) {
            Placement::Woven if self.coverage.hits(mutant) == 0 => Duration::ZERO,
            Placement::Woven if self.coverage.is_sticky(mutant) => self.coverage.suite_time / 4,
            Placement::Woven => self.coverage.covering_time(mutant) / 3 + self.coverage.suite_time / 40,
            Placement::Alone => self.coverage.suite_time + Duration::from_secs(1),
            Placement::Outside => Duration::ZERO,
        };
        mutants.iter().map(cost).sum()
    }

    fn mutant(&self, index: usize) -> &Mutant {
        self.job.mutants[index]
    }

    /// Whether a loop that this mutant seems to make endless may still end.
    fn may_wrap(&self, mutant: usize) -> bool {
        self.program.counter_wraps(mutant) && self.mutant(mutant).can_reverse_a_counter()
    }

    fn announce(&self, mutant: usize, ending: &Ending) {
        if let Ending::Judged(judgement) = ending {
            self.job.observer.judged(self.mutant(mutant), judgement);
        }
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
            clock: limits::clock(self.suite_time()),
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
    if error.kind == ErrorKind::Interrupted { Err(error) } else { Ok(Ending::Referred(error.message)) }
}

/// Compiles a mutant on its own. That ends it, unless it is then ready for trials.
fn compile(seat: &mut Seat, mutant: usize) -> Result<Option<Ending>> {
    Ok(match seat.warm()?.compile(mutant)? {
        Compiled::Ready => None,
        Compiled::Unviable => Some(Ending::Judged(Judgement::new(Verdict::Unviable, Tier::Compiled))),
        Compiled::NeedsFullBuild => Some(Ending::Referred("its change needs a full build".into())),
    })
}

fn refer_the_rest(job: Job, endings: Vec<Option<Ending>>) -> Result<Vec<Option<Judgement>>> {
    let reason_of = |ending: &Option<Ending>| match ending {
        Some(Ending::Referred(reason)) => Some(reason.clone()),
        _ => None,
    };
    let (mutants, reasons): (Vec<&Mutant>, Vec<String>) = job
        .mutants
        .iter()
        .zip(&endings)
        .filter_map(|(&mutant, ending)| Some((mutant, reason_of(ending)?)))
        .unzip();
    let mut judged = Vec::new().into_iter();
    if let Some(reason) = reasons.first() {
        job.observer.note(&format!(
            "the reference engine takes {} of the mutants, the first because {reason}",
            mutants.len()
        ));
        judged = match reference::judge(Job { mutants: &mutants, ..job }) {
            Ok(judgements) => judgements.of_mutants,
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => vec![
                Some(Judgement::new(Verdict::Error, Tier::Reference).because(error.message));
                mutants.len()
            ],
        }
        .into_iter();
    }
    let mut settle = |ending| match ending {
        Ending::Judged(judgement) => Some(judgement),
        Ending::Referred(_) => judged.next().flatten(),
    };
    Ok(endings.into_iter().map(|ending| ending.and_then(&mut settle)).collect())
}
