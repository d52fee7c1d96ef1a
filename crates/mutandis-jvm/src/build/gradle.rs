//! Gradle, driven through an init script.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::backend::{Build, Reading, TestFilter, Workdir};
use mutandis_core::process::{Finished, Invocation};
use mutandis_core::{IoContext, Result, pattern};
use regex::Regex;

use super::{Describable, filter_variables, launcher, results};
use crate::agent;

static COMPILE_ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\s*> (Compilation (error|failed)|Internal compiler error)"));

static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^\s*> (Test process encountered an unexpected problem|Could not (complete execution for|stop) .*Test Executor|Process 'Gradle Test Executor)",
    )
});

pub struct Gradle {
    base: Invocation,
    results: PathBuf,
}

/// A daemon in a registry of its own is never shared with an IDE. Kotlin compiles inside it.
pub fn private_daemon(workdir: &Workdir) -> Vec<(String, String)> {
    let own = std::env::var("GRADLE_OPTS").unwrap_or_default();
    let registry = workdir.home.join("gradle-daemons");
    vec![
        (
            "GRADLE_OPTS".into(),
            format!(
                "-XX:TieredStopAtLevel=1 {own} \"-Dorg.gradle.daemon.registry.base={}\"",
                registry.display()
            ),
        ),
        ("ORG_GRADLE_PROJECT_kotlin.compiler.execution.strategy".into(), "in-process".into()),
    ]
}

impl Gradle {
    pub fn open(workdir: &Workdir, tests: &TestFilter) -> Result<Self> {
        let script = workdir.home.join("init.gradle");
        std::fs::write(&script, agent::GRADLE_INIT_SCRIPT).cannot("write", &script)?;
        let results = results::folder(workdir);
        let base = launcher(workdir, "gradlew", "gradle", "Gradle")?
            .envs(filter_variables(tests))
            .args([
                "--console=plain",
                "--daemon",
                "--no-build-cache",
                "--no-watch-fs",
                "--warning-mode=none",
                "--init-script",
            ])
            .arg(script)
            .args([
                "-Dorg.gradle.configuration-cache=false",
                "-Dorg.gradle.unsafe.isolated-projects=false",
                "--no-scan",
            ])
            .arg(format!("-Dorg.gradle.jvmargs={}", daemon_options(&workdir.project)))
            .arg("-Pkotlin.compiler.execution.strategy=in-process")
            .arg(format!("-Pmutandis.results={}", results.display()));
        Ok(Self { base, results })
    }

    fn in_mode(&self, mode: &str) -> Invocation {
        self.base.clone().arg("mutandisTest").arg(format!("-Pmutandis.mode={mode}"))
    }
}

/// The project's own options, with room for the Kotlin compiler. The daemon's life is too short
/// for the optimising JIT compiler to pay, and frames are larger without it.
fn daemon_options(project: &Path) -> String {
    let properties = std::fs::read(project.join("gradle.properties")).unwrap_or_default();
    let properties = String::from_utf8_lossy(&properties).replace("\r\n", "\n").replace("\\\n", "");
    let own = properties
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("org.gradle.jvmargs"))
        .unwrap_or_default();
    let own = own.trim_start_matches([' ', '\t', '=', ':']).replace("\\:", ":").replace("\\=", "=");
    format!(
        "-Xmx2g -Xss16m {own} -XX:MaxMetaspaceSize=2g -XX:ReservedCodeCacheSize=256m -XX:TieredStopAtLevel=1"
    )
}

impl Build for Gradle {
    fn compile_command(&self, _edited: Option<&str>) -> Invocation {
        results::clear(&self.results);
        self.in_mode("compile")
    }

    fn test_command(&self) -> Invocation {
        results::clear(&self.results);
        self.in_mode("test").arg("--continue")
    }

    fn tests_compile_first(&self) -> bool {
        false
    }

    fn read(&self, finished: &Finished) -> Reading {
        let output = &finished.output;
        let results = results::read(&self.results);
        match () {
            // Other failures may all be flaky, so a crash comes first.
            () if CRASH.is_match(output) => Reading::TestsFailed(Vec::new()),
            () if !results.failures.is_empty() => Reading::TestsFailed(results.failures),
            () if finished.succeeded() => Reading::Passed { tests: Some(results.ran) },
            () if COMPILE_ERROR.is_match(output) => Reading::DoesNotCompile,
            () => Reading::Broken,
        }
    }
}

impl Describable for Gradle {
    fn name(&self) -> &'static str {
        "Gradle"
    }

    fn session_command(&self, folder: &Path) -> Invocation {
        self.in_mode("observe")
            .arg(":mutandisObserve")
            .arg(format!("-Pmutandis.session={}", folder.display()))
    }
}
