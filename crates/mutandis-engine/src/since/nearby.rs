//! The untouched code in which an edit may keep the tests from noticing a mutant: the rest of each edited function, and
//! the functions that the edit's old lines called.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use mutandis_core::lines::Lines;
use mutandis_core::{SourceFile, pattern};
use regex::Regex;
use similar::{DiffOp, DiffTag};

use super::layout::{extent, function_around, function_started_by, matters};

#[derive(Default)]
pub struct Nearby {
    lines: Lines,
    called: HashSet<String>,
}

/// The lines, from 1, of the function that starts on `head`, which counts from 0.
fn function_at(text: &[&str], head: usize) -> Range<usize> {
    let lines = extent(text, head + 1);
    *lines.start()..lines.end() + 1
}

impl Nearby {
    /// Takes in one edited source. `path` is absent if the file is gone.
    pub fn add(&mut self, path: Option<&String>, old: &[&str], new: &[&str], edits: &[DiffOp]) {
        static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+)\s*\("));
        for (_, removed, added) in
            edits.iter().map(DiffOp::as_tag_tuple).filter(|edit| edit.0 != DiffTag::Equal)
        {
            let removed: Vec<&str> = old[removed].iter().copied().filter(|line| matters(line)).collect();
            let calls = removed.iter().flat_map(|line| CALL.captures_iter(line));
            self.called.extend(calls.map(|call| call[1].to_owned()));
            let mut edited: Vec<usize> = added.clone().filter(|&line| matters(new[line])).collect();
            if edited.is_empty() && !removed.is_empty() {
                edited.extend((0..added.start).rfind(|&line| matters(new[line])));
            }
            let mut heads: Vec<usize> =
                edited.into_iter().filter_map(|line| function_around(new, line)).collect();
            heads.dedup();
            for (path, head) in path.into_iter().flat_map(|path| heads.iter().map(move |&head| (path, head)))
            {
                self.lines.0.entry(path.clone()).or_default().push(function_at(new, head));
            }
        }
    }

    pub fn has_calls(&self) -> bool {
        !self.called.is_empty()
    }

    /// `sources` are searched for the functions that were called, by their names.
    pub fn lines(mut self, sources: &[SourceFile]) -> Lines {
        for source in sources {
            let text: Vec<&str> = source.lines().collect();
            let is_called =
                |&at: &usize| function_started_by(text[at]).is_some_and(|name| self.called.contains(name));
            for head in (0..text.len()).filter(is_called) {
                self.lines.0.entry(source.path.clone()).or_default().push(function_at(&text, head));
            }
        }
        self.lines
    }
}
