//! `mutandis show`.

use std::io::Write;

use mutandis_core::{Error, Mutant, Result, Selection, Strength, mutant};
use mutandis_engine::discovery::Scope;
use mutandis_report::patch;
use mutandis_report::progress::{Progress, Stream};

use crate::arguments::Target;
use crate::options::Options;
use crate::project::Project;
use crate::status::Status;

/// Looks in the whole project, with every operator, whatever the settings of the last run were.
pub fn show(id: &str, options: Options) -> Result<Status> {
    let project = Project::open(Target { paths: Vec::new(), options })?;
    let found = project.discover_with(
        &Scope::new(Vec::new(), &[], &[])?,
        &Selection::set(Strength::All),
        false,
        &Progress::new(Stream::Nothing),
    )?;
    let mutants: Vec<Mutant> =
        found.iter().flat_map(|(_, discovered)| discovered.findings.mutants.clone()).collect();
    let mutant = mutant::by_id(&mutants, id)?;
    let source = found
        .iter()
        .flat_map(|(_, discovered)| &discovered.sources)
        .find(|source| source.path == mutant.file);
    let patch = patch::render(mutant, source.ok_or_else(|| Error::internal("a mutant has no source"))?);
    let _ = std::io::stdout().write_all(&patch);
    Ok(Status::Passed)
}
