//! Which trials write to the real file system outside their copy, and so must run with no other trial beside them.
//!
//! This matters only where the workers have no private views. A wrong guess costs time and never a verdict: a trial that
//! wants to write while others are running is held back, and then runs again alone.

use std::collections::HashSet;
use std::sync::Mutex;

use mutandis_core::sandbox::OutsideUse;
use mutandis_core::worker::{Outcome, Ran, TestKey, Tests, Trace, Trial};

#[derive(Default)]
pub struct OutsideWriters(Mutex<Known>);

#[derive(Default)]
struct Known {
    suite: bool,
    /// What the trace did.
    traced: OutsideUse,
    /// Tests that ran in a trial which wrote outside, and that have not passed since in one which did not.
    suspects: HashSet<TestKey>,
    /// Tests that failed when they were held back. They may write only the first time in a process.
    certain: HashSet<TestKey>,
    /// Mutants that led a trial outside.
    mutants: HashSet<usize>,
}

impl OutsideWriters {
    pub fn saw_trace(&self, trace: &Trace, outside: &OutsideUse) {
        let outside = trace.outside.as_ref().unwrap_or(outside);
        if outside.wrote.is_some() {
            let mut known = self.0.lock().unwrap();
            (known.suite, known.traced) = (true, outside.clone());
            known.suspects.extend(trace.cold.tests.iter().map(|test| test.key.clone()));
        }
    }

    pub fn note(&self) -> Option<String> {
        self.0.lock().unwrap().traced.note()
    }

    pub fn may_write(&self, trial: &Trial) -> bool {
        let known = self.0.lock().unwrap();
        trial.mutants.iter().any(|mutant| known.mutants.contains(mutant))
            || match trial.tests {
                Tests::Suite => known.suite,
                Tests::Listed(tests) => {
                    tests.iter().any(|test| known.suspects.contains(test) || known.certain.contains(test))
                }
            }
    }

    pub fn saw_trial(&self, trial: &Trial, ran: Option<&Ran>, outside: &OutsideUse) {
        let mut known = self.0.lock().unwrap();
        let begun = ran.map_or(&[][..], |ran| &ran.tests);
        let has_passed = ran.is_some_and(|ran| matches!(ran.outcome, Outcome::Passed(_)));
        let passed = if has_passed { begun } else { &begun[..begun.len().saturating_sub(1)] };
        if outside.was_held_back {
            known.mutants.extend(trial.mutants);
            known.suite |= trial.mutants.is_empty();
            // Where the unmutated suite writes nothing outside, only a mutant can have led the test there.
            if known.suite {
                known.suspects.extend(begun.iter().cloned());
                known.certain.extend(begun[passed.len()..].iter().cloned());
            }
        } else if outside.wrote.is_none() {
            for test in passed {
                known.suspects.remove(test);
            }
        }
    }
}
