//! `mutandis report`.

use mutandis_core::Result;
use mutandis_report::json;

use crate::arguments::Target;
use crate::exports;
use crate::project::Project;
use crate::status::Status;

pub fn report(target: Target) -> Result<Status> {
    let project = Project::open(target)?;
    let mut report = json::load(&project.settings.output)?;
    exports::find_sources(&project, &mut report)?;
    let written = exports::write(&project, &report)?;
    project.settings.format.print(&written, || exports::naming(&written));
    Ok(Status::Passed)
}
