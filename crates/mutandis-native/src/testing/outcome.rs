//! Running a batch, and telling the planner which of its tests began and which has failed.

use std::sync::Arc;

use mutandis_core::Result;
use mutandis_core::worker::{Failure, Outcome, Purpose};

use super::batches::{Batch, parts};
use super::command::Attempt;
use super::ending::Ending;
use super::worker::NativeWorker;
use crate::build::tool::Failed;

impl NativeWorker<'_> {
    pub(super) fn run_all(&mut self, attempt: &mut Attempt, batches: &[Batch]) -> Result<Option<Outcome>> {
        batches.iter().find_map(|batch| self.run_batch(attempt, batch).transpose()).transpose()
    }

    /// Gives the outcome that ends the trial, if the batch does not pass.
    pub(super) fn run_batch(&mut self, attempt: &mut Attempt, batch: &Batch) -> Result<Option<Outcome>> {
        let (trial, plan, asked) = (attempt.trial, Arc::clone(&self.plan), parts(batch));
        let is_asked = |failed: &&Failed| {
            asked.iter().any(|&(_, case)| case.is_none_or(|case| case == failed.failure.name))
        };
        let ending = match batch {
            Batch::Cases(index, cases) => self.run_test(attempt, *index, cases, true)?,
            Batch::ByTheTool(indices) => self.run_by_the_tool(attempt, indices)?,
            Batch::Whole(index, cases) => {
                // A proof is about its own cases, so it goes on past the failure of another.
                let is_a_proof = !cases.is_empty() && !trial.is_impatient && !trial.mutants.is_empty();
                let before = is_a_proof.then(|| self.state.files.changes().clone());
                let ending = self.run_test(attempt, *index, &[], true)?;
                let failures = attempt.failures(&ending);
                match before.filter(|_| !failures.is_empty() && !failures.iter().any(is_asked)) {
                    Some(before) => {
                        attempt.clock = trial.clock;
                        let again =
                            self.show(&before).and_then(|()| self.run_test(attempt, *index, &[], false))?;
                        if attempt.failures(&again).is_empty() { ending } else { again }
                    }
                    None => ending,
                }
            }
        };
        let indices = if asked[0].0 == plan.tests.len() {
            Vec::from_iter(0..plan.tests.len())
        } else {
            asked.iter().map(|part| part.0).collect()
        };
        // The part of the suite to name for a test and one of its cases, which may be unknown.
        let part_for = |test: Option<&str>, case: Option<&str>| {
            let named =
                indices.iter().copied().find(|&index| test.is_none_or(|test| plan.test(index).name == test));
            let Some(index) = named else { return self.key(asked[0]) };
            let cases = || plan.test(index).cases.iter().map(|case| case.name.as_str());
            let first_asked = asked.iter().find(|part| part.0 == index).and_then(|part| part.1);
            self.key((index, cases().find(|&known| Some(known) == case).or(first_asked).or(cases().next())))
        };
        let failures = attempt.failures(&ending);
        if let Some(Failed { test, failure, .. }) =
            failures.iter().copied().find(is_asked).or(failures.first().copied())
        {
            let key = part_for(Some(test), Some(&failure.name));
            attempt.begun.push(key.clone());
            return Ok(Some(Outcome::Failed(Failure { key: Some(key), ..failure.clone() })));
        }
        if let Ending::Stopped(outcome, case) = ending {
            let is_one_test = indices.iter().all(|&index| index == indices[0]);
            attempt.begun.extend(if is_one_test {
                vec![part_for(None, case.as_deref())]
            } else {
                asked.iter().map(|&part| self.key(part)).collect()
            });
            return Ok(Some(outcome));
        }
        if let Batch::Cases(..) = batch {
            attempt.begun.extend(asked.iter().map(|&part| self.key(part)));
            return Ok(None);
        }
        let mut passed = indices;
        passed.dedup();
        passed.extend((asked[0].0 == plan.tests.len()).then_some(plan.tests.len()));
        self.prepared.extend(passed.iter().filter(|_| trial.purpose == Purpose::Prepare));
        attempt.begun.extend(passed.into_iter().flat_map(|index| plan.keys_of(index)));
        Ok(None)
    }
}
