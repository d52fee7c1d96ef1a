//! `mutandis clean`.

use mutandis_core::Result;
use mutandis_engine::workspace;

use crate::arguments::Target;
use crate::output;
use crate::project::Project;
use crate::status::Status;

pub fn clean(target: Target) -> Result<Status> {
    let folder = Project::open(target)?.settings.output;
    output::remove(&folder)?;
    workspace::remove_abandoned(&crate::cache()?)?;
    mutandis_report::print_line(&format!(
        "Removed the reports, history, stored verdicts and logs in {}, and any abandoned copies.",
        folder.display()
    ));
    Ok(Status::Passed)
}
