//! The planner decides which trial each worker runs next. It has no I/O, no clock and no lock.
//!
//! Searches come first, in whatever state a worker is in. A proof or a check needs the state in which the suite starts its
//! tests, so those wait for a sweep: a worker then runs the suite's leavers in order, and does each trial at its depth.
//! What is left at the end shares runs of the whole suite.

mod case;
mod check;
pub mod coverage;
mod estimate;
pub mod facts;
mod groups;
mod killers;
pub mod position;
pub mod proof;
pub mod request;
mod shared_run;
#[cfg(test)]
mod simulator;
#[cfg(test)]
mod tests;
mod trust;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use mutandis_core::worker::Left;

pub use self::case::Ending;
use self::case::{Case, Progress};
use self::estimate::Estimate;
use self::facts::Facts;
use self::groups::{Survivor, Survivors};
use self::request::{Answer, Order, Patience, Reply, Request, Start};
use self::shared_run::{SharedResult, SharedRun};

/// Survivors meet the whole suite one by one if that takes no longer than this.
const AFFORDABLE: Duration = Duration::from_secs(5);
/// A worker searches for this many times as long as it takes to prepare a sweep's starts, before it sweeps again.
const SEARCH_PER_SWEEP: u32 = 10;

#[derive(Debug)]
pub enum Event {
    /// The tests that reach the mutant pass, and the whole suite is still to run.
    Provisional(usize),
    /// A later ending of the same mutant replaces this one.
    Ended(usize, Ending),
    /// The catches of the test with this name no longer count, and their mutants are judged again.
    Doubted(String),
}

enum Task {
    Case(usize),
    Shared(SharedRun),
    /// An unmutated run of the suite, which shows its time without the probes of the trace.
    Timing,
}

/// Where in a sweep a trial belongs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// Trials that are sure to leave something which cannot be undone get a pass of their own, after the others.
    is_untidy: bool,
    depth: usize,
}

impl Place {
    fn of(request: &Request, facts: &Facts) -> Option<Self> {
        let is_untidy = request.tests.iter().any(|&test| facts.coverage.tests[test].left == Left::Unknown);
        request.start.depth().map(|depth| Self { is_untidy, depth })
    }
}

#[derive(Default)]
struct Worker {
    task: Option<Task>,
    /// Its trial in progress, and how many groups of tests were left out of the suite when that began.
    request: Option<(Request, usize)>,
    /// That of its last trial at a depth, unless its warm process has lost that state since.
    position: Option<Place>,
    is_sweeping: bool,
    /// The time that it has spent on other trials since its last sweep, and on preparing the starts of that sweep.
    since_sweep: Duration,
    preparation: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    Wanted,
    Running,
    Done,
}

pub struct Planner<'p, 'a> {
    pub facts: &'p mut Facts<'a>,
    /// Those after the first `busy_workers` only run tests that wait, which take no processor.
    workers: Vec<Worker>,
    busy_workers: usize,
    /// Each with the time that its next trial is expected to take.
    cases: HashMap<usize, (Case, Duration)>,
    unstarted: VecDeque<usize>,
    /// Cases by their next trial: one that any worker can run at once, one for a sweep, one that races the clock, and one
    /// that only waits for it.
    ready: VecDeque<usize>,
    sweep: BTreeSet<(Place, u64, usize)>,
    racing: VecDeque<usize>,
    waiting: VecDeque<usize>,
    survivors: Survivors,
    shared_runs: VecDeque<Vec<usize>>,
    timing: Timing,
    /// The mutants that each test has caught, by its name.
    catches: HashMap<String, Vec<usize>>,
    estimate: Estimate,
    events: Vec<Event>,
}

impl<'p, 'a> Planner<'p, 'a> {
    pub fn new(
        facts: &'p mut Facts<'a>,
        mutants: &[usize],
        busy_workers: usize,
        waiting_workers: usize,
    ) -> Self {
        facts.learnt.trust.take_newly_doubted();
        let mut estimate = Estimate::default();
        mutants.iter().for_each(|&mutant| estimate.add(mutant, facts));
        let mut unstarted = mutants.to_vec();
        // Any test may catch a mutant that needs loading, so it waits for the killers of its neighbours to be known.
        unstarted.sort_by_key(|&mutant| {
            (facts.needs_loading(mutant) && !facts.is_uncovered(mutant), facts.ranks[mutant])
        });
        let is_timed =
            facts.learnt.plain_time.is_some() || facts.coverage.overhead <= facts.coverage.suite_time / 4;
        let worker = |_| Worker { position: Some(Place::default()), ..Worker::default() };
        Self {
            facts,
            workers: (0..busy_workers + waiting_workers).map(worker).collect(),
            busy_workers,
            cases: HashMap::new(),
            unstarted: unstarted.into(),
            ready: VecDeque::new(),
            sweep: BTreeSet::new(),
            racing: VecDeque::new(),
            waiting: VecDeque::new(),
            survivors: Survivors::new(),
            shared_runs: VecDeque::new(),
            timing: if is_timed { Timing::Done } else { Timing::Wanted },
            catches: HashMap::new(),
            estimate,
            events: Vec::new(),
        }
    }

    /// Tells of a catch from an earlier run, so that the mutant is judged again if its test comes to be doubted.
    pub fn remember_catch(&mut self, mutant: usize, test: &str) {
        self.catches.entry(test.to_owned()).or_default().push(mutant);
    }

    /// The worker's next trial. If it has none now, another worker's answer may give it one.
    pub fn next(&mut self, worker: usize) -> Option<Order> {
        let task = self.workers[worker].task.take().or_else(|| self.find_task(worker))?;
        let request = match &task {
            Task::Case(mutant) => self.cases[mutant].0.request(self.facts),
            Task::Shared(run) => run.request(),
            Task::Timing => {
                Request { patience: Patience::Full, ..Request::new(Vec::new(), Start::Suite, Vec::new()) }
            }
        };
        (self.workers[worker].task, self.workers[worker].request) =
            (Some(task), Some((request.clone(), self.facts.gaps())));
        Some(self.facts.order(request))
    }

    pub fn record(&mut self, worker: usize, answer: Answer) {
        let state = &mut self.workers[worker];
        let (task, (request, gaps)) =
            state.task.take().zip(state.request.take()).expect("the worker has a trial");
        state.note(Place::of(&request, self.facts), &answer);
        // The suite may have failed in a test that it no longer has.
        if request.start == Start::Suite && gaps != self.facts.gaps() {
            state.task = Some(task);
            return;
        }
        self.note_passes(&request, &answer.reply);
        match task {
            Task::Case(mutant) => {
                let (case, expected) = self.cases.get_mut(&mutant).expect("a task has a case");
                self.estimate.settle(mutant, std::mem::take(expected), answer.duration, self.facts);
                let progress = case.record(&request, answer, self.facts);
                self.place(mutant, progress, Some((worker, &request)));
            }
            Task::Shared(mut run) => match run.record(&request, answer.reply, self.facts) {
                Some(result) => self.end_shared_run(&run.members, result),
                None => self.workers[worker].task = Some(Task::Shared(run)),
            },
            Task::Timing => {
                self.timing = Timing::Done;
                let has_passed = matches!(answer.reply, Reply::Ran(ran) if ran.outcome.has_passed());
                self.facts.learnt.plain_time =
                    Some(if has_passed { answer.duration } else { self.facts.suite_time() });
            }
        }
        for test in self.facts.learnt.trust.take_newly_doubted() {
            for mutant in self.catches.remove(&test).unwrap_or_default() {
                self.estimate.add(mutant, self.facts);
                self.unstarted.push_back(mutant);
            }
            self.events.push(Event::Doubted(test));
        }
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Whether no worker has a trial, and none will get one.
    pub fn is_done(&self) -> bool {
        self.workers.iter().all(|worker| worker.task.is_none())
            && [&self.unstarted, &self.ready, &self.racing, &self.waiting]
                .iter()
                .all(|queue| queue.is_empty())
            && self.sweep.is_empty()
            && self.survivors.is_empty()
    }

    pub fn has_waiting_trials(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn time_left(&self) -> Duration {
        let (work, coming) = self.estimate.left();
        let running =
            self.workers.iter().filter(|worker| matches!(worker.task, Some(Task::Shared(_)))).count();
        let unplanned = coming + if self.shared_runs.len() + running == 0 { self.survivors.len() } else { 0 };
        let runs =
            if self.is_affordable(unplanned) { unplanned } else { unplanned.min(3 * unplanned.isqrt()) };
        let suites =
            self.facts.suite_time().mul_f64((runs + self.shared_runs.len()) as f64 + running as f64 / 2.0);
        (work + suites) / self.busy_workers as u32
    }

    fn is_affordable(&self, survivors: usize) -> bool {
        self.facts.suite_time().mul_f64(survivors as f64 / self.busy_workers as f64) <= AFFORDABLE
    }

    fn note_passes(&mut self, request: &Request, reply: &Reply) {
        let Reply::Ran(ran) = reply else { return };
        let (trust, has_passed) = (&mut self.facts.learnt.trust, ran.outcome.has_passed());
        trust.suite_has_passed |= has_passed && request.start == Start::Suite;
        if has_passed && (request.start == Start::Suite || ran.state.is_exact && !request.is_search) {
            ran.tests
                .iter()
                .flat_map(|test| self.facts.coverage.index(test))
                .for_each(|test| trust.saw_exact_pass(test));
        }
    }

    /// Trials that race the clock are long, so they start early and overlap the rest.
    fn find_task(&mut self, worker: usize) -> Option<Task> {
        let has_the_limit = self.timing == Timing::Done;
        if worker >= self.busy_workers {
            return has_the_limit.then(|| self.waiting.pop_front().map(Task::Case)).flatten();
        }
        loop {
            if let Some(mutant) =
                self.workers[worker].is_sweeping.then(|| self.go_on_sweeping(worker)).flatten()
            {
                return Some(Task::Case(mutant));
            }
            if self.timing == Timing::Wanted && self.racing.len() + self.waiting.len() > 0 {
                self.timing = Timing::Running;
                return Some(Task::Timing);
            }
            let racing = has_the_limit.then(|| self.racing.pop_front()).flatten();
            if let Some(mutant) = racing.or_else(|| self.ready.pop_front()) {
                return Some(Task::Case(mutant));
            }
            let state = &mut self.workers[worker];
            let is_due = state.since_sweep >= state.preparation * SEARCH_PER_SWEEP;
            if !self.sweep.is_empty() && (is_due || self.unstarted.is_empty()) {
                let has_more =
                    state.position.is_some_and(|from| self.sweep.range((from, 0, 0)..).next().is_some());
                state.position.take_if(|_| !has_more || !self.unstarted.is_empty());
                (state.is_sweeping, state.since_sweep, state.preparation) =
                    (true, Duration::ZERO, Duration::ZERO);
            } else if let Some(mutant) = self.unstarted.pop_front() {
                let is_at_the_beginning = self.facts.runtime.rewinds_quickly
                    || state.position.is_some_and(|place| place.depth == 0);
                if self.begin(mutant, is_at_the_beginning) {
                    return Some(Task::Case(mutant));
                }
            } else if let Some(task) = self.next_shared_run() {
                return Some(task);
            } else {
                let is_mine = has_the_limit && self.workers.len() == self.busy_workers;
                return is_mine.then(|| self.waiting.pop_front().map(Task::Case)).flatten();
            }
        }
    }

    fn go_on_sweeping(&mut self, worker: usize) -> Option<usize> {
        let state = &mut self.workers[worker];
        let next = self.sweep.range((state.position.unwrap_or_default(), 0, 0)..).next().copied();
        state.is_sweeping = next.is_some();
        self.sweep.take(&next?).map(|(_, _, mutant)| mutant)
    }

    /// Says whether the mutant needs a trial.
    fn begin(&mut self, mutant: usize, is_at_the_beginning: bool) -> bool {
        let was_plain = self.facts.learnt.plain.contains(&mutant);
        let mut case = Case::new(mutant, was_plain);
        let progress = case.begin(is_at_the_beginning, self.facts);
        self.estimate.begin(mutant, self.facts);
        self.cases.insert(mutant, (case, Duration::ZERO));
        let is_pending = matches!(progress, Progress::Pending);
        if is_pending {
            self.expect(mutant);
        } else {
            self.place(mutant, progress, None);
        }
        is_pending
    }

    /// Counts a case's next trial in the time that is left, and gives it.
    fn expect(&mut self, mutant: usize) -> Request {
        let (case, expected) = self.cases.get_mut(&mutant).expect("a pending mutant has a case");
        let request = case.request(self.facts);
        *expected = self.estimate.owe(mutant, &request, self.facts);
        request
    }

    /// Puts a case where its next trial will be found. `last` is the worker that has just run it, and that trial.
    fn place(&mut self, mutant: usize, progress: Progress, last: Option<(usize, &Request)>) {
        match progress {
            Progress::Pending => {
                let request = self.expect(mutant);
                let is_racing = request.patience == Patience::Full && self.timing != Timing::Done;
                let only_waits = self.cases[&mutant].0.only_waits();
                // A proof's trials follow each other on one worker, and no other trial may disturb a sweep.
                let stays = |&(worker, before): &(usize, &Request)| match request.start.depth() {
                    Some(depth) => self.workers[worker].position.is_some_and(|place| place.depth == depth),
                    None if (before.start, before.patience) == (request.start, request.patience) => true,
                    None => {
                        !(self.workers[worker].is_sweeping || only_waits || is_racing)
                            && worker < self.busy_workers
                    }
                };
                match (last.filter(stays), Place::of(&request, self.facts)) {
                    (Some((worker, _)), _) => self.workers[worker].task = Some(Task::Case(mutant)),
                    (None, Some(place)) => drop(self.sweep.insert((place, self.facts.ranks[mutant], mutant))),
                    _ if only_waits => self.waiting.push_back(mutant),
                    _ if request.patience == Patience::Full => self.racing.push_back(mutant),
                    _ => self.ready.push_back(mutant),
                }
            }
            Progress::Survived(hits) => {
                self.estimate.survive(mutant, self.facts);
                self.survivors.insert(mutant, Survivor::new(hits));
                self.events.extend((!self.facts.needs_loading(mutant)).then_some(Event::Provisional(mutant)));
            }
            Progress::Ended(ending) => {
                let was_plain = self.cases.remove(&mutant).is_some_and(|(case, _)| case.is_plain());
                self.facts.learnt.plain.extend(was_plain.then_some(mutant));
                if let Ending::Judged(judgement, ..) = &ending {
                    judgement.caught_by.iter().for_each(|test| self.remember_catch(mutant, test));
                }
                self.events.push(Event::Ended(mutant, ending));
            }
        }
    }

    /// Shared runs are planned once no quick trial can add another survivor, and again when all have run.
    fn next_shared_run(&mut self) -> Option<Task> {
        let may_change_the_plan = |worker: &Worker| match &worker.task {
            Some(Task::Case(mutant)) => !self.cases[mutant].0.is_in_its_last_round(),
            task => matches!(task, Some(Task::Shared(_))),
        };
        // Until a worker has passed the suite, a failure there may be its own, and only a proof finds that out.
        let is_untried = self.facts.leave_out.is_some() && !self.facts.learnt.trust.suite_has_passed;
        self.shared_runs.retain_mut(|members| {
            members.retain(|mutant| self.survivors.contains_key(mutant));
            !members.is_empty()
        });
        let members = if let Some(members) = self.shared_runs.pop_front() {
            members
        } else if is_untried || self.is_affordable(self.survivors.len()) {
            vec![*self.survivors.keys().next()?]
        } else if self.workers.iter().any(may_change_the_plan) {
            return None;
        } else {
            self.shared_runs = groups::plan(&self.survivors, self.facts).into();
            self.shared_runs.pop_front()?
        };
        let [mutant] = members[..] else { return Some(Task::Shared(SharedRun::new(members))) };
        self.survivors.remove(&mutant);
        self.case_of(mutant).prove_in_the_suite();
        self.expect(mutant);
        Some(Task::Case(mutant))
    }

    fn case_of(&mut self, mutant: usize) -> &mut Case {
        &mut self.cases.get_mut(&mutant).expect("a survivor has a case").0
    }

    fn end_shared_run(&mut self, members: &[usize], result: SharedResult) {
        let mut leaving = Vec::new();
        match result {
            SharedResult::Passed(hits) => {
                let hits: HashMap<usize, u64> = hits.into_iter().collect();
                for &mutant in members {
                    let Some(survivor) = self.survivors.get_mut(&mutant) else { continue };
                    let is_usual =
                        |count: &u64| [survivor.hits, self.facts.coverage.hits(mutant)].contains(count);
                    if !hits.get(&mutant).is_some_and(is_usual) {
                        survivor.miscounted_in(members.len());
                    } else if survivor.passed_in(mutant, members) {
                        leaving.push((mutant, None));
                    }
                }
            }
            SharedResult::Failed(blamed) if blamed.is_empty() => {
                let disturbed = self.survivors.iter_mut().filter(|(mutant, _)| members.contains(mutant));
                disturbed.for_each(|(_, survivor)| survivor.disturbed_in(members.len()));
            }
            SharedResult::Failed(blamed) => {
                leaving.extend(blamed.into_iter().map(|trial| (trial.0.mutants[0], Some(trial))));
                self.shared_runs.push_back(members.to_vec());
            }
        }
        for (mutant, failure) in leaving {
            if self.survivors.remove(&mutant).is_some() {
                let case = &mut self.cases.get_mut(&mutant).expect("a survivor has a case").0;
                let progress = match failure {
                    Some((request, ran)) => case.blame(&request, &ran, self.facts),
                    None => case.confirm(self.facts),
                };
                self.place(mutant, progress, None);
            }
        }
    }
}

impl Worker {
    fn note(&mut self, place: Option<Place>, answer: &Answer) {
        self.preparation += answer.preparation;
        if !self.is_sweeping {
            self.since_sweep += answer.duration - answer.preparation;
        }
        let is_undone = matches!(&answer.reply, Reply::Ran(ran) if ran.state.is_undone);
        self.position = match (self.position, place) {
            // A case's later trials at one depth take the place of its first.
            (Some(before), Some(place))
                if before.depth == place.depth && before.is_untidy < place.is_untidy && self.is_sweeping =>
            {
                Some(before)
            }
            (before, None) => before.filter(|_| is_undone),
            (_, place) => place,
        };
    }
}
