//! The planner decides which trial each worker runs next. It has no I/O, no clock and no lock.
//!
//! Searches come first, in whatever state a worker is in. A proof or a check needs the state in which the suite starts its
//! tests, so those wait for a sweep: a worker then runs the suite's leavers in order, and does each trial at its depth.
//! What is left at the end shares runs of the whole suite.

mod blame;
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
mod search;
mod shared_run;
#[cfg(test)]
mod simulator;
mod survivors;
mod sweep;
#[cfg(test)]
mod tests;
mod trust;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::time::Duration;

use mutandis_core::backend::Placement;

pub use self::case::Ending;
use self::case::{Case, Progress};
use self::estimate::Estimate;
use self::facts::Facts;
use self::groups::{Survivor, Survivors};
use self::request::{Answer, Order, Patience, Reply, Request, Start};
use self::shared_run::SharedRun;
use self::sweep::{Place, Sweep, Sweeper};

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

#[derive(Default)]
struct Worker {
    task: Option<Task>,
    /// Its trial in progress, and how many groups of tests were left out of the suite when that began.
    request: Option<(Request, usize)>,
    sweeper: Sweeper,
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
    sweep: Sweep,
    racing: VecDeque<usize>,
    waiting: VecDeque<usize>,
    survivors: Survivors,
    shared_runs: VecDeque<Vec<usize>>,
    /// The tests that have caught a mutant in a shared run.
    late_killers: BTreeSet<usize>,
    /// Whether the suite's time is known well enough for a race.
    is_timed: bool,
    /// The cases whose next trial is the unmutated suite, which another worker is running already.
    awaiting_the_suite: Vec<usize>,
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
        // A plain run of the suite is worth its time if that is less than a race's, or than what it takes off each race.
        let (traced, clock) = (facts.coverage.suite_time, facts.clock);
        let plain = traced.saturating_sub(facts.coverage.overhead);
        let worth = clock.limit(traced).saturating_sub(clock.limit(plain)).max(clock.allowance);
        let is_timed = facts.learnt.plain_time.is_some() || plain > worth;
        Self {
            facts,
            workers: (0..busy_workers + waiting_workers).map(|_| Worker::default()).collect(),
            busy_workers,
            cases: HashMap::new(),
            unstarted: unstarted.into(),
            ready: VecDeque::new(),
            sweep: Sweep::new(),
            racing: VecDeque::new(),
            waiting: VecDeque::new(),
            survivors: Survivors::new(),
            shared_runs: VecDeque::new(),
            late_killers: BTreeSet::new(),
            is_timed,
            awaiting_the_suite: Vec::new(),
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
        state.sweeper.note(Place::of(&request, self.facts), &answer);
        // The suite may have failed in a test that it no longer has.
        if request.start == Start::Suite && gaps != self.facts.gaps() {
            state.task = Some(task);
            return;
        }
        self.note_passes(&request, &answer.reply);
        if request.is_the_unmutated_suite() && (answer.reply.has_passed() || matches!(task, Task::Timing)) {
            let time = if answer.reply.has_passed() { answer.duration } else { self.facts.suite_time() };
            self.facts.learnt.plain_time.get_or_insert(time);
            self.is_timed = true;
        }
        if matches!(task, Task::Shared(_)) {
            self.estimate.note_shared_trial(&request, &answer);
        }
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
            Task::Timing => {}
        }
        if request.is_the_unmutated_suite() {
            for mutant in std::mem::take(&mut self.awaiting_the_suite) {
                let (case, expected) = self.cases.get_mut(&mutant).expect("a waiting mutant has a case");
                self.estimate.settle(mutant, std::mem::take(expected), Duration::ZERO, self.facts);
                let progress = case.reconsider(self.facts);
                self.place(mutant, progress, None);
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
            && self.awaiting_the_suite.is_empty()
            && self.sweep.is_empty()
            && self.survivors.is_empty()
    }

    pub fn has_waiting_trials(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn time_left(&self) -> Duration {
        let ((mut work, coming), mut running) = (self.estimate.left(), 0.0);
        let mut planned: HashSet<&usize> = self.shared_runs.iter().flatten().collect();
        // A trial in progress is half done, on average.
        for task in
            self.workers.iter().filter(|worker| worker.request.is_some()).flat_map(|worker| &worker.task)
        {
            match task {
                Task::Case(mutant) => work = work.saturating_sub(self.cases[mutant].1 / 2),
                Task::Shared(run) => {
                    planned.extend(&run.members);
                    running += 0.5;
                }
                Task::Timing => {}
            }
        }
        planned.retain(|mutant| self.survivors.contains_key(mutant));
        let unplanned = coming + self.survivors.len() - planned.len();
        let runs =
            if self.is_affordable(unplanned) { unplanned } else { unplanned.min(2 * unplanned.isqrt()) };
        let suites =
            self.estimate.shared_run(self.facts).mul_f64((runs + self.shared_runs.len()) as f64 + running);
        (work + suites) / self.busy_workers as u32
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

    /// A race needs the time limit. Two that fill the memory would add up their peaks, so they take turns. Races take at most
    /// half of the workers while any mutant is still to begin, since those give their verdicts far sooner.
    fn may_race(&self, mutant: usize) -> bool {
        let was_set_aside = |mutant: usize| self.facts.placements[mutant] == Placement::Woven;
        let plain = self.workers.iter().enumerate().filter_map(|(number, worker)| match worker.task {
            Some(Task::Case(other)) if self.cases[&other].0.is_plain() => Some((number, other)),
            _ => None,
        });
        let races =
            plain.clone().filter(|&(worker, other)| worker < self.busy_workers && was_set_aside(other));
        let has_room =
            self.unstarted.is_empty() || !was_set_aside(mutant) || 2 * races.count() < self.busy_workers;
        let fills_memory = |mutant: usize| self.cases[&mutant].0.fills_memory;
        self.is_timed
            && has_room
            && !(fills_memory(mutant) && { plain }.any(|(_, other)| fills_memory(other)))
    }

    fn runs_the_unmutated_suite(&self) -> bool {
        self.workers
            .iter()
            .flat_map(|worker| &worker.request)
            .any(|(request, _)| request.is_the_unmutated_suite())
    }

    /// Trials that race the clock are long, so they start early and overlap the rest.
    fn find_task(&mut self, worker: usize) -> Option<Task> {
        let has_the_limit = self.is_timed;
        if worker >= self.busy_workers {
            return has_the_limit.then(|| self.waiting.pop_front().map(Task::Case)).flatten();
        }
        loop {
            if let Some(mutant) = self.workers[worker].sweeper.next(&mut self.sweep) {
                return Some(Task::Case(mutant));
            }
            if !self.is_timed
                && self.racing.len() + self.waiting.len() > 0
                && !self.runs_the_unmutated_suite()
            {
                return Some(Task::Timing);
            }
            let racing = self
                .racing
                .iter()
                .position(|&mutant| self.may_race(mutant))
                .and_then(|at| self.racing.remove(at));
            if let Some(mutant) = racing.or_else(|| self.ready.pop_front()) {
                return Some(Task::Case(mutant));
            }
            let sweeper = &mut self.workers[worker].sweeper;
            if !self.sweep.is_empty() && (sweeper.is_due() || self.unstarted.is_empty()) {
                sweeper.start(&self.sweep, self.unstarted.is_empty());
            } else if let Some(mutant) = self.unstarted.pop_front() {
                let is_at_the_beginning = self.facts.runtime.rewinds_quickly || sweeper.is_at(0);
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
                let is_unproved = !self.facts.learnt.trust.suite_has_passed;
                if request.is_the_unmutated_suite() && is_unproved && self.runs_the_unmutated_suite() {
                    return self.awaiting_the_suite.push(mutant);
                }
                let is_racing = request.patience == Patience::Full && !self.may_race(mutant);
                let only_waits = self.cases[&mutant].0.only_waits();
                // A proof's trials follow each other on one worker, and no other trial may disturb a sweep.
                let stays = |&(worker, before): &(usize, &Request)| match request.start.depth() {
                    Some(depth) => self.workers[worker].sweeper.is_at(depth),
                    None if (before.start, before.patience) == (request.start, request.patience) => true,
                    None => {
                        !(self.workers[worker].sweeper.is_sweeping || only_waits || is_racing)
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
                let has_passed = self.cases[&mutant].0.has_passed_its_tests(self.facts);
                self.events.extend(has_passed.then_some(Event::Provisional(mutant)));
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
}
