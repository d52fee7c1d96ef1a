//! The folder of logs that a failure can point to.

use std::path::PathBuf;

use crate::{Error, IoContext, Result};

pub struct Logs(pub PathBuf);

impl Logs {
    /// The output of the build or the tests that stopped a run.
    const BASELINE: &str = "baseline.log";
    /// Why mutants were not woven.
    pub const WEAVE: &str = "weave.log";
    /// The woven program's failure, when the plain one passes.
    pub const WOVEN_BASELINE: &str = "woven-baseline.log";
    /// The last test that `explain` wrote and that did not pass on the original.
    pub const REJECTED: &str = "rejected-test.log";
    /// How long each trial has taken since the last run began.
    pub const TRIALS: &str = "trials.tsv";
    pub const NAMES: [&str; 5] =
        [Self::BASELINE, Self::WEAVE, Self::WOVEN_BASELINE, Self::REJECTED, Self::TRIALS];

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.0.join(name);
        std::fs::create_dir_all(&self.0).and_then(|()| std::fs::write(&file, text)).cannot("write", &file)?;
        Ok(file)
    }

    /// The error that stops a run whose unmutated project fails. It quotes `evidence`.
    pub fn baseline_failure(&self, headline: &str, evidence: &str, output: &str) -> Error {
        let quoted: String = evidence.lines().take(25).map(|line| format!("\n    {line}")).collect();
        let refused = ["Permission denied", "AccessDeniedException"]
            .iter()
            .any(|sign| evidence.contains(sign) || output.contains(sign));
        let step = if refused {
            "tests may write only to their copy and to temporary folders; allow another folder with --allow-write DIR"
        } else {
            "fix this, then run again"
        };
        match self.write(Self::BASELINE, output) {
            Ok(log) => Error::baseline(format!("{headline}{quoted}"))
                .help(format!("{step}; full output: {}", log.display())),
            Err(error) => error,
        }
    }
}
