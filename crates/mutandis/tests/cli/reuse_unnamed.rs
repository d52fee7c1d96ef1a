//! A test may use another test file without naming it. An edit to that file then redoes the test's verdicts, and no others.

use crate::kit::{Project, maven_turn};

/// Each function of the project has one mutant, which only the test of its name reaches.
#[track_caller]
fn assert_run(project: &Project, verdicts: &[(&[&str], &str)], reused: &[&str]) {
    project.run(&["run", "--operators", "arithmetic", "--threshold", "0"]).exits(0);
    project.assert_fast();
    let all = verdicts
        .iter()
        .flat_map(|(names, verdict)| names.iter().map(move |name| format!("{name} {verdict}")));
    assert_eq!(project.verdicts(), Vec::from_iter(all));
    assert_eq!(project.reused(), reused);
}

const STRICT: &str = "def check(got):\n    assert got == 5\ndef test_nothing():\n    pass\n";

fn python(tests: &str) -> Project {
    let start = "import glob, importlib, pkgutil, runpy, subprocess, sys, sums\nNAME = 'test_' + 'z'\n";
    let code = "import importlib\ndef plain(a): return a + 3\ndef add(a): return a + 3\ndef load(name): return importlib.import_module(name)\n";
    Project::with(&[
        ("sums.py", code),
        ("test_a.py", "import sums\ndef test_plain(): assert sums.plain(2) == 5\n"),
        ("test_b.py", &format!("{start}{tests}\n")),
        ("test_z.py", STRICT),
    ])
}

#[test]
fn a_python_test_rests_on_the_test_files_that_it_finds_or_reads() {
    for body in [
        "sums.load(NAME).check(sums.add(2))",
        "vars(sys.modules[NAME])['check'](sums.add(2))",
        "[importlib.import_module(found.name) for found in pkgutil.iter_modules(['.']) if found.name[-1] == 'z'][0].check(sums.add(2))",
        "runpy.run_path(NAME + '.py')['check'](sums.add(2))",
        "assert ('got ==' not in open(glob.glob('*z.py')[0]).read()) | (sums.add(2) == 5)",
        "assert subprocess.call('grep -q got.== *z.py', shell=True) | (sums.add(2) == 5)",
    ] {
        let project = python(&format!("def test_add(): {body}"));
        assert_run(&project, &[(&["plain", "add"], "caught")], &[]);
        project.edit("test_z.py", "assert got == 5", "pass");
        assert_run(&project, &[(&["plain"], "caught"), (&["add"], "missed")], &["plain caught"]);
    }
}

#[test]
fn a_python_verdict_rests_on_a_test_file_that_only_its_mutant_leads_to() {
    for body in [
        "got == 5 or sums.load(NAME).check(got)",
        "assert got == 5 or 'got ==' not in open(NAME + '.py').read()",
        "assert got == 5 or __import__('linecache').getline(NAME + '.py', 2).strip() == 'pass'",
        "got == 5 or subprocess.call(['grep', '-q', 'got ==', NAME + '.py']) or __import__('os')._exit(3)",
        "subprocess.call('true'); got == 5 or subprocess.call('grep -q got.== test_z.py', shell=True) or __import__('os')._exit(3)",
        "import os; assert got == 5 or not os.waitpid(os.fork() or os._exit(sums.load(NAME).check.__code__.co_stacksize > 1), 0)[1]",
        "assert got == 5 or subprocess.call(['grep', '-q', 'got ==', NAME + '.py'])",
    ] {
        let project = python(&format!("def test_add():\n    got = sums.add(2)\n    {body}"));
        assert_run(&project, &[(&["plain", "add"], "caught")], &[]);
        project.edit("test_z.py", "assert got == 5", "pass");
        assert_run(&project, &[(&["plain"], "caught"), (&["add"], "missed")], &["plain caught"]);
    }
}

#[test]
fn a_python_test_that_lists_a_folder_rests_on_the_names_of_its_test_files() {
    for body in [
        "len(glob.glob('*y.py')) or sums.add(2) == 5",
        "not subprocess.call('ls *y.py', shell=True) or sums.add(2) == 5",
    ] {
        let project = python(&format!("def test_add():\n    sums.add(2)\n    assert {body}"));
        assert_run(&project, &[(&["plain", "add"], "caught")], &[]);
        project.write("test_y.py", "def test_nothing(): pass\n");
        assert_run(&project, &[(&["plain"], "caught"), (&["add"], "missed")], &["plain caught"]);
    }
}

#[test]
fn a_python_test_rests_on_what_its_fixture_or_its_module_has_found() {
    let fixture = "import pytest\n@pytest.fixture(scope='module')\ndef check(): return sums.load(NAME).check\n\
                   def test_first(check): pass\ndef test_add(check): check(sums.add(2))";
    for (tests, reused) in [
        (fixture, &["plain caught"][..]),
        ("check = sums.load(NAME).check\ndef test_add(): check(sums.add(2))", &[]),
    ] {
        let project = python(tests);
        assert_run(&project, &[(&["plain", "add"], "caught")], &[]);
        project.edit("test_z.py", "assert got == 5", "pass");
        assert_run(&project, &[(&["plain"], "caught"), (&["add"], "missed")], reused);
    }
}

#[test]
fn a_class_fixture_of_unittest_makes_only_another_test_file_count_for_all() {
    let strict = "import unittest\ndef check(got): assert got == 5\nclass Z(unittest.TestCase):\n    def test_z(self): check(5)\n";
    for (file, verdict, reused) in
        [("NAME", "missed", &[][..]), ("__name__", "caught", &["plain caught", "add caught"])]
    {
        let mut project = python(&format!(
            "{strict}    @classmethod\n    def setUpClass(cls): cls.checks = [sums.load({file}).check]\n    \
             def test_add(self): self.checks[0](sums.add(2))\n    def test_plain(self): check(sums.plain(2))"
        ));
        project.add_environment();
        project.write("test_a.py", "");
        project.write("test_z.py", strict);
        assert_run(&project, &[(&["plain", "add"], "caught")], &[]);
        project.edit("test_z.py", "assert got == 5", "pass");
        assert_run(&project, &[(&["plain"], "caught"), (&["add"], verdict)], reused);
    }
}

#[test]
fn a_python_test_may_find_a_helper_of_its_own_file_by_a_computed_name() {
    let project = python(&format!(
        "{STRICT}def test_other(): check(5)\ndef test_add(): globals()['ch' + 'eck'](sums.add(2))"
    ));
    assert_run(&project, &[(&["plain", "add"], "caught")], &[]);
    project.edit("test_b.py", "assert got == 5", "pass");
    assert_run(&project, &[(&["plain"], "caught"), (&["add"], "missed")], &["plain caught"]);
}

#[test]
fn a_new_python_test_redoes_nothing_for_a_test_that_finds_only_other_code() {
    let tests = "import dataclasses, inspect\nfrom unittest import mock\n@mock.patch('sums.plain')\ndef test_add(plain):\n    \
                 @dataclasses.dataclass\n    class Sum: total: 'int'\n    inspect.stack(), glob.glob('*.txt')\n    \
                 assert getattr(sums.load('su' + 'ms'), 'a' + 'dd')(2) == 5";
    let (project, verdicts) = (python(tests), [(&["plain", "add"][..], "caught")]);
    project.write(
        "conftest.py",
        "def pytest_collection_modifyitems(items): [getattr(item.module, 'SLOW', 0) for item in items]\n",
    );
    assert_run(&project, &verdicts, &[]);
    for file in ["test_b.py", "test_z.py"] {
        project.write(file, project.read(file) + "def test_more(): pass\n");
    }
    assert_run(&project, &verdicts, &["plain caught", "add caught"]);
}

/// Each of `classes` is the name of a class with one test, and that test's body.
fn java(classes: &[(&str, &str)]) -> Project {
    let function = |(name, _): &(&str, &str)| format!("  static int {name}(int a) {{ return a + 3; }}\n");
    let load = "  static Object load(String name) throws Exception { return Class.forName(name).getConstructor().newInstance(); }\n";
    let project = Project::with(&[("pom.xml", &Project::copy_of("examples/java").read("pom.xml"))]);
    project.write(
        "src/main/java/A.java",
        format!("class A {{\n{}{load}}}", String::from_iter(classes.iter().map(function))),
    );
    let rule = "public class ZTest implements java.util.function.IntPredicate {\n  @org.junit.jupiter.api.Test void nothing() { }\n\
                @Deprecated public boolean test(int got) { return got == 5; }\n}";
    project.write("src/test/java/ZTest.java", rule);
    for (name, body) in classes {
        let test = format!(
            "@org.junit.jupiter.api.Test void runs() throws Exception {{ int got = A.{name}(2); assert {body}; }}"
        );
        let start = "import java.nio.file.*;\nimport java.util.function.*;\n";
        let class = format!(
            "{start}class Test{name} {{ static final String NAME = \"Z\" + \"Test\"; static int count = 0;\n{test} }}"
        );
        project.write(&format!("src/test/java/Test{name}.java"), class);
    }
    project
}

fn loosen_the_rule(project: &Project) {
    project.edit(
        "src/test/java/ZTest.java",
        "@Deprecated public boolean test(int got) { return got == 5; }",
        "public boolean test(int got) { return true; }",
    );
}

#[test]
fn a_java_test_rests_on_the_test_classes_that_it_finds_by_reflection() {
    let _turn = maven_turn();
    let project = java(&[
        ("plain", "got == 5 && Class.forName(\"java.lang.String\") != null"),
        ("runs", "((IntPredicate) A.load(NAME)).test(got)"),
        ("strays", "got == 5 || ((IntPredicate) A.load(NAME)).test(got)"),
        (
            "stumbles",
            "got == 5 || !Files.readString(Path.of(\"src/test/java\", NAME + \".java\")).contains(\"==\")",
        ),
        (
            "looks",
            "got == 5 || Class.forName(NAME).getMethod(\"test\", int.class).getAnnotations().length == 0",
        ),
    ]);
    let users = ["A.runs", "A.strays", "A.stumbles", "A.looks"];
    assert_run(&project, &[(&["A.plain"], "caught"), (&users, "caught")], &[]);
    loosen_the_rule(&project);
    assert_run(&project, &[(&["A.plain"], "caught"), (&users, "missed")], &["A.plain caught"]);
}

#[test]
fn a_java_test_file_that_a_test_reads_counts_whole() {
    let _turn = maven_turn();
    let project = java(&[(
        "reads",
        "!Files.readString(Path.of(\"src/test/java\", NAME + \".java\")).contains(\"==\") || got == 5",
    )]);
    assert_run(&project, &[(&["A.reads"], "caught")], &[]);
    loosen_the_rule(&project);
    assert_run(&project, &[(&["A.reads"], "missed")], &[]);
}

#[test]
fn a_c_test_file_counts_whole_if_a_test_or_the_build_reads_it() {
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nenable_testing()\nadd_executable(one tests/one.c a.c)\nadd_executable(two tests/two.c)\n\
                 add_test(NAME one COMMAND one ${CMAKE_SOURCE_DIR}/tests/two.c)\nadd_test(NAME two COMMAND two)\n";
    let by_the_build = "file(READ tests/two.c FIRST LIMIT 1 HEX)\ntarget_compile_definitions(one PRIVATE FIRST=0x${FIRST})\n";
    for (fails, more) in [
        ("(fgetc(fopen(words[1], \"r\")) == '/') & (add(2) != 5)", ""),
        ("add(2) != 5 && fgetc(fopen(words[1], \"r\")) == '/'", ""),
        ("(FIRST == '/') & (add(2) != 5)", by_the_build),
    ] {
        let reader = format!(
            "#include <stdio.h>\nint add(int);\nint main(int count, char **words) {{ return {fails}; }}\n"
        );
        let project = Project::with(&[
            ("a.c", "int add(int a) { return a + 3; }\n"),
            ("tests/one.c", &reader),
            ("tests/two.c", "/* Strict. */ int main(void) { return 0; }\n"),
            ("CMakeLists.txt", &format!("{build}{more}")),
        ]);
        assert_run(&project, &[(&["add"], "caught")], &[]);
        project.edit("tests/two.c", "/* Strict. */", "");
        assert_run(&project, &[(&["add"], "missed")], &[]);
    }
}

#[test]
fn a_kotest_spec_does_not_rest_on_the_others_that_its_engine_makes() {
    let example = Project::copy_of("examples/kotlin");
    let spec = |name: &str, call: &str| {
        format!(
            "class {name} : io.kotest.core.spec.style.FunSpec({{\n  test(\"runs\") {{ check({call}(2) == 5) }}\n}})\n"
        )
    };
    let kotest = "\"io.kotest:kotest-runner-junit5:6.2.4\"";
    let project = Project::with(&[
        ("settings.gradle.kts", &example.read("settings.gradle.kts")),
        ("build.gradle.kts", &example.read("build.gradle.kts").replace("kotlin(\"test\")", kotest)),
        ("src/main/kotlin/Sums.kt", "fun one(a: Int): Int = a + 3\nfun two(a: Int): Int = a + 3\n"),
        ("src/test/kotlin/ATest.kt", &spec("ATest", "one")),
        ("src/test/kotlin/BTest.kt", &spec("BTest", "two")),
    ]);
    assert_run(&project, &[(&["one", "two"], "caught")], &[]);
    project.edit("src/test/kotlin/BTest.kt", "== 5", "!= 0");
    assert_run(&project, &[(&["one"], "caught"), (&["two"], "missed")], &["one caught"]);
}
