//! `mutandis ignore`.

use mutandis_core::ignores::{FILE, Ignore};
use mutandis_core::{Error, Result};
use mutandis_report::human;

use crate::ignores;
use crate::lookup::locate_one;
use crate::options::Options;
use crate::project::Project;
use crate::status::Status;

pub fn ignore(id: &str, reason: &str, options: Options) -> Result<Status> {
    if reason.trim().is_empty() {
        return Err(Error::input("the reason is empty").help("say why no test needs to notice this mutant"));
    }
    let (project, last) = Project::after_a_run(options)?;
    let mutant = locate_one(&project, last.as_ref(), id, &project.progress())?.mutants.remove(0);
    let (place, change) = (human::place(&mutant), human::change(&mutant));
    let entry = Ignore {
        id: mutant.id.to_string(),
        reason: reason.into(),
        file: Some(mutant.file),
        change: Some(change.clone()),
    };
    ignores::add(&project.root, &entry)?;
    project
        .settings
        .format
        .print(&entry, || format!("Ignored {place} {change}. Commit {FILE} to keep it so."));
    Ok(Status::Passed)
}
