//! Which tests a change to a test file touches.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::backend::Backend;
use mutandis_core::worker::TestKey;
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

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

/// A new test usually brings imports, which change no other test.
pub fn matters(line: &str) -> bool {
    let line = line.trim_start_matches('\u{feff}').trim();
    !line.is_empty()
        && !["import ", "from ", "#include", "# ", "//", "/*", "* ", "*/"]
            .iter()
            .any(|start| line.starts_with(start))
}

/// The lines, from 1, of the declaration whose name is on `line`. In all five languages, layout shows them.
fn extent(text: &[&str], line: usize) -> RangeInclusive<usize> {
    let indent = |own: &str| own.len() - own.trim_start().len();
    let depth = text.get(line - 1).map_or(0, |own| indent(own));
    let is_inside = |own: &str| {
        own.trim().is_empty()
            || indent(own) > depth
            || indent(own) == depth && own.trim_start().starts_with([')', ']', '{', '}'])
    };
    let after = text.iter().skip(line).take_while(|own| is_inside(own)).count();
    let (mut first, mut above) = (line, line - 1);
    // An annotation may take several lines, of which only the first is known by its look.
    while let Some(own) =
        above.checked_sub(1).and_then(|at| text.get(at)).filter(|own| !own.trim().is_empty())
    {
        if indent(own) == depth && own.trim_start().starts_with('@') {
            first = above;
        } else if !is_inside(own) || indent(own) == depth && own.trim() == "}" {
            break;
        }
        above -= 1;
    }
    first..=line + after
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_declaration_runs_from_its_annotations_to_its_end() {
        let java = "class T {\n  @Test\n  void a() {\n    f();\n  }\n  @Test\n  @Tag(\n    1\n  )\n  void b()\n  {\n  }\n  int c;\n}";
        let java: Vec<&str> = java.lines().collect();
        assert_eq!([3, 10].map(|line| extent(&java, line)), [2..=5, 6..=12]);
        let python: Vec<&str> = "@mark\ndef a():\n    f()\n\ndef b():\n    g()\nX = 1".lines().collect();
        assert_eq!([2, 5].map(|line| extent(&python, line)), [1..=4, 5..=6]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_declaration_holds_its_own_line_and_stays_in_its_file(
            lines in prop::collection::vec("[ \t\u{a0}]{0,2}[@})é]{0,2}", 1..12),
            at: prop::sample::Index,
        ) {
            let (text, line) = (Vec::from_iter(lines.iter().map(String::as_str)), at.index(lines.len()) + 1);
            let found = extent(&text, line);
            prop_assert!(found.contains(&line) && *found.start() >= 1 && *found.end() <= text.len());
        }
    }
}
