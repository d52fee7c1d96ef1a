//! Poodle's JSON report, which badges read. As there, a timeout lowers the score.

use std::io::{Result, Write};
use std::path::Path;

use mutandis_core::Verdict;
use mutandis_core::selection::{Variety, poodles_name};
use serde_json::{Value, json};

use super::Subject;
use super::subject::{Placed, without_bom};

pub fn write(subject: &Subject, folders: &[String], to: &mut dyn Write) -> Result<()> {
    let trials: Vec<Value> =
        subject.files().flat_map(|(_, own)| own).filter_map(|own| trial(&own, folders)).collect();
    let summary = &subject.report.summary;
    let count = trials.len() + subject.report.run.unjudged;
    let rate = summary.caught as f64 / count.max(1) as f64;
    let summary = json!({
        "trials": count,
        "tested": trials.len(),
        "found": summary.caught,
        "not_found": summary.missed + summary.uncovered,
        "timeout": summary.timeout,
        "errors": summary.error,
        "success_rate": rate,
        "coverage_display": format!("{}%", (rate * 1000.0).floor() / 10.0),
    });
    crate::json::write(&json!({"mutant_trials": trials, "summary": summary}), to)
}

fn trial(Placed { judged, source, span }: &Placed, folders: &[String]) -> Option<Value> {
    let (mutant, judgement) = (&judged.mutant, &judged.judgement);
    let reason = match judgement.verdict {
        Verdict::Caught => "Mutant Found",
        Verdict::Missed | Verdict::Uncovered => "Mutant Not Found",
        Verdict::Timeout => "Trial Exceeded Timeout",
        Verdict::Error => "Other, See Description",
        Verdict::Unviable | Verdict::Ignored => return None,
    };
    let [(line, column), (end_line, end_column)] = [span.start, span.end].map(|offset| {
        let line = source.line_of(offset);
        (line, without_bom(&source.text[source.line_start(line).unwrap_or_default()..offset]).len())
    });
    let kind = (mutant.operator, Variety::of(mutant.operator, &source.text[..span.start], &mutant.original));
    let folder =
        folders.iter().find(|own| Path::new(&mutant.file).starts_with(own)).map_or(".", String::as_str);
    let fields = json!({
        "mutator_name": poodles_name(kind).unwrap_or(mutant.operator.name()),
        "lineno": line,
        "col_offset": column,
        "end_lineno": end_line,
        "end_col_offset": end_column,
        "text": mutant.replacement,
        "source_folder": folder,
        "source_file": mutant.file,
        "unified_diff": crate::patch::unified(mutant, source),
    });
    let result = json!({"found": judgement.verdict == Verdict::Caught, "reason_code": reason, "reason_desc": judgement.detail});
    Some(json!({"mutant": fields, "result": result, "duration": 0.0}))
}
