//! Source files as they are on disk, and the parts of them that cannot be mutated.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Mutant;

pub const LARGEST_SOURCE: u64 = 5 * 1024 * 1024;
pub const DEEPEST_NESTING: usize = 1000;

static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?is)generated.*do not (edit|modify)|do not (edit|modify).*generated|@generated|auto-?generated (file|code|by)|^\W*(code |this file (is|was) )?(auto-?|automatically )?generated (by|from)")
        .expect("a valid pattern")
});

/// Whether a comment at the start of a file says that a tool wrote the file.
pub fn says_generated(comment: &str) -> bool {
    GENERATED.is_match(comment)
}

/// The text keeps its byte order mark and line endings, so in UTF-8 its offsets are the file's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredSource", into = "StoredSource")]
pub struct SourceFile {
    pub path: String,
    pub text: String,
    encoding: &'static Encoding,
    line_starts: Vec<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StoredSource {
    path: String,
    encoding: String,
    text: String,
}

impl From<SourceFile> for StoredSource {
    fn from(SourceFile { path, text, encoding, .. }: SourceFile) -> Self {
        Self { path, encoding: encoding.name().into(), text }
    }
}

impl From<StoredSource> for SourceFile {
    fn from(StoredSource { path, encoding, text }: StoredSource) -> Self {
        Self { encoding: Encoding::for_label(encoding.as_bytes()).unwrap_or(UTF_8), ..Self::new(path, text) }
    }
}

/// A file, or lines of one, in which no mutants were looked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub file: String,
    /// The first and last line. Absent when the whole file is skipped.
    pub lines: Option<(usize, usize)>,
    pub reason: String,
}

impl Skipped {
    pub fn file(file: &str, reason: impl Into<String>) -> Self {
        Self { file: file.to_owned(), lines: None, reason: reason.into() }
    }
}

impl SourceFile {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let breaks = text
            .match_indices(['\n', '\r'])
            .filter(|&(at, _)| !text[at..].starts_with("\r\n"))
            .map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { path: path.into(), text, encoding: UTF_8, line_starts }
    }

    /// `encoding_of` gives the encoding that a file's bytes declare, or why it cannot be used.
    pub fn read(
        root: &Path,
        path: &str,
        encoding_of: impl Fn(&[u8]) -> Result<&'static Encoding, String>,
    ) -> Result<Self, Skipped> {
        let file = root.join(path);
        if file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_SOURCE) {
            return Err(Skipped::file(path, "it is larger than 5 MiB"));
        }
        let bytes = std::fs::read(file)
            .map_err(|cause| Skipped::file(path, format!("it cannot be read: {cause}")))?;
        let encoding = encoding_of(&bytes).map_err(|reason| Skipped::file(path, reason))?;
        let source = Self { encoding, ..Self::new(path, encoding.decode_without_bom_handling(&bytes).0) };
        if source.encode(&source.text) == bytes {
            Ok(source)
        } else {
            Err(Skipped::file(path, format!("it is not valid {}", encoding.name())))
        }
    }

    /// The same file, with other text.
    pub fn with_text(&self, text: String) -> Self {
        Self { encoding: self.encoding, ..Self::new(&self.path, text) }
    }

    /// `text` as this file would hold it.
    pub fn encode<'t>(&self, text: &'t str) -> Cow<'t, [u8]> {
        self.encoding.encode(text).0
    }

    /// The offset on disk of an offset in the text.
    pub fn disk_offset(&self, offset: usize) -> usize {
        if self.encoding == UTF_8 { offset } else { self.encode(&self.text[..offset]).len() }
    }

    /// Where `mutant` is in the text, unless it is not a mutant of this text.
    pub fn span_of(&self, mutant: &Mutant) -> Option<Range<usize>> {
        let start = match self.encoding == UTF_8 {
            true => mutant.start,
            false => self
                .encoding
                .decode_without_bom_handling(self.encode(&self.text).get(..mutant.start)?)
                .0
                .len(),
        };
        let span = start..start + mutant.original.len();
        (self.text.get(span.clone()) == Some(&mutant.original)).then_some(span)
    }

    /// The text with the edits of `mutants`, which are this file's and do not overlap.
    pub fn edited(&self, mutants: &[&Mutant]) -> String {
        let mut edits: Vec<_> = mutants
            .iter()
            .map(|mutant| (self.span_of(mutant).expect("a mutant of this file"), &mutant.replacement))
            .collect();
        edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        let mut text = self.text.clone();
        edits.into_iter().for_each(|(span, replacement)| text.replace_range(span, replacement));
        text
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn lines_of(&self, range: &Range<usize>) -> RangeInclusive<usize> {
        self.line_of(range.start)..=self.line_of(range.end.saturating_sub(1).max(range.start))
    }

    /// The offsets at which `name` stands, and is no part of a longer word.
    pub fn occurrences(&self, name: &str) -> Vec<usize> {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let stands_alone = |&at: &usize| {
            !self.text[..at].ends_with(is_letter) && !self.text[at + name.len()..].starts_with(is_letter)
        };
        self.text
            .match_indices(name)
            .map(|(at, _)| at)
            .filter(|_| !name.is_empty())
            .filter(stands_alone)
            .collect()
    }

    /// The lines that `mutant` spans, if it is one of this file's.
    pub fn lines_of_mutant(&self, mutant: &Mutant) -> RangeInclusive<usize> {
        self.lines_of(&self.span_of(mutant).unwrap_or_default())
    }

    pub fn line_start(&self, line: usize) -> Option<usize> {
        self.line_starts.get(line.checked_sub(1)?).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_counts_once() {
        let source = SourceFile::new("A.kt", "a\r\nb\nc\rd");
        assert_eq!([0, 2, 3, 5, 7].map(|offset| source.line_of(offset)), [1, 1, 2, 3, 4]);
    }
}
