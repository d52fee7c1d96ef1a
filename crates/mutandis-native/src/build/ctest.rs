//! CTest's lists of tests, and its results.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::backend::Workdir;
use mutandis_core::process::{Invocation, gist};
use mutandis_core::worker::Failure;
use mutandis_core::{Error, IoContext, Result, pattern};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{Failed, Listed, Started, Statuses};
use super::{detect, files};
use crate::layout;
use crate::testing::framework::failed_cases;
use crate::testing::observer::printing_to;

const LIST: &str = "CTestTestfile.cmake";
/// Properties that show in how and when a test is started, or that do not matter when tests run one at a time.
const HARMLESS: &str = "WORKING_DIRECTORY ENVIRONMENT ENVIRONMENT_MODIFICATION TIMEOUT SKIP_RETURN_CODE LABELS \
    COST PROCESSORS RUN_SERIAL RESOURCE_LOCK DEF_SOURCE_LINE DEPENDS FIXTURES_SETUP FIXTURES_CLEANUP \
    FIXTURES_REQUIRED PASS_REGULAR_EXPRESSION FAIL_REGULAR_EXPRESSION";
const SKIPPED_BY_GOOGLETEST: &str = r"\[  SKIPPED \]";

static FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^subdirs\("(.*)"\)"#));
static SOURCES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^# Source directory: (.*)$"));
static ADDS_TESTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*(add_test|include)\("));
static BUILDS: LazyLock<Regex> = LazyLock::new(|| pattern(r#""--build"|["/](ninja|g?make)""#));
static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ +Start +(\d+): (.*)$"));
static FAILED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\t *(\d+) - (.*) \(([^()]*)\)"));

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

/// The text of each list in a copy, by its folder.
pub struct Lists(BTreeMap<PathBuf, String>);

impl Lists {
    pub fn of(project: &Path) -> Self {
        let read = |file: PathBuf| {
            Some((file.parent()?.to_owned(), String::from_utf8_lossy(&fs::read(&file).ok()?).into_owned()))
        };
        Self(files::regular(project).filter(|file| file.ends_with(LIST)).filter_map(read).collect())
    }

    fn inner(&self, folder: &Path) -> Vec<PathBuf> {
        let named = self.0.get(folder).into_iter().flat_map(|list| FOLDER.captures_iter(list));
        named.flat_map(|found| folder.join(&found[1]).canonicalize()).collect()
    }

    fn has_tests(&self, folder: &Path) -> bool {
        self.0.get(folder).is_some_and(|list| ADDS_TESTS.is_match(list))
            || self.inner(folder).iter().any(|inner| self.has_tests(inner))
    }

    /// Whether a test runs the build, and so may make the program of another test.
    pub fn build(&self) -> bool {
        self.0.values().any(|list| BUILDS.is_match(list))
    }

    /// The folders in which CTest must run, so that it runs each of the project's lists once.
    pub fn outermost(&self, project: &Path) -> Vec<PathBuf> {
        let inner: BTreeSet<PathBuf> = self.0.keys().flat_map(|folder| self.inner(folder)).collect();
        let counts = |folder: &&PathBuf| {
            !inner.contains(*folder) && !self.is_a_dependencys(folder, project) && self.has_tests(folder)
        };
        self.0.keys().filter(counts).cloned().collect()
    }

    /// A dependency's sources are vendored, or the build has fetched them, or they lie outside the project.
    fn is_a_dependencys(&self, folder: &Path, project: &Path) -> bool {
        let Some(found) = SOURCES.captures(&self.0[folder]) else { return false };
        let Ok(sources) = Path::new(&found[1]).strip_prefix(project) else { return true };
        folder.strip_prefix(project).is_ok_and(|path| path.iter().any(|name| name == "_deps"))
            || layout::is_vendored(&sources.to_string_lossy())
            || sources.ancestors().any(|outer| detect::is_output(&project.join(outer)))
    }
}

/// In the order of their numbers. A test that is disabled has no command.
pub fn listed(folder: &Path, workdir: &Workdir) -> Result<Vec<Listed>> {
    let (file, command) =
        (workdir.home.join("listing.json"), Invocation::new("ctest", folder).arg("--show-only=json-v1"));
    // A list may run test programs, to ask for their cases.
    let finished = workdir.confine(printing_to(&file, command)).run(None)?;
    let text = fs::read(&file).cannot("read", &file)?;
    // A list may print messages of its own. CTest also runs the commands that come before and after the tests,
    // which may print, and may fail where no test has run.
    let start = memchr::memmem::find(&text, b"{\n  \"backtraceGraph\"").unwrap_or(0);
    let listing = Listing::deserialize(&mut serde_json::Deserializer::from_slice(&text[start..]));
    if listing.is_err() && !finished.succeeded() {
        return Err(Error::unsupported(format!("ctest cannot list its tests: {}", gist(&finished.output))));
    }
    let listing = listing.cannot("read", &file)?;
    listing.tests.into_iter().map(describe).collect()
}

fn describe(Entry { name, mut command, properties }: Entry) -> Result<Listed> {
    let value =
        |name: &str| properties.iter().find(|property| property.name == name).map(|found| &found.value);
    if value("DISABLED") == Some(&Value::Bool(true)) {
        command.clear();
    } else if command.is_empty() {
        return Err(Error::baseline(format!("the build does not make the program of the test {name}"))
            .help("name its target in --build-command, or give --test-command"));
    }
    let is_harmless = |Property { name, value }: &Property| {
        HARMLESS.split_whitespace().any(|harmless| harmless == name)
            || name == "SKIP_REGULAR_EXPRESSION" && *value == serde_json::json!([SKIPPED_BY_GOOGLETEST])
    };
    let patterns = |name: &str| match value(name) {
        Some(patterns) => patterns
            .as_array()
            .filter(|all| !all.is_empty())?
            .iter()
            .map(|pattern| translated(pattern.as_str()?))
            .collect(),
        None => Some(Vec::new()),
    };
    let signs = patterns("PASS_REGULAR_EXPRESSION").zip(patterns("FAIL_REGULAR_EXPRESSION"));
    let statuses = signs.map(|(signs_of_a_pass, signs_of_a_failure)| Statuses {
        usual: 0,
        skipped: value("SKIP_RETURN_CODE").and_then(Value::as_i64),
        sign_of_a_skip: value("SKIP_REGULAR_EXPRESSION").map(|_| SKIPPED_BY_GOOGLETEST.replace('\\', "")),
        signs_of_a_pass,
        signs_of_a_failure,
    });
    Ok(Listed {
        seconds: value("TIMEOUT").and_then(Value::as_f64),
        statuses: statuses.filter(|_| properties.iter().all(is_harmless)),
        is_judged_by_output: value("PASS_REGULAR_EXPRESSION").is_some(),
        has_order: properties
            .iter()
            .any(|Property { name, .. }| name == "DEPENDS" || name.starts_with("FIXTURES")),
        name,
        command,
    })
}

/// One of CMake's regular expressions, in the syntax of ours. It is absent if the two might read it differently.
fn translated(pattern: &str) -> Option<String> {
    let (mut letters, mut ours) = (pattern.chars().peekable(), String::from("(?s-u)"));
    let literal = |letter: char| letter.is_ascii().then(|| format!(r"\x{:02x}", letter as u8));
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => ours += &literal(letters.next()?)?,
            '*' | '+' | '?' | '(' if letters.peek().is_some_and(|next| "*+?".contains(*next)) => return None,
            '^' | '$' | '.' | '*' | '+' | '?' | '|' | '(' | ')' => ours.push(letter),
            '[' => {
                ours.extend(['['].into_iter().chain(letters.next_if_eq(&'^')));
                ours += &literal(letters.next()?)?;
                while let Some(member) = Some(letters.next()?).filter(|&member| member != ']') {
                    let is_a_range = member == '-' && letters.peek() != Some(&']');
                    ours += &if is_a_range { "-".into() } else { literal(member)? };
                }
                ours.push(']');
            }
            _ => ours += &literal(letter)?,
        }
    }
    let has_a_double_dash = pattern.contains('[') && pattern.contains("--");
    regex::bytes::Regex::new(&ours).is_ok().then_some(ours).filter(|_| !has_a_double_dash)
}

pub fn started<'l>(output: &str, listed: &'l [Listed]) -> Vec<Started<'l>> {
    let start = |found: regex::Captures| {
        let (number, name) = (found[1].parse::<usize>().ok()?, &found[2]);
        let numbered = listed.get(number.checked_sub(1)?).into_iter();
        let listed =
            numbered.chain(listed).find(|test| test.name == name).filter(|test| !test.command.is_empty())?;
        Some(Started {
            listed,
            command: listed.command.clone(),
            choice: Some(number.to_string()),
            statuses: listed.statuses.clone(),
        })
    };
    START.captures_iter(output).filter_map(start).collect()
}

pub fn failed(output: &str) -> Vec<Failed> {
    let Some((runs, summary)) = output.rsplit_once("The following tests FAILED:") else { return Vec::new() };
    let failures = FAILED.captures_iter(summary).flat_map(|found| {
        let (number, test, result) = (&found[1], &found[2], &found[3]);
        let after = runs.rsplit_once(&format!(" {number}: {test}\n")).map_or("", |(_, after)| after);
        let printed = after.split("    Start ").next().unwrap_or_default();
        let printed = printed
            .rsplit_once("% tests passed")
            .map_or(printed, |(before, _)| before.trim_end_matches(char::is_numeric));
        let mut names = if result == "Failed" { failed_cases(printed) } else { Vec::new() };
        names.extend(names.is_empty().then(|| test.to_owned()));
        Vec::from_iter(names.into_iter().map(|name| Failed {
            test: test.to_owned(),
            is_out_of_time: result == "Timeout",
            failure: Failure { key: None, name, output: gist(printed) },
        }))
    });
    failures.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_means_what_it_does_to_cmake() {
        let finds = |pattern, text: &str| {
            regex::bytes::Regex::new(&translated(pattern).unwrap()).unwrap().is_match(text.as_bytes())
        };
        assert!(finds(r"^a.b\d{2}", "a\nbd{2}") && finds(r"[]\a-c-]+$", "]\\b-") && finds("x|(y z)+", "y z"));
        assert!(!finds(r"\d", "1") && !finds("^b", "a\nb") && !finds("a$", "a\n") && !finds("[^0-9]", "12"));
        assert_eq!(["a*?", "(?i)a", "é", "[a"].map(translated), [None, None, None, None]);
    }
}
