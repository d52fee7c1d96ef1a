//! An edit to the tests redoes only the verdicts that it can change.

use crate::kit::{Project, maven_turn};

const TESTS: &str = "tests/test_sums.py";

#[track_caller]
fn assert_run(project: &Project, verdicts: &[&str], reused: &[&str]) {
    project.run(&["run", "--operators", "arithmetic", "--threshold", "0"]).exits(0);
    project.assert_fast();
    assert_eq!(project.verdicts(), verdicts);
    assert_eq!(project.reused(), reused);
}

#[test]
fn a_new_python_test_meets_only_the_misses_that_it_reaches() {
    let (project, sums) = (Project::sums(), ["add caught", "sub caught", "mul missed"]);
    project.shell("git init --quiet").exits(0);
    assert_run(&project, &sums, &[]);
    project.edit(TESTS, "from sums import", "import math\nfrom sums import");
    project.edit(
        TESTS,
        "def test_sub",
        "# A comment.\ndef test_more():\n    assert add(1, math.floor(1.5)) == 2\n\n\ndef test_sub",
    );
    project
        .shell(
            "git add . && git -c user.name=Test -c user.email=test@example.com commit --quiet --message more",
        )
        .exits(0);
    assert_run(&project, &sums, &sums);

    project.write("tests/test_new.py", "import sums\n\ndef test_new():\n    assert sums.mul(2, 3) == 6\n");
    assert_run(&project, &["add caught", "sub caught", "mul caught"], &sums[..2]);
    project.edit(TESTS, "assert sub(5, 3) == 2", "sub(5, 3)");
    assert_run(&project, &["add caught", "sub missed", "mul caught"], &["add caught", "mul caught"]);
    project.edit("sums.py", "a * b", "b * a");
    assert_run(&project, &["add caught", "sub missed", "mul caught"], &["add caught", "sub missed"]);
}

#[test]
fn what_a_test_file_does_for_other_tests_is_never_passed_over() {
    let code = "STEP = [3]\ndef add(a):\n    return a + STEP[0]\n";
    let test = "import sums\nfrom test_kit import check\ndef test_add():\n    check(sums.add(2), 2 + sums.STEP[0])\n";
    let kit =
        "import sums\ndef check(got, wanted):\n    assert got == wanted\ndef test_kit():\n    check(1, 1)\n";
    let project = Project::with(&[
        ("sums.py", code),
        ("test_sums.py", test),
        ("test_kit.py", kit),
        ("zero.py", "import sums\nsums.STEP[0] = 0\n"),
    ]);
    for (file, text) in [
        ("test_kit.py", kit.replace("assert got == wanted", "pass")),
        ("test_kit.py", format!("{kit}def test_first():\n    sums.STEP[0] = 0\n")),
        ("test_kit.py", format!("{kit}sums.STEP[0] = 0\n")),
        ("test_kit.py", format!("import zero\n{kit}")),
    ] {
        project.write(file, kit);
        project.run(&["run", "--operators", "arithmetic"]).exits(0);
        project.write(file, &text);
        project.run(&["run", "--operators", "arithmetic"]).exits(1);
    }
}

#[test]
fn a_catch_by_a_failed_import_goes_with_the_test_that_made_it() {
    let test = "import pytest, sums\ndef test_a(): pass\n";
    let project = Project::with(&[("sums.py", "TABLE = {2 + 1: 0}\n"), ("test_sums.py", test)]);
    project.write(
        "test_sums.py",
        format!("{test}@pytest.mark.parametrize('a', [sums.TABLE[3]])\ndef test_b(a): pass\n"),
    );
    assert_run(&project, &["caught"], &[]);
    project.write("test_sums.py", test);
    assert_run(&project, &["missed"], &[]);
}

#[test]
fn a_change_of_confirm_keeps_all_but_the_misses_that_were_not_confirmed() {
    let code = "seen = {}\ndef add(a, b):\n    return a + b\ndef note(a):\n    seen['a'] = a * 2\n";
    let tests = "from a import *\ndef test_add(): assert add(2, 3) == 5\ndef test_note(): note(3)\ndef test_later(): assert seen['a'] == 6\n";
    let project = Project::with(&[("a.py", code), ("test_a.py", tests)]);
    project.run(&["run", "--operators", "arithmetic", "--confirm", "covering"]).exits(1);
    assert_run(&project, &["add caught", "note caught"], &["add caught"]);
    let ran = project.run(&["run", "--operators", "arithmetic", "--timeout-factor", "3"]);
    ran.exits(0).says("since the setting `timeout-factor` has changed");
}

#[test]
fn a_new_java_test_and_its_import_leave_the_other_tests_verdicts() {
    let _turn = maven_turn();
    let code = "class A {\n  static int add(int a, int b) { return a + b; }\n  static int sub(int a, int b) { return a - b; }\n\
                static int mul(int a, int b) { return a * b; }\n  static int inc(int a) { return a + 1; }\n}";
    let shared = "import org.junit.jupiter.api.*;\n@TestInstance(TestInstance.Lifecycle.PER_CLASS) @TestMethodOrder(MethodOrderer.MethodName.class)\n\
                  class BTest {\n  int sum;\n  @Test void first() { sum = A.inc(1); }\n  @Test void second() { }\n}";
    let test = "import org.junit.jupiter.api.*;\nclass ATest {\n  @Test void adds() { Assertions.assertEquals(5, A.add(2, 3)); }\n\
                @Test void runs() { A.sub(5, 3); A.mul(2, 3); }\n}";
    let (pom, file) = (Project::copy_of("examples/java").read("pom.xml"), "src/test/java/ATest.java");
    let project = Project::with(&[("pom.xml", &pom), ("src/main/java/A.java", code), (file, test)]);
    project.write("src/test/java/BTest.java", shared);
    assert_run(&project, &["A.add caught", "A.sub missed", "A.mul missed", "A.inc missed"], &[]);
    // It never reaches the site, but it shares an instance with a test that does.
    project.edit("src/test/java/BTest.java", "second() { }", "second() { Assertions.assertEquals(2, sum); }");
    project.edit(file, "class ATest {", "import static org.junit.jupiter.api.Assertions.assertTrue;\nclass ATest {\n@Test void more() { assertTrue(A.mul(2, 3) == 6); }");
    assert_run(
        &project,
        &["A.add caught", "A.sub missed", "A.mul caught", "A.inc caught"],
        &["A.add caught", "A.sub missed"],
    );
}

#[test]
fn an_edit_to_one_c_test_program_leaves_the_verdicts_of_the_others() {
    let code = "int add(int a, int b) { return a + b; }\nint sub(int a, int b) { return a - b; }\nint mul(int a, int b) { return a * b; }\n";
    let test = |check: &str| {
        format!("int add(int, int), sub(int, int), mul(int, int);\nint main(void) {{ return !({check}); }}\n")
    };
    // Each test has the name of the other's program.
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nenable_testing()\nadd_library(a a.c)\nlink_libraries(a)\n\
                 add_executable(one tests/one.c)\nadd_executable(two tests/two.c)\nadd_test(NAME two COMMAND one)\nadd_test(NAME one COMMAND two)\n";
    let (one, two) = (test("add(2, 3) == 5 && sub(5, 3)"), test("mul(2, 3) == 6"));
    let project = Project::with(&[
        ("a.c", code),
        ("tests/one.c", &one),
        ("tests/two.c", &two),
        ("CMakeLists.txt", build),
    ]);
    assert_run(&project, &["add caught", "sub missed", "mul caught"], &[]);
    project.write("tests/two.c", test("mul(6, 3)"));
    assert_run(&project, &["add caught", "sub missed", "mul missed"], &["add caught", "sub missed"]);
}

#[test]
fn a_case_that_never_reaches_a_site_counts_if_it_shares_a_program_with_one_that_does() {
    let code = "int total;\nvoid record(int a) { total = a + 1; }\nint twice(int a) { return a * 2; }\n";
    let tests = "#include <gtest/gtest.h>\nextern int total; void record(int); int twice(int);\n\
                 TEST(A, Doubles) { EXPECT_EQ(twice(3), 6); }\nTEST(A, Records) { record(1); }\n";
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a CXX)\nenable_testing()\nadd_executable(t a.cpp tests/a_test.cpp)\n\
                 target_link_libraries(t gtest gtest_main)\nadd_test(NAME t COMMAND t)\n";
    let project = Project::with(&[("a.cpp", code), ("tests/a_test.cpp", tests), ("CMakeLists.txt", build)]);
    assert_run(&project, &["record missed", "twice caught"], &[]);
    project.write("tests/a_test.cpp", format!("{tests}TEST(A, Totals) {{ EXPECT_EQ(total, 2); }}\n"));
    assert_run(&project, &["record caught", "twice caught"], &["twice caught"]);
}
