//! The keys of tests. A key is a test's index and name, and after a line break, a case.

use std::path::Path;

use mutandis_core::SourceFile;

pub fn key(index: usize, name: &str, case: Option<&str>) -> String {
    format!("{index} {}{}", name.replace('\n', " "), case.map_or(String::new(), |case| format!("\n{case}")))
}

/// The index of a key's test, and its case.
pub fn parts(key: &str) -> (usize, Option<&str>) {
    let index = key.split(' ').next().and_then(|index| index.parse().ok()).expect("a key of this plan");
    (index, key.split_once('\n').map(|(_, case)| case))
}

pub fn name_of(key: &str) -> String {
    key.split_once('\n').or(key.split_once(' ')).map_or(key, |(_, name)| name).to_owned()
}

/// GoogleTest spells a case as two words, and others as a string. A program with no cases is known by its name.
pub fn declarations(key: &str, file: &SourceFile) -> Option<Vec<usize>> {
    let Some((_, case)) = key.split_once('\n') else {
        let stem = Path::new(&file.path).file_stem()?.to_str()?;
        return (name_of(key).contains(stem) && !file.occurrences("main").is_empty()).then(Vec::new);
    };
    let words = case.split_once('.').and_then(|(suite, name)| {
        let suite = suite.split('/').find(|part| !file.occurrences(part).is_empty());
        suite.and(name.split('/').next()).map(|name| file.occurrences(name))
    });
    [file.occurrences(&format!("\"{case}\"")), words.unwrap_or_default()]
        .into_iter()
        .find(|found| !found.is_empty())
}
