//! Meson's list of tests, and its results.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Reading;
use mutandis_core::process::{Finished, gist};
use mutandis_core::worker::Failure;
use mutandis_core::{IoContext, Result};
use serde::Deserialize;

use super::files;
use crate::testing::framework::failed_cases;
use crate::testing::plan::Test;

const SKIP_STATUS: i64 = 77;
const LOG: &str = "meson-logs/testlog.json";

#[derive(Deserialize)]
struct Listed {
    name: String,
    cmd: Vec<String>,
    env: BTreeMap<String, String>,
    workdir: Option<PathBuf>,
    timeout: f64,
    protocol: String,
    priority: i64,
}

#[derive(Deserialize)]
struct Logged {
    name: String,
    result: String,
    returncode: i64,
    stdout: String,
}

pub fn command() -> Vec<String> {
    ["meson", "test", "--no-rebuild", "--print-errorlogs", "--num-processes", "1"].map(Into::into).to_vec()
}

/// Meson does not list what `should_fail` and test setups change, so then only it can run the tests.
pub fn tests(folder: &Path, project: &Path) -> Result<Vec<Test>> {
    let file = folder.join("meson-info/intro-tests.json");
    let mut listed: Vec<Listed> =
        serde_json::from_slice(&fs::read(&file).cannot("read", &file)?).cannot("read", &file)?;
    let mut scripts = files::walk(project)
        .filter(|entry| entry.file_name() == "meson.build")
        .flat_map(|entry| fs::read(entry.path()));
    let is_hidden = |script: Vec<u8>| {
        ["should_fail", "expected_", "add_test_setup"]
            .iter()
            .any(|word| memchr::memmem::find(&script, word.as_bytes()).is_some())
    };
    if scripts.any(is_hidden)
        || listed.iter().any(|test| !["exitcode", "gtest"].contains(&test.protocol.as_str()))
    {
        return Ok(vec![Test::new("meson test".into(), command(), folder)]);
    }
    listed.sort_by_key(|test| -test.priority);
    let test = |listed: Listed| Test {
        // Meson picks a value at random, which makes a use of freed memory show.
        environment: [("MALLOC_PERTURB_".into(), "85".into())].into_iter().chain(listed.env).collect(),
        seconds: Some(listed.timeout),
        skip_status: Some(SKIP_STATUS),
        ..Test::new(listed.name, listed.cmd, listed.workdir.as_deref().unwrap_or(folder))
    };
    Ok(listed.into_iter().map(test).collect())
}

pub fn read(finished: &Finished, folder: &Path) -> Reading {
    if finished.succeeded() {
        return Reading::Passed { tests: finished.output.contains("No tests defined").then_some(0) };
    }
    let log = fs::read_to_string(folder.join(LOG)).unwrap_or_default();
    let logged = log.lines().flat_map(serde_json::from_str::<Logged>);
    let failures = logged
        .filter(|test| !["OK", "SKIP", "EXPECTEDFAIL"].contains(&test.result.as_str()))
        .flat_map(|test| {
            let mut names = if test.returncode > 0 { failed_cases(&test.stdout) } else { Vec::new() };
            names.extend(test.name.rsplit(" / ").next().filter(|_| names.is_empty()).map(str::to_owned));
            names.into_iter().map(move |name| Failure { key: None, name, output: gist(&test.stdout) })
        });
    Reading::TestsFailed(failures.collect())
}
