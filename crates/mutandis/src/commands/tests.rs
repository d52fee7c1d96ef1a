//! `mutandis tests`.

use mutandis_core::idle::IdleTests;
use mutandis_core::{Error, Result, secrets};
use mutandis_engine::idle_tests;
use mutandis_report::idle::render;

use crate::arguments::Target;
use crate::judging::{require_mutants, to_try};
use crate::project::{Next, Project};
use crate::status::Status;

pub fn tests(target: Target) -> Result<Status> {
    let project = Project::open(target)?;
    let observer = project.progress();
    let found = project.discover(Next::Weaving(None), &|_| None, &observer)?;
    require_mutants(&project, &found, &observer)?;
    let mut listing = IdleTests::default();
    for (backend, discovered) in &found {
        let mutants = to_try(discovered);
        if mutants.is_empty() {
            continue;
        }
        if project.commands().are_given() && !backend.weaves_with_commands() {
            return Err(Error::input("your own commands do not say which tests reach a mutant")
                .help("leave out `build-command` and `test-command`"));
        }
        let idle =
            project.work_on(*backend, &discovered.sources, &mutants, &observer, |job, _| idle_tests(job))?;
        listing.reaching += idle.reaching;
        listing.tests.extend(idle.tests);
        listing.unjudged.extend(idle.unjudged);
    }
    drop(observer);
    secrets::mask_names(listing.tests.iter_mut().map(|test| &mut test.name).chain(&mut listing.unjudged));
    project.settings.format.print(&listing, || render(&listing));
    Ok(Status::Passed)
}
