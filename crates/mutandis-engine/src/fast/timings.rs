//! The log of how long each trial took, which shows where a run's time goes.

use std::fs::File;
use std::io::Write;
use std::time::Instant;

use mutandis_core::worker::{Outcome, Ran, Tests, Trial};
use mutandis_core::{Mutant, Result};

use crate::Job;

pub struct Timings<'a> {
    file: File,
    mutants: &'a [&'a Mutant],
}

impl<'a> Timings<'a> {
    /// Each language of a run adds to the one file.
    pub fn open(job: Job<'a>) -> Result<Self> {
        Ok(Self { file: job.logs.trials()?, mutants: job.mutants })
    }

    pub fn trial(&self, started: Instant, trial: &Trial, ran: &Ran) {
        let kind = match trial.tests {
            Tests::Suite => "suite".to_owned(),
            Tests::Listed(_) => format!("{:?} {:?}", ran.setting.isolation, trial.purpose).to_lowercase(),
        };
        let outcome = match ran.outcome {
            Outcome::Passed(_) => "passed",
            Outcome::Failed(_) => "failed",
            Outcome::Crashed(_) => "crashed",
            Outcome::Looped => "looped",
            Outcome::Stalled => "stalled",
            Outcome::OutOfTime { .. } => "out of time",
        };
        self.add(started, &kind, outcome, ran.tests.len(), trial.mutants);
    }

    /// A line that cannot be written changes no verdict. `core::ownership` knows the log by the shape of its lines.
    pub fn add(&self, started: Instant, kind: &str, outcome: &str, tests: usize, mutants: &[usize]) {
        let ids: Vec<String> = mutants.iter().map(|&mutant| self.mutants[mutant].id.to_string()).collect();
        let seconds = started.elapsed().as_secs_f64();
        let line = format!("{seconds:.4}\t{kind}\t{outcome}\t{tests}\t{}\n", ids.join(" "));
        (&self.file).write_all(line.as_bytes()).ok();
    }
}
