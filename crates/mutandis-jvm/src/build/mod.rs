//! Gradle and Maven: running them, and asking them how they compile and test.

pub mod description;
pub mod detect;
pub mod gradle;
pub mod loads;
mod maven;
mod results;
pub mod surroundings;
pub mod unit;

use std::path::{Path, PathBuf};

use mutandis_core::backend::{Build, Logs, Reading, TestFilter, Workdir};
use mutandis_core::process::{Finished, Invocation, gist};
use mutandis_core::{Error, IoContext, Result};

use self::description::Description;
use self::detect::Tool;
use self::loads::Watch;

const RECORDS: &str = "records";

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
    java_home()?;
    Ok(match tool {
        Tool::Gradle => Box::new(gradle::Gradle::open(workdir, tests)?),
        Tool::Maven => Box::new(maven::Maven::open(workdir, cache, tests)?),
    })
}

/// Builds the copy without running its tests.
pub fn describe(
    build: &dyn Describable,
    workdir: &Workdir,
    watch: &Watch,
    logs: &Logs,
) -> Result<Description> {
    let mut finished = compile(build, workdir, watch)?;
    finished.output = watch.hide_in(&finished.output);
    if finished.succeeded() {
        let mut description = Description::read(&workdir.home.join(RECORDS))?;
        description.suites.iter_mut().for_each(|suite| watch.remove_from(suite));
        return Ok(description);
    }
    match build.read(&finished) {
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

pub fn compile(build: &dyn Describable, workdir: &Workdir, watch: &Watch) -> Result<Finished> {
    let records = workdir.home.join(RECORDS);
    std::fs::create_dir_all(&records).cannot("create", &records)?;
    let temp = ("TMPDIR".to_owned(), workdir.temp.to_string_lossy().into_owned());
    let variables = gradle::private_daemon(workdir).into_iter().chain([temp, watch.variable()]);
    build.describe_command(&records).envs(variables).run(None)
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

/// One that can compile a helper before the build has named its own.
pub fn any_jdk() -> Result<PathBuf> {
    crate::java::jdk::newest().or_else(|_| java_home())
}

/// That of the Java which starts the build.
fn java_home() -> Result<PathBuf> {
    let help = "install a JDK, version 17 or later, and put it on PATH or point JAVA_HOME at it";
    match std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from) {
        Some(home) if home.join("bin/java").is_file() => Ok(home),
        Some(home) => {
            Err(Error::input(format!("JAVA_HOME is {}, which holds no JDK", home.display())).help(help))
        }
        None => {
            let home = |java: PathBuf| Some(java.canonicalize().ok()?.ancestors().nth(2)?.to_owned());
            which::which("java")
                .ok()
                .and_then(home)
                .ok_or_else(|| Error::input("there is no `java` on PATH").help(help))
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
