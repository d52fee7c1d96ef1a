//! What a run makes of the mutants that it has found, before and after they are judged.

use mutandis_core::backend::{Backend, TestFilter};
use mutandis_core::ignores::Ignore;
use mutandis_core::observer::Observer;
use mutandis_core::report::Report;
use mutandis_core::{Error, Mutant, Result};
use mutandis_engine::discovery::Discovered;
use mutandis_report::human;

use crate::project::Project;

pub fn pass_on_warnings(found: &[(&dyn Backend, Discovered)], observer: &dyn Observer) {
    found
        .iter()
        .flat_map(|(_, discovered)| &discovered.findings.warnings)
        .for_each(|warning| observer.note(warning));
}

/// Passes on what discovery has to say, and stops if the settings leave nothing to do.
pub fn require_mutants(
    project: &Project,
    found: &[(&dyn Backend, Discovered)],
    observer: &dyn Observer,
) -> Result<()> {
    pass_on_warnings(found, observer);
    if found.iter().all(|(_, discovered)| to_try(discovered).is_empty()) {
        let skipped = found.iter().flat_map(|(_, discovered)| &discovered.findings.skipped);
        let help = match skipped.inspect(|skipped| observer.note(&human::skipped(skipped))).count() {
            0 if found.iter().any(|(_, discovered)| !discovered.findings.mutants.is_empty()) => {
                "all of them are ignored; `mutandis list` says by what"
            }
            0 if found.iter().any(|(_, discovered)| !discovered.passed_over.is_empty()) => {
                "those lines have none; `mutandis list FILE` shows the lines that do"
            }
            0 => {
                "Mutandis mutates Java, Kotlin, Python, C and C++ production code; check the paths, --only, --exclude and --operators"
            }
            _ => "the notes above say what was left out, and why",
        };
        let message = format!("there are no mutants to try in {}", project.root.display());
        return Err(Error::baseline(message).help(help));
    }
    let can_filter = |(backend, own): &(&dyn Backend, _)| backend.filters_tests() && !to_try(own).is_empty();
    if project.settings.test_filter() != TestFilter::default() && !found.iter().any(can_filter) {
        return Err(Error::input("tests can be chosen by name or tag only in a Gradle or Maven build")
            .help("give a --test-command that runs the ones you want"));
    }
    Ok(())
}

/// An ignore in a file that could not be read may still be of use.
pub fn stale_ignores(project: &Project, report: &Report) -> Result<Vec<Ignore>> {
    let is_unread =
        |ignore: &Ignore| report.skipped.iter().any(|skipped| Some(&skipped.file) == ignore.file.as_ref());
    let unmatched =
        project.rules()?.ignores.matches().filter(|(ignore, ids)| ids.is_empty() && !is_unread(ignore));
    Ok(unmatched.map(|(ignore, _)| ignore.clone()).collect())
}

pub fn to_try(discovered: &Discovered) -> Vec<&Mutant> {
    discovered.findings.mutants.iter().filter(|mutant| mutant.ignored_by.is_none()).collect()
}
