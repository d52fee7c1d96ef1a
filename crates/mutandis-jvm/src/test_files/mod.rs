//! Taking Java and Kotlin test files apart. A class acts only once some code names it, or finds it by reflection or a scan.

mod java;
mod kotlin;
pub mod unnamed;

use std::sync::LazyLock;

use mutandis_core::outline::{Finder, Outline, Role, add_to_all};
use mutandis_core::worker::TestKey;
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

use crate::language::Language;
use crate::worker::keys;

/// A class that is nested deeper is one part.
const DEEPEST_CLASS: usize = 8;
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b|(void|fun) test\w*\(")
});
static ANNOTATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"@([\w.]+)"));

pub fn outlines<'f>(files: &'f [SourceFile], tests: &[&TestKey]) -> Vec<Outline<'f>> {
    let outline = |file: &'f SourceFile| match Language::of(&file.path)? {
        Language::Java => java::outline(file),
        Language::Kotlin => kotlin::outline(file),
    };
    let mut outlines: Vec<Outline> = files.iter().filter_map(outline).collect();
    outlines.iter_mut().for_each(|outline| outline.reflection = Some(&unnamed::REFLECTION));
    let finder = Finder {
        clues: |outline| outline.names.iter().map(String::as_str).collect(),
        family: |key| &key.0,
        declarations: keys::declarations,
    };
    let unplaced = finder.place(tests, &mut outlines);
    add_to_all(&unplaced, &mut outlines);
    outlines
}

/// `head` is the function's code before its body. Any other function may override one, or be a runner's hook.
fn role_of_function(name: &str, head: &str, is_private_or_static: bool) -> Role {
    match TEST.is_match(head) || is_private_or_static && !ANNOTATION.is_match(head) {
        true => Role::Named(name.to_owned()),
        false => Role::Local,
    }
}

/// For a declaration that holds no test. A framework may look for its annotation in all classes.
fn role_of_type(text: &str) -> Role {
    const HARMLESS: [&str; 6] =
        ["Override", "Suppress", "SuppressWarnings", "Deprecated", "FunctionalInterface", "JvmStatic"];
    let head = text.split('{').next().unwrap_or(text);
    let is_harmless = ANNOTATION.captures_iter(head).all(|found| HARMLESS.contains(&&found[1]));
    if is_harmless { Role::Local } else { Role::Global }
}

/// `code` is an import without its first word.
fn role_of_import(code: &str) -> Role {
    match mutandis_core::words::words(code).next_back().filter(|_| !code.contains('*')) {
        Some(name) => Role::Named(name.to_owned()),
        None => Role::Local,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roles(path: &str, text: &str) -> (String, Vec<String>) {
        let files = [SourceFile::new(path, text)];
        let Outline { parts, names, .. } = outlines(&files, &[]).remove(0);
        let word =
            |role: &Role| if let Role::Named(name) = role { name.clone() } else { format!("{role:?}") };
        (Vec::from_iter(parts.iter().map(|part| word(&part.role))).join(" "), names)
    }

    #[test]
    fn java_tests_helpers_and_imports_act_only_by_their_names() {
        let text = "package a;\nimport b.C;\nimport d.*;\n/** Doc */ class ATest {\n int field;\n // note\n @Test void adds() {}\n\
                    @BeforeEach void start() {}\n private void check() {}\n void hook() {}\n @Component static class Bean {}\n\
                    @Nested class Inner { @Test void deep() {} }\n}\nclass Other {}";
        let expected = "Local C Local Local Local adds Local check Local Global Local deep Local Local Local";
        assert_eq!(roles("ATest.java", text), (expected.into(), vec!["ATest".into(), "Other".into()]));
    }

    #[test]
    fn kotlin_has_the_same_rules_and_names_at_its_top_level() {
        let text = "package a\nimport b.C as D\nimport e.*\n\nclass ATest {\n  val field = 1\n  @Test fun `adds up`() {}\n  \
                    private fun check() {}\n  fun hook() {}\n}\nfun helper() = 1\noperator fun Int.invoke() = 1\n";
        let (roles, names) = roles("ATest.kt", text);
        assert_eq!(roles, "Local D Local Local Local Local `adds up` check Local Local helper Global");
        assert_eq!(names, ["ATest", "helper", "invoke"]);
    }
}
