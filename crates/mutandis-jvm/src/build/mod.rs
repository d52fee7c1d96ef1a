//! Gradle and Maven: running them, and asking them how they compile and test.

pub mod description;
pub mod detect;
pub mod gradle;
mod maven;
mod results;
pub mod surroundings;
pub mod unit;

use std::path::{Path, PathBuf};

use mutandis_core::backend::{Build, Logs, Reading, TestFilter, Workdir};
use mutandis_core::process::{Invocation, gist};
use mutandis_core::{Error, IoContext, Result};

use self::description::Description;
use self::detect::Tool;

pub trait Describable: Build {
    fn name(&self) -> &'static str;

    /// Compiles the project, and writes a record to `records` for each compilation and test run.
    fn describe_command(&self, records: &Path) -> Invocation;
}

pub fn open(workdir: &Workdir, cache: &Path, tests: &TestFilter) -> Result<Box<dyn Describable>> {
    let tool = detect::tool_in(&workdir.project).ok_or_else(|| {
        Error::input("there is no Gradle or Maven build here").help(
            "run Mutandis inside one, or say how to build and test with --build-command and --test-command",
        )
    })?;
    require_java()?;
    Ok(match tool {
        Tool::Gradle => Box::new(gradle::Gradle::open(workdir, tests)?),
        Tool::Maven => Box::new(maven::Maven::open(workdir, cache, tests)?),
    })
}

/// Builds the copy without running its tests.
pub fn describe(build: &dyn Describable, workdir: &Workdir, logs: &Logs) -> Result<Description> {
    let records = workdir.home.join("records");
    std::fs::create_dir_all(&records).cannot("create", &records)?;
    let temp = ("TMPDIR".to_owned(), workdir.temp.to_string_lossy().into_owned());
    let finished =
        build.describe_command(&records).envs(gradle::private_daemon(workdir)).envs([temp]).run(None)?;
    match build.read(&finished) {
        _ if finished.succeeded() => Description::read(&records),
        Reading::TestsFailed(_) => Err(Error::unsupported(format!(
            "the build's test step cannot be described: {}",
            gist(&finished.output)
        ))),
        _ => Err(logs.baseline_failure(
            "the build fails before any mutation:",
            &gist(&finished.output),
            &finished.output,
        )),
    }
}

/// How the init script and the extension learn of the filter.
fn filter_variables(tests: &TestFilter) -> [(String, String); 4] {
    [
        ("ONLY_TEST", &tests.only_test),
        ("EXCLUDE_TEST", &tests.exclude_test),
        ("ONLY_TAG", &tests.only_tag),
        ("EXCLUDE_TAG", &tests.exclude_tag),
    ]
    .map(|(setting, entries)| (format!("MUTANDIS_{setting}"), entries.join("\n")))
}

fn require_java() -> Result<()> {
    let help = "install a JDK, version 17 or later, and put it on PATH or point JAVA_HOME at it";
    match std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from) {
        Some(home) if home.join("bin/java").is_file() => Ok(()),
        Some(home) => {
            Err(Error::input(format!("JAVA_HOME is {}, which holds no JDK", home.display())).help(help))
        }
        None => {
            which::which("java").map(drop).map_err(|_| Error::input("there is no `java` on PATH").help(help))
        }
    }
}

/// The project's wrapper script if it has one, or else the tool on PATH.
fn launcher(workdir: &Workdir, wrapper: &str, program: &str, title: &str) -> Result<Invocation> {
    let script = workdir.project.join(wrapper);
    // Our own plugins do nothing where this is set.
    let start =
        |program| Invocation::new(program, &workdir.project).envs([("MUTANDIS_INSIDE".into(), "1".into())]);
    if script.is_file() {
        // A checkout made on Windows loses the script's mode, and may change its line endings.
        let text = std::fs::read_to_string(&script).cannot("read", &script)?;
        workdir.write(wrapper, text.replace("\r\n", "\n"))?;
        std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .cannot("prepare", &script)?;
        return Ok(start(script));
    }
    let found = which::which(program).map_err(|_| {
        Error::input(format!(
            "this is a {title} project, but it has no `{wrapper}` and there is no `{program}` on PATH"
        ))
        .help(format!("install {title}, or add its wrapper to the project"))
    })?;
    Ok(start(found))
}
