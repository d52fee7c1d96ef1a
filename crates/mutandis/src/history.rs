//! The score of every run, one line each, and the last run that a new one can be compared with.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::SystemTime;

use mutandis_core::report::{Previous, Report};
use mutandis_core::{IoContext, Result};
use mutandis_report::json;
use serde::{Deserialize, Serialize};

pub const FILE: &str = "mutandis-history.jsonl";
const SCHEMA: u32 = 1;
const LONGEST_TREND: usize = 30;

#[derive(Serialize, Deserialize)]
struct Entry {
    schema: u32,
    /// In seconds since 1970.
    time: u64,
    score: f64,
    /// A hash of what chooses the mutants and the tests.
    settings: String,
    /// A hash of the mutated files.
    code: String,
}

fn hash(value: &impl Serialize) -> String {
    blake3::hash(json::line(value).as_bytes()).to_hex()[..16].to_owned()
}

fn settings_of(report: &Report) -> String {
    hash(&(&report.run.settings, report.run.since.as_ref().map(|since| &since.commit)))
}

/// The time and the score of the last runs that can be compared with this one.
pub fn trend(output: &Path, report: &Report) -> Vec<(u64, f64)> {
    let (bytes, settings) = (std::fs::read(output.join(FILE)).unwrap_or_default(), settings_of(report));
    let entries = bytes.rsplit(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Entry>);
    let comparable = entries.filter(|own| own.settings == settings && report.part.is_none());
    let mut trend: Vec<_> = comparable.take(LONGEST_TREND).map(|own| (own.time, own.score)).collect();
    trend.reverse();
    trend
}

/// Adds a whole run that has a score. Lines that cannot be read stay as they are.
pub fn record(output: &Path, report: &Report) -> Result<Option<Previous>> {
    let Some(score) = report
        .summary
        .score
        .filter(|_| report.summary.error == 0 && report.part.is_none() && !report.run.partial)
    else {
        return Ok(None);
    };
    let entry = Entry {
        schema: SCHEMA,
        time: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        score,
        settings: settings_of(report),
        code: hash(&report.files),
    };

    let (path, mut bytes) = (output.join(FILE), Vec::new());
    let mut file = File::options().read(true).append(true).create(true).open(&path).cannot("open", &path)?;
    file.read_to_end(&mut bytes).cannot("read", &path)?;
    let gap = if bytes.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
    file.write_all(format!("{gap}{}\n", json::line(&entry)).as_bytes()).cannot("write", &path)?;

    let mut earlier = bytes.rsplit(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Entry>);
    Ok(earlier.find(|last| last.settings == entry.settings).map(|last| Previous {
        time: last.time,
        score: last.score,
        change: ((score - last.score) * 10.0).round() / 10.0,
        code_changed: last.code != entry.code,
    }))
}
