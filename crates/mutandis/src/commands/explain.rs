//! `mutandis explain`.

use mutandis_core::backend::Backend;
use mutandis_core::evidence::draft::Draft;
use mutandis_core::evidence::{Diagnosis, Explanation};
use mutandis_core::{Error, Mutant, Result};
use mutandis_report::explanation;

use crate::lookup::{Located, locate};
use crate::options::{Format, Options};
use crate::project::Project;
use crate::status::Status;
use crate::{exports, output};

pub fn explain(ids: &[String], apply: bool, options: Options) -> Result<Status> {
    let (project, last) = Project::after_a_run(options)?;
    let observer = project.progress();
    let (mut status, mut gap) = (Status::Passed, "");
    // Several objects in a row would not be one JSON document.
    let mut gathered = (project.settings.format == Format::Json && ids.len() > 1).then(Vec::new);
    for Located { backend, sources, mutants } in locate(&project, last.as_ref(), ids, &observer)? {
        let mutants: Vec<&Mutant> = mutants.iter().collect();
        project.work_on(backend, &sources, &mutants, &observer, |job, find| {
            mutandis_engine::evidence::explain(job, find, |mut explained: Explanation| {
                match explained.suggestion.as_mut().filter(|_| apply) {
                    Some(suggestion) => {
                        suggestion.applied = add(&project, backend, &suggestion.draft).map(|()| true)?
                    }
                    None if apply && explained.diagnosis != Diagnosis::Caught => status = Status::Failed,
                    None => {}
                }
                let source = job.source_of(&explained.mutant)?;
                exports::keep_evidence(&project, &explained, source)?;
                let human = || {
                    format!(
                        "{}{}",
                        std::mem::replace(&mut gap, "\n"),
                        explanation::render(&explained, source)
                    )
                };
                match &mut gathered {
                    Some(all) => all.push(explained),
                    None => observer.aside(|| project.settings.format.print(&explained, human)),
                }
                Ok(())
            })
        })?;
    }
    drop(observer);
    last.map_or(Ok(()), |last| exports::refresh_page(&project, last))?;
    gathered.iter().for_each(|all| Format::Json.print(all, String::new));
    Ok(status)
}

/// The file is read again, so that an edit made meanwhile stays.
fn add(project: &Project, backend: &dyn Backend, draft: &Draft) -> Result<()> {
    let refused = |cause: &str| Error::input(format!("cannot add the test to {}: {cause}", draft.file));
    let host = backend.read(&project.root, &draft.file);
    let host = host.map_err(|skipped| refused(&skipped.reason))?;
    let text = (draft.place)(&host.text).ok_or_else(|| refused("it has changed").help("run this again"))?;
    output::replace(&project.root.join(&draft.file), &host.encode(&text))
}
