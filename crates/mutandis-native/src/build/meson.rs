//! Meson's list of tests, and its results.

use std::fs;
use std::path::Path;

use mutandis_core::process::gist;
use mutandis_core::worker::Failure;
use mutandis_core::{IoContext, Result};
use serde::Deserialize;

use super::tool::{Failed, Listed, Started, Statuses};
use crate::testing::framework::failed_cases;

const SKIP_STATUS: i64 = 77;
const PASSING: [&str; 4] = ["OK", "SKIP", "EXPECTEDFAIL", "IGNORED"];

#[derive(Deserialize)]
struct Entry {
    name: String,
    cmd: Vec<String>,
    timeout: f64,
    protocol: String,
}

#[derive(Deserialize)]
struct Logged {
    /// With its project and suites before it, in a form that depends on Meson's version.
    name: String,
    command: Option<Vec<String>>,
    result: String,
    returncode: Option<i64>,
    stdout: String,
    #[serde(default)]
    stderr: String,
}

impl Logged {
    fn among<'l>(&self, listed: &'l [Listed]) -> Option<&'l Listed> {
        let named = listed.iter().filter(|test| self.name.ends_with(&test.name));
        named.max_by_key(|test| (test.is_in(self.command.as_deref().unwrap_or_default()), test.name.len()))
    }
}

pub fn listed(folder: &Path) -> Result<Vec<Listed>> {
    let file = folder.join("meson-info/intro-tests.json");
    let entries: Vec<Entry> =
        serde_json::from_slice(&fs::read(&file).cannot("read", &file)?).cannot("read", &file)?;
    let describe = |Entry { name, cmd, timeout, protocol }| Listed {
        name,
        command: cmd,
        seconds: Some(timeout),
        statuses: (protocol == "exitcode" || protocol == "gtest")
            .then(|| Statuses { skipped: Some(SKIP_STATUS), ..Statuses::default() }),
        is_judged_by_output: false,
        has_order: false,
    };
    Ok(entries.into_iter().map(describe).collect())
}

/// The log's name depends on the default test setup, so the output is asked for it.
fn log(output: &str) -> Vec<Logged> {
    let file = output.rsplit_once("Full log written to ").and_then(|(_, rest)| rest.lines().next());
    let text = file.and_then(|file| fs::read_to_string(Path::new(file).with_extension("json")).ok());
    text.unwrap_or_default().lines().flat_map(serde_json::from_str).collect()
}

pub fn started<'l>(output: &str, listed: &'l [Listed]) -> Vec<Started<'l>> {
    let start = |logged: Logged| {
        let listed = logged.among(listed)?;
        // Meson does not list `should_fail`, so a status counts only once a test has passed with it.
        let usual = logged.returncode.filter(|_| PASSING.contains(&logged.result.as_str()));
        let usual = usual.or((logged.result == "TIMEOUT").then_some(0));
        let statuses =
            listed.statuses.clone().zip(usual).map(|(statuses, usual)| Statuses { usual, ..statuses });
        // Only newer versions take a name as a pattern, so no spelling of a bracket suits them all.
        let choice = Some(format!(":{}", listed.name)).filter(|name| !name.contains('['));
        Some(Started { listed, command: logged.command?, choice, statuses })
    };
    log(output).into_iter().filter_map(start).collect()
}

pub fn failed(output: &str, listed: &[Listed]) -> Vec<Failed> {
    let failures = |logged: Logged| {
        let test = logged.among(listed).map_or(&logged.name, |test| &test.name).clone();
        let mut names = if logged.returncode > Some(0) { failed_cases(&logged.stdout) } else { Vec::new() };
        names.extend(names.is_empty().then(|| test.clone()));
        let output = gist(&(logged.stdout + &logged.stderr));
        names.into_iter().map(move |name| Failed {
            test: test.clone(),
            is_out_of_time: logged.result == "TIMEOUT",
            failure: Failure { key: None, name, output: output.clone() },
        })
    };
    log(output)
        .into_iter()
        .filter(|logged| !PASSING.contains(&logged.result.as_str()))
        .flat_map(failures)
        .collect()
}
