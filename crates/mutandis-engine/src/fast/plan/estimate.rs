//! How long the trials will still take.
//!
//! Each mutant starts with a guess from the baseline. The mutants that have begun show how far off those guesses are, and
//! how many survive to the whole suite. Mutants that need loading are counted apart, since they cost so much more. So are the
//! races against the clock: one function often has many, which say little about the rest of the code.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mutandis_core::Mutant;
use mutandis_core::backend::Placement;

use super::check::TRIAL_OVERHEAD;
use super::facts::Facts;
use super::request::{Answer, Patience, Request, Start};
use super::search::SEARCH_SHARE;

/// The guesses count for as much as this many mutants that have been measured.
const WEIGHT_OF_THE_GUESS: f64 = 3.0;
const LOADING: Duration = Duration::from_millis(200);
const COMPILE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Estimate {
    kinds: [Kind; 2],
    /// The guess for each mutant that has not begun. A later one would differ, once the suite has been timed.
    guesses: HashMap<usize, f64>,
    /// The time of all shared runs so far, with the searches after those that failed.
    shared_time: Duration,
    shared_passes: u32,
    races: Races,
}

#[derive(Default)]
struct Races {
    /// The mutants whose next trial is one.
    pending: HashSet<usize>,
    /// The file and the name of each function that has had one.
    functions: HashSet<(String, String)>,
    mutants: HashSet<usize>,
    spent: f64,
    owed: f64,
}

/// All times are in seconds of one worker.
#[derive(Default)]
struct Kind {
    count: f64,
    guessed: f64,
    begun: f64,
    guessed_for_begun: f64,
    /// What those have taken, and what their next trials are expected to take.
    spent: f64,
    owed: f64,
    survivors: f64,
}

impl Estimate {
    fn kind(&mut self, mutant: usize, facts: &Facts) -> &mut Kind {
        &mut self.kinds[usize::from(facts.needs_loading(mutant) && !facts.is_uncovered(mutant))]
    }

    pub fn add(&mut self, mutant: usize, facts: &Facts) {
        let guess = *self.guesses.entry(mutant).or_insert_with(|| guess(mutant, facts));
        let kind = self.kind(mutant, facts);
        (kind.count, kind.guessed) = (kind.count + 1.0, kind.guessed + guess);
    }

    pub fn begin(&mut self, mutant: usize, facts: &Facts) {
        let guess = self.guesses.remove(&mutant).unwrap_or_default();
        let kind = self.kind(mutant, facts);
        (kind.begun, kind.guessed_for_begun) = (kind.begun + 1.0, kind.guessed_for_begun + guess);
    }

    /// Gives the time that it expects for the request, for `settle`.
    pub fn owe(&mut self, mutant: usize, request: &Request, facts: &Facts) -> Duration {
        let is_a_race = request.patience == Patience::Full && facts.placements[mutant] == Placement::Woven;
        let expected = match request.start {
            _ if is_a_race && !request.mutants.is_empty() => facts.order(request.clone()).clock,
            Start::Suite => facts.likely_suite_time(),
            _ => facts.coverage.time(&request.tests) + TRIAL_OVERHEAD,
        };
        if is_a_race {
            let Mutant { file, function, .. } = facts.mutants[mutant];
            self.races.functions.insert((file.clone(), function.clone()));
            self.races.mutants.insert(mutant);
            self.races.pending.insert(mutant);
            self.races.owed += expected.as_secs_f64();
        } else {
            self.kind(mutant, facts).owed += expected.as_secs_f64();
        }
        expected
    }

    pub fn settle(&mut self, mutant: usize, expected: Duration, spent: Duration, facts: &Facts) {
        let (owed, total) = if self.races.pending.remove(&mutant) {
            (&mut self.races.owed, &mut self.races.spent)
        } else {
            let kind = self.kind(mutant, facts);
            (&mut kind.owed, &mut kind.spent)
        };
        (*owed, *total) = (*owed - expected.as_secs_f64(), *total + spent.as_secs_f64());
    }

    pub fn survive(&mut self, mutant: usize, facts: &Facts) {
        self.kind(mutant, facts).survivors += 1.0;
    }

    pub fn note_shared_trial(&mut self, request: &Request, answer: &Answer) {
        self.shared_time += answer.duration;
        self.shared_passes += u32::from(answer.reply.has_passed() && request.start == Start::Suite);
    }

    /// How long it takes until one more shared run has passed.
    pub fn shared_run(&self, facts: &Facts) -> Duration {
        (self.shared_time + facts.likely_suite_time()) / (self.shared_passes + 1)
    }

    /// The work that is left for all workers, apart from shared runs, and the survivors that are still to come.
    pub fn left(&self) -> (Duration, usize) {
        let (mut seconds, mut survivors) = (self.races_left(), 0.0);
        for kind in self.kinds.iter().filter(|kind| kind.count > 0.0) {
            let prior = WEIGHT_OF_THE_GUESS * kind.guessed / kind.count + f64::MIN_POSITIVE;
            let scale = (kind.spent + kind.owed + prior) / (kind.guessed_for_begun + prior);
            seconds += kind.owed + (kind.guessed - kind.guessed_for_begun) * scale;
            survivors += (kind.count - kind.begun) * kind.survivors / (kind.begun + WEIGHT_OF_THE_GUESS);
        }
        (Duration::try_from_secs_f64(seconds).unwrap_or_default(), survivors.round() as usize)
    }

    /// The mutants that are still to come get one race for each function that has had any, in proportion.
    fn races_left(&self) -> f64 {
        let (Races { functions, mutants, spent, owed, .. }, [kind, _]) = (&self.races, &self.kinds);
        let coming = functions.len() as f64 * (kind.count - kind.begun) / (kind.begun + WEIGHT_OF_THE_GUESS);
        owed + coming * (spent + owed) / mutants.len().max(1) as f64
    }
}

fn guess(mutant: usize, facts: &Facts) -> f64 {
    let coverage = facts.coverage;
    let loaded = || {
        coverage.audience(mutant).map_or(facts.likely_suite_time(), |tests| coverage.time(tests) + LOADING)
    };
    let guess = match () {
        () if facts.is_uncovered(mutant) => Duration::ZERO,
        () if facts.placements[mutant] != Placement::Woven => loaded() / 2 + COMPILE,
        () if !facts.coverage.changes_a_value(mutant) => Duration::ZERO,
        // A search gets a part of that time, and most searches end early.
        () if facts.needs_loading(mutant) => loaded() / SEARCH_SHARE / 4,
        () => facts.coverage.time(facts.coverage.changing(mutant)) / 4 + TRIAL_OVERHEAD * 2,
    };
    guess.as_secs_f64()
}
