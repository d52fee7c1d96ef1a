//! Test frameworks whose programs can list their cases, and run some of them.

use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::plan::Start;

const SPECIAL_TO_CATCH: &str = "\\,[]~\"";

static GOOGLETEST_FAILURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\[  FAILED  \] ([\w/]+\.[\w/]+)"));
static CASE_HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^TEST CASE:  (.+)$|^-{79}\n(.+)\n(?:.+\n)*?-{79}$"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Framework {
    GoogleTest,
    Catch2,
    Catch3,
    Doctest,
}

impl Framework {
    pub fn of(program: &Path) -> Option<Self> {
        let bytes = std::fs::read(program).ok().filter(|bytes| bytes.starts_with(b"\x7fELF"))?;
        let signs = [
            ("MakeAndRegisterTestInfo", Self::GoogleTest),
            ("gtest_list_tests", Self::GoogleTest),
            ("--list-test-names-only", Self::Catch2),
            ("_ZN5Catch7AutoReg", Self::Catch3),
            ("--list-test-cases", Self::Doctest),
        ];
        signs
            .into_iter()
            .find(|(sign, _)| memchr::memmem::find(&bytes, sign.as_bytes()).is_some())
            .map(|(_, own)| own)
    }

    pub fn listing(self) -> Vec<String> {
        let arguments: &[&str] = match self {
            Self::GoogleTest => &["--gtest_list_tests"],
            Self::Catch2 => &["--list-test-names-only"],
            Self::Catch3 => &["--list-tests", "--verbosity", "quiet"],
            Self::Doctest => &["--list-test-cases"],
        };
        arguments.iter().map(|&argument| argument.into()).collect()
    }

    /// A line that is no case does no harm: it runs nothing, and every check runs the whole program.
    pub fn cases(self, listing: &str) -> Vec<String> {
        let (lines, mut suite) = (listing.lines().filter(|line| !line.is_empty()), "");
        let in_suite = |line: &str, suite: &str| Some(format!("{suite}{}", line.split_whitespace().next()?));
        let is_disabled = |case: &str| case.split(['.', '/']).any(|part| part.starts_with("DISABLED_"));
        match self {
            Self::GoogleTest => lines
                .filter_map(|line| {
                    suite = line.split(' ').next().filter(|first| !first.is_empty()).unwrap_or(suite);
                    in_suite(line, suite).filter(|case| line.starts_with("  ") && !is_disabled(case))
                })
                .collect(),
            // A name that starts like a comment is listed in quotes.
            Self::Catch2 | Self::Catch3 => lines
                .map(|line| if line.starts_with("\"#") { &line[1..line.len() - 1] } else { line }.to_owned())
                .collect(),
            Self::Doctest => lines
                .filter(|line| !line.starts_with("[doctest]") && !line.starts_with("====="))
                .map(str::to_owned)
                .collect(),
        }
    }

    /// Has the program stop at its first failure. doctest would also stop at one that is allowed, and then pass.
    pub fn stop_early(self, start: &mut Start) {
        match self {
            // A release that does not know the option would run nothing if it were an argument.
            Self::GoogleTest => start.environment.push(("GTEST_FAIL_FAST".into(), Some("1".into()))),
            Self::Catch2 | Self::Catch3 => start.arguments.push("--abort".into()),
            Self::Doctest => {}
        }
    }

    /// The arguments that run only `cases`.
    pub fn filter(self, cases: &[&str]) -> Vec<String> {
        let escaped = |special: &str| {
            let escape = |letter: char| special.contains(letter).then_some('\\').into_iter().chain([letter]);
            cases
                .iter()
                .map(|case| case.chars().flat_map(escape).collect())
                .collect::<Vec<String>>()
                .join(",")
        };
        match self {
            Self::GoogleTest => vec![format!("--gtest_filter={}", cases.join(":"))],
            Self::Catch2 => vec![escaped(SPECIAL_TO_CATCH)],
            // Without the option it fails if all of these skip, though the whole program would pass.
            Self::Catch3 => vec![escaped(SPECIAL_TO_CATCH), "--allow-running-no-tests".into()],
            Self::Doctest => vec![format!("--test-case={}", escaped("\\,"))],
        }
    }
}

/// The case that GoogleTest has begun and not ended. The other frameworks name a case that crashes as failed.
pub fn running_case(output: &str) -> Option<String> {
    let (case, later) = output.rsplit_once("[ RUN      ] ")?.1.split_once('\n')?;
    (!later.contains(&format!(" ] {case}"))).then(|| case.to_owned())
}

/// The cases that the output of any of the frameworks names as failed.
pub fn failed_cases(output: &str) -> Vec<String> {
    let mut names: Vec<&str> = GOOGLETEST_FAILURE
        .captures_iter(output)
        .flat_map(|found| found.get(1))
        .map(|name| name.as_str())
        .collect();
    for (header, text) in CASE_HEADER.captures_iter(output).zip(CASE_HEADER.split(output).skip(1)) {
        let has_failed = text.contains("ERROR:") || text.contains("FAILED:");
        names.extend(header.get(1).or(header.get(2)).filter(|_| has_failed).map(|name| name.as_str()));
    }
    let mut seen = std::collections::HashSet::new();
    names.into_iter().filter(|name| seen.insert(*name)).map(str::to_owned).collect()
}
