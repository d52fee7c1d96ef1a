//! `report.json`, and the listing that shares its shape.

use std::io::Write;
use std::path::Path;

use mutandis_core::report::{Report, SCHEMA};
use mutandis_core::source::Skipped;
use mutandis_core::{Error, Mutant, Result};
use serde::{Deserialize, Serialize};

pub const FILE: &str = "report.json";

pub fn render(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only string keys")
}

pub fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("reports have only string keys")
}

pub fn listing(mutants: &[Mutant], skipped: &[Skipped]) -> String {
    #[derive(Serialize)]
    struct Listing<'a> {
        schema: u32,
        mutants: &'a [Mutant],
        skipped: &'a [Skipped],
    }
    render(&Listing { schema: SCHEMA, mutants, skipped })
}

/// A large report is never held as one text.
pub fn write(value: &impl Serialize, to: impl Write) -> std::io::Result<()> {
    let mut to = std::io::BufWriter::new(to);
    serde_json::to_writer_pretty(&mut to, value)?;
    writeln!(to).and_then(|()| to.flush())
}

pub fn load(output: &Path) -> Result<Report> {
    read(&output.join(FILE))
}

pub fn read(path: &Path) -> Result<Report> {
    #[derive(Deserialize)]
    struct Version {
        schema: u32,
    }
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::input(format!("cannot read a run from {}: {cause}", path.display()))
            .help("`mutandis run` writes it")
    };
    let text = std::fs::read_to_string(path).map_err(|cause| unreadable(&cause))?;
    let text = text.trim_start_matches('\u{feff}');
    let Version { schema } = serde_json::from_str(text).map_err(|cause| unreadable(&cause))?;
    if schema > SCHEMA {
        return Err(Error::input(format!("{} has schema {schema}, from a newer Mutandis", path.display()))
            .help("upgrade Mutandis"));
    }
    let mut report: Report = serde_json::from_str(text).map_err(|cause| unreadable(&cause))?;
    // An earlier release, or a shard that did not know a secret, may have written it.
    report.mask_secrets();
    Ok(report)
}
