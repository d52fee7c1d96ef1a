//! One mutant as a patch that `git apply` takes.

use mutandis_core::encoding::stand_in;
use mutandis_core::{Mutant, SourceFile};
use similar::TextDiff;

/// The patch is in the encoding of `source`, which is the mutant's file. Its names are in UTF-8.
pub fn render(mutant: &Mutant, source: &SourceFile) -> Vec<u8> {
    let header = format!("{}: {}\n{}", mutant.id, crate::human::change(mutant), names(mutant));
    [header.as_bytes(), &source.encode(&hunks(mutant, source))].concat()
}

pub(crate) fn unified(mutant: &Mutant, source: &SourceFile) -> String {
    names(mutant) + &hunks(mutant, source)
}

fn names(mutant: &Mutant) -> String {
    // The tab tells where a name with spaces ends.
    let name = format!("{}{}", mutant.file, if mutant.file.contains(' ') { "\t" } else { "" });
    format!("--- a/{name}\n+++ b/{name}\n")
}

/// Git ends a line only at a line feed, so the comparison must not see the carriage returns.
fn hunks(mutant: &Mutant, source: &SourceFile) -> String {
    let hidden = stand_in(b'\r').to_string();
    let [old, new] = [&source.text, &source.edited(&[mutant])].map(|text| text.replace('\r', &hidden));
    TextDiff::from_lines(&old, &new).unified_diff().to_string().replace(&hidden, "\r")
}
