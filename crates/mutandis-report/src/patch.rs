//! One mutant as a patch that `git apply` takes.

use mutandis_core::{Mutant, SourceFile};
use similar::TextDiff;

/// The patch is in the encoding of `source`, which is the mutant's file. Its names are in UTF-8.
pub fn render(mutant: &Mutant, source: &SourceFile) -> Vec<u8> {
    // The tab tells where a name with spaces ends.
    let name = format!("{}{}", mutant.file, if mutant.file.contains(' ') { "\t" } else { "" });
    let header = format!("{}: {}\n--- a/{name}\n+++ b/{name}\n", mutant.id, crate::human::change(mutant));
    let hunks = TextDiff::from_lines(&source.text, &source.edited(&[mutant])).unified_diff().to_string();
    [header.as_bytes(), &source.encode(&hunks)].concat()
}
