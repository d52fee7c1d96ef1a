//! Noting each verdict as it arrives, so that a run which is stopped can report what it knows.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use mutandis_core::observer::Observer;
use mutandis_core::{Judgement, Mutant, MutantId};
use mutandis_engine::Judgements;

pub struct Notes<'a> {
    observer: &'a dyn Observer,
    verdicts: Mutex<HashMap<MutantId, Judgement>>,
}

impl<'a> Notes<'a> {
    pub fn new(observer: &'a dyn Observer) -> Self {
        Self { observer, verdicts: Mutex::default() }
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
        self.observer.note(text);
    }

    fn planned(&self, count: usize, estimate: Duration) {
        self.observer.planned(count, estimate);
    }

    fn time_left(&self, estimate: Duration) {
        self.observer.time_left(estimate);
    }

    fn provisional(&self, mutant: &Mutant) {
        self.observer.provisional(mutant);
    }

    fn judged(&self, mutant: &Mutant, judgement: &Judgement) {
        self.verdicts.lock().unwrap().insert(mutant.id.clone(), judgement.clone());
        self.observer.judged(mutant, judgement);
    }
}
