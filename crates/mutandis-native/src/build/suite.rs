//! How a built project runs its tests.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::Error;
use mutandis_core::backend::Commands;
use regex::bytes::Regex;

use super::{detect, files};
use crate::layout;
use crate::testing::framework::Framework;

static TARGETS: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
    ["check", "test", "tests"].map(|name| {
        (name, Regex::new(&format!(r"(?m)^([\w-]+ )*{name}( [\w-]+)* *:($|[^=])")).expect("a valid pattern"))
    })
});

static BUILDS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""--build"|["/](ninja|g?make)""#).expect("a valid pattern"));

#[derive(Clone, Debug)]
pub enum Suite {
    /// With its build folder.
    CTest(PathBuf),
    Meson(PathBuf),
    /// A shell command, for the root.
    Command(String),
}

impl Suite {
    /// The user's own command, or else the one that a built copy has.
    pub fn of(commands: &Commands, project: &Path) -> Option<Self> {
        commands.test.clone().map(Self::Command).or_else(|| Self::detect(project))
    }

    pub fn detect(project: &Path) -> Option<Self> {
        let marks = files::walk(project).filter_map(|entry| {
            let folder = entry.path().parent()?.to_owned();
            match entry.file_name().to_str()? {
                "CTestTestfile.cmake" => Some((entry.depth(), Self::CTest(folder))),
                "meson-info" => Some((entry.depth(), Self::Meson(folder))),
                _ => None,
            }
        });
        marks
            .min_by_key(|(depth, _)| *depth)
            .map(|(_, suite)| suite)
            .map(|suite| suite.unless_it_builds(project))
            .or_else(|| {
                let makefile = detect::makefile(project)?;
                let (target, _) = TARGETS.iter().find(|(_, rule)| rule.is_match(&makefile))?;
                Some(Self::Command(format!("make {target}")))
            })
            .or_else(|| Self::unregistered(project))
    }

    /// The programs with a known test framework that CMake has built.
    fn unregistered(project: &Path) -> Option<Self> {
        let cache = files::walk(project).find(|entry| entry.file_name() == "CMakeCache.txt")?;
        let is_program =
            |entry: &walkdir::DirEntry| entry.file_type().is_file() && entry.path().extension().is_none();
        let programs =
            files::walk(cache.path().parent()?).filter(is_program).map(walkdir::DirEntry::into_path);
        let command = |program: PathBuf| {
            let inside = program.strip_prefix(project).ok()?.to_str()?;
            let is_test = layout::is_named_as_a_test(inside) && Framework::of(&program).is_some();
            is_test.then(|| shlex::try_quote(inside).ok().map(String::from))?
        };
        programs.filter_map(command).reduce(|first, next| format!("{first} && {next}")).map(Self::Command)
    }

    /// Tests that run the build may make the programs of other tests, so only CTest can run those.
    fn unless_it_builds(self, project: &Path) -> Self {
        let Self::CTest(folder) = &self else { return self };
        let lists = files::walk(folder).filter(|entry| entry.file_name() == "CTestTestfile.cmake");
        if !lists.flat_map(|entry| std::fs::read(entry.path())).any(|list| BUILDS.is_match(&list)) {
            return self;
        }
        let inside = Path::new(".").join(folder.strip_prefix(project).unwrap_or(folder));
        Self::Command(format!("cd '{}' && ctest", inside.to_string_lossy().replace('\'', r"'\''")))
    }

    pub fn missing() -> Error {
        Error::baseline("the build has no tests for CTest or Meson, and no `check` or `test` target")
            .help("give the command that runs the tests, with --test-command")
    }
}
