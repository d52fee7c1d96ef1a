//! The test files that a test uses without naming them. The trace sees it run their code. It does not see it look at their
//! classes, so the means to do that are found by their names.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use mutandis_core::footprint::{Body, Footprint, slot};
use mutandis_core::outline::{Outline, add_to_all};
use mutandis_core::uses::{Means, TestFileWatch, Use, add_uses};
use mutandis_core::worker::TestKey;
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

use crate::language::Language;

/// Libraries that list the classes of the class path.
static SCAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"com\.tngtech\.archunit|org\.reflections|io\.github\.classgraph|com\.lemonappdev\.konsist|org\.jboss\.jandex|",
        r"ClassPath\.from|ClassPathScanning|ResourcePatternResolver|findAllClassesIn"
    ))
});
/// Code that gets a class, or its file, by a name that it computes.
static LOOK_UP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(\bClass\.forName|\bloadClass)\(\s*([^\s"]|"[^"]*("\s*[+.]|\$))|::(forName|loadClass)\b|\.class""#,
    )
});
/// Code that gets the methods of its own class.
pub static REFLECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"((^|[^.\w]|this\.)(getClass\(\)|javaClass)|(this|Tests?)(\.|::)class(\.java)?)\s*\.\s*",
        r"(get)?([dD]eclared)?([mM]ethods?|[mM]embers|([mM]ember)?[fF]unctions)\b"
    ))
});

/// What the trace has shown.
#[derive(Default)]
pub struct Unnamed {
    /// The tests that have run code of each file that is [`followed`], by the file's name.
    pub users: HashMap<String, Vec<TestKey>>,
    /// Some JVM could not tell which tests those are.
    pub is_blind: bool,
    /// The test files that were read for their text, and their folders that were listed.
    pub opened: Vec<Use>,
}

/// A resource is meant to be read, and counts for every test in any case.
pub fn code_among(test_files: &[String]) -> impl Iterator<Item = &String> {
    test_files.iter().filter(|path| Language::of(path).is_some())
}

pub fn possible_uses(test_files: &[String]) -> Vec<Use> {
    TestFileWatch::reads_and_listings(code_among(test_files))
}

/// The production code that can get a class by a name that it computes. A mutant may lead it to any test class.
#[derive(Default)]
pub struct Seekers {
    functions: Footprint,
    /// The paths of the sources that have such code, each with whether some of it notes no entry.
    files: HashMap<String, bool>,
}

impl Seekers {
    /// `bodies` are those of each source.
    pub fn among(sources: &[SourceFile], bodies: &[Vec<Body>]) -> Self {
        let mut seekers = Self::default();
        for (source, bodies) in sources.iter().zip(bodies) {
            for found in LOOK_UP.find_iter(&source.text) {
                let body =
                    bodies.iter().position(|body| body.is_marked && body.range.contains(&found.start()));
                seekers.functions.extend(body.map(|index| slot(&source.path, index)));
                *seekers.files.entry(source.path.clone()).or_default() |= body.is_none();
            }
        }
        seekers
    }

    /// `entries` has a trial's count for each slot. Code of the `plain` file notes no entries, and nor does an initialiser.
    pub fn may_have_run(&self, entries: &[u32], plain: Option<&str>, has_loaded_anew: bool) -> bool {
        self.functions.slots().any(|slot| entries[slot] > 0)
            || plain.is_some_and(|path| self.files.contains_key(path))
            || has_loaded_anew && self.files.values().any(|&is_unmarked| is_unmarked)
    }
}

/// A class file knows its source by this alone.
fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The names of the files whose users the trace is to note.
pub fn followed<'a>(test_files: &'a [String], sources: &'a [SourceFile]) -> impl Iterator<Item = &'a str> {
    let scanning = sources.iter().filter(|source| !test_files.is_empty() && SCAN.is_match(&source.text));
    test_files.iter().chain(scanning.map(|source| &source.path)).map(|path| name_of(path))
}

impl Unnamed {
    /// `files` are all test files, with the helpers.
    pub fn add_to(
        &self,
        outlines: &mut Vec<Outline>,
        files: &[SourceFile],
        sources: &[SourceFile],
        tests: &[&TestKey],
    ) {
        let users_of = |file: &SourceFile| self.users.get(name_of(&file.path)).into_iter().flatten();
        let mut uses = self.opened.clone();
        for file in files {
            let used = |test: &TestKey| Use {
                test: Some(test.clone()),
                path: file.path.clone(),
                means: Means::Code,
            };
            uses.extend(users_of(file).map(used));
        }
        add_uses(&uses, tests, outlines);

        // Production code that looks a class up goes on to run it, which the trace sees.
        let is_seeking = |file: &&SourceFile| SCAN.is_match(&file.text) || LOOK_UP.is_match(&file.text);
        let followed = |file: &&SourceFile| self.is_blind || self.users.contains_key(name_of(&file.path));
        let seeking = Vec::from_iter(files.iter().chain(sources).filter(followed).filter(is_seeking));
        let seekers: HashSet<&TestKey> = seeking.iter().flat_map(|file| users_of(file)).collect();
        let may_seek = |&test: &usize| seekers.contains(tests[test]) || self.is_blind && !seeking.is_empty();
        add_to_all(&Vec::from_iter((0..tests.len()).filter(may_seek)), outlines);
    }
}
