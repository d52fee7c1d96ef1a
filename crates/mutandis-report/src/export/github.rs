//! Annotations and a step summary for GitHub Actions.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use mutandis_core::{IoContext, Result};

use super::{Subject, markdown};

/// GitHub shows no more for one step.
const MOST_WARNINGS: usize = 10;

pub fn announce(subject: &Subject, log: &mut dyn Write) -> Result<()> {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    for placed in subject.ranked().iter().take(MOST_WARNINGS) {
        let (id, [start, end]) = (&placed.judged.mutant.id, placed.ends());
        // Only an annotation within one line may have columns.
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let place = format!(
            "file={},line={},endLine={}{columns}",
            property(&subject.path_in_repository(placed)),
            start.line,
            end.line
        );
        let message = data(&format!("{}.\nSee why with: mutandis explain {id}", placed.sentence()));
        let verdict = placed.judged.judgement.verdict.name();
        let _ = log.write_all(format!("::warning {place},title=Mutant {verdict}::{message}\n").as_bytes());
    }
    let Some(summary) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let mut text = Vec::new();
    markdown::write(subject, &mut text)
        .and_then(|()| File::options().append(true).create(true).open(&summary)?.write_all(&text))
        .cannot("write", Path::new(&summary))
}
