//! The folder of logs that a failure can point to.

use std::fs::File;
use std::path::PathBuf;

use crate::ownership::OwnedFiles;
use crate::{Error, IoContext, Result, secrets};

/// The folder is directly inside the output folder. Where the user has a file with a log's name, the log gets a number.
pub struct Logs(pub PathBuf);

impl Logs {
    /// The output of the build or the tests that stopped a run.
    const BASELINE: &str = "baseline.log";
    /// Why mutants were not woven.
    pub const WEAVE: &str = "weave.log";
    /// The tests that leave something in shared state, and what each leaves.
    pub const LEAVERS: &str = "leavers.log";
    /// The woven program's failure, when the plain one passes.
    pub const WOVEN_BASELINE: &str = "woven-baseline.log";
    /// The last test that `explain` wrote and that did not pass on the original.
    pub const REJECTED: &str = "rejected-test.log";
    /// How long each trial has taken since the last run began.
    pub const TRIALS: &str = "trials.tsv";
    pub const NAMES: [&str; 6] =
        [Self::BASELINE, Self::WEAVE, Self::LEAVERS, Self::WOVEN_BASELINE, Self::REJECTED, Self::TRIALS];

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let (files, path) = self.place(name);
        files.save(&path, |to| to.write_all(secrets::masked(text).as_bytes())).map(|()| path)
    }

    /// Opens the log of trials, to add lines to it.
    pub fn trials(&self) -> Result<File> {
        let (_, path) = self.place(Self::TRIALS);
        let open = || File::options().append(true).create(true).open(&path);
        std::fs::create_dir_all(&self.0).and_then(|()| open()).cannot("write", &path)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let (files, path) = self.place(name);
        files.remove([path])
    }

    fn place(&self, name: &str) -> (OwnedFiles, PathBuf) {
        let files = OwnedFiles::of(self.0.parent().unwrap_or(&self.0));
        let path = files.free_path(&self.0.join(name));
        (files, path)
    }

    /// The error that stops a run whose unmutated project fails. It quotes `evidence`.
    pub fn baseline_failure(&self, headline: &str, evidence: &str, output: &str) -> Error {
        self.baseline_failure_with(headline, evidence, output, "fix this, then run again")
    }

    /// The same, with another next `step`.
    pub fn baseline_failure_with(&self, headline: &str, evidence: &str, output: &str, step: &str) -> Error {
        let quoted: String =
            crate::process::excerpt(evidence).lines().map(|line| format!("\n    {line}")).collect();
        match self.write(Self::BASELINE, output) {
            Ok(log) => Error::baseline(format!("{headline}{quoted}"))
                .help(format!("{step}; full output: {}", log.display())),
            Err(error) => error,
        }
    }
}
