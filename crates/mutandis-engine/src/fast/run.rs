//! The runner: a thread for each worker, which asks the planner for a trial, runs it, and reports back.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use mutandis_core::process::check_interrupt;
use mutandis_core::{Error, Result};

use super::plan::position::Position;
use super::plan::request::{Answer, Reply};
use super::plan::{Event, Planner};
use super::worker::{Shared, Worker};

/// Hears of each event, with the planner as it is then. It is called with no event whenever the time left may have changed.
pub type Listener<'l> = &'l mut (dyn FnMut(Option<Event>, &Planner) -> Result<()> + Send);

struct Board<'b, 'p, 'a> {
    planner: Planner<'p, 'a>,
    listener: Listener<'b>,
    error: Option<Error>,
}

/// `waiting_workers` more are opened if tests that only wait need them.
pub fn run<'w>(
    planner: Planner,
    shared: Shared<'w>,
    workers: &mut [Worker<'w>],
    waiting_workers: usize,
    listener: Listener,
) -> Result<()> {
    let (coverage, rewinds_quickly) = (planner.facts.coverage, planner.facts.runtime.rewinds_quickly);
    let board = Mutex::new(Board { planner, listener, error: None });
    // The workers that only wait are woken apart from the others, and seldom.
    let (changed, busy_workers) = ([Condvar::new(), Condvar::new()], workers.len());
    let work = |number: usize, mut worker: Option<&mut Worker<'w>>| {
        let (mut position, mut opened) = (Position::new(coverage, rewinds_quickly), None);
        let _alarm = Alarm(&board);
        let mut locked = board.lock().unwrap();
        while locked.error.is_none() {
            let order = locked.planner.next(number);
            let told = locked.tell();
            locked.error = told.and_then(|()| check_interrupt()).err();
            if locked.planner.has_waiting_trials() {
                changed[1].notify_all();
            }
            let Some(order) = order else {
                if locked.planner.is_done() {
                    break;
                }
                // Looking again now and then keeps the time left on the screen during a long trial.
                locked = changed[usize::from(number >= busy_workers)]
                    .wait_timeout(locked, Duration::from_secs(1))
                    .unwrap()
                    .0;
                continue;
            };
            drop(locked);
            let answer = check_interrupt().and_then(|()| match (&mut worker, &mut opened) {
                (Some(worker), _) => worker.carry_out(&mut position, &order),
                (None, Some(worker)) => Worker::carry_out(worker, &mut position, &order),
                (None, None) => match Worker::open(shared) {
                    Err(error) if !error.is_final() => Ok(Answer {
                        reply: Reply::Declined(error.message),
                        duration: Duration::ZERO,
                        preparation: Duration::ZERO,
                    }),
                    worker => opened.insert(worker?).carry_out(&mut position, &order),
                },
            });
            locked = board.lock().unwrap();
            match answer {
                Ok(answer) => locked.planner.record(number, answer),
                Err(error) => drop(locked.error.get_or_insert(error)),
            }
            changed[0].notify_all();
        }
        drop(locked);
        changed.iter().for_each(Condvar::notify_all);
    };
    std::thread::scope(|scope| {
        let all = workers.iter_mut().map(Some).chain((0..waiting_workers).map(|_| None));
        for (number, worker) in all.enumerate() {
            let work = &work;
            scope.spawn(move || work(number, worker));
        }
    });
    board.into_inner().unwrap().error.map_or(Ok(()), Err)
}

/// Stops the other threads if its own panics, since they would wait for its trial for ever.
struct Alarm<'m, 'b, 'p, 'a>(&'m Mutex<Board<'b, 'p, 'a>>);

impl Drop for Alarm<'_, '_, '_, '_> {
    fn drop(&mut self) {
        if let (true, Ok(mut board)) = (std::thread::panicking(), self.0.lock()) {
            board.error = Some(Error::internal("a worker thread panicked"));
        }
    }
}

impl Board<'_, '_, '_> {
    fn tell(&mut self) -> Result<()> {
        let events = self.planner.take_events().into_iter().map(Some);
        events.chain([None]).try_for_each(|event| (self.listener)(event, &self.planner))
    }
}
