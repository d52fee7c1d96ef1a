//! Runs the planner against simulated programs, with several workers whose trials end in a seeded order.

pub mod program;

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use mutandis_core::backend::{Placement, Runtime};
use mutandis_core::report::Confirm;
use mutandis_core::worker::{
    Audience, Compiled, Failure, Hits, Isolation, Left, Outcome, Pass, Purpose, Ran, Setting, State, TestKey,
    Tests, Trace, TracedTest, Trial,
};
use mutandis_core::{Mutant, Result};

use self::program::{Cells, End, Program, Run, Step};
use super::coverage::Coverage;
use super::facts::{Facts, Learnt, Mentions};
use super::position::{Host, Position, Reset};
use super::request::{Answer, Reply, Start};
use super::{Ending, Event, Planner};
use crate::Clock;
use crate::pool::Concurrency;
use crate::testing::mutant;

/// How much a worker can tell about shared state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// It compares and undoes every change.
    Undoes,
    /// It only sees whether anything has changed.
    Sees,
    Blind,
}

/// Replaces the outcome of a trial, for a situation that no program has.
pub type Fault<'f> = &'f dyn Fn(&Trial) -> Result<Option<Outcome>>;

#[derive(Clone, Copy)]
pub struct Setup<'f> {
    pub sight: Sight,
    pub workers: usize,
    pub confirm: Confirm,
    pub seed: u64,
    pub fault: Fault<'f>,
    /// How many times as long as a plain suite the trace takes.
    pub trace_factor: u32,
}

impl Setup<'_> {
    pub const USUAL: Self = Self {
        sight: Sight::Undoes,
        workers: 1,
        confirm: Confirm::Suite,
        seed: 0,
        fault: &|_| Ok(None),
        trace_factor: 1,
    };
}

#[derive(Debug, Default)]
pub struct Results {
    pub endings: BTreeMap<usize, Ending>,
    pub flaky: Vec<String>,
    pub trials: usize,
    pub suites: usize,
    /// The most races against the clock that have run at once while some mutant was still to begin.
    pub early_races: usize,
    pub tests_run: usize,
    /// After each trial: the simulated time so far, and the planner's estimate of what is left.
    pub estimates: Vec<(Duration, Duration)>,
}

struct Process<'p> {
    program: &'p Program,
    setup: Setup<'p>,
    cells: Cells,
    chance: Rng,
    tests_run: usize,
}

fn key(test: usize) -> TestKey {
    TestKey(test.to_string())
}

fn counted(hits: impl Iterator<Item = usize>) -> Hits {
    let mut counts = HashMap::new();
    hits.for_each(|site| *counts.entry(site).or_default() += 1);
    counts.into_iter().collect()
}

fn left(sight: Sight, before: &Cells, after: &Cells) -> Left {
    let mut hasher = DefaultHasher::new();
    before
        .iter()
        .zip(after)
        .enumerate()
        .filter(|(_, (old, new))| old != new)
        .for_each(|change| change.hash(&mut hasher));
    match sight {
        Sight::Undoes | Sight::Sees if before == after => Left::Nothing,
        Sight::Undoes => Left::Digest(hasher.finish()),
        Sight::Sees | Sight::Blind => Left::Unknown,
    }
}

fn audience(program: &Program, site: usize) -> Audience {
    let uses = |test: &usize| program.tests[*test].iter().any(|step| step.constant() == Some(site));
    Audience { mutants: vec![site], tests: (0..program.tests.len()).filter(uses).map(key).collect() }
}

/// Only for an even site does the code show which tests write its variable.
fn mentions(program: &Program, site: usize) -> Mentions {
    let writes = |test: &usize| {
        program.tests[*test].iter().any(|step| matches!(step, Step::ResetConstant(reset) if *reset == site))
    };
    let writers: Arc<[usize]> = (0..program.tests.len()).filter(writes).collect();
    let users = program.users.iter().filter(|&&(used, _)| used == site).map(|&(_, test)| test).collect();
    Mentions { users, writers: Some(writers).filter(|writers| writers.is_empty() || site.is_multiple_of(2)) }
}

fn trace(program: &Program, sight: Sight) -> Trace {
    let mut cells = Cells::default();
    let mut pass = |loaded: &[usize]| {
        let mut pass = Pass { totals: counted(loaded.iter().copied()), ..Pass::default() };
        for (test, steps) in program.tests.iter().enumerate() {
            let (before, mut run) = (cells, Run::plain(&[]));
            run.test(steps, &mut cells);
            let hits = counted(run.hits.iter().map(|&(site, _)| site));
            let unchanged = counted(run.hits.iter().filter(|(_, changes)| !changes).map(|&(site, _)| site));
            pass.totals.extend(&hits);
            pass.unchanged.extend(&unchanged);
            let duration = program.suite_time / program.tests.len() as u32;
            pass.tests.push(TracedTest {
                entered: None,
                key: key(test),
                duration,
                hits,
                unchanged,
                left: left(sight, &before, &cells),
            });
        }
        pass
    };
    Trace {
        cold: pass(&program.load_time_sites),
        warm: pass(&[]),
        duration: program.suite_time,
        imitated: program.load_time_sites.iter().copied().step_by(2).collect(),
        audiences: program.with_audience.iter().map(|&site| audience(program, site)).collect(),
        ..Trace::default()
    }
}

impl Host for Process<'_> {
    fn reset(&mut self, reset: Reset) -> Result<()> {
        self.cells = if reset == Reset::Files { self.cells } else { Cells::default() };
        Ok(())
    }

    fn compile(&mut self, _: usize) -> Result<Compiled> {
        Ok(Compiled::Ready)
    }

    fn run(&mut self, trial: &Trial, concurrency: Concurrency) -> Result<Ran> {
        let (program, sight, is_warm) = (self.program, self.setup.sight, trial.isolation == Isolation::Warm);
        let listed = match trial.tests {
            Tests::Listed(keys) => keys.iter().map(|key| key.0.parse().unwrap()).collect(),
            Tests::Suite => Vec::from_iter(0..program.tests.len()),
        };
        let loaded_with = if is_warm { &[] } else { trial.mutants };
        let is_port_taken =
            self.setup.workers > 1 && concurrency == Concurrency::Together && self.chance.u8(..4) == 0;
        let (stops_loops, chance) = (trial.most_iterations.is_some(), Some(&mut self.chance));
        let mut run = Run { loaded_with, stops_loops, is_port_taken, chance, ..Run::plain(trial.mutants) };
        // An imitation may report hits, and still miss what the mutant does at load time.
        let is_imitated = |site: &usize| trial.purpose == Purpose::Search && site.is_multiple_of(4);
        let loaded = program.load_time_sites.iter().filter(|site| !is_warm || is_imitated(site));
        run.hits.extend(loaded.map(|&site| (site, true)));
        let mut cells = if is_warm { self.cells } else { Cells::default() };
        let (mut tests, mut state, mut outcome) = (Vec::new(), State::default(), None);
        for test in listed {
            let (before, name) = (cells, test.to_string());
            let failed = |output: &str| {
                let failure = Failure { key: Some(key(test)), name: name.clone(), output: output.into() };
                (!trial.flaky.contains(&name)).then_some(Outcome::Failed(failure))
            };
            tests.push(key(test));
            outcome = match run.test(&program.tests[test], &mut cells) {
                End::Passed => None,
                End::Failed => failed(""),
                End::LostThePort => failed("already in use"),
                End::Looped => Some(Outcome::Looped),
                End::Endless => Some(Outcome::OutOfTime { busy: true }),
            };
            if outcome.is_some() {
                break;
            }
            state.left.extend(
                Some((key(test), left(sight, &before, &cells))).filter(|(_, left)| *left != Left::Nothing),
            );
        }
        let hits =
            counted(run.hits.iter().map(|&(site, _)| site).filter(|site| trial.mutants.contains(site)));
        let outcome = (self.setup.fault)(trial)?.or(outcome).unwrap_or(Outcome::Passed(hits));
        let is_kept = is_warm && (trial.purpose == Purpose::Prepare || sight != Sight::Undoes);
        (state.is_exact, state.is_compared) = (true, true);
        state.has_filled_memory = outcome == Outcome::Looped;
        state.is_undone = !is_kept || left(sight, &self.cells, &cells) == Left::Nothing;
        self.cells = if is_kept { cells } else { self.cells };
        self.tests_run += tests.len();
        Ok(Ran { outcome, tests, setting: Setting::of(trial.isolation), state, entered: None })
    }

    fn take_restart(&mut self) -> bool {
        false
    }
}

/// Each function has two sites.
pub fn judge(program: &Program, setup: Setup) -> Results {
    let mutants: Vec<Mutant> =
        (0..program.sites).map(|site| mutant(site, &format!("f{}", site / 2))).collect();
    let traced = Trace { duration: program.suite_time * setup.trace_factor, ..trace(program, setup.sight) };
    let coverage = Coverage::of(&[traced], program.sites);
    let runtime = Runtime {
        worker_memory: 1,
        rewinds_quickly: setup.sight == Sight::Undoes,
        repeats_first_uses: setup.sight == Sight::Undoes,
        caches: &[],
        family: |key| &key.0,
        name: |key| key.0.clone(),
        is_the_tests_own: |_| true,
    };
    let mut facts = Facts {
        mutants: &Vec::from_iter(&mutants),
        placements: vec![Placement::Woven; program.sites],
        ranks: Vec::from_iter(0..program.sites as u64),
        coverage: &coverage,
        runtime,
        confirm: setup.confirm,
        clock: Clock::USUAL,
        leave_out: None,
        mentions: program.load_time_sites.iter().map(|&site| (site, mentions(program, site))).collect(),
        learnt: Learnt::default(),
    };
    let mut planner = Planner::new(&mut facts, &Vec::from_iter(0..program.sites), setup.workers, 0);
    let (mut random, mut results, mut now) = (Rng::with_seed(setup.seed), Results::default(), Duration::ZERO);
    let worker = |_| {
        let process =
            Process { program, setup, cells: Cells::default(), chance: random.fork(), tests_run: 0 };
        (process, Position::new(&coverage, runtime.rewinds_quickly), None)
    };
    let mut workers: Vec<_> = (0..setup.workers).map(worker).collect();
    let mut filling: Vec<usize> = Vec::new();
    loop {
        for (number, (.., order)) in workers.iter_mut().enumerate().filter(|(_, (.., order))| order.is_none())
        {
            *order = planner.next(number);
        }
        for event in planner.take_events() {
            if let Event::Ended(mutant, ending) = event {
                results.endings.insert(mutant, ending);
            }
        }
        let busy = Vec::from_iter((0..workers.len()).filter(|&number| workers[number].2.is_some()));
        let orders = workers.iter().filter_map(|(.., order)| Some(&order.as_ref()?.request));
        let races =
            Vec::from_iter(orders.filter(|request| request.is_plain).map(|request| request.mutants[0]));
        assert!(
            races.iter().filter(|race| filling.contains(race)).count() <= 1,
            "two races fill the memory at once"
        );
        if !planner.unstarted.is_empty() {
            results.early_races = results.early_races.max(races.len());
        }
        let Some(number) = random.choice(busy) else { break };
        let (process, position, order) = &mut workers[number];
        let (order, before) = (order.take().unwrap(), process.tests_run);
        let time_since = |process: &Process| coverage.tests[0].duration * (process.tests_run - before) as u32;
        let (early, preparation) = (position.prepare(process, &order), time_since(process));
        let reply = early.transpose().unwrap_or_else(|| position.run(process, &order));
        let reply = reply.unwrap_or_else(|error| Reply::Declined(error.message));
        if matches!(&reply, Reply::Ran(ran) if ran.state.has_filled_memory) {
            filling.extend(order.request.mutants.first().filter(|_| order.request.mutants.len() == 1));
        }
        results.trials += 1;
        results.suites += usize::from(order.request.start == Start::Suite);
        assert!(results.trials < 100_000, "the planner does not end: {order:?}");
        now += time_since(process) / setup.workers as u32;
        planner.record(number, Answer { reply, duration: time_since(process), preparation });
        results.estimates.push((now, planner.time_left()));
    }
    assert!(
        planner.is_done() && results.endings.len() == program.sites,
        "the planner stops early: {results:?}"
    );
    let tests_run = workers.iter().map(|(process, ..)| process.tests_run).sum();
    Results { flaky: facts.learnt.trust.flaky(), tests_run, ..results }
}
