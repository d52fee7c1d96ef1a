//! Maven, driven through a core extension.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::backend::{Build, Reading, TestFilter, Workdir};
use mutandis_core::cache::made_once;
use mutandis_core::process::{Finished, Invocation, gist};
use mutandis_core::{Error, IoContext, Result, pattern};
use regex::Regex;

use super::{Describable, filter_variables, launcher, results};
use crate::agent;
use crate::compile::overlay::copy_into;

/// Plugins that check style or measure coverage, by the properties that switch them off.
const SKIPPED: &[&str] = &[
    "animal.sniffer",
    "checkstyle",
    "cpd",
    "detekt",
    "fmt",
    "forbiddenapis",
    "formatter",
    "impsort",
    "jacoco",
    "kover",
    "ktlint",
    "license",
    "modernizer",
    "pmd",
    "rat",
    "spotbugs",
    "spotless.apply",
    "spotless.check",
    "spring-javaformat",
];

/// These let the extension take our own variable out of the environment that the tests inherit. Java 8 ignores them.
const OPEN_ENVIRONMENT: &str = "-XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.util=ALL-UNNAMED";

/// Verifying the classes of Maven and its plugins takes a tenth of a short build.
const UNVERIFIED: &str = "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

static FAILED_GOAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[ERROR\] Failed to execute goal (\S*)(.*)"));

pub struct Maven {
    base: Invocation,
    results: PathBuf,
}

impl Maven {
    pub fn open(workdir: &Workdir, cache: &Path, tests: &TestFilter) -> Result<Self> {
        let results = results::folder(workdir);
        let maven = launcher(workdir, "mvnw", "mvn", "Maven")?
            .args(["--batch-mode", "--no-transfer-progress", "-Djansi.noreset=true"])
            .envs([
                ("MAVEN_OPTS".to_owned(), jvm_options()),
                ("MUTANDIS_RESULTS".to_owned(), results.to_string_lossy().into_owned()),
            ]);
        let extension = workdir.home.join("mutandis-maven.jar");
        agent::pack(&extension_classes(&maven, workdir, cache)?, agent::MAVEN_RESOURCES, &extension)?;
        let base = maven
            .envs(filter_variables(tests))
            .arg(format!("-Dmaven.ext.class.path={}", extension.display()))
            .args(["-Dkotlin.compiler.incremental=false", "-Dmaven.build.cache.enabled=false"])
            .args(SKIPPED.iter().map(|plugin| format!("-D{plugin}.skip=true")));
        Ok(Self { base, results })
    }
}

/// A build is too short for the optimising JIT compiler to pay. Without it, frames are larger, and javac overflows the
/// usual stack on a long chain of calls.
fn jvm_options() -> String {
    let users = std::env::var("MAVEN_OPTS").unwrap_or_default();
    format!("-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -Xss16m {users}")
}

/// Maven is asked where it is only the first time that its launcher is met. The classes work with any version.
fn extension_classes(maven: &Invocation, workdir: &Workdir, cache: &Path) -> Result<PathBuf> {
    let launcher =
        [PathBuf::from(&maven.program), workdir.project.join(".mvn/wrapper/maven-wrapper.properties")];
    let recipe = format!(
        "{:?}{:?}{:?}",
        agent::WIRE,
        agent::MAVEN,
        launcher.map(|file| std::fs::read_to_string(file).ok())
    );
    made_once(cache, &recipe, |folder| copy_into(&compile_extension(maven, cache)?, folder))
}

fn compile_extension(maven: &Invocation, cache: &Path) -> Result<PathBuf> {
    let version = maven.clone().arg("--version").run(None)?.output;
    let value = |label| version.lines().find_map(|line| Some(Path::new(line.split_once(label)?.1.trim())));
    let (Some(home), Some(java_home)) = (value("Maven home: "), value("runtime: ")) else {
        return Err(Error::input(format!("Maven does not start: {}", gist(&version)))
            .help("check that `mvn --version` works in the project"));
    };
    let lib = home.join("lib");
    let mut libraries: Vec<PathBuf> =
        std::fs::read_dir(&lib).cannot("list", &lib)?.flatten().map(|entry| entry.path()).collect();
    libraries.sort();
    agent::compiled(cache, java_home, &[agent::WIRE, agent::MAVEN].concat(), &libraries)
}

impl Build for Maven {
    fn compile_command(&self, _edited: Option<&str>) -> Invocation {
        results::clear(&self.results);
        self.base.clone().arg("test-compile")
    }

    /// Every module is tested, even after a flaky test has failed in an earlier one.
    fn test_command(&self) -> Invocation {
        results::clear(&self.results);
        self.base.clone().args(["--fail-never", "test"])
    }

    fn tests_compile_first(&self) -> bool {
        true
    }

    fn read(&self, finished: &Finished) -> Reading {
        let goals: Vec<(&str, &str)> =
            FAILED_GOAL.captures_iter(&finished.output).map(|found| found.extract().1.into()).collect();
        let does_not_compile = |&(goal, why): &(&str, &str)| {
            (goal.contains(":kotlin-maven-plugin:") || goal.contains(":maven-compiler-plugin:"))
                && why.contains("Compilation failure")
        };
        let crashed = || {
            ["forked VM terminated", "error in the forked process"]
                .iter()
                .any(|sign| finished.output.contains(sign))
        };
        let fails_in_surefire = goals.iter().any(|(goal, _)| goal.contains(":maven-surefire-plugin:"));
        let results = results::read(&self.results);
        match () {
            () if goals.iter().any(does_not_compile) => Reading::DoesNotCompile,
            // Other failures may all be flaky, so a crash comes first.
            () if fails_in_surefire && crashed() => Reading::TestsFailed(Vec::new()),
            () if !results.failures.is_empty() => Reading::TestsFailed(results.failures),
            () if goals.is_empty() && finished.succeeded() && !finished.output.contains("BUILD FAILURE") => {
                Reading::Passed { tests: Some(results.ran) }
            }
            () if fails_in_surefire && finished.output.contains("There are test failures") => {
                Reading::TestsFailed(Vec::new())
            }
            () => Reading::Broken,
        }
    }
}

impl Describable for Maven {
    fn name(&self) -> &'static str {
        "Maven"
    }

    fn session_command(&self, folder: &Path) -> Invocation {
        self.base.clone().arg("test").envs([
            ("MAVEN_OPTS".to_owned(), format!("{OPEN_ENVIRONMENT} {UNVERIFIED} {}", jvm_options())),
            ("MUTANDIS_SESSION".to_owned(), folder.to_string_lossy().into_owned()),
        ])
    }
}
