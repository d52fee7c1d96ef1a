//! `mutandis list`.

use mutandis_core::backend::Backend;
use mutandis_core::{Result, id};
use mutandis_report::jsonl::Event;
use mutandis_report::progress::{Progress, Stream};
use mutandis_report::{counted, human, json, print_line};

use crate::arguments::Target;
use crate::options::Format;
use crate::project::Project;
use crate::status::Status;

pub fn list(target: Target) -> Result<Status> {
    let project = Project::open(target)?;
    let (mut mutants, mut skipped) = (Vec::new(), Vec::new());
    let changes = project.changes()?;
    let focus = |_: &dyn Backend| changes.as_ref().map(|own| &own.lines);
    let found = project.discover(false, &focus, &Progress::new(Stream::Nothing))?;
    for (_, discovered) in found {
        mutants.extend(discovered.findings.mutants);
        skipped.extend(discovered.findings.skipped);
        discovered.findings.warnings.iter().for_each(|warning| eprintln!("note: {warning}"));
    }
    if let Some(shard) = project.settings.shard()? {
        mutants.retain(|mutant| shard.holds(&mutant.id));
    }
    skipped.iter().for_each(|skipped| eprintln!("note: {}", human::skipped(skipped)));
    match project.settings.format {
        Format::Json => print_line(&json::listing(&mutants, &skipped)),
        Format::Jsonl => mutants.iter().for_each(|mutant| Event::Mutant { mutant, judgement: None }.print()),
        Format::Human => {
            let id_length = id::short_length(mutants.iter().map(|mutant| &mutant.id));
            mutants.iter().for_each(|mutant| print_line(&human::listed(mutant, id_length)));
            eprintln!("{} in {}", counted(mutants.len(), "mutant"), project.root.display());
        }
    }
    Ok(Status::Passed)
}
