//! The options by which a CMake or Meson project builds its tests, which many leave off.

use std::path::Path;
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;

static CMAKE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)"));
static MESON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\s*option\s*\(\s*'([\w-]+)'\s*,\s*type\s*:\s*'(boolean|feature)'"));
/// One word may name the project.
static FOR_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^([a-z0-9]+_)?((build|with|enable)_?)?(unit_?)?test(s|ing)?$|^(build|with|enable)_[a-z0-9]+_tests?$",
    )
});
static FOR_OTHER_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|_)(no|skip|disable|without|use|system|install(ed)?|long|slow|fuzz|perf\w*|stress|network|online|integration|extra|all|cuda|gpu|valgrind|gtest)_",
    )
});

fn is_for_tests(name: &str) -> bool {
    let name = name.replace('-', "_");
    FOR_TESTS.is_match(&name) && !FOR_OTHER_TESTS.is_match(&name)
}

fn text(project: &Path, names: &[&str]) -> String {
    names
        .iter()
        .flat_map(|name| std::fs::read(project.join(name)))
        .map(|own| String::from_utf8_lossy(&own).into_owned())
        .collect()
}

/// Each flag comes after a space.
pub fn for_cmake(project: &Path) -> String {
    let lists = text(project, &["CMakeLists.txt"]);
    let names =
        CMAKE.captures_iter(&lists).map(|found| found.extract::<1>().1[0]).filter(|name| is_for_tests(name));
    ["BUILD_TESTING"].into_iter().chain(names).map(|name| format!(" -D{name}=ON")).collect()
}

pub fn for_meson(project: &Path) -> String {
    let flag = |[name, kind]: [&str; 2]| {
        is_for_tests(name)
            .then(|| format!(" -D{name}={}", if kind == "feature" { "enabled" } else { "true" }))
    };
    MESON
        .captures_iter(&text(project, &["meson.options", "meson_options.txt"]))
        .filter_map(|found| flag(found.extract().1))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_usual_tests_are_switched_on() {
        let usual = [
            "WITH_TESTS",
            "FMT_TEST",
            "JSON_BuildTests",
            "ENABLE_CJSON_TEST",
            "ZIP_BUILD_UNIT_TESTS",
            "build-tests",
        ];
        assert_eq!(usual.map(is_for_tests), [true; 6]);
        let others = [
            "SKIP_TESTS",
            "ZIP_WITHOUT_TESTS",
            "BUILD_LONG_TESTS",
            "ZIP_BUILD_FUZZ_TESTS",
            "USE_GTEST",
            "LATEST",
        ];
        assert_eq!(others.map(is_for_tests), [false; 6]);
    }
}
