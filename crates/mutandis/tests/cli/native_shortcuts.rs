//! Traps for each shortcut that the fast engine takes in C and C++.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::Value;

use crate::kit::{Project, text};

const RUN: [&str; 7] = ["run", "--threshold", "0", "--workers", "1", "--operators", "arithmetic"];

/// `function verdict tier` for each mutant.
fn judged(project: &Project) -> Vec<String> {
    let line = |mutant: &Value| ["function", "verdict", "tier"].map(|key| text(mutant, key)).join(" ");
    let report = project.report();
    report["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|mutant| mutant["verdict"] != "ignored")
        .map(line)
        .collect()
}

/// Gives the lines that forks of the test program have written with `note_a_fork`.
fn run_noting_forks(project: &Project, options: &str) -> Vec<String> {
    project.shell(&format!(": >../forks; mutandis {} {options} 9>>../forks", RUN.join(" "))).exits(0);
    project.assert_fast();
    project.read("../forks").lines().map(str::to_owned).collect()
}

#[test]
fn what_one_test_command_leaves_for_another_is_seen() {
    let mut project = Project::copy_of("testdata/native/left-state");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut last = [0; 4];
        for mut client in server.incoming().flatten() {
            let earlier = last;
            let _ = client.read_exact(&mut last).and_then(|()| client.write_all(&earlier));
        }
    });
    project.environment.extend([
        ("STATE_PORT", port.to_string()),
        ("STATE_MEMORY", format!("/mutandis-left-state-{port}")),
        ("STATE_FILE", project.beside("value").display().to_string()),
    ]);
    project.run(&RUN).exits(0);
    project.assert_fast();
    let _ = std::fs::remove_file(format!("/dev/shm/mutandis-left-state-{port}"));
    project.shell(&format!("ipcrm -Q {}", 0x4d55_0000 + u32::from(port)));
    let verdicts = project.verdicts();
    let missed = Vec::from_iter(verdicts.iter().filter(|verdict| !verdict.ends_with(" caught")));
    assert_eq!(
        (verdicts.len(), missed),
        (13, vec![&"harmless missed".into(), &"has_a_fallback missed".into()])
    );
    assert_eq!(project.processes(), [""; 0]);

    // Without the tests that write outside the copy, which a guard would undo, a miss needs no whole suite.
    project.edit("CMakeLists.txt", " outside_the_copy", "");
    project.run(&[&RUN[..], &["--only-function", "harmless"]].concat()).exits(0);
    assert_eq!(judged(&project), ["harmless missed warm"]);
}

#[test]
fn the_cases_of_one_program_are_judged_with_the_memory_that_they_share() {
    let code = "int stored(int a, int b) { return a + b; }\nint cached(int a, int b) { return a + b; }\n\
        int offset(int a, int b) { return a + b; }\nint checked(int a, int b) { return a + b; }\n\
        int unlucky(int a, int b) { return a + b; }\nint put_back = 2 + 3, *alias = &put_back;\n";
    let cases = "#include <gtest/gtest.h>\n#include \"forked.h\"\n\
        extern \"C\" int stored(int, int), cached(int, int), offset(int, int), checked(int, int), unlucky(int, int);\n\
        extern \"C\" int put_back, *alias;\n\
        static int value = 5, fallback, shift;\n\
        TEST(Earlier, Waits) { usleep(20000); }\n\
        TEST(Earlier, Leaves) { value = stored(2, 3); fallback = 5; shift = 3; *alias = 5; }\n\
        TEST(Later, Reads) { EXPECT_EQ(value, 5); EXPECT_EQ(put_back, 5); }\n\
        TEST(Later, FallsBack) { EXPECT_TRUE(cached(2, 3) == 5 || fallback == 5); }\n\
        TEST(Later, ChangesOnlyInTheSuite) { EXPECT_EQ(offset(2, shift), 2 + shift); }\n\
        TEST(Last, FailsInAnyRun) { if (checked(2, 3) != 5) FAIL() << note_a_fork(\"checked\"); }\n\
        TEST(Last, FailsInAFork) { EXPECT_TRUE(unlucky(2, 3) == 5 || !note_a_fork(\"unlucky\")); }\n";
    let forked = include_str!("../../../../testdata/native/forks/tests/forked.h");
    let project = Project::with(&[("sums.c", code), ("tests/cases.cpp", cases), ("tests/forked.h", forked)]);
    let build = "cc -c sums.c && c++ -o t tests/cases.cpp sums.o -lgtest_main -lgtest";
    let mut forks = run_noting_forks(&project, &format!("--build-command '{build}' --test-command ./t"));
    assert_eq!(
        judged(&project),
        [
            "stored caught warm",
            "cached missed warm",
            "offset caught warm",
            "checked caught warm",
            "unlucky missed warm",
            " missed compiled"
        ]
    );
    assert_eq!(project.report()["mutants"][0]["caught_by"], "Later.Reads");
    forks.dedup();
    assert_eq!(forks, ["checked", "unlucky"]);
}

#[test]
fn a_mutant_needs_no_trial_only_if_it_changes_no_value_and_has_no_other_effect() {
    let project = Project::copy_of("testdata/native/same-values");
    let operators = "arithmetic,assignment,bitwise,condition,logical,relational,return-value,unary-removal";
    project
        .run(&["run", "--threshold", "0", "--operators", operators, "--test-command", "./check_all"])
        .exits(0);
    project.assert_fast();
    let mut checked = 0;
    for (mutant, line) in &project.mutants_with_their_lines() {
        if line.split_once(" // ").is_some_and(|(_, start)| text(mutant, "description").starts_with(start)) {
            let is_same = text(mutant, "function").contains("same_");
            let expected = if is_same { ("missed", "trace") } else { ("caught", "warm") };
            assert_eq!((text(mutant, "verdict"), text(mutant, "tier")), expected, "{line}");
            checked += 1;
        }
    }
    assert_eq!(checked, 31);
}

#[test]
fn a_constant_is_switched_where_it_is_read_only_if_that_is_all_that_its_value_does() {
    let project = Project::copy_of("testdata/native/constants");
    let options = ["--operators", "literal,unary-removal", "--test-command", "./check_all"];
    project.run(&[&["run", "--threshold", "0"], &options[..]].concat()).exits(0);
    project.assert_fast();
    let mut checked = 0;
    for (mutant, line) in &project.mutants_with_their_lines() {
        if let Some((_, expected)) = line.split_once("; // ") {
            assert_eq!(["verdict", "tier"].map(|key| text(mutant, key)).join(" "), expected, "{line}");
            checked += 1;
        }
    }
    assert_eq!(checked, 18);
}

#[test]
fn a_fork_has_the_output_the_files_and_the_offsets_of_a_real_run() {
    let project = Project::copy_of("testdata/native/forks");
    let forks = run_noting_forks(&project, "");
    assert_eq!(
        judged(&project),
        ["early caught warm", "late caught warm", "unchecked missed warm", "also_unchecked missed warm"]
    );
    assert_eq!(forks.iter().filter(|fork| *fork == "passed").count(), 2, "{forks:?}");
}

#[test]
fn a_program_is_not_forked_where_a_fork_could_differ_and_no_catch_rests_on_a_fork() {
    let mut project = Project::copy_of("testdata/native/forks");
    project.shell("cc -w -c tests/hazards.c && ar rc hazards.a hazards.o").exits(0);
    let source = project.read("tests/hazards.c");
    let hazards =
        Vec::from_iter(source.split("\n    HAZARD(").skip(1).map(|rest| rest.split(',').next().unwrap()));
    assert_eq!(hazards.len(), 19);
    let unseen = [("in_assembly", "tests/unseen.c"), ("by_name", "-DBY_NAME tests/unseen.c -ldl")];
    for (hazard, more) in hazards.into_iter().chain(["none"]).map(|hazard| (hazard, "")).chain(unseen) {
        project.environment = vec![("HAZARD", hazard.into())];
        let forks = run_noting_forks(
            &project,
            &format!("--build-command 'cc -o t sums.c hazards.a {more} -pthread' --test-command ./t"),
        );
        assert_eq!(forks.len(), usize::from(hazard == "none"), "{hazard}");
        assert_eq!(
            judged(&project)[2..],
            ["unchecked missed warm", "also_unchecked missed warm"],
            "{hazard}"
        );
    }
}

#[test]
fn only_plain_code_runs_out_of_time() {
    let code = "int slow(unsigned long n) { if (n > 9) return 0; while (n) n--; return 0; }\n\
        int endless(volatile int stops) { for (;;) { if (stops) return 0; } }\n\
        int waits(int is_ready) { if (is_ready) return 0; return pause(); }\n";
    let test = "int main(void) { return slow(150000000UL) + endless(1) + waits(1); }\n";
    let project = Project::with(&[
        ("loops.c", code),
        ("test.c", test),
        ("Makefile", "t: loops.c test.c\n\t$(CC) -w -std=gnu89 -o t $^\ntest: t\n\t./t\n"),
    ]);
    project.run(&["run", "--threshold", "0", "--operators", "condition", "--skip", "logging"]).exits(0);
    project.assert_fast();
    assert_eq!(project.verdicts(), ["slow missed", "endless timeout", "waits timeout"]);
    assert_eq!(judged(&project)[1..], ["endless timeout compiled", "waits timeout compiled"]);
}

/// The compiler is started by a script that notes each source on descriptor 9.
#[test]
fn a_worker_compiles_only_what_has_a_switch_or_an_edit() {
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nenable_testing()\nset(CMAKE_C_COMPILER_LAUNCHER sh ${CMAKE_SOURCE_DIR}/note.sh)\n\
        add_executable(t a.c b.c c.c tests/t.c)\nadd_test(NAME t COMMAND t)\n";
    let project = Project::with(&[
        ("CMakeLists.txt", rules),
        ("note.sh", "for last; do :; done; basename \"$last\" .c >&9; exec \"$@\"\n"),
        ("a.c", "int a = 1;\nint sum(int x, int y) { return x + y; }\n"),
        ("b.c", "int b = 2;\n"),
        ("c.c", "int c = 3;\n"),
        ("tests/t.c", "extern int a, b, c;\nint sum(int, int);\nint main(void) { return sum(a, b) != c; }\n"),
    ]);
    project.shell("mutandis run --workers 1 --operators literal,arithmetic 9>>../compiled").exits(0);
    project.assert_fast();
    let compiled = project.read("../compiled");
    let count = |unit| compiled.lines().filter(|line| *line == unit).count();
    // Each is compiled for the woven build and with its edit. Only the first edit takes a compile to undo.
    assert_eq!(["a", "b", "c", "t"].map(count), [3, 2, 2, 1], "{compiled}");
}

/// The clock would take an hour, so only a proof can give these timeouts.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_test_is_cut_short_only_if_it_is_proved_to_be_endless() {
    let project = Project::copy_of("testdata/native/cycles");
    let limits = ["--timeout-allowance", "3600", "--time-limit", "200"];
    project.run(&[&["run", "--threshold", "0", "--operators", "arithmetic"], &limits[..]].concat()).exits(0);
    project.assert_fast();
    let verdicts = project.verdicts();
    let (endless, others) = verdicts.split_at(4);
    assert!(endless.iter().all(|verdict| verdict.ends_with(" timeout")), "{verdicts:?}");
    assert!(others.len() == 15 && others.iter().all(|verdict| verdict.ends_with(" missed")), "{verdicts:?}");
    assert_eq!(project.processes(), [""; 0]);
}

/// The test of `helped` starts another program, which a build of the test's own program leaves woven.
#[test]
fn a_tests_own_time_limit_counts_only_on_plain_code() {
    let code = "unsigned hot(const unsigned char *a, int n) { unsigned s = 0; for (int i = 0; i < n; i++) s += a[i] * 3; return s; }\n\
        int helped(volatile int a, int b) { while (a + b != 5) {} return 0; }\n";
    let hot = "unsigned hot(const unsigned char *, int);\nstatic unsigned char a[1 << 16];\n\
        int main(void) { for (int i = 0; i < 15000; i++) if (hot(a, 60000)) return 1; return 0; }\n";
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(s C)\nenable_testing()\nadd_compile_options(-O3)\n\
        add_library(s loops.c)\nforeach(name hot outer inner)\nadd_executable(${name} tests/${name}.c)\ntarget_link_libraries(${name} s)\nendforeach()\n\
        add_test(NAME hot COMMAND hot)\nadd_test(NAME outer COMMAND outer)\nset_tests_properties(hot outer PROPERTIES TIMEOUT 2)\n";
    let project = Project::with(&[
        ("loops.c", code),
        ("CMakeLists.txt", rules),
        ("tests/hot.c", hot),
        (
            "tests/outer.c",
            "#include <unistd.h>\nint main(void) { return execl(\"inner\", \"inner\", NULL); }\n",
        ),
        ("tests/inner.c", "int helped(int, int);\nint main(void) { return helped(2, 3); }\n"),
    ]);
    project.run(&RUN).exits(0);
    project.assert_fast();
    assert_eq!(project.verdicts(), ["hot missed", "helped timeout"]);
}
