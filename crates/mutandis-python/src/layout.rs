//! Telling production code from tests, tooling and environments.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use mutandis_core::SourceFile;

use crate::definitions::may_define_tests;
use crate::settings::{self, Settings};

const CACHES: &[&str] = &[
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis/constants",
    ".hypothesis/unicode_data",
    ".tox",
    ".nox",
];
/// A folder of `testpaths` with one of these words in its name holds only tests.
const TEST_WORDS: &[&str] =
    &["test", "tests", "testing", "testsuite", "unittests", "spec", "specs", "e2e", "qa"];
/// What npm, Yarn and pnpm leave in a `node_modules` folder. One that has none of these is data.
const INSTALLERS_MARKS: &[&str] =
    &[".package-lock.json", ".bin", ".yarn-integrity", ".yarn-state.yml", ".modules.yaml"];
const TOOLING_FILES: &[&str] = &["conftest.py", "setup.py", "noxfile.py", "poodle_config.py", "manage.py"];
/// At the root only: a package may well have a part with one of these names.
const TOOLING_FOLDERS: &[&str] = &["docs", "doc", "examples", "bench", "benchmarks"];

pub fn project_root(folder: &Path) -> Option<PathBuf> {
    folder
        .ancestors()
        .find(|folder| settings::FILES.iter().chain(&["setup.py"]).any(|mark| folder.join(mark).is_file()))
        .map(Path::to_owned)
}

pub fn is_output(folder: &Path) -> bool {
    CACHES.iter().any(|name| folder.ends_with(name))
        || folder.ends_with("node_modules") && INSTALLERS_MARKS.iter().any(|mark| folder.join(mark).exists())
        || folder.ends_with("mutants") && folder.join("mutmut-stats.json").is_file()
        || folder.join("pyvenv.cfg").is_file()
        || folder.join("conda-meta").is_dir()
}

fn is_test_file(name: &str) -> bool {
    name.ends_with(".py")
        && (name.starts_with("test_")
            || name.ends_with("_test.py")
            || name == "tests.py"
            || name == "test.py")
}

fn is_test_by_convention(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    parts.next().is_some_and(|name| is_test_file(name) || name == "conftest.py")
        || parts.any(|folder| ["tests", "test"].contains(&folder))
}

/// A test's key without its `[case]`, which all cases of a parametrized test share.
pub fn family(key: &str) -> &str {
    key.split('[').next().unwrap_or_default()
}

/// A key is pytest's `path::Class::name[case]`, or unittest's `module.Class.name`.
pub fn declarations(key: &str, file: &SourceFile) -> Option<Vec<usize>> {
    let key = family(key).trim_end_matches('\'');
    // In a workspace, pytest's path starts above the project's root.
    let is_there = match key.split_once("::") {
        Some((path, _)) => Path::new(&file.path).ends_with(path) || Path::new(path).ends_with(&file.path),
        None => key.split('.').any(|part| Path::new(&file.path).file_stem() == Some(part.as_ref())),
    };
    let name = key.rsplit([':', '.']).next()?;
    is_there.then(|| file.occurrences(&format!("def {name}")))
}

fn is_production_by_convention(path: &str) -> bool {
    let mut folders: Vec<&str> = path.split('/').collect();
    let name = folders.pop().unwrap_or_default();
    name.ends_with(".py")
        && !is_test_file(name)
        && !TOOLING_FILES.contains(&name)
        && !folders.first().is_some_and(|first| TOOLING_FOLDERS.contains(first))
        && !is_a_packaged_copy(&folders)
        && !folders.iter().any(|folder| ["tests", "test"].contains(folder))
}

/// setuptools copies the sources to such folders as `build/lib` and `build/bdist.linux-x86_64`.
fn is_a_packaged_copy(folders: &[&str]) -> bool {
    let is_its_folder =
        |name: &str| ["lib", "bdist", "temp"].contains(&name.split('.').next().unwrap_or(name));
    matches!(folders, ["build", name, ..] if is_its_folder(name))
}

/// The Python files under `root`, relative to it.
fn files(root: &Path) -> impl Iterator<Item = String> {
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().as_encoded_bytes().starts_with(b".")
                || entry.file_type().is_dir() && is_output(entry.path()))
    };
    let entries = walkdir::WalkDir::new(root).into_iter().filter_entry(is_searched).flatten();
    entries
        .filter_map(move |entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned()))
        .filter(|path| path.ends_with(".py"))
}

/// The outermost package of the file at `path`, or the file itself if it is in none.
fn outermost(root: &Path, path: &str) -> PathBuf {
    let packages = Path::new(path)
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.file_name().is_some() && root.join(folder).join("__init__.py").is_file());
    packages.last().unwrap_or(path.as_ref()).to_owned()
}

fn text_of(file: &Path) -> Option<String> {
    std::fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The conventions, with what the runner's settings add to them.
pub struct Layout {
    place: PathBuf,
    pub settings: Settings,
    /// Those of `python_files` that do not match every file.
    patterns: GlobSet,
    /// `python_files` matches every file, so tests may stand among the production code.
    pub has_tests_inline: bool,
    test_folders: Vec<PathBuf>,
}

impl Layout {
    pub fn new(place: &Path, settings: Settings) -> Self {
        let glob = |pattern: &String| {
            GlobBuilder::new(&format!("**/{pattern}")).literal_separator(!pattern.contains('/')).build()
        };
        let (general, special): (Vec<_>, Vec<_>) = settings
            .patterns
            .iter()
            .flat_map(glob)
            .partition(|glob| glob.compile_matcher().is_match("any.py"));
        let mut layout = Self {
            place: place.to_owned(),
            settings,
            patterns: GlobSet::new(special).unwrap_or_default(),
            has_tests_inline: !general.is_empty(),
            test_folders: Vec::new(),
        };
        let folders = layout.settings.test_paths.iter().filter(|folder| layout.holds_only_tests(folder));
        layout.test_folders = folders.cloned().collect();
        layout
    }

    /// `testpaths` also names production code, for its doctests or for the tests inside its packages.
    /// A folder of tests has a name that says so, and the project has other code for it to test.
    fn holds_only_tests(&self, folder: &Path) -> bool {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if ["tests", "test"].contains(&&*name)
            || !name.split(['_', '-']).any(|word| TEST_WORDS.contains(&word))
        {
            return false;
        }
        let (inside, others): (Vec<String>, Vec<String>) =
            files(&self.place).partition(|path| Path::new(path).starts_with(folder));
        let holds_tests = |path: &String| {
            self.is_test_module(path)
                || text_of(&self.place.join(path)).is_some_and(|text| may_define_tests(&text))
        };
        others.iter().any(|path| self.is_production(path) && !self.is_searched(path))
            && inside.iter().any(holds_tests)
    }

    fn is_searched(&self, path: &str) -> bool {
        let folders = &self.settings.test_paths;
        folders.is_empty() || folders.iter().any(|folder| Path::new(path).starts_with(folder))
    }

    /// unittest's pattern is `test*.py`, which production code such as `testing.py` matches too. So its text decides,
    /// unless a branch has removed the file.
    fn is_test_module(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default();
        let is_unittests = |text: String| {
            text.contains("def load_tests") || text.contains("TestCase") && text.contains("def test")
        };
        is_test_file(name)
            || name.ends_with(".py")
                && (self.patterns.is_match(path) && self.is_searched(path)
                    || name.starts_with("test")
                        && text_of(&self.place.join(path)).map_or(self.place.exists(), is_unittests))
    }

    pub fn is_test(&self, path: &str) -> bool {
        is_test_by_convention(path)
            || self.is_test_module(path)
            || self.test_folders.iter().any(|folder| Path::new(path).starts_with(folder))
    }

    pub fn is_production(&self, path: &str) -> bool {
        is_production_by_convention(path) && !self.is_test(path)
    }

    pub fn test_files(&self, root: &Path) -> impl Iterator<Item = String> {
        files(root).filter(|path| self.is_test_module(path))
    }

    pub fn has_tests(&self, root: &Path) -> bool {
        self.has_tests_inline || self.test_files(root).next().is_some()
    }

    /// The outermost package of each production file, or the file itself if it is in none.
    pub fn top_level_entries(&self, root: &Path) -> BTreeSet<PathBuf> {
        files(root).filter(|path| self.is_production(path)).map(|path| outermost(root, &path)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_tooling_are_not_production_wherever_they_live() {
        for path in ["a.py", "src/a/testing.py", "a/docs/b.py", "a/contest.py"] {
            assert!(is_production_by_convention(path), "{path}");
        }
        for path in [
            "test_a.py",
            "a/tests/helpers.py",
            "a/b_test.py",
            "a/conftest.py",
            "setup.py",
            "docs/conf.py",
            "a.pyi",
        ] {
            assert!(!is_production_by_convention(path), "{path}");
        }
    }

    #[test]
    fn a_folder_of_mutants_is_left_out_only_if_mutmut_has_made_it() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("mutants");
        std::fs::create_dir(&folder).unwrap();
        assert!(!is_output(&folder));
        std::fs::write(folder.join("mutmut-stats.json"), "{}").unwrap();
        assert!(is_output(&folder));
    }
}
