//! Gradle and Maven: running them, and asking them how they compile and test.

pub mod description;
pub mod detect;
pub mod gradle;
pub mod loads;
mod maven;
pub mod results;
pub mod session;
pub mod steps;
pub mod surroundings;
pub mod unit;

use std::path::{Path, PathBuf};

use mutandis_core::backend::{Build, TestFilter, Workdir};
use mutandis_core::process::Invocation;
use mutandis_core::{Error, IoContext, Result};

use self::detect::Tool;

pub trait Describable: Build {
    fn name(&self) -> &'static str;

    /// The command of a [`session::Session`], whose messages go to `folder`.
    fn session_command(&self, folder: &Path) -> Invocation;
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
pub fn java_home() -> Result<PathBuf> {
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
