//! Verdicts are reused while they hold, and no longer.

use std::fs;
use std::process::Stdio;

use crate::kit::{CHECKS_TOTAL, Project, eventually, maven_turn};

const SUMS: [&str; 3] = ["add caught", "sub caught", "mul missed"];
const NONE: [&str; 0] = [];

#[test]
fn an_unchanged_project_is_not_even_built_wherever_it_is_restored() {
    let mut project = Project::sums();
    project.run(&["run"]).exits(0);
    assert_eq!(project.report()["summary"]["reused"], 0);

    assert!(project.shell("cp -r . '../moved é'").exits(0).stdout.is_empty());
    project.root = project.beside("moved é");
    let again = project.run(&["run"]).exits(0).prints("Reused from earlier runs: 3 verdicts.");
    assert_eq!((again.stderr.as_str(), project.reused()), ("", SUMS.map(String::from).to_vec()));

    // A variable that is overlooked costs one run of the unmutated tests.
    project.environment.extend([("GITHUB_RUN_ID", "2".into()), ("DEPLOY_KEY_ID", "1".into())]);
    project.run(&["run", "--ignore-env", "DEPLOY_*"]).exits(0).says("running the tests");
    assert_eq!(project.reused(), SUMS);

    // The store alone serves a narrower run, and one that ignores it leaves it as it is.
    project.run(&["run", "--no-cache"]).exits(0);
    assert_eq!(project.reused(), NONE);
    assert_eq!(
        project.run(&["run", "--only-function", "sub", "--ignore-env", "DEPLOY_*"]).exits(0).stderr,
        ""
    );
    assert_eq!(project.reused(), ["sub caught"]);
}

#[test]
fn a_variable_or_a_package_outside_the_project_can_change_a_verdict() {
    let mut project = Project::sums();
    let library = project.beside("library");
    fs::create_dir(&library).and_then(|()| fs::write(library.join("rules.py"), "STRICT = False")).unwrap();
    project.environment.push(("PYTHONPATH", library.display().to_string()));
    project.edit(
        "tests/test_sums.py",
        "mul(2, 3)",
        "import os, rules; assert mul(2, 3) == 6 or rules.STRICT == ('STRICT' in os.environ)",
    );
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), SUMS);

    // Bytecode is no change to a package.
    fs::create_dir_all(library.join("__pycache__"))
        .and_then(|()| fs::write(library.join("__pycache__/a.pyc"), ""))
        .unwrap();
    project.environment.push(("STRICT", "1".into()));
    project.run(&["run"]).exits(0).says("since the environment variable STRICT has changed");
    assert_eq!(project.verdicts()[2], "mul caught");

    fs::write(library.join("rules.py"), "STRICT = True").unwrap();
    project.run(&["run"]).exits(0).says("since a tool or an installed package has changed: rules.py");
    assert_eq!(project.verdicts(), SUMS);
}

/// Only the mutant of `check` leads a test into `complain`, so no trace of the plain code can link the two.
#[track_caller]
fn assert_follows_the_mutant(project: &Project, file: &str, complaint: &str, class: &str) {
    let run = || project.run(&["run", "--operators", "relational,arithmetic", "--threshold", "0"]).exits(0);
    let named = |verdicts: &[&str]| verdicts.iter().map(|own| format!("{class}{own}")).collect::<Vec<_>>();
    run();
    assert_eq!(project.verdicts(), named(&["check caught", "add caught"]));
    project.edit(file, complaint, if file.ends_with(".py") { "pass" } else { "\n" });
    run();
    assert_eq!(
        (project.verdicts(), project.reused()),
        (named(&["check missed", "add caught"]), named(&["add caught"]))
    );
    project.assert_fast();
}

#[test]
fn a_python_catch_rests_on_what_ran_under_the_mutant() {
    let code = "def complain():\r\n    raise ValueError('é')\r\ndef check(n):\r\n    if n < 0: complain()\r\ndef add(a, b): return a + b";
    let tests = "from a import *\ndef test_check(): check(0)\ndef test_add(): assert add(2, 3) == 5\n";
    let project = Project::with(&[("a.py", code), ("test_a.py", tests)]);
    assert_follows_the_mutant(&project, "a.py", "raise ValueError('é')", "");

    let in_a_child =
        "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import a; a.check(0)'], check=True)";
    let project = Project::with(&[("a.py", code), ("test_a.py", &tests.replace("check(0)", in_a_child))]);
    assert_follows_the_mutant(&project, "a.py", "raise ValueError('é')", "");
}

#[test]
fn a_catch_rests_on_what_the_earlier_tests_that_it_needs_ran() {
    let code = "state = {}\ndef setup():\n    state['k'] = 5\ndef above(a):\n    return a > state['k']\n";
    let tests = "from a import *\ndef test_first(): setup()\ndef test_next(): assert not above(5)\n";
    let project = Project::with(&[("a.py", code), ("test_a.py", tests)]);
    project.run(&["run", "--operators", "relational"]).exits(0);
    project.edit("a.py", "= 5", "= 7");
    project.run(&["run", "--operators", "relational"]).exits(1);
    assert_eq!(project.verdicts(), ["above missed"]);
}

#[test]
fn a_c_catch_rests_on_what_ran_under_the_mutant_and_on_headers_outside() {
    let code = "#include <stdlib.h>\nstatic void complain(void) { abort(); }\nvoid check(int n) { if (n < 0) complain(); }\n\
                int add(int a, int b) { return a + b; }\n";
    let test = "#include <limit.h>\nvoid check(int); int add(int, int);\n\
                int main(int count, char **_) { if (count > 1) check(0); else return add(2, LIMIT) != 2 + LIMIT; return 0; }";
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nenable_testing()\nadd_executable(t a.c test.c)\n\
                 add_test(NAME add COMMAND t)\nadd_test(NAME check COMMAND t 1)\n";
    let mut project = Project::with(&[("a.c", code), ("test.c", test), ("CMakeLists.txt", build)]);
    let headers = project.beside("headers");
    fs::create_dir(&headers).and_then(|()| fs::write(headers.join("limit.h"), "#define LIMIT 3")).unwrap();
    project.environment.push(("CPATH", headers.display().to_string()));
    assert_follows_the_mutant(&project, "a.c", "abort();", "");

    let run = || project.run(&["run", "--operators", "relational,arithmetic", "--threshold", "0"]).exits(0);
    assert_eq!(run().stderr, "");
    fs::write(headers.join("limit.h"), "#define LIMIT 0").unwrap();
    run().says("since a dependency has changed: limit.h");
    assert_eq!(project.verdicts(), ["check missed", "add missed"]);
}

#[test]
fn a_java_catch_rests_on_what_ran_under_the_mutant() {
    let _turn = maven_turn();
    let code = "class A {\n  static void complain() { throw new Error(); }\n  static void check(int n) { if (n < 0) complain(); }\n\
                static int add(int a, int b) { return a + b; }\n}";
    let test = "import org.junit.jupiter.api.*;\nclass ATest {\n  @Test void checks() { A.check(0); }\n\
                @Test void adds() { Assertions.assertEquals(5, A.add(2, 3)); }\n}";
    let pom = Project::copy_of("examples/java").read("pom.xml");
    let project = Project::with(&[
        ("pom.xml", &pom),
        ("src/main/java/A.java", code),
        ("src/test/java/ATest.java", test),
    ]);
    assert_follows_the_mutant(&project, "src/main/java/A.java", "throw new Error();", "A.");
    assert_eq!(project.run(&["run", "--operators", "relational,arithmetic"]).exits(1).stderr, "");
}

#[test]
fn a_kotlin_catch_rests_on_what_ran_under_the_mutant() {
    let (_turn, project, file) =
        (maven_turn(), Project::one_maven_module(), "testng/src/main/kotlin/Doubled.kt");
    project.write(file, "fun complain() { throw Error() }\nfun check(n: Int) { if (n < 0) complain() }\nfun add(a: Int, b: Int): Int = a + b\n");
    project.edit(
        "testng/src/test/kotlin/DoubledTest.kt",
        "doubled(4), 8)",
        "add(2, 3), 5)\n    @Test fun checks() = check(0)",
    );
    assert_follows_the_mutant(&project, file, "throw Error()", "");
}

#[test]
fn a_killed_run_resumes_and_keeps_a_second_run_out() {
    let project = Project::price();
    // The second mutant waits for as long as this file is there.
    let gate = project.beside("gate");
    fs::write(&gate, "").unwrap();
    let command = format!(
        "{CHECKS_TOTAL} && {{ grep -q 'a / b' src/main/kotlin/Price.kt || ! test -e '{}'* || sleep 602; }}",
        gate.display()
    );
    let arguments = ["run", "--operators", "arithmetic", "--workers", "1", "--test-command", &command];
    let mut run = project.command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the second trial starts", 60, || {
        project.processes().iter().any(|line| line.contains("sleep\u{0}602"))
    });
    project.run(&arguments).exits(2).says("another run is using").says("--output");
    project.run(&["clean"]).exits(2).says("another run is using");
    run.kill().and_then(|()| run.wait()).unwrap();

    fs::remove_file(gate).unwrap();
    project.run(&arguments).exits(1);
    assert_eq!(project.verdicts(), ["Price.total caught", "Price.half missed"]);
    assert_eq!(project.reused(), ["Price.total caught"]);
}

#[test]
fn a_damaged_store_is_set_aside_and_built_again() {
    let (project, store) = (Project::price(), "mutandis-out/verdicts.sqlite");
    let run = || project.run(&["run", "--operators", "arithmetic", "--test-command", CHECKS_TOTAL]).exits(1);
    run();
    let whole = fs::read(project.root.join(store)).unwrap();
    let garbled = [&whole[..4096], &vec![7; whole.len() - 4096]].concat();
    for damaged in [&b"no database"[..], &whole[..whole.len() / 2], &garbled] {
        project.write(store, damaged);
        run().says("the store of verdicts is damaged");
        assert_eq!((project.reused().len(), project.verdicts().len()), (0, 2));
        assert!(fs::read(project.root.join(format!("{store}.damaged"))).unwrap() == damaged);
    }
    run();
    assert_eq!(project.reused().len(), 2);
    project.run(&["clean"]).exits(0);
    assert!(!project.root.join("mutandis-out").exists());
}

#[test]
fn a_disk_that_fills_up_is_an_error_and_a_test_that_only_says_so_is_a_catch() {
    let project = Project::price();
    let full = project.beside("full");
    fs::create_dir(&full).unwrap();
    let fails = "{ echo data > /dev/full; cat src/main/kotlin/Price.kt > /dev/full; }";
    let run = |command: &str| {
        project.run(&[
            "run",
            "--operators",
            "arithmetic",
            "--allow-write",
            full.to_str().unwrap(),
            "--test-command",
            command,
        ])
    };
    let stays_full =
        format!("{CHECKS_TOTAL} || touch '{0}/now'; test ! -e '{0}/'now* || {fails}", full.display());
    run(&stays_full).exits(3).says("is full");
    assert!(!project.root.join("mutandis-out/report.json").exists());

    run(&format!("{CHECKS_TOTAL} || {fails}")).exits(1);
    assert_eq!(project.verdicts(), ["Price.total caught", "Price.half missed"]);
}
