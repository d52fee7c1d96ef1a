//! The format that Stryker's dashboard and mutation-testing-elements read.

use std::collections::BTreeSet;
use std::io::{Result, Write};

use mutandis_core::Verdict;
use serde_json::{Map, Value, json};

use super::Subject;
use super::subject::{Placed, language, without_bom};

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    let judgements = subject.report.mutants.iter().map(|own| &own.judgement);
    let tests: BTreeSet<&String> =
        judgements.flat_map(|own| own.covered_by.iter().chain(&own.caught_by)).collect();
    let tests: Vec<&String> = tests.into_iter().collect();
    let file = |(source, mutants): (&mutandis_core::SourceFile, Vec<Placed>)| {
        // The viewer does not take a carriage return by itself for the end of a line.
        let text = without_bom(&source.text)
            .split("\r\n")
            .map(|part| part.replace('\r', "\n"))
            .collect::<Vec<_>>()
            .join("\r\n");
        let mutants: Vec<Value> = mutants.iter().map(|own| mutant(own, &tests)).collect();
        (source.path.clone(), json!({"language": language(&source.path), "source": text, "mutants": mutants}))
    };
    let threshold = subject.report.run.threshold.ceil() as u8;
    let listed: Vec<Value> =
        tests.iter().enumerate().map(|(id, name)| json!({"id": id.to_string(), "name": name})).collect();
    let mut report = json!({
        "schemaVersion": "2",
        "thresholds": {"high": threshold, "low": threshold.min(60)},
        "framework": {"name": "Mutandis", "version": env!("CARGO_PKG_VERSION")},
        "testFiles": {"": {"tests": listed}},
    });
    report["files"] = subject.files().map(file).collect::<Map<_, _>>().into();
    Ok(serde_json::to_writer(to, &report)?)
}

fn mutant(placed: &Placed, tests: &[&String]) -> Value {
    let (mutant, judgement, [start, end]) = (&placed.judged.mutant, &placed.judged.judgement, placed.ends());
    let status = match judgement.verdict {
        Verdict::Caught => "Killed",
        Verdict::Timeout => "Timeout",
        Verdict::Missed => "Survived",
        Verdict::Uncovered => "NoCoverage",
        Verdict::Unviable => "CompileError",
        Verdict::Ignored => "Ignored",
        Verdict::Error => "RuntimeError",
    };
    let ids = |names: &[String]| {
        Vec::from_iter(names.iter().flat_map(|name| tests.binary_search(&name)).map(|id| id.to_string()))
    };
    let mut fields = json!({
        "id": mutant.id,
        "mutatorName": mutant.operator,
        "description": mutant.description,
        "replacement": mutant.replacement,
        "location": {"start": start, "end": end},
        "status": status,
        "killedBy": ids(judgement.caught_by.as_slice()),
    });
    // The viewer would give the length of a list that is cut short as the number of tests.
    if judgement.covering_tests == Some(judgement.covered_by.len()) {
        fields["coveredBy"] = ids(&judgement.covered_by).into();
    }
    if let Some(reason) = mutant.reason.as_ref().or(mutant.ignored_by.as_ref()).or(judgement.detail.as_ref())
    {
        fields["statusReason"] = reason.as_str().into();
    }
    fields
}
