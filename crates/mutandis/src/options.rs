//! Settings. Each is declared once, as both a flag and a key of `mutandis.toml`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use mutandis_core::backend::TestFilter;
use mutandis_core::report::{Confirm, Engine};
use mutandis_core::shard::Shard;
use mutandis_core::suppression::{Rule, Rules};
use mutandis_core::{Error, Result, Selection};
use mutandis_report::export::Export;
use mutandis_report::{json, print_line};
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};

pub const FILE: &str = "mutandis.toml";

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

/// Declares [`Options`], as the user gave them, and [`Settings`], with defaults filled in.
macro_rules! settings {
    ($($(#[$meta:meta])* $name:ident: $type:ident $(<$item:ty>)? = $default:expr,)*) => {
        #[derive(Args, Clone, Debug, Default, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        #[schemars(title = "mutandis.toml", deny_unknown_fields)]
        pub struct Options {
            $($(#[$meta])* pub $name: Option<$type $(<$item>)?>,)*
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub struct Settings {
            $(pub $name: $type $(<$item>)?,)*
        }

        const NAMES: &[&str] = &[$(stringify!($name),)*];

        fn merge(flags: Options, file: Options) -> Settings {
            Settings { $($name: flags.$name.or(file.$name).unwrap_or_else(|| $default),)* }
        }
    };
}

settings! {
    /// The lowest score that passes, in percent [default: 80]
    #[arg(long, value_name = "N")]
    threshold: f64 = 80.0,
    /// How many mutants to try at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    workers: NonZeroUsize = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
    /// `reference` rebuilds and runs the whole suite for each mutant [default: fast]
    #[arg(long, value_name = "fast|reference", value_parser = named::<Engine>)]
    engine: Engine = Engine::Fast,
    /// The sets default, stronger or all, or operator names [default: default]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    operators: Vec<String> = vec!["default".into()],
    /// Kinds of code whose mutants are ignored: logging, or none [default: logging]
    #[arg(long, value_name = "RULE,...", value_delimiter = ',')]
    skip: Vec<String> = vec![Rule::Logging.name().into()],
    /// Calls whose mutants are ignored, such as metrics.record
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    skip_calls: Vec<String> = Vec::new(),
    /// Mutate only files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String> = Vec::new(),
    /// Do not mutate files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String> = Vec::new(),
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
    /// A folder outside the copy that the tests may write to; may be repeated
    #[arg(long, value_name = "DIR")]
    allow_write: Vec<PathBuf> = Vec::new(),
    /// What to print on standard output [default: human]
    #[arg(long, value_name = "human|json|jsonl", value_parser = named::<Format>)]
    format: Format = Format::Human,
    /// What to write beside report.json: html, stryker, pit-xml, sarif, github, gitlab, markdown, csv, badge, or json for nothing more [default: html]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = named::<Export>)]
    report: Vec<Export> = vec![Export::Html],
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

fn named<T: DeserializeOwned>(name: &str) -> std::result::Result<T, serde::de::value::Error> {
    T::deserialize(name.into_deserializer())
}

impl Settings {
    /// Flags win over the project's file, and the file over the defaults.
    pub fn resolve(mut flags: Options, root: &Path) -> Result<Self> {
        // A path in a flag starts from the current folder, and one in the file from the root.
        let is_path = |python: &&mut PathBuf| python.components().count() > 1;
        for path in flags
            .output
            .iter_mut()
            .chain(flags.allow_write.iter_mut().flatten())
            .chain(flags.python.iter_mut().filter(is_path))
        {
            *path = std::path::absolute(&*path)
                .map_err(|cause| Error::input(format!("`{}` is not a path: {cause}", path.display())))?;
        }
        let mut settings = merge(flags, read_file(root)?);
        for path in settings
            .allow_write
            .iter_mut()
            .chain([&mut settings.output])
            .chain(Some(&mut settings.python).filter(is_path))
        {
            *path = root.join(&*path);
        }
        if let Some(missing) = settings.allow_write.iter().find(|folder| !folder.exists()) {
            return Err(Error::input(format!(
                "cannot allow writes to {}, which does not exist",
                missing.display()
            ))
            .help("create it, or allow the folder above it"));
        }
        if !(0.0..=100.0).contains(&settings.threshold) {
            return Err(Error::input(format!("the threshold is {}", settings.threshold))
                .help("give a percentage from 0 to 100"));
        }
        Selection::parse(&settings.operators)?;
        settings.rules()?;
        settings.shard()?;
        let filters =
            [&settings.only_test, &settings.exclude_test, &settings.only_tag, &settings.exclude_tag];
        if filters.into_iter().flatten().any(|name| name.trim().is_empty()) {
            return Err(Error::input("a test filter is empty").help("give a name, such as CartTest or slow"));
        }
        if !settings.test_command.is_empty() && settings.test_filter() != TestFilter::default() {
            return Err(Error::input("a test filter cannot narrow your own test command")
                .help("choose the tests in the command itself"));
        }
        Ok(settings)
    }

    pub fn rules(&self) -> Result<Rules> {
        Rules::parse(&self.skip, &self.skip_calls)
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

/// `mutandis.toml`, or else the `[tool.mutandis]` table of `pyproject.toml`.
fn read_file(root: &Path) -> Result<Options> {
    let Some(path) = [FILE, "pyproject.toml"].iter().map(|name| root.join(name)).find(|path| path.exists())
    else {
        return Ok(Options::default());
    };
    let bad = |cause: &dyn std::fmt::Display| {
        Error::input(format!("{}: {}", path.display(), cause.to_string().trim_end()))
            .help("correct the file; `mutandis run --help` describes each setting")
    };
    let text = std::fs::read_to_string(&path).map_err(|cause| bad(&cause))?;
    let mut table: toml::Table = text.parse().map_err(|cause| bad(&cause))?;
    if !path.ends_with(FILE) {
        let ours = table.get("tool").and_then(|tools| tools.get("mutandis")).and_then(toml::Value::as_table);
        table = ours.cloned().unwrap_or_default();
    }
    let known: Vec<String> = NAMES.iter().map(|name| name.replace('_', "-")).collect();
    if let Some(key) = table.keys().find(|key| !known.contains(key)) {
        let mut error =
            Error::unknown_name("key", key, &known.iter().map(String::as_str).collect::<Vec<_>>());
        error.message = format!("{}: {}", path.display(), error.message);
        return Err(error);
    }
    table.try_into().map_err(|cause: toml::de::Error| bad(&cause.to_string().replace('\n', " ")))
}
