//! Recognising a project's build system, and the commands that build with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::{Error, Result};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::options;

static COMPILES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(CC|CXX|CFLAGS|CXXFLAGS|cc|gcc|clang)\b|[gc]\+\+|\.(o|c|cpp)\b").expect("a valid pattern")
});

/// Such a build makes extension modules, and has no tests of its own.
static BUILDS_FOR_PYTHON: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("scikit.build|mesonpy").expect("a valid pattern"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    CMake,
    Meson,
    Autotools,
    Make,
}

pub fn makefile(folder: &Path) -> Option<Vec<u8>> {
    ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|name| fs::read(folder.join(name)).ok())
}

/// Projects in other languages have makefiles too, so one must look as if it compiles.
pub fn system_in(folder: &Path) -> Option<System> {
    let pyproject = fs::read(folder.join("pyproject.toml")).unwrap_or_default();
    if BUILDS_FOR_PYTHON.is_match(&pyproject) {
        return None;
    }
    let marks = [
        ("CMakeLists.txt", System::CMake),
        ("meson.build", System::Meson),
        ("configure.ac", System::Autotools),
        ("configure", System::Autotools),
    ];
    let marked = marks.into_iter().find(|(name, _)| folder.join(name).is_file()).map(|(_, system)| system);
    marked.or_else(|| {
        makefile(folder)
            .filter(|text| COMPILES.is_match(text) && !is_output(folder) && !folder.join("setup.py").exists())
            .map(|_| System::Make)
    })
}

/// The nearest folder with a build, or the outermost one whose build takes that in.
pub fn project_root(folder: &Path) -> Option<PathBuf> {
    let mut root = folder.ancestors().find(|folder| system_in(folder).is_some())?;
    for outer in root.ancestors().skip(1) {
        if root.join(".git").exists() {
            break;
        }
        let name = root.strip_prefix(outer).ok()?.as_os_str().as_encoded_bytes();
        let scripts =
            ["CMakeLists.txt", "meson.build", "Makefile.am"].map(|name| fs::read(outer.join(name)).ok());
        let names_it = |text: Vec<u8>| {
            text.split(|byte| b" \t\r\n()'\"=/".contains(byte) && !name.contains(byte))
                .any(|word| word == name)
        };
        if system_in(outer).is_some() && scripts.into_iter().chain([makefile(outer)]).flatten().any(names_it)
        {
            root = outer;
        }
    }
    Some(root.to_owned())
}

/// A build folder holds absolute paths, so a copy of it would build the original.
pub fn is_output(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    has("CMakeCache.txt") && !has("CMakeLists.txt")
        || has("meson-info")
        || has("config.status") && !has("configure")
        || folder.ends_with("autom4te.cache")
}

/// Shell commands, for the root of a copy.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Steps {
    pub configure: String,
    /// For a copy that is configured already.
    pub reconfigure: String,
    pub build: String,
}

impl System {
    pub fn name(self) -> &'static str {
        match self {
            Self::CMake => "CMake",
            Self::Meson => "Meson",
            Self::Autotools => "autotools",
            Self::Make => "Make",
        }
    }

    /// `project` is a copy that has not been built.
    pub fn steps(self, project: &Path) -> Result<Steps> {
        let folder = if project.join("build").exists() { "mutandis-build" } else { "build" };
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        let generator = if which::which("ninja").is_ok() { " -G Ninja" } else { "" };
        let (tool, configure, build) = match self {
            Self::CMake => (
                "cmake",
                format!("cmake -S . -B {folder}{}{generator}", options::for_cmake(project)),
                format!("cmake --build {folder} --parallel {jobs}"),
            ),
            Self::Meson => (
                "meson",
                format!("meson setup {folder}{}", options::for_meson(project)),
                format!("ninja -C {folder} all meson-test-prereq"),
            ),
            Self::Autotools if project.join("configure").is_file() => {
                ("make", "./configure".into(), format!("make -j{jobs}"))
            }
            Self::Autotools => {
                ("autoreconf", "autoreconf --install && ./configure".into(), format!("make -j{jobs}"))
            }
            // A makefile that is written by hand may lack the dependencies that parallel jobs need.
            Self::Make => ("make", "true".into(), "make".into()),
        };
        let reconfigure = match self {
            Self::Meson => format!("meson setup --reconfigure {folder}"),
            Self::Autotools => "./configure".into(),
            Self::CMake | Self::Make => configure.clone(),
        };
        which::which(tool).map(|_| Steps { configure, reconfigure, build }).map_err(|_| {
            Error::input(format!("the project builds with {}, and {tool} is not on PATH", self.name()))
                .help("install it, or give --build-command and --test-command")
        })
    }
}
