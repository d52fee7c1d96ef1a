//! What stands between the engines and the user's view of a run. It notes each verdict, so that a run which is stopped can
//! report what it knows, and it adds each mutant's standing in a branch.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use mutandis_core::observer::Observer;
use mutandis_core::{Judgement, Mutant, MutantId, Standing};
use mutandis_engine::Judgements;

pub struct Notes<'a> {
    observer: &'a dyn Observer,
    shows_verdicts: bool,
    verdicts: Mutex<HashMap<MutantId, Judgement>>,
    standings: Mutex<HashMap<MutantId, Standing>>,
    /// Why the merge base could not be judged.
    pub base_failure: OnceLock<String>,
}

impl<'a> Notes<'a> {
    pub fn new(observer: &'a dyn Observer) -> Self {
        let (verdicts, standings, base_failure) = Default::default();
        Self { observer, shows_verdicts: true, verdicts, standings, base_failure }
    }

    /// For another version of the project, whose verdicts would pass for the project's own.
    pub fn without_verdicts(observer: &'a dyn Observer) -> Self {
        Self { shows_verdicts: false, ..Self::new(observer) }
    }

    pub fn set_standings(&self, standings: impl IntoIterator<Item = (MutantId, Standing)>) {
        self.standings.lock().unwrap().extend(standings);
    }

    fn standing(&self, mutant: &Mutant) -> Option<Standing> {
        self.standings.lock().unwrap().get(&mutant.id).copied()
    }

    /// The indices of those of `mutants` that have verdicts, and the verdicts.
    pub fn so_far(&self, mutants: &[&Mutant]) -> (Vec<usize>, Judgements) {
        let mut verdicts = self.verdicts.lock().unwrap();
        let judged = |at: usize| Some((at, Some(verdicts.remove(&mutants[at].id)?)));
        let (chosen, of_mutants) = (0..mutants.len()).filter_map(judged).unzip();
        (chosen, Judgements { of_mutants, ..Judgements::default() })
    }
}

impl Observer for Notes<'_> {
    fn step(&self, what: &str) {
        self.observer.step(what);
    }

    fn note(&self, text: &str) {
        if self.shows_verdicts {
            self.observer.note(text);
        }
    }

    fn planned(&self, count: usize, estimate: Duration) {
        if self.shows_verdicts {
            self.observer.planned(count, estimate);
        }
    }

    fn time_left(&self, estimate: Duration) {
        if self.shows_verdicts {
            self.observer.time_left(estimate);
        }
    }

    fn provisional(&self, mutant: &Mutant) {
        if self.shows_verdicts && self.standing(mutant) != Some(Standing::Untouched) {
            self.observer.provisional(mutant);
        }
    }

    fn judged(&self, mutant: &Mutant, judgement: &Judgement) {
        if self.shows_verdicts {
            let judgement = Judgement { standing: self.standing(mutant), ..judgement.clone() };
            self.observer.judged(mutant, &judgement);
            self.verdicts.lock().unwrap().insert(mutant.id.clone(), judgement);
        }
    }
}
