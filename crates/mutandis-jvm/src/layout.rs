//! Telling production code from tests, generated code and build logic, without asking the build.

use std::sync::LazyLock;

use mutandis_core::pattern;
use mutandis_core::source::says_generated;
use regex::Regex;

use crate::language::Language;

static TEST_SET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(it|jmh|tests?|test[A-Z-].*|.*(Tests?|-tests?|TestFixtures))$"));
static OTHER_PLATFORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(js|wasm|web|native|ios|macos|tvos|watchos|apple|darwin|linux|mingw|posix|androidNative|nonJvm)\w*Main$",
    )
});
const TEST_LIBRARIES: &[&str] = &["org.junit.", "junit.", "kotlin.test.", "io.kotest.", "org.testng."];

/// The folders before the packages, and the source set among them. Packages may have any name.
fn source_root(path: &str) -> (Vec<&str>, Option<&str>) {
    let mut folders: Vec<&str> = path.split('/').collect();
    folders.pop();
    let Some(src) = folders.iter().position(|folder| *folder == "src") else { return (folders, None) };
    let set = folders.get(src + 1).copied();
    folders.truncate(src + 3);
    (folders, set)
}

fn is_main_set(set: Option<&str>) -> bool {
    set.is_some_and(|set| set == "main" || set.ends_with("Main"))
}

pub fn is_test(path: &str) -> bool {
    match source_root(path) {
        (_, Some(set)) => TEST_SET.is_match(set),
        (folders, None) => folders.iter().any(|folder| ["test", "tests"].contains(folder)),
    }
}

pub fn may_be_production(path: &str) -> bool {
    let (folders, set) = source_root(path);
    let is_tooling =
        |folder: &&str| ["buildSrc", "build-logic", "generated", "generated-sources"].contains(folder);
    let is_other = |set| OTHER_PLATFORM.is_match(set) || folders.ends_with(&[set, "resources"]);
    Language::of(path).is_some()
        && !path.ends_with("-info.java")
        && !is_test(path)
        && !set.is_some_and(is_other)
        && !folders.iter().any(is_tooling)
}

/// Whether a file with these opening comments and these imports is neither generated nor a test.
pub fn is_written_for_production<'a>(
    path: &str,
    mut header: impl Iterator<Item = &'a str>,
    mut imports: impl Iterator<Item = &'a str>,
) -> bool {
    let is_for_tests =
        |import| TEST_LIBRARIES.iter().any(|library| format!("{import}.").starts_with(library));
    !header.any(says_generated) && (is_main_set(source_root(path).1) || !imports.any(is_for_tests))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_source_set_tells_tests_from_production() {
        for path in [
            "src/main/kotlin/a/test/A.kt",
            "test/src/main/java/A.kt",
            "a/src/commonMain/kotlin/A.kt",
            "src/A.kt",
            "src/main/java/A.java",
            "src/latest/A.kt",
        ] {
            assert!(may_be_production(path), "{path}");
        }
        for path in [
            "src/test/kotlin/A.kt",
            "a/src/jvmTest/kotlin/A.kt",
            "src/testFixtures/kotlin/A.kt",
            "src/jsMain/kotlin/A.kt",
            "tests/A.kt",
            "src/main/java/module-info.java",
            "buildSrc/src/main/kotlin/A.kt",
            "src/generated/kotlin/A.kt",
            "build.gradle.kts",
            "src/main/resources/A.kt",
        ] {
            assert!(!may_be_production(path), "{path}");
        }
    }
}
