//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::options::Options;

/// Makes small changes to a program, and shows which ones its tests do not notice.
#[derive(Parser)]
#[command(name = "mutandis", version, args_override_self = true)]
pub struct Arguments {
    /// A server has started this command. It stops once its standard input ends, and waits for its turn to write reports
    #[arg(long, hide = true)]
    pub as_task: bool,
    /// The task gets ready for the project at this root, and begins once it has read a byte
    #[arg(long, hide = true)]
    pub on_cue: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Try every mutant against the tests
    #[command(visible_alias = "mutate")]
    Run(Target),
    /// Judge again whenever a file is saved, and show what has changed
    Watch(Target),
    /// Serve an editor through the Language Server Protocol, on standard input and output
    Lsp {
        /// Has no effect; some editors always pass it
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Serve a coding agent through the Model Context Protocol, on standard input and output
    Mcp {
        #[command(flatten)]
        options: Options,
    },
    /// List the mutants, without building or testing
    List {
        /// Also write each mutated file, in a folder named for its id
        #[arg(long)]
        write_files: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Print one mutant as a patch that `git apply` takes
    Show {
        /// The mutant's id, or any unique start of it
        id: String,
        #[command(flatten)]
        options: Options,
    },
    /// Show why the tests miss a mutant, and a test that is proven to catch it
    Explain {
        /// A mutant's id, or any unique start of it. Several share one build
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Add the test to the project
        #[arg(long)]
        apply: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Judge some mutants against the tests as they are now, and update the report
    Verify {
        /// A mutant's id, or any unique start of it [default: all misses of the last run]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Record in .mutandis/ignores.toml that no test needs to notice a mutant
    Ignore {
        /// The mutant's id, or any unique start of it
        id: String,
        /// Why no test needs to
        #[arg(long, value_name = "TEXT")]
        reason: String,
        #[command(flatten)]
        options: Options,
    },
    /// List the tests that reach mutants but catch none
    Tests(Target),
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
    /// Write the reports of the last run again, without testing anything
    Report(Target),
    /// Print the JSON schema of report.json or of mutandis.toml
    Schema { of: Document },
    /// Join the reports of all shards into that of one run
    Merge {
        /// A shard's report.json, or its folder
        #[arg(value_name = "REPORT", required = true)]
        reports: Vec<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Judge batches of mutants for a Dask worker
    #[command(hide = true)]
    Serve { project: PathBuf, workers: NonZeroUsize },
    /// Print the settings that a run would use, and where each comes from
    Config {
        /// Write them as a commented mutandis.toml, with those of PIT
        #[arg(long)]
        setup: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Remove the reports, the history, the stored verdicts, the logs, and the copies that killed runs left behind
    Clean(Target),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Document {
    Report,
    Config,
}

#[derive(Args)]
pub struct Target {
    /// A project, or folders and files inside one; FILE:LINE and FILE:FIRST-LAST name lines [default: the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}
