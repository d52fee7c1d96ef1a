//! What the commands do with a finished report: saving it, and printing it.

use std::path::PathBuf;

use mutandis_core::process::check_users_interrupt;
use mutandis_core::report::Report;
use mutandis_core::{Judgement, Result};
use mutandis_report::jsonl::Event;
use mutandis_report::stdout::{self, Stdout};
use mutandis_report::{human, json, print_line, print_note};

use crate::judging::Results;
use crate::last_report::LastReport;
use crate::options::Format;
use crate::project::Project;
use crate::status::Status;
use crate::{exports, history};

/// Fills in the summary and the news. Gives the last report, if there is one to compare with.
pub fn conclude(report: &mut Report, project: &Project) -> Option<LastReport> {
    report.part.iter_mut().for_each(|part| part.sources = report.sources.clone());
    report.mask_secrets();
    report.conclude(project.settings.threshold);
    let last = LastReport::before(report, project);
    report.news = last.as_ref().map(|last| last.news(report));
    last
}

/// Writes `report.json` and the reports that the settings ask for, and gives their files.
pub fn save(report: &Report, project: &Project) -> Result<Vec<PathBuf>> {
    crate::output::claim(&project.settings)?;
    exports::save_run(&project.settings.output, report)?;
    exports::write(project, report)
}

/// `is_unstreamed` picks the verdicts that have had no line of JSON yet.
pub fn publish(
    mut results: Results,
    project: &Project,
    is_unstreamed: fn(&Judgement) -> bool,
) -> Result<Status> {
    let settings = &project.settings;
    let last = conclude(&mut results.report, project);
    if check_users_interrupt().is_err() {
        print_so_far(&results.report, project);
        return Ok(Status::Interrupted);
    }
    crate::output::claim(settings)?;
    results.report.previous = history::record(&settings.output, &results.report)?;
    let (updated, report) = (last.and_then(|last| last.updated(&results, project)), &results.report);
    let written = save(updated.as_ref().unwrap_or(report), project)?;
    match settings.format {
        Format::Human => {
            let rest = if updated.is_some() {
                " (with the earlier verdicts on the rest of the project)"
            } else {
                ""
            };
            print_line(&format!(
                "{}\n{}{rest}",
                human::render(report, !settings.no_table),
                exports::naming(&written)
            ))
        }
        Format::Json => stdout::note_failure(json::write(report, Stdout)),
        Format::Jsonl => {
            for judged in report.mutants.iter().filter(|judged| is_unstreamed(&judged.judgement)) {
                Event::Mutant { mutant: &judged.mutant, judgement: Some(&judged.judgement) }.print();
            }
            Event::summary(report).print();
        }
    }
    Ok(match &report.summary {
        _ if report.run.passed => Status::Passed,
        summary if summary.error > 0 || report.run.partial || summary.score.is_none() => Status::NotJudged,
        _ => Status::Failed,
    })
}

/// For a run that the user has stopped. The last reports stay as they are.
fn print_so_far(report: &Report, project: &Project) {
    match project.settings.format {
        Format::Human => print_line(&human::so_far(report)),
        Format::Json => stdout::note_failure(json::write(report, Stdout)),
        Format::Jsonl => {}
    }
    print_note(match project.settings.no_cache {
        true => "the next run starts from the beginning, since --no-cache has stored no verdict",
        false => "the verdicts so far are stored, so the next run resumes from here",
    });
}
