//! How a built project runs its tests.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::Error;
use mutandis_core::backend::Commands;
use mutandis_core::process::Invocation;
use regex::bytes::Regex;

use super::ctest::Lists;
use super::tool::Tool;
use super::{detect, files};
use crate::layout;
use crate::testing::framework::Framework;

static TARGETS: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
    ["check", "test", "tests"].map(|name| {
        (name, Regex::new(&format!(r"(?m)^([\w-]+ )*{name}( [\w-]+)* *:($|[^=])")).expect("a valid pattern"))
    })
});

#[derive(Clone, Debug)]
pub enum Suite {
    Tool {
        tool: Tool,
        /// Some of its tests run the build.
        builds: bool,
    },
    /// A shell command, for the root.
    Command(String),
}

impl Suite {
    /// The user's own command, or else the one that a built copy has.
    pub fn of(commands: &Commands, project: &Path) -> Option<Self> {
        commands.test.clone().map(Self::Command).or_else(|| Self::detect(project))
    }

    pub fn detect(project: &Path) -> Option<Self> {
        // A Meson build may hold a subproject that CMake builds, and the other way round.
        let builds = files::walk(project)
            .filter(|entry| ["meson-info", "CMakeCache.txt"].iter().any(|name| entry.file_name() == *name));
        let outermost = builds.min_by_key(walkdir::DirEntry::depth).map(walkdir::DirEntry::into_path);
        if let Some(folder) = outermost.as_deref().filter(|mark| mark.is_dir()).and_then(Path::parent) {
            return Some(Self::Tool { tool: Tool::Meson(folder.to_owned()), builds: false });
        }
        let lists = Lists::of(project);
        let of_ctest = Some(lists.outermost(project))
            .filter(|folders| !folders.is_empty())
            .map(|folders| Self::Tool { tool: Tool::CTest(folders), builds: lists.build() });
        of_ctest
            .or_else(|| Self::of_the_makefile(project))
            .or_else(|| Self::unregistered(project, outermost?.parent()?))
    }

    fn of_the_makefile(project: &Path) -> Option<Self> {
        let makefile = detect::makefile(project)?;
        let (target, _) = TARGETS.iter().find(|(_, rule)| rule.is_match(&makefile))?;
        Some(Self::Command(format!("make {target}")))
    }

    /// The programs with a known test framework that CMake has built in `folder`.
    fn unregistered(project: &Path, folder: &Path) -> Option<Self> {
        let programs = files::regular(folder).filter(|file| file.extension().is_none());
        let command = |program: PathBuf| {
            let inside = program.strip_prefix(project).ok()?.to_str()?;
            let is_fetched = inside.contains("/_deps/");
            let is_test =
                layout::is_named_as_a_test(inside) && !is_fetched && Framework::of(&program).is_some();
            is_test.then(|| shlex::try_quote(inside).ok().map(String::from))?
        };
        programs.filter_map(command).reduce(|first, next| format!("{first} && {next}")).map(Self::Command)
    }

    /// Whether running it may compile the tests, and what only they use.
    pub fn may_compile(&self) -> bool {
        !matches!(self, Self::Tool { builds: false, .. })
    }

    /// All of it, for the copy in `project`.
    pub fn invocation(&self, project: &Path) -> Invocation {
        match self {
            Self::Tool { tool, .. } => tool.invocation(),
            Self::Command(command) => Invocation::shell(command, project),
        }
    }

    pub fn missing() -> Error {
        Error::baseline("the build has no tests for CTest or Meson, and no `check` or `test` target")
            .help("give the command that runs the tests, with --test-command")
    }
}
