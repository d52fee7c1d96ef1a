//! A table of all mutants, with Mutant Kraken's columns.

use std::io::{Result, Write};

use mutandis_core::report::Judged;

use super::Subject;

pub fn write(subject: &Subject, to: &mut dyn Write) -> Result<()> {
    let mut table = csv::Writer::from_writer(to);
    table.write_record(["file_name", "line_number", "new_op", "old_op", "mutation_type", "result"])?;
    for Judged { mutant, judgement } in subject.report.counted() {
        let (file, new, old) = (cell(&mutant.file), cell(&mutant.replacement), cell(&mutant.original));
        table.write_record([
            &file,
            &mutant.line.to_string(),
            &new,
            &old,
            mutant.operator.name(),
            judgement.verdict.name(),
        ])?;
    }
    table.flush()
}

/// An apostrophe keeps a spreadsheet from taking the text for a formula, or from dropping an apostrophe of its own.
fn cell(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '\'']) || text.starts_with(['\t', '\r', '\n']);
    let text = text.replace(|letter: char| letter.is_control() && !letter.is_ascii_whitespace(), "\u{fffd}");
    if is_formula { format!("'{text}") } else { text }
}
