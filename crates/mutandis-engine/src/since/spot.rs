//! A mutant's place and change. Unlike its id, that can be followed from a branch to its merge base through any renaming.

use mutandis_core::{Mutant, SourceFile};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub file: String,
    pub line: usize,
    /// The code before it on its line, what it replaces and what it puts there, without blank space.
    texts: [String; 3],
}

impl Spot {
    pub fn of(mutant: &Mutant, source: &SourceFile) -> Option<Self> {
        let start = source.span_of(mutant)?.start;
        let line = source.line_of(start);
        let before = source.text[source.line_start(line)?..start].trim_start_matches('\u{feff}');
        let texts =
            [before, &mutant.original, &mutant.replacement].map(|text| text.split_whitespace().collect());
        Some(Self { file: mutant.file.clone(), line, texts })
    }
}
