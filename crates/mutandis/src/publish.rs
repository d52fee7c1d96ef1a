//! What `run` and `merge` do with a finished report.

use mutandis_core::report::Report;
use mutandis_core::{Result, Verdict};
use mutandis_report::jsonl::Event;
use mutandis_report::stdout::{self, Stdout};
use mutandis_report::{human, json, print_line};

use crate::options::Format;
use crate::project::Project;
use crate::status::Status;
use crate::{exports, history};

/// `is_unstreamed` picks the verdicts that have had no line of JSON yet.
pub fn publish(mut report: Report, project: &Project, is_unstreamed: fn(Verdict) -> bool) -> Result<Status> {
    let settings = &project.settings;
    crate::output::claim(settings)?;
    report.part.iter_mut().for_each(|part| part.sources = report.sources.clone());
    report.mask_secrets();
    report.conclude(settings.threshold);
    report.previous = history::record(&settings.output, &report)?;
    exports::save_run(&settings.output, &report)?;
    let written = exports::write(project, &report)?;
    match settings.format {
        Format::Human => print_line(&format!(
            "{}\n{}",
            human::render(&report, !settings.no_table),
            exports::naming(&written)
        )),
        Format::Json => stdout::note_failure(json::write(&report, Stdout)),
        Format::Jsonl => {
            for judged in report.mutants.iter().filter(|judged| is_unstreamed(judged.judgement.verdict)) {
                Event::Mutant { mutant: &judged.mutant, judgement: Some(&judged.judgement) }.print();
            }
            Event::summary(&report).print();
        }
    }
    Ok(match &report.summary {
        _ if report.run.passed => Status::Passed,
        summary if summary.error > 0 || report.run.partial || summary.score.is_none() => Status::NotJudged,
        _ => Status::Failed,
    })
}
