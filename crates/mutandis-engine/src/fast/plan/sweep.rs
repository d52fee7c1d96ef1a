//! The order in which a worker takes the trials that start at a depth, so that it seldom has to go back.

use std::collections::BTreeSet;
use std::time::Duration;

use mutandis_core::worker::Left;

use super::facts::Facts;
use super::request::{Answer, Reply, Request};

/// A worker spends this many times as long on other trials as on preparing a sweep's starts.
const SEARCH_PER_SWEEP: u32 = 10;

/// The mutants whose next trials start at a depth, each after its place and its rank.
pub type Sweep = BTreeSet<(Place, u64, usize)>;

/// Where in a sweep a trial belongs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Trials that are sure to leave something which cannot be undone get a pass of their own, after the others.
    is_untidy: bool,
    depth: usize,
}

impl Place {
    pub fn of(request: &Request, facts: &Facts) -> Option<Self> {
        let is_untidy = request.tests.iter().any(|&test| facts.coverage.tests[test].left == Left::Unknown);
        request.start.depth().map(|depth| Self { is_untidy, depth })
    }
}

/// Where one worker stands.
#[derive(Default)]
pub struct Sweeper {
    pub is_sweeping: bool,
    /// That of its last trial at a depth.
    place: Place,
    /// Its warm process no longer has the state of that place.
    is_lost: bool,
    /// The time that it has spent on other trials since its last sweep, and on preparing starts since that began.
    since_sweep: Duration,
    preparation: Duration,
}

impl Sweeper {
    pub fn is_at(&self, depth: usize) -> bool {
        !self.is_lost && self.place.depth == depth
    }

    pub fn is_due(&self) -> bool {
        self.since_sweep >= self.preparation * SEARCH_PER_SWEEP
    }

    /// With no other work left, a worker first finishes what lies ahead of it.
    pub fn start(&mut self, sweep: &Sweep, is_last: bool) {
        let goes_on = is_last && !self.is_lost && sweep.range((self.place, 0, 0)..).next().is_some();
        *self = Self {
            is_sweeping: true,
            place: if goes_on { self.place } else { Place::default() },
            ..Self::default()
        };
    }

    /// Takes the next mutant of its sweep, if it is in one.
    pub fn next(&mut self, sweep: &mut Sweep) -> Option<usize> {
        let next = sweep.range((self.place, 0, 0)..).next().copied().filter(|_| self.is_sweeping);
        self.is_sweeping = next.is_some();
        let (place, _, mutant) = sweep.take(&next?)?;
        self.place = place;
        Some(mutant)
    }

    /// Hears of a trial that the worker has run, and of its place if it has one.
    pub fn note(&mut self, place: Option<Place>, answer: &Answer) {
        self.preparation += answer.preparation;
        if !self.is_sweeping {
            self.since_sweep += answer.duration - answer.preparation;
            self.place = place.unwrap_or(self.place);
        }
        let is_undone = matches!(&answer.reply, Reply::Ran(ran) if ran.state.is_undone);
        self.is_lost = place.is_none() && (self.is_lost || !is_undone);
    }
}
