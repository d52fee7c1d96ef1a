//! CTest's list of tests, and its results.

use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::backend::Reading;
use mutandis_core::process::{Finished, Invocation, gist};
use mutandis_core::worker::Failure;
use mutandis_core::{Error, Result};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::testing::framework::failed_cases;
use crate::testing::plan::{Test, ask};

/// Properties that a direct run honours, or that do not matter when tests run one at a time.
const SIMPLE: &str = "WORKING_DIRECTORY ENVIRONMENT TIMEOUT SKIP_RETURN_CODE LABELS COST PROCESSORS RUN_SERIAL \
    RESOURCE_LOCK DEF_SOURCE_LINE";
const SKIPPED_BY_GOOGLETEST: &str = r"\[  SKIPPED \]";

static FAILED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\t *(\d+) - (.*) \(([^()]*)\)").expect("a valid pattern"));

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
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

pub fn command() -> Vec<String> {
    vec!["ctest".into(), "--output-on-failure".into(), "--parallel".into(), "1".into()]
}

/// Each test on its own. If some depend on others, also the one test that is the whole suite.
pub fn tests(folder: &Path, scratch: &Path) -> Result<(Vec<Test>, Option<Test>)> {
    let listing: Listing = ask(Invocation::new("ctest", folder).arg("--show-only=json-v1"), scratch)?;
    let (mut tests, mut has_order) = (Vec::new(), false);
    for (index, Listed { name, command: own, properties }) in listing.tests.into_iter().enumerate() {
        let value = |name: &str| properties.iter().find(|own| own.name == name).map(|own| &own.value);
        let is_simple = |own: &Property| {
            SIMPLE.split_whitespace().any(|name| name == own.name)
                || own.name == "SKIP_REGULAR_EXPRESSION"
                    && own.value == serde_json::json!([SKIPPED_BY_GOOGLETEST])
        };
        has_order |= properties.iter().any(|own| own.name == "DEPENDS" || own.name.starts_with("FIXTURES"));
        if value("DISABLED") == Some(&Value::Bool(true)) {
            continue;
        }
        if own.is_empty() {
            return Err(Error::baseline(format!("the build does not make the program of the test {name}"))
                .help("name its target in --build-command, or give --test-command"));
        }
        if !properties.iter().all(is_simple) {
            let only = ["-I".into(), format!("{0},{0}", index + 1)];
            tests.push(Test::new(name, [&command(), &only[..]].concat(), folder));
            continue;
        }
        let variables = value("ENVIRONMENT").and_then(Value::as_array).into_iter().flatten();
        let variables = variables.filter_map(|pair| pair.as_str()?.split_once('='));
        tests.push(Test {
            environment: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            seconds: value("TIMEOUT").and_then(Value::as_f64),
            skip_status: value("SKIP_RETURN_CODE").and_then(Value::as_i64),
            ..Test::new(
                name,
                own,
                value("WORKING_DIRECTORY").and_then(Value::as_str).map_or(folder, Path::new),
            )
        });
    }
    Ok((tests, has_order.then(|| Test::new("ctest".into(), command(), folder))))
}

pub fn read(finished: &Finished) -> Reading {
    if finished.succeeded() {
        return Reading::Passed { tests: finished.output.contains("No tests were found").then_some(0) };
    }
    Reading::TestsFailed(failures(&finished.output))
}

pub fn failures(output: &str) -> Vec<Failure> {
    let Some((runs, summary)) = output.rsplit_once("The following tests FAILED:") else { return Vec::new() };
    let failures = FAILED.captures_iter(summary).flat_map(|found| {
        let after =
            runs.rsplit_once(&format!(" {}: {}\n", &found[1], &found[2])).map_or("", |(_, after)| after);
        let own = after.split("    Start ").next().unwrap_or_default();
        let mut names = if &found[3] == "Failed" { failed_cases(own) } else { Vec::new() };
        names.extend(names.is_empty().then(|| found[2].to_owned()));
        names.into_iter().map(|name| Failure { key: None, name, output: gist(own) }).collect::<Vec<_>>()
    });
    failures.collect()
}
