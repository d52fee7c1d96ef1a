//! Which tests a change to a test file touches.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::backend::Backend;
use mutandis_core::worker::TestKey;
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

use super::layout::{extent, matters};

/// One version of a test file, and the lines that the other version lacks.
pub struct ChangedFile {
    pub file: SourceFile,
    pub lines: Vec<Range<usize>>,
}

/// `all` are that version's tests, and `other_files` the project's test files.
pub fn touched<'k>(
    backend: &dyn Backend,
    changed: &ChangedFile,
    all: &[&'k TestKey],
    other_files: &[SourceFile],
) -> HashSet<&'k TestKey> {
    let file = &changed.file;
    let text: Vec<&str> = file.text.lines().collect();
    let declared: Vec<(&TestKey, Vec<RangeInclusive<usize>>)> = all
        .iter()
        .filter_map(|&test| Some((test, backend.declarations(test, file)?)))
        .map(|(test, offsets)| {
            (test, offsets.into_iter().map(|at| extent(&text, file.line_of(at))).collect())
        })
        .collect();
    // A helper, a fixture or data may serve any test.
    if declared.is_empty() {
        return all.iter().copied().collect();
    }
    let mut touched = HashSet::new();
    for line in changed
        .lines
        .iter()
        .cloned()
        .flatten()
        .filter(|line| text.get(line - 1).is_some_and(|own| matters(own)))
    {
        let holders = declared.iter().filter(|(_, extents)| extents.iter().any(|own| own.contains(&line)));
        let holders: Vec<&TestKey> = holders.map(|&(test, _)| test).collect();
        touched.extend(if holders.is_empty() {
            declared.iter().map(|&(test, _)| test).collect()
        } else {
            holders
        });
    }
    // Another file may inherit its tests, or use its helpers.
    let name = Path::new(&file.path).file_stem().unwrap_or_default().to_string_lossy();
    let is_user = |other: &&SourceFile| other.path != file.path && !other.occurrences(&name).is_empty();
    let is_touched = !touched.is_empty();
    for user in other_files.iter().filter(|_| is_touched).filter(is_user) {
        touched.extend(all.iter().filter(|test| backend.declarations(test, user).is_some()));
    }
    touched
}

/// The lines, from 1, that `inserted` belongs to when it comes after `at` lines of `old`. Whole new tests belong to none.
pub fn amended_by(old: &[&str], at: usize, inserted: &[&str]) -> Option<Range<usize>> {
    static DECLARES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(@|class Test|(async )?def test)|^\s*(@(\w+\.)*(\w*Test|mark\.)|(async )?def test|\w*TEST\w*\()",
        )
    });
    let mut code = inserted.iter().filter(|own| matters(own));
    let first = code.next()?;
    let is_code = |line: &usize| matters(old[*line]);
    let line = match () {
        () if code.next_back().unwrap_or(first).trim_start().starts_with('@') => {
            (at..old.len()).find(is_code)
        }
        () if DECLARES.is_match(first)
            && inserted.iter().any(|own| own.trim_end().ends_with([':', '{', '}'])) =>
        {
            None
        }
        () if first.starts_with(char::is_whitespace) => (0..at).rfind(is_code).map(|before| {
            // An annotation of several lines may stand between two tests.
            if first.trim_start().starts_with('@') {
                (at..old.len()).find(is_code).unwrap_or(before)
            } else {
                before
            }
        }),
        () => return Some(1..old.len() + 1),
    };
    line.map(|own| own + 1..own + 2)
}
