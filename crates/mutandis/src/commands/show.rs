//! `mutandis show`.

use mutandis_core::Result;
use mutandis_report::{patch, stdout};

use crate::lookup::{Located, locate_one};
use crate::options::Options;
use crate::project::Project;
use crate::status::Status;

pub fn show(id: &str, options: Options) -> Result<Status> {
    let (project, last) = Project::after_a_run(options)?;
    let Located { sources, mutants, .. } = locate_one(&project, last.as_ref(), id, &project.progress())?;
    for source in sources.iter().filter(|source| source.path == mutants[0].file) {
        stdout::print(&patch::render(&mutants[0], source));
    }
    Ok(Status::Passed)
}
