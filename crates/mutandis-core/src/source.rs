//! Source files as they are on disk, and the parts of them that cannot be mutated.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use encoding_rs::{Encoding, UTF_8};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pattern;
use crate::{Mutant, encoding};

pub const LARGEST_SOURCE: u64 = 5 * 1024 * 1024;
pub const DEEPEST_NESTING: usize = 1000;

static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?is)generated.*do not (edit|modify)|do not (edit|modify).*generated|@generated|auto-?generated (file|code|by)|^\W*(code |this file (is|was) )?(auto-?|automatically )?generated (by|from)",
    )
});

/// Whether a comment at the start of a file says that a tool wrote the file.
pub fn says_generated(comment: &str) -> bool {
    GENERATED.is_match(comment)
}

/// The text keeps its byte order mark and line endings, so in valid UTF-8 its offsets are the file's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredSource", into = "StoredSource")]
pub struct SourceFile {
    pub path: String,
    pub text: String,
    encoding: &'static Encoding,
    line_starts: Vec<usize>,
    /// Offsets in the text and on disk, from which on the two differ by another amount.
    shifts: OnceLock<Vec<(usize, usize)>>,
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
        Self { path: path.into(), text, encoding: UTF_8, line_starts, shifts: OnceLock::new() }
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
        if let Some((wide, _)) = Encoding::for_bom(&bytes).filter(|&(marked, _)| marked != UTF_8) {
            return Err(Skipped::file(path, format!("it is in {}", wide.name())));
        }
        let encoding = encoding_of(&bytes).map_err(|reason| Skipped::file(path, reason))?;
        Ok(Self::decode(path, &bytes, encoding))
    }

    /// The file with these bytes. They need not be valid in `encoding`.
    pub fn decode(path: &str, bytes: &[u8], encoding: &'static Encoding) -> Self {
        Self { encoding, ..Self::new(path, encoding::decode(bytes, encoding)) }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.encoding
    }

    /// Whether the file's bytes are those of its text.
    pub fn is_utf_8(&self) -> bool {
        self.shifts().is_empty() && self.encoding == UTF_8
    }

    /// The file, unless it has a byte that its encoding does not allow.
    pub fn if_valid(self) -> Result<Self, Skipped> {
        if self.encoding.decode_without_bom_handling(&self.encode(&self.text)).1 {
            return Err(Skipped::file(&self.path, format!("it is not valid {}", self.encoding.name())));
        }
        Ok(self)
    }

    /// The same file, with other text.
    pub fn with_text(&self, text: String) -> Self {
        Self { encoding: self.encoding, ..Self::new(&self.path, text) }
    }

    /// `text` as this file would hold it.
    pub fn encode<'t>(&self, text: &'t str) -> Cow<'t, [u8]> {
        encoding::encode(text, self.encoding)
    }

    /// A stretch outside ASCII is measured whole, since some encodings switch their mode around it.
    fn shifts(&self) -> &[(usize, usize)] {
        self.shifts.get_or_init(|| {
            let (mut shifts, mut in_text, mut on_disk) = (Vec::new(), 0, 0);
            for stretch in self.text.as_bytes().chunk_by(|first, next| first.is_ascii() == next.is_ascii()) {
                let length = self.encode(&self.text[in_text..in_text + stretch.len()]).len();
                let ends = [(in_text, on_disk), (in_text + stretch.len(), on_disk + length)];
                shifts.extend(ends.iter().filter(|_| length != stretch.len()));
                (in_text, on_disk) = ends[1];
            }
            shifts
        })
    }

    /// The offset on disk of an offset in the text.
    pub fn disk_offset(&self, offset: usize) -> usize {
        let passed = self.shifts().partition_point(|&(in_text, _)| in_text <= offset);
        let Some(&(in_text, on_disk)) = self.shifts()[..passed].last() else { return offset };
        let is_in_a_stretch = passed % 2 == 1;
        on_disk
            + if is_in_a_stretch { self.encode(&self.text[in_text..offset]).len() } else { offset - in_text }
    }

    /// The offset in the text of the first character that does not start before `offset` on disk.
    pub fn text_offset(&self, offset: usize) -> usize {
        let passed = self.shifts().partition_point(|&(_, on_disk)| on_disk <= offset);
        let Some(&(in_text, on_disk)) = self.shifts()[..passed].last() else {
            return self.text.ceil_char_boundary(offset);
        };
        if passed % 2 == 0 {
            return self.text.ceil_char_boundary(in_text + offset - on_disk);
        }
        let is_reached = |&at: &usize| self.text.is_char_boundary(at) && self.disk_offset(at) >= offset;
        (in_text..self.text.len()).find(is_reached).unwrap_or(self.text.len())
    }

    /// Where `mutant` is in the text, unless it is not a mutant of this text.
    pub fn span_of(&self, mutant: &Mutant) -> Option<Range<usize>> {
        let start = self.text_offset(mutant.start);
        let span = start..start + mutant.original.len();
        (self.text.get(span.clone()) == Some(&mutant.original)).then_some(span)
    }

    /// The text with the edits of `mutants`, which are this file's and do not overlap.
    pub fn edited(&self, mutants: &[&Mutant]) -> String {
        let mut edits: Vec<_> = mutants
            .iter()
            .map(|mutant| (self.span_of(mutant).expect("a mutant of this file"), &mutant.replacement))
            .collect();
        edits.sort_by_key(|(span, _)| span.start);
        crate::splice::splice(&self.text, edits)
    }

    /// Without their endings. A carriage return alone ends a line too.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let ends = self.line_starts[1..].iter().copied().chain([self.text.len()]);
        self.line_starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| self.text[start..end].trim_end_matches(['\n', '\r']))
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
        crate::words::occurrences(&self.text, name).collect()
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

    #[test]
    fn offsets_on_disk_and_in_the_text_lead_to_each_other() {
        let source = SourceFile::decode("a.c", b"a\x95\x5c\x95\x5cb\xffc", encoding_rs::SHIFT_JIS);
        let (in_text, on_disk) = ([0, 1, 4, 7, 8, 12, 13], [0, 1, 3, 5, 6, 7, 8]);
        assert_eq!(in_text.map(|offset| source.disk_offset(offset)), on_disk);
        assert_eq!(on_disk.map(|offset| source.text_offset(offset)), in_text);
        assert_eq!(source.text_offset(2), 4);
    }
}
