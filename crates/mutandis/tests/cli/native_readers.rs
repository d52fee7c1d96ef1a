//! Tests and builds that read C sources as text, and builds that fail only under Mutandis.

use crate::kit::{Project, text};

const WORDS: &str = "int checked(int a, int b) { return a + b; }\nint quoted(int a, int b) { return a * b; }\n\
    int called(int a, int b) { return a / b; }\nint only_read(int a, int b) { return a - b; }\n\
    int unused(int a, int b) { return b - a; }\n";
const TEST: &str = "int checked(int, int), quoted(int, int), called(int, int);\n\
    int main(void) { quoted(1, 1); called(1, 1); return checked(2, 3) != 5; }\n";
const READS: &str = "grep -qF 'a * b' \"$1\" && env -i /bin/grep -qF 'a - b' < \"$1\"\n";
const READ: &[&str] =
    &["checked caught", "quoted caught", "called missed", "only_read caught", "unused uncovered"];

fn words(files: &[(&str, &str)]) -> Project {
    let usual = [
        ("mutandis.toml", "operators = ['arithmetic']\n"),
        ("words.c", WORDS),
        ("test.c", TEST),
        ("reads.sh", READS),
    ];
    Project::with(&[&usual, files].concat())
}

fn tiers(project: &Project) -> Vec<String> {
    project.report()["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .map(|mutant| text(mutant, "tier").to_owned())
        .collect()
}

#[test]
fn a_test_that_reads_a_source_sees_each_edit_even_where_no_test_runs() {
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(w C)\nenable_testing()\nadd_executable(t test.c words.c)\n\
        add_test(NAME runs COMMAND t)\nadd_test(NAME reads COMMAND sh ../reads.sh ../words.c)\n";
    let project = words(&[("CMakeLists.txt", rules)]);
    project.run(&["run"]).exits(1);
    project.assert_fast();
    assert_eq!(project.verdicts(), READ);
    assert_eq!(project.report()["mutants"][3]["caught_by"], "reads");

    // The catch in one function rested on the text of another.
    project.write("reads.sh", "grep -qF 'a * b' \"$1\"\n");
    project.edit("words.c", "b - a", "b - a + 0 /* */");
    project.run(&["run"]).exits(1);
    project.edit("words.c", "/* */", "/* a * b */");
    project.run(&["run"]).exits(1);
    assert_eq!(project.verdicts()[1], "quoted missed");
}

#[test]
fn a_compiler_that_the_tests_start_is_no_reader() {
    for compiler in ["gcc", "clang"] {
        let makefile =
            format!("all:\ncheck:\n\t{compiler} -MM words.c && {compiler} -o t test.c words.c && ./t\n");
        let project = words(&[("Makefile", &makefile)]);
        project.run(&["run"]).exits(1);
        assert_eq!(tiers(&project)[3..], ["trace", "trace"]);

        project.write("Makefile", makefile + "\tsh reads.sh words.c\n");
        project.run(&["run"]).exits(1);
        project.assert_fast();
        assert_eq!(project.verdicts(), READ);
    }
}

#[test]
fn only_a_source_that_the_build_makes_other_files_from_needs_builds() {
    // No name or line of the copy is like the original's.
    let rewrite = "sed 's/int \\([a-z_]*\\)(/int new_\\1(/; s/\\ba\\b/x/g' words.c | tr -d '\\n'";
    let rules = format!(
        "t: test.c words.c other.c\n\t{rewrite} | $(CC) -c -o new.o -xc -\n\t$(CC) -o t $^ new.o\ncheck: t\n\t./t\n"
    );
    let version = "VERSION := $(shell grep -c version other.c)\n";
    // The second makefile leaves all of the build to its tests.
    for makefile in [format!("{version}{rules}"), format!("{version}all:\n{rules}")] {
        let project =
            words(&[("Makefile", &makefile), ("other.c", "int other(int a) { return a + a; } // version\n")]);
        project.write("test.c", TEST.replace("checked", "new_checked"));
        project.run(&["run", "--only-function", "checked", "--only-function", "other"]).exits(1);
        assert_eq!(project.verdicts(), ["other uncovered", "checked caught"]);
        assert_eq!(tiers(&project)[1], "compiled");
    }
}

#[test]
fn what_is_read_to_configure_a_build_needs_builds_only_if_an_edit_changes_the_result() {
    let rules = "cmake_minimum_required(VERSION 3.20)\nproject(w C)\nenable_testing()\n\
        file(STRINGS other.c version REGEX version)\nstring(TIMESTAMP now %s)\n\
        execute_process(COMMAND git describe --always --dirty OUTPUT_VARIABLE state WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n\
        file(WRITE ${CMAKE_BINARY_DIR}/about \"${version} ${now} ${state}\")\nfile(COPY words.c DESTINATION copy)\n\
        add_library(w words.c other.c)\nadd_executable(t test.c ${CMAKE_BINARY_DIR}/copy/words.c)\nadd_test(NAME t COMMAND t)\n";
    let other = "// version 1\nint other(int a) { return a + a; }\n";
    let project = words(&[("CMakeLists.txt", rules), ("other.c", other), ("unbuilt.h", "")]);
    project
        .shell("git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm first")
        .exits(0);
    let options = ["checked", "quoted", "other"].map(|function| ["--only-function", function]).concat();
    let ran = project.run(&[&["run"], &options[..]].concat()).exits(1);
    assert_eq!(project.verdicts(), ["other uncovered", "checked caught", "quoted missed"]);
    assert_eq!(tiers(&project), ["trace", "reference", "reference"]);
    // Git has looked at every source, and is no reader.
    assert!(!ran.stdout.contains("unbuilt.h"), "{}", ran.stdout);
}

#[test]
fn a_build_that_fails_only_under_the_wrapper_or_in_a_copy_is_not_blamed() {
    let project = words(&[]);
    let build = "cc -c words.c && if [ -n \"$MUTANDIS_WRAPPER\" ]; then echo 'error: watched'; false; fi";
    let ran = project.run(&["run", "--build-command", build, "--test-command", "true"]).exits(3);
    assert!(!ran.says("builds by itself").says("error: watched").stderr.contains("the build fails"));
    assert_eq!(project.read("mutandis-out/logs/woven-baseline.log"), "error: watched\n");

    project.write("../above.h", "");
    let ran = project.run(&["run", "--build-command", "cc -include ../above.h -c words.c"]).exits(3);
    ran.says("builds in its own folder, but not in the copy").says("above.h: No such file");
    assert!(!project.root.join("words.o").exists());
}

#[test]
fn a_test_that_fails_under_its_runner_is_named_with_its_output() {
    let cmake = "cmake_minimum_required(VERSION 3.20)\nproject(w C)\nenable_testing()\nadd_library(w words.c)\n\
        add_test(NAME broken COMMAND sh ../fails.sh)\n";
    let meson = "project('w', 'c')\nlibrary('w', 'words.c')\nadd_test_setup('usual', is_default: true)\n\
        test('broken', find_program('sh'), args: files('fails.sh'), suite: 'all')\n";
    for build in [("CMakeLists.txt", cmake), ("meson.build", meson)] {
        let project = words(&[build, ("fails.sh", "echo 'expected 3' >&2; exit 1\n")]);
        project.run(&["run"]).exits(3).says("the tests fail before any mutation: broken").says("expected 3");
        assert!(project.read("mutandis-out/logs/baseline.log").contains("expected 3"));
    }
}
