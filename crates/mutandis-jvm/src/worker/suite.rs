//! One of the build's test runs, and the command line of a JVM that stands in for it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mutandis_core::backend::{TestFilter, Workdir};
use mutandis_core::process::{Invocation, encode_line};
use mutandis_core::{IoContext, Result};

use crate::agent;
use crate::build::description::Record;

/// The folder in a copy's home with the classes that woven or probed code calls.
pub const RUNTIME: &str = "runtime";

/// Most test JVMs live too briefly for the optimising JIT compiler to pay.
pub const QUICK_JIT: &str = "-XX:TieredStopAtLevel=1";
/// With either of these it does pay. Without it, a suite that computes much can be five times slower when woven.
pub const MANY_MUTANTS: usize = 5000;
pub const LONG_SUITE: Duration = Duration::from_secs(10);

/// The project's own options come later, and so win.
const OPTIONS: &[&str] = &[
    "-XX:+IgnoreUnrecognizedVMOptions",
    QUICK_JIT,
    "-XX:ReservedCodeCacheSize=240m",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-UsePerfData",
    // Weaving makes methods larger, and warm code would otherwise throw exceptions with no message.
    "-XX:-DontCompileHugeMethods",
    "-XX:-OmitStackTraceInFastThrow",
];

pub struct Suite {
    record: Record,
    agent: PathBuf,
    /// The test classes of each process that the build would start.
    pub forks: Vec<Vec<String>>,
}

impl Suite {
    pub fn prepare(record: &Record, tests: &TestFilter, cache: &Path) -> Result<Self> {
        let adapter = format!("/{}.java", record.one("framework")?);
        let mut sources = [agent::SWITCH, agent::PROBE, agent::WIRE, agent::WORKER].concat();
        sources.extend(agent::FRAMEWORKS.iter().filter(|(path, _)| path.ends_with(&adapter)));
        let is_framework = |name: &str| {
            ["junit", "testng", "opentest4j", "apiguardian", "jspecify", "hamcrest"]
                .iter()
                .any(|part| name.contains(part))
        };
        let jars = record
            .all("classpath")
            .filter(|entry| entry.ends_with(".jar") && entry.rsplit('/').next().is_some_and(is_framework));
        let agent = agent::compiled(
            cache,
            record.one("javaHome")?.as_ref(),
            &sources,
            &jars.map(PathBuf::from).collect::<Vec<_>>(),
        )?;

        let is_anonymous = |class: &str| {
            class
                .split('$')
                .skip(1)
                .any(|part| part.is_empty() || part.starts_with(|first: char| first.is_ascii_digit()))
        };
        let classes: Vec<String> =
            record.all("class").filter(|class| !is_anonymous(class)).map(str::to_owned).collect();
        let forks = match record.one("classesPerProcess")?.parse() {
            Ok(size @ 1..) => in_forks(classes, size),
            _ => vec![classes],
        };
        // Surefire tells only which classes it would run.
        let mut record = record.clone();
        for (key, patterns) in [("includeName", &tests.only_test), ("excludeName", &tests.exclude_test)] {
            record.0.extend(patterns.iter().map(|pattern| (key.to_owned(), pattern.clone())));
        }
        Ok(Self { record, agent, forks })
    }

    pub fn class_path(&self) -> Vec<PathBuf> {
        class_path(&self.record)
    }

    /// The record for `workdir`, which is a copy of `built`.
    fn moved(&self, built: &Workdir, workdir: &Workdir) -> Record {
        let (from, to) = (format!("{}/", built.home.display()), format!("{}/", workdir.home.display()));
        Record(self.record.0.iter().map(|(key, value)| (key.clone(), value.replace(&from, &to))).collect())
    }

    /// The worker for `workdir`. Its settings are written to `settings`.
    pub fn invocation(&self, built: &Workdir, workdir: &Workdir, settings: &Path) -> Result<Invocation> {
        let mut record = self.moved(built, workdir);
        let class_path = class_path(&record);
        let is_built = |entry: &&PathBuf| {
            entry.starts_with(&workdir.project)
                && (entry.is_dir() || entry.ancestors().any(crate::build::detect::is_output))
        };
        record.0.extend(
            class_path
                .iter()
                .filter(is_built)
                .map(|entry| ("projectPath".to_owned(), entry.to_string_lossy().into_owned())),
        );
        let text: String = record
            .0
            .iter()
            .filter(|(key, _)| !["environment", "class"].contains(&key.as_str()))
            .map(|(key, value)| encode_line([key, value]))
            .collect();
        std::fs::write(settings, text).cannot("write", settings)?;
        Ok(self.jvm(built, workdir)?.arg("mutandis.worker.Worker").arg(settings))
    }

    /// A JVM like the build's, which still needs a class to run.
    pub fn jvm(&self, built: &Workdir, workdir: &Workdir) -> Result<Invocation> {
        let record = self.moved(built, workdir);
        let ours = [workdir.home.join(RUNTIME), self.agent.clone()];
        let measures_coverage = |option: &&str| {
            option.starts_with("-javaagent:")
                && ["jacoco", "kover", "intellij-coverage"].iter().any(|tool| option.contains(tool))
        };
        let own: Vec<&str> = record.all("jvmArgument").filter(|option| !measures_coverage(option)).collect();
        let picks_collector = own
            .iter()
            .copied()
            .chain(record.all("environment"))
            .any(|text| text.split(' ').any(|word| word.contains("-XX:+Use") && word.ends_with("GC")));
        let mut invocation = Invocation::new(
            Path::new(record.one("javaHome")?).join("bin/java"),
            record.one("folder")?.as_ref(),
        )
        .args(OPTIONS)
        .args((!picks_collector).then_some("-XX:+UseSerialGC"))
        .arg(format!("-Djava.io.tmpdir={}", workdir.temp.display()))
        .args(own)
        .arg("-cp")
        .arg(agent::class_path(class_path(&record).into_iter().chain(ours)))
        .envs(
            record
                .all("environment")
                .filter_map(|pair| pair.split_once('='))
                .map(|(key, value)| (key.to_owned(), value.to_owned())),
        );
        invocation.inherits_environment = false;
        Ok(workdir.confine(invocation))
    }
}

fn class_path(record: &Record) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    record.all("classpath").filter(|entry| seen.insert(*entry)).map(PathBuf::from).collect()
}

/// A nested class stays with the class around it.
fn in_forks(mut classes: Vec<String>, size: usize) -> Vec<Vec<String>> {
    let outer = |class: &String| class.split('$').next().unwrap_or_default().to_owned();
    classes.sort_by_cached_key(outer);
    let families: Vec<&[String]> = classes.chunk_by(|a, b| outer(a) == outer(b)).collect();
    families.chunks(size).map(<[&[String]]>::concat).collect()
}
