//! `mutandis run`.

use std::time::Instant;

use mutandis_core::backend::Logs;
use mutandis_core::observer::Observer;
use mutandis_core::{Result, Verdict};
use mutandis_engine::copying::large_ignored_folders;
use mutandis_report::progress::{Progress, Stream};

use crate::arguments::Target;
use crate::options::Format;
use crate::project::Project;
use crate::publish::publish;
use crate::status::Status;
use crate::{judging, output};

/// With `waits`, it waits for another run that is using the folder of reports.
pub fn run(target: Target, waits: bool) -> Result<Status> {
    let (project, started) = (Project::open(target)?, Instant::now());
    let (settings, changes) = (&project.settings, project.changes()?);
    let logs = output::prepare(&settings.output)?;
    let _alone = output::take_turn(&settings.output, waits)?;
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
    let results = judging::judge(&project, changes.as_ref(), &progress);
    drop(progress);
    publish(results?.timed(started), &project, |judgement| {
        judgement.verdict == Verdict::Ignored || judgement.is_lost()
    })
}
