//! `mutandis clean`.

use mutandis_core::Result;
use mutandis_core::kept::shelf;
use mutandis_engine::workspace;

use crate::arguments::Target;
use crate::output;
use crate::project::Project;
use crate::status::Status;

pub fn clean(target: Target) -> Result<Status> {
    let (project, cache) = (Project::open(target)?, crate::cache()?);
    let folder = &project.settings.output;
    output::remove(folder)?;
    shelf::clear(&cache, &project.root);
    workspace::remove_abandoned(&cache)?;
    mutandis_report::print_line(&format!(
        "Removed the reports, history, stored verdicts and logs in {}, the kept build, and any abandoned copies.",
        folder.display()
    ));
    Ok(Status::Passed)
}
