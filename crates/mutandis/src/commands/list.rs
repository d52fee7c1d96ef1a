//! `mutandis list`.

use std::path::Path;

use mutandis_core::backend::Backend;
use mutandis_core::ownership::OwnedFiles;
use mutandis_core::{Result, id};
use mutandis_engine::discovery::Discovered;
use mutandis_report::jsonl::Event;
use mutandis_report::{counted, human, json, print_aside, print_line, print_note};

use crate::arguments::Target;
use crate::options::Format;
use crate::output;
use crate::project::{Next, Project};
use crate::status::Status;

pub fn list(target: Target, writes_files: bool) -> Result<Status> {
    let project = Project::open(target)?;
    let (mut mutants, mut skipped) = (Vec::new(), Vec::new());
    let changes = project.changes()?;
    let focus = |_: &dyn Backend| changes.as_ref().map(|own| &own.lines);
    let found = project.discover(Next::NoWeaving, &focus, &project.progress())?;
    let shard = project.settings.shard()?;
    let folder = writes_files.then(|| output::prepare_mutated_files(&project.settings.output)).transpose()?;
    for (_, mut discovered) in found {
        discovered.findings.mutants.retain(|mutant| shard.is_none_or(|own| own.holds(&mutant.id)));
        folder.iter().try_for_each(|folder| write_files(folder, &discovered))?;
        mutants.extend(discovered.findings.mutants);
        skipped.extend(discovered.findings.skipped);
        discovered.findings.warnings.iter().for_each(|warning| print_note(warning));
    }
    folder.iter().for_each(|folder| print_aside(&format!("The mutated files are in {}", folder.display())));
    skipped.iter().for_each(|skipped| print_note(&human::skipped(skipped)));
    match project.settings.format {
        Format::Json => print_line(&json::listing(&mutants, &skipped)),
        Format::Jsonl => mutants.iter().for_each(|mutant| Event::Mutant { mutant, judgement: None }.print()),
        Format::Human => {
            let id_length = id::short_length(mutants.iter().map(|mutant| &mutant.id));
            mutants.iter().for_each(|mutant| print_line(&human::listed(mutant, id_length)));
            print_aside(&format!("{} in {}", counted(mutants.len(), "mutant"), project.root.display()));
        }
    }
    Ok(Status::Passed)
}

fn write_files(folder: &Path, Discovered { sources, findings, .. }: &Discovered) -> Result<()> {
    let files = OwnedFiles::of(folder);
    for source in sources {
        for mutant in
            findings.mutants.iter().filter(|own| own.file == source.path && own.ignored_by.is_none())
        {
            let file = folder.join(mutant.id.as_str()).join(&source.path);
            files.save(&file, |to| to.write_all(&source.encode(&source.edited(&[mutant]))))?;
        }
    }
    Ok(())
}
