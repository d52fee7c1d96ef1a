//! The misses of a project at their places in an editor's documents, which may have edits that are not saved.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use mutandis_core::report::Judged;
use mutandis_core::{MutantId, SourceFile, Verdict};
use mutandis_report::export::Subject;
use mutandis_report::human;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

/// Both count from 0, and the character in UTF-16 units.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    line: usize,
    character: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

#[derive(Default)]
pub struct Documents {
    /// Each file that has misses, as it was judged.
    judged: BTreeMap<PathBuf, (SourceFile, Vec<(Span, Judged)>)>,
    /// The editor's own address for each file that it has open, and the text there.
    open: HashMap<PathBuf, (String, SourceFile)>,
}

/// The editor may have come to the file through a link.
pub fn path_of(address: &str) -> Option<PathBuf> {
    let path = PathBuf::from(&*percent_decode_str(address.strip_prefix("file://")?).decode_utf8().ok()?);
    Some(path.canonicalize().unwrap_or(path))
}

fn lines(source: &SourceFile) -> Vec<&str> {
    source.lines().map(|line| line.trim_start_matches('\u{feff}')).collect()
}

impl Documents {
    /// Gives the files whose misses may have changed.
    pub fn set_misses(&mut self, subject: &Subject, root: &Path) -> Vec<PathBuf> {
        let before = std::mem::take(&mut self.judged);
        for placed in subject.ranked() {
            let [start, end] =
                placed.ends().map(|end| Position { line: end.line - 1, character: end.column - 1 });
            let file = self.judged.entry(root.join(&placed.source.path));
            file.or_insert_with(|| (placed.source.clone(), Vec::new()))
                .1
                .push((Span { start, end }, placed.judged.clone()));
        }
        before
            .into_keys()
            .filter(|file| !self.judged.contains_key(file))
            .chain(self.judged.keys().cloned())
            .collect()
    }

    pub fn remove_miss(&mut self, file: &Path, id: &MutantId) {
        self.judged
            .get_mut(file)
            .into_iter()
            .for_each(|(_, misses)| misses.retain(|(_, miss)| miss.mutant.id != *id));
    }

    /// The text is absent if the editor has closed the file. Gives the file if it has misses.
    pub fn set_text(&mut self, address: &str, text: Option<&str>) -> Option<PathBuf> {
        let file = path_of(address)?;
        match text {
            Some(text) => self.open.insert(file.clone(), (address.to_owned(), SourceFile::new("", text))),
            None => self.open.remove(&file),
        };
        self.judged.contains_key(&file).then_some(file)
    }

    /// A miss moves with its lines, and is left out once one of them is edited.
    fn misses(&self, file: &Path) -> Vec<(Span, &Judged)> {
        let Some((source, misses)) = self.judged.get(file) else { return Vec::new() };
        let shown = self.open.get(file).map_or(source, |(_, text)| text);
        let steps = capture_diff_slices(Algorithm::Patience, &lines(source), &lines(shown));
        let moved = |mut span: Span| {
            let (_, old, new) = steps.iter().map(|step| step.as_tag_tuple()).find(|(tag, old, _)| {
                *tag == DiffTag::Equal && old.contains(&span.start.line) && old.contains(&span.end.line)
            })?;
            [&mut span.start, &mut span.end]
                .into_iter()
                .for_each(|end| end.line = end.line - old.start + new.start);
            Some(span)
        };
        misses.iter().filter_map(|(span, judged)| Some((moved(*span)?, judged))).collect()
    }

    /// Those that touch `span`, the shortest first.
    pub fn misses_at(&self, address: &str, span: Span) -> Vec<(Span, &Judged)> {
        let mut misses = path_of(address).map(|file| self.misses(&file)).unwrap_or_default();
        misses.retain(|(miss, _)| miss.start <= span.end && span.start <= miss.end);
        misses.sort_by_key(|(_, judged)| judged.mutant.original.len());
        misses
    }

    /// The parameters of `textDocument/publishDiagnostics`.
    pub fn diagnostics(&self, file: &Path) -> Value {
        let own_address = || format!("file://{}", utf8_percent_encode(&file.to_string_lossy(), ESCAPED));
        let address = self.open.get(file).map_or_else(own_address, |(address, _)| address.clone());
        json!({"uri": address, "diagnostics": Vec::from_iter(self.misses(file).into_iter().map(diagnostic))})
    }
}

pub fn diagnostic((span, judged): (Span, &Judged)) -> Value {
    let severity = if judged.judgement.verdict == Verdict::Missed { WARNING } else { INFORMATION };
    json!({"range": span, "severity": severity, "source": "mutandis", "code": judged.mutant.id, "message": human::sentence(judged)})
}
