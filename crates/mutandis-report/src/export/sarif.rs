//! SARIF 2.1.0, for code scanning.

use std::io::{Result, Write};

use mutandis_core::Verdict;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Subject;
use super::subject::Placed;

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const RULES: [(Verdict, &str, &str); 2] = [
    (
        Verdict::Missed,
        "No test notices a change to this code",
        "The tests run this code, and pass when it is changed.",
    ),
    (Verdict::Uncovered, "No test runs this code", "A change here cannot fail any test."),
];

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    let rule = |(verdict, short, full): (Verdict, &str, &str)| {
        json!({
            "id": verdict.name(),
            "shortDescription": {"text": short},
            "fullDescription": {"text": full},
            "help": {"text": "`mutandis explain ID` shows why, and a test that would notice. `mutandis ignore ID --reason TEXT` leaves it be."},
            "defaultConfiguration": {"level": "warning"},
        })
    };
    let results: Vec<Value> =
        subject.ranked().iter().take(MOST_RESULTS).map(|own| result(subject, own)).collect();
    let driver = json!({"name": "Mutandis", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(rule)});
    let run = json!({"tool": {"driver": driver}, "columnKind": "utf16CodeUnits", "results": results});
    let log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
    Ok(serde_json::to_writer(to, &log)?)
}

fn result(subject: &Subject, placed: &Placed) -> Value {
    let (mutant, verdict, [start, end]) =
        (&placed.judged.mutant, placed.judged.judgement.verdict, placed.ends());
    // In a message, brackets make a link and braces a placeholder.
    let sentence = placed
        .sentence()
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]")
        .replace('{', "{{")
        .replace('}', "}}");
    // GitHub tells results apart by this fingerprint alone. Its uploader keeps one that is there, and otherwise
    // fills in a hash of the line, which all mutants on that line would share.
    let identity = format!("{}{}:1", subject.prefix, mutant.id);
    json!({
        "ruleId": verdict.name(),
        "ruleIndex": RULES.iter().position(|own| own.0 == verdict),
        "level": "warning",
        "message": {"text": format!("{sentence}. See why with: mutandis explain {}", mutant.id)},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&subject.path_in_repository(placed), IN_A_PATH).to_string()},
            "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
        }}],
        "partialFingerprints": {"mutandisId/v1": mutant.id, "primaryLocationLineHash": identity},
        "properties": {"operator": mutant.operator},
    })
}
