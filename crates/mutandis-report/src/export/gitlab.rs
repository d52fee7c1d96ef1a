//! GitLab's Code Quality report.

use std::io::{Result, Write};

use serde_json::{Value, json};

use super::Subject;
use super::subject::Placed;

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    let issue = |placed: &Placed| {
        let (mutant, verdict) = (&placed.judged.mutant, placed.judged.judgement.verdict);
        json!({
            "description": format!("{} ({})", placed.sentence(), mutant.id),
            "check_name": format!("mutandis-{}", verdict.name()),
            // Two projects of one repository can have the same id.
            "fingerprint": format!("{}{}", subject.prefix, mutant.id),
            "severity": "minor",
            "location": {"path": subject.path_in_repository(placed), "lines": {"begin": mutant.line}},
        })
    };
    Ok(serde_json::to_writer(to, &subject.ranked().iter().map(issue).collect::<Vec<Value>>())?)
}
