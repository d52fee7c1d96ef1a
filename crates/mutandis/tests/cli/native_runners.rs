//! The suite of a C or C++ project is the one that its own runner runs.

use regex::Regex;

use crate::kit::{Project, text};

const TEST: &str =
    "int add(int, int), half(int, int);\nint main(void) { half(4, 2); return add(2, 3) != 5; }\n";
const SUMS: [&str; 3] = ["add caught", "half missed", "unused uncovered"];

/// A folder with recent releases of Meson and Catch2.
fn newest() -> String {
    std::env::var("NEWEST_NATIVE").expect("scripts/test names a folder")
}

/// What the first group of `pattern` matches in a runner's report, sorted.
fn names_in(report: &str, pattern: &str) -> Vec<String> {
    let mut names =
        Vec::from_iter(Regex::new(pattern).unwrap().captures_iter(report).map(|found| found[1].to_owned()));
    names.sort();
    names
}

/// The tests of the last run, given a function that all of them call and none checks.
fn our_tests(project: &Project, function: &str) -> Vec<String> {
    let report = project.report();
    let mutant =
        report["mutants"].as_array().unwrap().iter().find(|mutant| text(mutant, "function") == function);
    let mut names: Vec<String> = serde_json::from_value(mutant.unwrap()["covered_by"].clone()).unwrap();
    names.sort();
    names
}

#[track_caller]
fn assert_judged(project: &Project, overflows: &str) {
    project.run(&["run"]).exits(1).prints("verify.c is not mutated: the build runs it as a test");
    project.assert_fast();
    let expected = [
        "everywhere missed",
        "with_variables caught",
        "in_a_folder caught",
        "expected_to_fail caught",
        "judged_by_output caught",
        "only_skips missed",
        "needs_its_runner missed",
        "in_another_list caught",
        "left_out uncovered",
        "in_a_changed_process caught",
        overflows,
    ];
    assert_eq!(project.verdicts(), expected);
    assert_eq!(project.report()["flaky_tests"], serde_json::json!([]));
}

#[test]
fn ctests_tests_are_those_of_its_own_report_from_every_list() {
    let project = Project::copy_of("testdata/native/runners");
    assert_judged(&project, "overflows missed");
    project.run(&["audit", "--sample", "4"]).exits(0);
    let plain = "cmake -B out && cmake --build out && for list in first second; do \
                 ctest --test-dir out/$list --output-junit report.xml && cat out/$list/report.xml || exit 1; done";
    let report = project.shell(plain).exits(0).stdout;
    assert_eq!(
        our_tests(&project, "everywhere"),
        names_in(&report, r#"<testcase name="(\w+)".* status="run""#)
    );
}

#[test]
fn mesons_tests_are_those_of_its_own_report_with_its_own_defaults() {
    let usual = std::env::var("PATH").unwrap();
    for path in [format!("{}/bin:{usual}", newest()), usual] {
        let mut project = Project::copy_of("testdata/native/runners");
        std::fs::remove_file(project.root.join("CMakeLists.txt")).unwrap();
        project.environment.push(("PATH", path.clone()));
        // From 1.3 on, Meson makes a sanitizer's finding end the test.
        let version = project.shell(&format!("PATH='{path}' meson --version")).stdout;
        let is_strict = version.trim().split('.').flat_map(str::parse::<u32>).ge([1, 3]);
        assert_judged(&project, if is_strict { "overflows caught" } else { "overflows missed" });
        let plain = format!(
            "PATH='{path}'; meson setup out && meson test -C out && cat out/meson-logs/testlog*.json"
        );
        let report = project.shell(&plain).exits(0).stdout;
        assert_eq!(our_tests(&project, "everywhere"), names_in(&report, r#"(?m)^\{"name": "[^"]*?(\w+)""#));
    }
}

#[test]
fn a_runner_behind_a_script_runs_once_and_its_tests_are_then_replayed() {
    let cmake = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nenable_testing()\nadd_executable(t test.c sums.c)\n\
        add_test(NAME sums COMMAND t)\n";
    let meson = "project('s', 'c')\ntest('sums', executable('t', 'test.c', 'sums.c'))\n";
    for (runner, file, rules) in [("ctest", "CMakeLists.txt", cmake), ("meson", "meson.build", meson)] {
        let mut project = Project::copy_of("testdata/native/frameworks");
        let (usual, folder) =
            (std::env::var("PATH").unwrap(), project.beside("scripts").display().to_string());
        project.write(file, rules);
        project.write("test.c", TEST);
        let script = format!("#!/bin/sh\necho \"$*\" >> '{folder}/log'\nPATH='{usual}' {runner} \"$@\"\n");
        project.write(&format!("{folder}/{runner}"), script);
        project.shell(&format!("chmod +x '{folder}/{runner}'")).exits(0);
        project.environment.push(("PATH", format!("{folder}:{usual}")));
        project.run(&["run", "--operators", "arithmetic", "--allow-write", &folder]).exits(1);
        assert_eq!(project.verdicts(), SUMS);
        let log = project.read(&format!("{folder}/log"));
        assert_eq!(
            log.lines().filter(|line| line.ends_with(" 1") || line.contains(" 1 ")).count(),
            1,
            "{log}"
        );
    }
}

#[test]
fn a_program_that_only_the_test_command_builds_is_a_test() {
    let project = Project::copy_of("testdata/native/frameworks");
    project.write("Makefile", "all: sums.o\nverify: sums.o\ncheck: verify\n\t./verify\n");
    project.write("verify.c", TEST.replace("5", "4 + 1"));
    project.run(&["run", "--operators", "arithmetic"]).exits(1).prints("verify.c is not mutated");
    assert_eq!(project.verdicts(), SUMS);
}

#[test]
fn ctests_fixtures_run_around_the_test_that_needs_them() {
    let project = Project::copy_of("testdata/native/frameworks");
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nenable_testing()\nadd_executable(t test.c sums.c)\n\
        add_test(NAME sums COMMAND sh -c \"test -f ready && ./t\")\nadd_test(NAME prepare COMMAND touch ready)\n\
        set_tests_properties(sums PROPERTIES FIXTURES_REQUIRED file)\n\
        set_tests_properties(prepare PROPERTIES FIXTURES_SETUP file)\n";
    project.write("CMakeLists.txt", rules);
    project.write("test.c", TEST);
    project.run(&["run", "--operators", "arithmetic"]).exits(1);
    project.assert_fast();
    assert_eq!(project.verdicts(), SUMS);
}

const HEAD: &str = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\n";

#[test]
fn ctests_lists_stay_apart_and_those_of_dependencies_do_not_count() {
    let project = Project::copy_of("testdata/native/frameworks");
    let rules = "add_executable(t test.c sums.c)\nadd_subdirectory(first)\nadd_subdirectory(tests/external)\n\
        add_subdirectory(third_party/zip unpacker EXCLUDE_FROM_ALL)\n\
        file(COPY third_party/zip DESTINATION downloads)\ninclude(ExternalProject)\n\
        ExternalProject_Add(fetched SOURCE_DIR ${CMAKE_BINARY_DIR}/downloads/zip BUILD_COMMAND true INSTALL_COMMAND true)\n";
    project.write("CMakeLists.txt", format!("{HEAD}{rules}"));
    project.write("test.c", TEST);
    // The two tests share a name. Each needs its own variable, and a build folder as the build left it.
    for (folder, word, program) in [("first", "one", "true"), ("tests/external", "two", "../../t")] {
        let script = format!("test $WORD = {word} && mkdir ../{word} && rm data && {program}");
        let list = format!(
            "enable_testing()\nfile(TOUCH ${{CMAKE_CURRENT_BINARY_DIR}}/data)\n\
             add_test(NAME unit COMMAND sh -c \"{script}\")\n\
             set_tests_properties(unit PROPERTIES ENVIRONMENT WORD={word} FAIL_REGULAR_EXPRESSION wrong)\n"
        );
        project.write(&format!("{folder}/CMakeLists.txt"), list);
    }
    let unbuilt = "enable_testing()\nadd_executable(zip zip.c)\nadd_test(NAME zip COMMAND zip)\n";
    project.write("third_party/zip/CMakeLists.txt", format!("{HEAD}{unbuilt}"));
    project.write("third_party/zip/zip.c", "int main(void) { return 0; }\n");
    project.run(&["run", "--operators", "arithmetic"]).exits(1);
    project.assert_fast();
    assert_eq!(project.verdicts(), SUMS);
    project.run(&["run", "--operators", "arithmetic", "--engine", "reference", "--workers", "1"]).exits(1);
    assert_eq!(project.verdicts(), ["add caught", "half missed", "unused missed"]);
    assert_eq!(project.report()["mutants"][0]["caught_by"], "unit");
}

#[test]
fn what_ctest_runs_before_or_after_its_tests_can_catch_a_mutant() {
    let logs = "#include <stdio.h>\nint add(int, int), half(int, int);\n\
        int main(void) { fprintf(fopen(\"log\", \"w\"), \"%d\", half(4, 2)); return add(2, 3) != 5; }\n";
    for (hook, command) in [("PRE", "./before"), ("POST", "grep -cx 2 log")] {
        let project = Project::copy_of("testdata/native/frameworks");
        let rules = "enable_testing()\nadd_executable(t test.c sums.c)\nadd_executable(before test_before.c sums.c)\n\
            add_test(NAME sums COMMAND t)\nconfigure_file(CTestCustom.cmake . COPYONLY)\n";
        project.write("CMakeLists.txt", format!("{HEAD}{rules}"));
        project.write("CTestCustom.cmake", format!("set(CTEST_CUSTOM_{hook}_TEST \"{command}\")\n"));
        project.write("test.c", logs);
        project.write("test_before.c", "int half(int, int);\nint main(void) { return half(4, 2) != 2; }\n");
        project.run(&["run", "--operators", "arithmetic"]).exits(1);
        project.assert_fast();
        assert_eq!(project.verdicts(), ["add caught", "half caught", "unused uncovered"], "{hook}");
    }
}

#[test]
fn a_list_with_no_tests_hides_no_program_and_its_cases_are_not_mutated() {
    let project = Project::copy_of("testdata/native/frameworks");
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(s C CXX)\nadd_subdirectory(library)\n\
        add_executable(all_tests cases.cpp sums.c)\ntarget_link_libraries(all_tests gtest_main gtest)\n";
    project.write("CMakeLists.txt", rules);
    project.write("library/CMakeLists.txt", "enable_testing()\n");
    project.write("common.h", "#include <gtest/gtest.h>\nextern \"C\" int add(int, int);\n");
    project.write("cases.cpp", "#include \"common.h\"\nTEST(Sums, Adds) { EXPECT_EQ(add(2, 3), 4 + 1); }\n");
    project.run(&["run", "--operators", "arithmetic"]).exits(1);
    assert_eq!(project.verdicts(), ["add caught", "half uncovered", "unused uncovered"]);
    assert_eq!(project.report()["mutants"][0]["caught_by"], "Sums.Adds");
}

/// `report` is a command that prints the report of the program `t`, in which `pattern` finds the cases that ran.
#[track_caller]
fn assert_cases(source: &str, options: &str, report: &str, pattern: &str, killer: &str) {
    let project = Project::copy_of("testdata/native/frameworks");
    let build = format!("cc -c sums.c && c++ -o t sums.o cases.o {options}");
    let report =
        project.shell(&format!("c++ -c -o cases.o {source} {options} && {build} && {report}")).exits(0);
    project
        .run(&["run", "--operators", "arithmetic", "--build-command", &build, "--test-command", "./t"])
        .exits(1);
    project.assert_fast();
    assert_eq!(project.verdicts(), SUMS);
    assert_eq!(project.report()["mutants"][0]["caught_by"], killer);
    assert_eq!(our_tests(&project, "half"), names_in(&report.stdout, pattern));
    let trials = project.read("mutandis-out/logs/trials.tsv");
    assert_eq!(trials.lines().filter(|line| line.contains("failed")).count(), 2, "{trials}");
}

const ADDS: &str = "adds, [with] care";

#[test]
fn googletests_cases_are_those_of_its_own_report() {
    assert_cases("gtest_test.cpp", "-lgtest_main -lgtest", "./t", r"\[ RUN      \] (.*)", "Sums.Adds");
}

#[test]
fn doctests_cases_are_those_of_its_own_report() {
    assert_cases(
        "doctest_test.cpp",
        "",
        "./t --reporters=xml",
        r#"<TestCase name="([^"]*)"[^>]* line="\d+">"#,
        ADDS,
    );
}

#[test]
fn catch2s_cases_are_those_of_its_own_report_and_one_that_skips_does_not_fail() {
    let (report, pattern) = ("./t --reporter xml", r#"<TestCase name="([^"]*)""#);
    assert_cases("catch2_test.cpp", "-lCatch2WithMain", report, pattern, ADDS);
    let options = format!("-I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib -lCatch2Main -lCatch2", newest());
    assert_cases("catch2_test.cpp", &options, report, pattern, ADDS);
}
