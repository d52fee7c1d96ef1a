//! Which classes a mutant that is compiled alone changes, as far as the sources tell before any compile.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::LazyLock;

use mutandis_core::backend::WeaveJob;
use mutandis_core::pattern;
use regex::Regex;

use super::alone::{affected_by, place};
use super::reach::{Affected, File, Sources};
use crate::declaration::{Declaration, Reach, words};
use crate::java::lexing::bare_code;

/// For each of `mutants`, the names of the files whose code or constants it changes. A mutant is left out if it may also
/// change a type or an annotation, which reflection finds without running that code.
pub fn changed_files(
    sources: &Sources,
    job: WeaveJob,
    mutants: impl Iterator<Item = usize>,
) -> BTreeMap<usize, Vec<String>> {
    let mut known = HashMap::new();
    let of_declaration = |file: &File, declaration: &Declaration| {
        let Affected { files, names, .. } = affected_by(sources, file, Some(declaration));
        let paths = || files.values().flatten();
        let annotates =
            |path: &PathBuf| sources.file(path).is_none_or(|file| may_annotate(&file.text, &names));
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (declaration.reach != Reach::Inferred && !paths().any(annotates)).then(|| paths().map(name).collect())
    };
    let of_mutant = |mutant| {
        let (file, declaration) = place(sources, job, mutant).ok()?;
        let declaration = declaration?;
        let files = known.entry((&file.path, declaration.range.start));
        Some((mutant, Option::clone(files.or_insert_with(|| of_declaration(file, declaration)))?))
    };
    mutants.filter_map(of_mutant).collect()
}

/// Whether any of `names` may be an argument of an annotation in `text`, or the default for one.
fn may_annotate(text: &str, names: &BTreeSet<String>) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(@\s*interface|\bannotation\s+class)\b|@\s*[\w.:]*\s*[(\[]"));
    // Comments and strings stay, since a Kotlin string may name a constant. A bracket in one ends no arguments.
    let code = bare_code(text);
    let has_a_name = |found: regex::Captures| {
        let (start, mut depth) = (found.get(0).map_or(0, |whole| whole.end()), 1);
        let length = code[start..].bytes().position(|letter| {
            depth += i32::from(b"([".contains(&letter)) - i32::from(b")]".contains(&letter));
            depth == 0
        });
        let end = length.filter(|_| found.get(1).is_none()).map_or(text.len(), |length| start + length);
        text.get(start..end).is_none_or(|inside| words(inside).into_iter().any(|word| names.contains(word)))
    };
    !names.is_empty() && START.captures_iter(&code).any(has_a_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_in_an_annotation_is_told_from_one_in_code() {
        let annotates = |text| may_annotate(text, &BTreeSet::from(["LIMIT".to_owned()]));
        assert!(annotates("@Size(label = \")\", max = (Cart.LIMIT)) int count;"));
        assert!(annotates("@field:Path(\"/$LIMIT\") val count = 0"));
        assert!(annotates("@interface Size { int max() default LIMIT; }"));
        assert!(annotates("annotation class Size(val max: Int = LIMIT)"));
        assert!(!annotates("@Size(max = 3) int count = f(LIMIT); @Test void f() { g(LIMIT); }"));
    }
}
