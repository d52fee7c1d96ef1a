//! A run, with all that its reports draw on.

use std::collections::HashMap;
use std::ops::Range;

use mutandis_core::SourceFile;
use mutandis_core::report::{Judged, Report};
use serde::Serialize;

use crate::human;
use crate::ranking::ranked;

pub struct Subject<'a> {
    /// It has its sources.
    pub report: &'a Report,
    pub name: String,
    /// The project's folder in its repository, with a `/` after it. Empty at the top.
    pub prefix: String,
    /// The time and the score of the last comparable runs, up to this one.
    pub trend: Vec<(u64, f64)>,
    /// What `explain` has found, by id.
    pub evidence: HashMap<String, serde_json::Value>,
}

/// A mutant in its file.
#[derive(Clone)]
pub struct Placed<'a> {
    pub judged: &'a Judged,
    pub source: &'a SourceFile,
    /// In the file's text.
    pub span: Range<usize>,
}

/// Both count from 1, and the column in UTF-16 units.
#[derive(Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl<'a> Subject<'a> {
    /// Each mutated file, with those of its mutants that count.
    pub fn files(&self) -> impl Iterator<Item = (&'a SourceFile, Vec<Placed<'a>>)> {
        let sources: HashMap<&String, &SourceFile> =
            self.report.sources.iter().map(|own| (&own.path, own)).collect();
        self.report.mutants.chunk_by(|a, b| a.mutant.file == b.mutant.file).filter_map(move |mutants| {
            let source = *sources.get(&mutants[0].mutant.file)?;
            let place = |judged: &'a Judged| Placed {
                judged,
                source,
                span: source.span_of(&judged.mutant).unwrap_or_default(),
            };
            let counted: Vec<Placed> =
                mutants.iter().filter(|judged| judged.judgement.counts()).map(place).collect();
            (!counted.is_empty()).then_some((source, counted))
        })
    }

    /// What the tests do not notice, in the order of [`ranked`].
    pub fn ranked(&self) -> Vec<Placed<'a>> {
        ranked(self.files().flat_map(|(_, mutants)| mutants), |placed| placed.judged)
    }

    pub fn path_in_repository(&self, placed: &Placed) -> String {
        format!("{}{}", self.prefix, placed.source.path)
    }
}

impl Placed<'_> {
    /// The end is the position after the last character.
    pub fn ends(&self) -> [Position; 2] {
        [self.span.start, self.span.end].map(|offset| {
            let line = self.source.line_of(offset);
            let before = &self.source.text[self.source.line_start(line).unwrap_or_default()..offset];
            let before = if line == 1 { without_bom(before) } else { before };
            Position { line, column: before.encode_utf16().count() + 1 }
        })
    }

    /// Such as `Tests pass even when + becomes - in total()`.
    pub fn sentence(&self) -> String {
        human::sentence(self.judged)
    }
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// As the viewers of other tools name it.
pub fn language(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap_or_default() {
        "py" => "python",
        "kt" => "kotlin",
        "java" => "java",
        "c" => "c",
        _ => "cpp",
    }
}
