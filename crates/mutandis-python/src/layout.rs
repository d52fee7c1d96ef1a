//! Telling production code from tests, tooling and environments.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mutandis_core::SourceFile;

const ROOT_MARKS: &[&str] =
    &["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini"];
const CACHES: &[&str] =
    &["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", "node_modules"];
const TOOLING_FILES: &[&str] = &["conftest.py", "setup.py", "noxfile.py", "poodle_config.py", "manage.py"];
/// At the root only: a package may well have a part with one of these names.
const TOOLING_FOLDERS: &[&str] = &["docs", "doc", "examples", "bench", "benchmarks", "build", "dist"];

pub fn project_root(folder: &Path) -> Option<PathBuf> {
    folder
        .ancestors()
        .find(|folder| ROOT_MARKS.iter().any(|mark| folder.join(mark).is_file()))
        .map(Path::to_owned)
}

pub fn is_output(folder: &Path) -> bool {
    CACHES.iter().any(|name| folder.ends_with(name))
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

pub fn is_test(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    parts.next().is_some_and(|name| is_test_file(name) || name == "conftest.py")
        || parts.any(|folder| ["tests", "test"].contains(&folder))
}

/// A key is pytest's `path::Class::name[case]`, or unittest's `module.Class.name`.
pub fn declarations(key: &str, file: &SourceFile) -> Option<Vec<usize>> {
    let key = key.split('[').next()?.trim_end_matches('\'');
    let is_there = match key.split_once("::") {
        Some((path, _)) => Path::new(&file.path).ends_with(path),
        None => key.split('.').any(|part| Path::new(&file.path).file_stem() == Some(part.as_ref())),
    };
    let name = key.rsplit([':', '.']).next()?;
    is_there.then(|| file.occurrences(&format!("def {name}")))
}

pub fn is_production(path: &str) -> bool {
    let mut folders: Vec<&str> = path.split('/').collect();
    let name = folders.pop().unwrap_or_default();
    name.ends_with(".py")
        && !is_test_file(name)
        && !TOOLING_FILES.contains(&name)
        && !folders.first().is_some_and(|first| TOOLING_FOLDERS.contains(first))
        && !folders.iter().any(|folder| ["tests", "test"].contains(folder))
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

pub fn test_files(root: &Path) -> impl Iterator<Item = String> {
    files(root).filter(|path| path.rsplit('/').next().is_some_and(is_test_file))
}

pub fn has_tests(root: &Path) -> bool {
    test_files(root).next().is_some()
}

/// The outermost package of each production file, or the file itself if it is in none.
pub fn top_level_entries(root: &Path) -> BTreeSet<PathBuf> {
    let outermost = |path: String| {
        let packages = Path::new(&path).ancestors().skip(1).take_while(|folder| {
            folder.file_name().is_some() && root.join(folder).join("__init__.py").is_file()
        });
        packages.last().unwrap_or(path.as_ref()).to_owned()
    };
    files(root).filter(|path| is_production(path)).map(outermost).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_tooling_are_not_production_wherever_they_live() {
        for path in ["a.py", "src/a/testing.py", "a/docs/b.py", "a/contest.py"] {
            assert!(is_production(path), "{path}");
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
            assert!(!is_production(path), "{path}");
        }
    }
}
