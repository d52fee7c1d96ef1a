//! What is done around every trial: timing it, noting what a failure rests on, and ruling out a full disk.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use mutandis_core::error::mentions_a_full_disk;
use mutandis_core::worker::{Compiled, Outcome, Ran, Tests, Trace, Trial, Worker};
use mutandis_core::{Error, Result};

use super::timings::Timings;
use crate::reuse::ledger::Proof;
use crate::workspace::Workspace;

/// For each mutant that has no verdict yet, what its trials have shown, and whether the whole suite has failed.
#[derive(Default)]
pub struct Proofs(Mutex<HashMap<usize, (Proof, bool)>>);

impl Proofs {
    pub fn take(&self, mutant: usize) -> Option<Proof> {
        self.0.lock().unwrap().remove(&mutant).map(|(proof, _)| proof)
    }

    /// In a warm process, an earlier trial may have filled a cache that the last one used. And a test that has failed
    /// in the suite may need what ran before it, even if it then fails alone too.
    fn add(&self, mutant: usize, ran: &Ran, forks: bool, is_suite: bool) {
        let mut proofs = self.0.lock().unwrap();
        if forks && proofs.get(&mutant).is_some_and(|(_, had_suite)| !had_suite) {
            proofs.remove(&mutant);
        }
        let (proof, had_suite) = proofs
            .entry(mutant)
            .or_insert((Proof { killer: None, entered: Some(Default::default()) }, false));
        *had_suite |= is_suite;
        let both = proof.entered.take().zip(ran.entered.as_ref());
        proof.entered = both.map(|(before, now)| before.slots().chain(now.slots()).collect());
        proof.killer = match &ran.outcome {
            Outcome::Failed(failure) if failure.key.is_some() => failure.key.clone(),
            _ => ran.tests.last().cloned(),
        };
    }
}

pub struct Witness<'a> {
    pub worker: Box<dyn Worker + 'a>,
    pub workspace: &'a Workspace,
    pub home: std::path::PathBuf,
    pub proofs: &'a Proofs,
    pub timings: &'a Timings<'a>,
    pub forks: bool,
}

impl Worker for Witness<'_> {
    fn trace(&mut self) -> Result<Trace> {
        let (started, trace) = (Instant::now(), self.worker.trace()?);
        self.timings.add(started, "trace", "", trace.cold.tests.len(), &[]);
        self.workspace.check_room().map(|()| trace)
    }

    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        let (started, compiled) = (Instant::now(), self.worker.compile(mutant)?);
        self.timings.add(started, "compile", "", 0, &[mutant]);
        self.workspace.check_room().map(|()| compiled)
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        let (started, ran) = (Instant::now(), self.worker.run(trial)?);
        self.timings.trial(started, trial, &ran);
        match (&ran.outcome, trial.mutants) {
            (Outcome::Passed(_), _) => return Ok(ran),
            (Outcome::Failed(failure), []) if mentions_a_full_disk(&failure.output) => {
                return Err(Error::full(&self.home));
            }
            (_, &[mutant]) => self.proofs.add(mutant, &ran, self.forks, matches!(trial.tests, Tests::Suite)),
            _ => {}
        }
        self.workspace.check_room().map(|()| ran)
    }

    fn take_stray_files(&mut self) -> bool {
        self.worker.take_stray_files()
    }

    fn recycle(&mut self) {
        self.worker.recycle();
    }
}
