//! What `run` and `merge` do with a finished report.

use mutandis_core::report::Report;
use mutandis_core::{Result, Verdict};
use mutandis_report::jsonl::Event;
use mutandis_report::{human, json, print_line};

use crate::history;
use crate::options::{Format, Settings};
use crate::status::Status;

/// `is_unstreamed` picks the verdicts that have had no line of JSON yet.
pub fn publish(
    mut report: Report,
    settings: &Settings,
    is_unstreamed: fn(Verdict) -> bool,
) -> Result<Status> {
    report.conclude(settings.threshold);
    report.previous = history::record(&settings.output, &report)?;
    json::save(&report, &settings.output)?;
    match settings.format {
        Format::Human => print_line(&human::render(&report)),
        Format::Json => drop(json::write(&report, std::io::stdout().lock())),
        Format::Jsonl => {
            for judged in report.mutants.iter().filter(|judged| is_unstreamed(judged.judgement.verdict)) {
                Event::Mutant { mutant: &judged.mutant, judgement: Some(&judged.judgement) }.print();
            }
            Event::summary(&report).print();
        }
    }
    Ok(match &report.summary {
        _ if report.run.passed => Status::Passed,
        summary if summary.error > 0 || summary.score.is_none() => Status::NotJudged,
        _ => Status::Failed,
    })
}
