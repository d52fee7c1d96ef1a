//! The JUnit XML files in which Gradle and Surefire say how the tests went.

use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::worker::Failure;
use serde::Deserialize;

#[derive(Deserialize)]
struct Suite {
    #[serde(default)]
    testcase: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    #[serde(rename = "@classname", default)]
    class: String,
    #[serde(rename = "@name", default)]
    name: String,
    #[serde(default)]
    failure: Vec<Problem>,
    #[serde(default)]
    error: Vec<Problem>,
    skipped: Option<Problem>,
}

#[derive(Deserialize)]
struct Problem {
    #[serde(rename = "$text", default)]
    text: String,
}

#[derive(Default)]
pub struct Results {
    pub ran: usize,
    pub failures: Vec<Failure>,
}

pub fn folder(workdir: &Workdir) -> PathBuf {
    workdir.home.join("results")
}

pub fn clear(folder: &Path) {
    let _ = std::fs::remove_dir_all(folder);
}

/// A crash can leave a file unfinished. The tool's own output tells of that.
pub fn read(folder: &Path) -> Results {
    let mut results = Results::default();
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    // TestNG may write a second report of the same tests there.
    let files = files.filter_entry(|entry| entry.file_name() != "junitreports").flatten();
    for file in files.filter(|file| {
        file.file_name().to_str().is_some_and(|name| name.starts_with("TEST-") && name.ends_with(".xml"))
    }) {
        let suite = std::fs::read_to_string(file.path())
            .ok()
            .and_then(|text| quick_xml::de::from_str::<Suite>(&text).ok());
        for case in suite.into_iter().flat_map(|suite| suite.testcase).filter(|case| case.skipped.is_none()) {
            results.ran += 1;
            let name = format!("{} > {}", case.class, case.name.trim_end_matches("()"));
            results.failures.extend(
                case.failure.into_iter().chain(case.error).next().map(|problem| Failure {
                    key: None,
                    name,
                    output: problem.text,
                }),
            );
        }
    }
    results
}
