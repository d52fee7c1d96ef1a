//! One mutant as a patch that `git apply` takes.

use mutandis_core::Mutant;
use similar::TextDiff;

/// `text` is the mutant's file.
pub fn render(mutant: &Mutant, text: &str) -> String {
    let mutated = mutant.apply(text);
    // The tab tells where a name with spaces ends.
    let name = |side| format!("{side}/{}{}", mutant.file, if mutant.file.contains(' ') { "\t" } else { "" });
    let diff = TextDiff::from_lines(text, &mutated);
    format!(
        "{}: {}\n{}",
        mutant.id,
        crate::human::change(mutant),
        diff.unified_diff().header(&name("a"), &name("b"))
    )
}
