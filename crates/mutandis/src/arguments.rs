//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::options::Options;

/// Makes small changes to a program, and shows which ones its tests do not notice.
#[derive(Parser)]
#[command(name = "mutandis", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Try every mutant against the tests
    #[command(visible_alias = "mutate")]
    Run(Target),
    /// List the mutants, without building or testing
    List(Target),
    /// Print one mutant as a patch that `git apply` takes
    Show {
        /// The mutant's id, or any unique start of it
        id: String,
        #[command(flatten)]
        options: Options,
    },
    /// Check a sample of the last run's verdicts with the reference engine
    Audit {
        /// How many mutants to check
        #[arg(long, value_name = "N", default_value = "20")]
        sample: NonZeroUsize,
        /// Picks the sample
        #[arg(long, value_name = "N", default_value = "0")]
        seed: u64,
        #[command(flatten)]
        target: Target,
    },
    /// Print the settings that a run would use
    Config(Target),
    /// Remove reports, logs, and the copies that killed runs left behind
    Clean(Target),
}

#[derive(Args)]
pub struct Target {
    /// A project, or folders and files inside one [default: the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}
