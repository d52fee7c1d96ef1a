//! Settings. Each is declared once, as both a flag and a key of `mutandis.toml`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgAction, Args};
use mutandis_core::backend::TestFilter;
use mutandis_core::report::{Confirm, Engine};
use mutandis_core::shard::Shard;
use mutandis_core::suppression::Rules;
use mutandis_core::{Error, Result, Rule, Selection};
use mutandis_engine::Clock;
use mutandis_engine::discovery::Scope;
use mutandis_python::Python;
use mutandis_python::poodle::Mutators;
use mutandis_report::export::Export;
use mutandis_report::progress::Level;
use mutandis_report::{json, print_line};
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Human,
    Json,
    Jsonl,
}

impl Format {
    /// Prints the one result of a command.
    pub fn print(self, result: &impl Serialize, human: impl FnOnce() -> String) {
        print_line(&match self {
            Self::Human => human(),
            Self::Json => json::render(result),
            Self::Jsonl => json::line(result),
        });
    }
}

/// Declares [`Options`], as one source gives them, and [`Settings`], with defaults filled in.
macro_rules! settings {
    ($($(#[$meta:meta])* $name:ident: $type:ident $(<$item:ty>)? = $default:expr,)*) => {
        #[derive(Args, Clone, Debug, Default, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        #[schemars(title = "mutandis.toml", deny_unknown_fields)]
        pub struct Options {
            $($(#[$meta])* pub $name: Option<$type $(<$item>)?>,)*
            #[command(flatten)]
            #[serde(skip)]
            pub loudness: Loudness,
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub struct Settings {
            $(pub $name: $type $(<$item>)?,)*
        }

        impl Options {
            /// Every key, and whether it is given here.
            pub fn keys(&self) -> Vec<(String, bool)> {
                vec![$((stringify!($name).replace('_', "-"), self.$name.is_some()),)*]
            }

            pub fn or(self, other: Self) -> Self {
                Self { $($name: self.$name.or(other.$name),)* loudness: self.loudness }
            }

            pub fn with_defaults(self) -> Settings {
                Settings { $($name: self.$name.unwrap_or_else(|| $default),)* }
            }
        }
    };
}

#[derive(Args, Clone, Debug, Default)]
pub struct Loudness {
    /// The same as --log-level warning
    #[arg(short, long, action = ArgAction::Count)]
    pub quiet: u8,
    /// The same as --log-level debug
    #[arg(short, long, action = ArgAction::Count)]
    pub verbose: u8,
}

settings! {
    /// The lowest score that passes, in percent [default: 80]
    #[arg(long, value_name = "N", aliases = ["fail_under", "fail-under"])]
    threshold: f64 = 80.0,
    /// How many mutants to try at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    workers: NonZeroUsize = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
    /// `reference` rebuilds and runs the whole suite for each mutant [default: fast]
    #[arg(long, value_name = "fast|reference", value_parser = named::<Engine>)]
    engine: Engine = Engine::Fast,
    /// The sets default, stronger or all, or operator names; -NAME takes one out [default: default]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    operators: Vec<String> = vec!["default".into()],
    /// Kinds of code whose mutants are ignored: logging, messages, hash-codes, capacity, out-of-memory, metadata, no-change, loop-step, or none [default: all]
    #[arg(long, value_name = "RULE,...", value_delimiter = ',')]
    skip: Vec<String> = Rule::ALL.iter().map(|rule| rule.name().into()).collect(),
    /// Calls whose mutants are ignored, such as metrics.record
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    skip_calls: Vec<String> = Vec::new(),
    /// Regular expressions for the start of comparisons whose mutants are ignored; may be repeated
    #[arg(long, value_name = "REGEX")]
    skip_comparisons: Vec<String> = Vec::new(),
    /// Python mutators of your own, by their dotted names, written as for Poodle
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    mutators: Vec<String> = Vec::new(),
    /// What those get as config.mutator_opts
    #[arg(long, value_name = "JSON")]
    mutator_options: String = String::new(),
    /// The folders to mutate when no path is given; may be repeated
    #[arg(long, value_name = "DIR")]
    sources: Vec<String> = Vec::new(),
    /// Mutate only files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String> = Vec::new(),
    /// Do not mutate files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String> = Vec::new(),
    /// Do not mutate files whose whole names match; may be repeated
    #[arg(long, value_name = "REGEX")]
    exclude_file_regex: Vec<String> = Vec::new(),
    /// Do not mutate what is in folders whose whole names match; may be repeated
    #[arg(long, value_name = "REGEX")]
    exclude_folder_regex: Vec<String> = Vec::new(),
    /// Mutate only these classes and functions, such as Cart or Cart.add*; may be repeated
    #[arg(long, value_name = "NAME")]
    only_function: Vec<String> = Vec::new(),
    /// Do not mutate these classes and functions; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude_function: Vec<String> = Vec::new(),
    /// With Gradle or Maven, run only these tests, such as CartTest or CartTest.adds*; may be repeated
    #[arg(long, value_name = "NAME")]
    only_test: Vec<String> = Vec::new(),
    /// With Gradle or Maven, do not run these tests; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude_test: Vec<String> = Vec::new(),
    /// With Gradle or Maven, run only tests with this tag, category or group; may be repeated
    #[arg(long, value_name = "TAG")]
    only_tag: Vec<String> = Vec::new(),
    /// With Gradle or Maven, do not run tests with this tag; may be repeated
    #[arg(long, value_name = "TAG")]
    exclude_tag: Vec<String> = Vec::new(),
    /// A shell command that builds the project; except in C and C++, it selects the reference engine
    #[arg(long, value_name = "CMD")]
    build_command: String = String::new(),
    /// A shell command that runs the tests; except in C and C++, it selects the reference engine
    #[arg(long, value_name = "CMD")]
    test_command: String = String::new(),
    /// The Python interpreter [default: the active environment's, or that of .venv]
    #[arg(long, value_name = "PATH")]
    python: PathBuf = PathBuf::new(),
    /// An environment variable for the build and the tests; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String> = Vec::new(),
    /// Tests may take this many times their usual time, and the allowance [default: 2]
    #[arg(long, value_name = "N")]
    timeout_factor: f64 = Clock::USUAL.factor,
    /// Seconds that tests may take beyond that [default: 4]
    #[arg(long, value_name = "SECONDS")]
    timeout_allowance: f64 = Clock::USUAL.allowance.as_secs_f64(),
    /// Stop the whole run after this many seconds, with a partial report [default: 0, for never]
    #[arg(long, value_name = "SECONDS")]
    time_limit: f64 = 0.0,
    /// A folder in which the tests' writes are real, and shared by all workers; may be repeated
    #[arg(long, value_name = "DIR")]
    allow_write: Vec<PathBuf> = Vec::new(),
    /// A folder that no build or test needs, and so is not copied; may be repeated
    #[arg(long, value_name = "DIR")]
    no_copy: Vec<PathBuf> = Vec::new(),
    /// What to print on standard output [default: human]
    #[arg(long, value_name = "human|json|jsonl", value_parser = named::<Format>)]
    format: Format = Format::Human,
    /// What to write beside report.json: html, stryker, pit-xml, sarif, github, gitlab, markdown, csv, badge, or json for nothing more [default: html]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = named::<Export>)]
    report: Vec<Export> = vec![Export::Html],
    /// Also write the HTML report as index.html in this folder
    #[arg(long, value_name = "DIR")]
    html: PathBuf = PathBuf::new(),
    /// Also write a report in Poodle's JSON shape to this file
    #[arg(long, value_name = "FILE")]
    json: PathBuf = PathBuf::new(),
    /// Print no table of files
    #[arg(long, num_args = 0, default_missing_value = "true")]
    no_table: bool = false,
    /// How much to say on standard error [default: info]
    #[arg(long, value_name = "debug|info|warning", value_parser = named::<Level>)]
    log_level: Level = Level::Info,
    /// Poodle's settings, in place of poodle.toml or pyproject.toml
    #[arg(short = 'c', long, value_name = "FILE")]
    poodle_file: PathBuf = PathBuf::new(),
    /// `covering` reports a miss without running the rest of the suite [default: suite]
    #[arg(long, value_name = "suite|covering", value_parser = named::<Confirm>)]
    confirm: Confirm = Confirm::Suite,
    /// Judge only what the changes since the merge base with this git ref concern
    #[arg(long, value_name = "REF")]
    since: String = String::new(),
    /// Neither reuse nor store verdicts
    #[arg(long, num_args = 0, default_missing_value = "true")]
    no_cache: bool = false,
    /// Environment variables that no build or test reads, so that verdicts outlast their changes
    #[arg(long, value_name = "GLOB,...", value_delimiter = ',')]
    ignore_env: Vec<String> = Vec::new(),
    /// Judge only part K of N, for `mutandis merge`
    #[arg(long, value_name = "K/N")]
    shard: String = String::new(),
    /// Have the Dask cluster at this address judge the mutants
    #[arg(long, value_name = "ADDRESS")]
    dask: String = String::new(),
    /// The folder for reports and logs [default: mutandis-out in the project]
    #[arg(long, value_name = "DIR")]
    output: PathBuf = crate::output::DEFAULT.into(),
}

pub fn named<T: DeserializeOwned>(name: &str) -> std::result::Result<T, serde::de::value::Error> {
    T::deserialize(name.into_deserializer())
}

impl Settings {
    /// Its paths must be whole by now.
    pub fn check(&self) -> Result<()> {
        if let Some(missing) = self.allow_write.iter().find(|folder| !folder.exists()) {
            return Err(Error::input(format!(
                "cannot allow writes to {}, which does not exist",
                missing.display()
            ))
            .help("create it, or allow the folder above it"));
        }
        if !(0.0..=100.0).contains(&self.threshold) {
            return Err(Error::input(format!("the threshold is {}", self.threshold))
                .help("give a percentage from 0 to 100"));
        }
        Selection::parse(&self.operators)?;
        self.rules()?;
        self.shard()?;
        let filters = [&self.only_test, &self.exclude_test, &self.only_tag, &self.exclude_tag];
        if filters.into_iter().flatten().any(|name| name.trim().is_empty()) {
            return Err(Error::input("a test filter is empty").help("give a name, such as CartTest or slow"));
        }
        if !self.test_command.is_empty() && self.test_filter() != TestFilter::default() {
            return Err(Error::input("a test filter cannot narrow your own test command")
                .help("choose the tests in the command itself"));
        }
        let times = [
            ("time-limit", self.time_limit, 0.0),
            ("timeout-allowance", self.timeout_allowance, 0.0),
            ("timeout-factor", self.timeout_factor, 1.0),
        ];
        if let Some((name, value, least)) =
            times.into_iter().find(|(_, value, least)| !(*least..1e7).contains(value))
        {
            return Err(Error::input(format!("{name} is `{value}`"))
                .help(format!("give a number of at least {least}, and below ten million")));
        }
        if let Some(pair) =
            self.env.iter().find(|pair| pair.find('=').is_none_or(|at| at == 0) || pair.contains('\0'))
        {
            return Err(Error::input(format!("`{pair}` sets no variable")).help("write it as NAME=VALUE"));
        }
        self.scope(Vec::new()).map(drop)
    }

    pub fn scope(&self, paths: Vec<PathBuf>) -> Result<Scope> {
        Scope::new(paths, &self.only, &self.exclude)?
            .with_functions(&self.only_function, &self.exclude_function)?
            .without_names(&self.exclude_file_regex, &self.exclude_folder_regex)
    }

    /// Every process that is started from now on gets them, and reuse sees them. Their secrets are masked from
    /// now on, as are those in the commands and in the `.env` file at `root`, which tests often load.
    pub fn set_variables(&self, root: &Path) {
        for (name, value) in self.env.iter().filter_map(|pair| pair.split_once('=')) {
            // SAFETY: the other threads only wait for input or a signal, and call no C code that reads a variable.
            unsafe { std::env::set_var(name, value) };
        }
        mutandis_core::secrets::learn(&[
            ("build-command", &self.build_command),
            ("test-command", &self.test_command),
            (".env", &std::fs::read_to_string(root.join(".env")).unwrap_or_default()),
        ]);
    }

    pub fn clock(&self) -> Clock {
        Clock { factor: self.timeout_factor, allowance: Duration::from_secs_f64(self.timeout_allowance) }
    }

    pub fn python(&self, place: &Path) -> Result<Python> {
        let mutators = Mutators { names: self.mutators.clone(), options: self.mutator_options.clone() };
        Ok(Python::new(self.interpreter(), place, mutators, crate::cache()?))
    }

    pub fn rules(&self) -> Result<Rules> {
        Rules::parse(&self.skip, &self.skip_calls, &self.skip_comparisons)
    }

    pub fn shard(&self) -> Result<Option<Shard>> {
        let refused = |help| Error::input(format!("`{}` is not a shard", self.shard)).help(help);
        (!self.shard.is_empty()).then(|| self.shard.parse().map_err(refused)).transpose()
    }

    pub fn interpreter(&self) -> Option<PathBuf> {
        Some(self.python.clone()).filter(|python| !python.as_os_str().is_empty())
    }

    pub fn test_filter(&self) -> TestFilter {
        let Self { only_test, exclude_test, only_tag, exclude_tag, .. } = self.clone();
        TestFilter { only_test, exclude_test, only_tag, exclude_tag }
    }
}
