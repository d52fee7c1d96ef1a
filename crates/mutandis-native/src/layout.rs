//! Telling production code from tests, examples and other people's code.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::source::says_generated;
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

use crate::text::lexer::{self, Kind};

const UNITS: &[&str] = &["c", "cc", "cpp", "cxx", "c++", "C", "cp", "CPP"];
const HEADERS: &[&str] = &["h", "hh", "hpp", "hxx", "h++", "H", "inl", "ipp", "tcc", "tpp", "inc"];

static VENDOR_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(vendor(ed)?|(third|3rd)[-_]?party|extern(als?)?|_?deps|subprojects|contrib|node_modules)$",
    )
});
static OTHER_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(generated|CMakeFiles|examples?|samples?|demos?|docs?|bench(marks?)?|fuzz(ing|ers?)?|t|specs?|mocks?)$",
    )
});
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]+[a-z]*|[a-z]+"));
static TEST_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(test.*|.*test(s|ing|runner|suite)?)$"));
static ORDINARY_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(testament|testimon.*|testnet|(la|con|at|pro|de|fas|shor|grea|smar|ligh|brigh|tigh|hot|fit|sof)test(s|ing)?)$",
    )
});
const FRAMEWORK_HEADERS: &str = r"gtest/gtest\.h|gmock/|catch2/|(.*/)?(catch\.hpp|doctest\.h|unity\.h|cmocka\.h|greatest\.h)|CUnit/|CppUTest/|criterion/|boost/test/";
static FRAMEWORK: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"(?m)^\W*include\s*[<"]({FRAMEWORK_HEADERS})"#)));
static FRAMEWORK_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(^|/)({FRAMEWORK_HEADERS})")));
static CASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^\s*((TYPED_|TEMPLATE_|DOCTEST_|BOOST_(AUTO|FIXTURE)_)?TEST(_[FP]|_CASE\w*)?|SCENARIO|Test)\s*\(",
    )
});

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

/// Whether a framework's cases start with this word.
pub fn is_a_case_macro(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && CASE.is_match(&format!("{word}("))
}

pub fn is_unit(path: &Path) -> bool {
    has_extension(path, UNITS)
}

pub fn is_code(path: &Path) -> bool {
    is_unit(path) || has_extension(path, HEADERS)
}

/// `path` is relative to the root.
pub fn is_named_as_a_test(path: &str) -> bool {
    WORD.find_iter(path)
        .any(|word| TEST_WORD.is_match(word.as_str()) && !ORDINARY_WORD.is_match(word.as_str()))
}

pub fn may_be_production(path: &str) -> bool {
    let mut folders = path.split('/').rev().skip(1);
    is_code(path.as_ref())
        && !path.ends_with("catch.hpp")
        && !is_named_as_a_test(path)
        && !folders.any(|folder| VENDOR_FOLDER.is_match(folder) || OTHER_FOLDER.is_match(folder))
}

/// Whether a folder holds other people's code. One such as `tests/external` holds the project's tests.
pub fn is_vendored(folder: &str) -> bool {
    folder.split('/').take_while(|name| !is_named_as_a_test(name)).any(|name| VENDOR_FOLDER.is_match(name))
}

pub fn comments(source: &SourceFile) -> Vec<Range<usize>> {
    lexer::tokens(source.text.as_bytes())
        .filter(|token| token.kind == Kind::Comment)
        .map(|token| token.range())
        .collect()
}

/// Whether a file's text is neither generated nor a test's.
pub fn is_written_for_production(source: &SourceFile) -> bool {
    let mut header = lexer::tokens(source.text.as_bytes()).take_while(|token| token.kind == Kind::Comment);
    !header.any(|comment| says_generated(&source.text[comment.range()])) && !FRAMEWORK.is_match(&source.text)
}

/// Whether a file that a unit includes is a test framework's.
pub fn is_a_frameworks(file: &Path) -> bool {
    FRAMEWORK_FILE.is_match(&file.to_string_lossy())
}

/// Whether a file has what would be test cases in a unit with a test framework.
pub fn defines_cases(source: &SourceFile) -> bool {
    CASE.is_match(&source.text)
}

pub fn defines_main(source: &SourceFile) -> bool {
    let is_called = |&at: &usize| source.text[at + "main".len()..].trim_start().starts_with('(');
    is_unit(source.path.as_ref()) && source.occurrences("main").iter().any(is_called)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_whole_words() {
        for path in ["a.c", "src/bytestream.cpp", "latest/contest.h", "lib/UpdateState.cc", "example.c"] {
            assert!(may_be_production(path), "{path}");
        }
        for path in [
            "xmltest.cpp",
            "src/CartTest.cc",
            "src/test_lib/a.c",
            "src/jsontestrunner/a.c",
            "third_party/a.h",
            "a.py",
        ] {
            assert!(!may_be_production(path), "{path}");
        }
    }
}
