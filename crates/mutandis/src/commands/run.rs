//! `mutandis run`.

use std::time::Instant;

use mutandis_core::backend::Logs;
use mutandis_core::observer::Observer;
use mutandis_core::{Result, Verdict};
use mutandis_engine::copying::large_ignored_folders;
use mutandis_engine::workspace::check_room;
use mutandis_report::progress::{Progress, Stream};

use crate::arguments::Target;
use crate::options::Format;
use crate::project::Project;
use crate::publish::publish;
use crate::status::Status;
use crate::{judging, output};

pub fn run(target: Target) -> Result<Status> {
    let (project, started) = (Project::open(target)?, Instant::now());
    let (settings, changes) = (&project.settings, project.changes()?);
    let logs = output::prepare(&settings.output)?;
    let _alone = output::lock(&settings.output)?;
    output::claim(settings)?;
    logs.remove(Logs::TRIALS)?;
    let progress = Progress::new(
        if settings.format == Format::Jsonl { Stream::Jsonl } else { Stream::Nothing },
        settings.log_level,
    );
    for folder in large_ignored_folders(&project.root, &project.holds_no_input()?) {
        let name = folder.strip_prefix(&project.root).unwrap_or(&folder).display();
        progress.note(&format!(
            "{name} is large, and each worker gets a copy of it; if no test needs it, name it in `no-copy`"
        ));
    }
    let judged = judging::judge(&project, changes.as_ref(), &progress);
    drop(progress);
    // A full disk makes builds and tests fail in many ways, and few of those name it.
    let mut report =
        judged.map_err(|error| crate::cache().and_then(|cache| check_room(&cache)).err().unwrap_or(error))?;
    report.run.seconds = started.elapsed().as_millis() as f64 / 1000.0;
    report.run.test_seconds = mutandis_core::agent::time_in_tests().as_millis() as f64 / 1000.0;
    publish(report, &project, |verdict| verdict == Verdict::Ignored)
}
