//! Source files as they are on disk, and the parts of them that cannot be mutated.

use std::path::Path;

use serde::{Deserialize, Serialize};

pub const LARGEST_SOURCE: u64 = 5 * 1024 * 1024;
pub const DEEPEST_NESTING: usize = 1000;

/// The text keeps its byte order mark and line endings, so offsets are those of the file.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
    line_starts: Vec<usize>,
}

/// A file, or lines of one, in which no mutants were looked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        Self { path: path.into(), text, line_starts }
    }

    pub fn read(root: &Path, path: &str) -> Result<Self, Skipped> {
        let file = root.join(path);
        if file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_SOURCE) {
            return Err(Skipped::file(path, "it is larger than 5 MiB"));
        }
        std::fs::read_to_string(file)
            .map(|text| Self::new(path, text))
            .map_err(|cause| Skipped::file(path, format!("it cannot be read: {cause}")))
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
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
