//! Sharing work among workers, and letting one of them run alone.

use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use mutandis_core::Result;
use mutandis_core::process::check_interrupt;

/// Each worker pulls the next item until none is left. Results keep the order of `items`.
/// The first error stops the pulling.
pub fn share<W: Send, T: Sync, R: Send>(
    workers: &mut [W],
    items: &[T],
    work: impl Fn(&mut W, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let pull = |worker: &mut W| {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            let result = check_interrupt().and_then(|()| work(worker, item));
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            done.push((index, result));
        }
    };
    let mut done: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = workers.iter_mut().map(|worker| scope.spawn(|| pull(worker))).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a worker thread panicked")).collect()
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concurrency {
    Together,
    /// No other trial runs meanwhile, so none can hold a port or slow the machine.
    Alone,
}

#[derive(Default)]
pub struct RunLock(RwLock<()>);

impl RunLock {
    pub fn pass<R>(&self, concurrency: Concurrency, trial: impl FnOnce() -> R) -> R {
        match concurrency {
            Concurrency::Together => self.0.read().map(|_held| trial()).expect("a trial panicked"),
            Concurrency::Alone => self.0.write().map(|_held| trial()).expect("a trial panicked"),
        }
    }
}
