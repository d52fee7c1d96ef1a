//! Python projects: layouts, interpreters, runners and bad input.

use std::os::unix::process::CommandExt;

use crate::kit::{Project, Ran, text};

const DOUBLE: &str = "def double(n):\n    return n * 2\n\n\ndef same(n):\n    return n * 1\n";
const VERDICTS: [&str; 2] = ["double caught", "same missed"];

fn test_of(module: &str) -> String {
    format!(
        "from {module} import double, same\n\n\ndef test_double():\n    assert double(4) == 8\n    same(1)\n"
    )
}

fn flat() -> Project {
    Project::with(&[("twice.py", DOUBLE), ("test_twice.py", &test_of("twice"))])
}

#[track_caller]
fn assert_judged(project: &Project, arguments: &[&str]) {
    project.run(&[&["run", "--operators", "arithmetic"], arguments].concat()).exits(1);
    assert_eq!(project.verdicts(), VERDICTS);
}

#[test]
fn the_example_shows_its_untested_boundary() {
    let project = Project::copy_of("examples/python");
    let before = project.files();
    project.run(&["run"]).exits(0).prints("tests pass even when >= becomes > in shipping()");
    project.assert_fast();
    assert_eq!((project.files(), project.processes()), (before, Vec::new()));
}

#[test]
fn each_layout_runs_unconfigured() {
    let layouts = [
        ("lib/twice.py", "tests/test_twice.py", "twice"),
        ("twice/__init__.py", "twice/tests/test_twice.py", "twice"),
        ("sources/twice.py", "tests/test_twice.py", "twice"),
    ];
    for (source, test, module) in layouts {
        let project = Project::with(&[(source, DOUBLE), (test, &test_of(module))]);
        assert_judged(&project, &[source.split('/').next().unwrap()]);
        project.assert_fast();
    }
}

#[test]
fn no_test_runs_once_a_test_module_fails_to_import() {
    let project = flat();
    project.write("test_other.py", "import absent_package\n");
    project.write("test_slow.py", "def test():\n    __import__('time').sleep(1e6)\n");
    project.run(&["run"]).exits(3).says("absent_package");
}

#[test]
fn spawned_workers_disabled_plugins_shadowing_names_and_introspection_do_no_harm() {
    let test = "from concurrent.futures import ProcessPoolExecutor\nfrom multiprocessing import get_context\n\
        from src.twice import double, same\n\ndef test():\n    assert same.__code__.co_firstlineno == 6\n    \
        assert [name for name, own in same.__globals__.items() if callable(own)] == ['double', 'same']\n    same(1)\n    \
        with ProcessPoolExecutor(1, get_context('spawn')) as pool:\n        assert pool.submit(double, 4).result() == 8\n";
    let project = Project::with(&[
        ("src/twice.py", &format!("import os\n{DOUBLE}")),
        ("src/types.py", ""),
        ("test_twice.py", test),
        ("pytest.ini", "[pytest]\naddopts = -p no:xdist\n"),
    ]);
    assert_judged(&project, &[]);
    project.assert_fast();
}

#[test]
fn a_failure_at_the_end_of_the_session_is_a_catch() {
    let conftest = "def pytest_sessionfinish(session):\n    from twice import double, same\n    \
        session.exitstatus = int(double(4) != 8)\n";
    let test = "from twice import double, same\n\ndef test():\n    double(same(1))\n";
    let project = Project::with(&[("twice.py", DOUBLE), ("conftest.py", conftest), ("test_twice.py", test)]);
    assert_judged(&project, &[]);
    project.assert_fast();
}

#[test]
fn the_oldest_and_the_newest_interpreter_give_the_same_verdicts() {
    for variable in ["OLDEST_PYTHON", "NEWEST_PYTHON"] {
        let project = flat();
        assert_judged(&project, &["--python", &std::env::var(variable).expect("scripts/test sets it")]);
        project.assert_fast();
    }
}

#[test]
fn unittest_and_an_editable_install_test_the_copy_even_from_a_bare_child_process() {
    let test = "import subprocess, sys, unittest\n\nclass T(unittest.TestCase):\n    def test(self):\n        \
        subprocess.check_call([sys.executable, '-c', 'from twice import *; assert double(4) == 8; same(1)'], env={})\n";
    let mut project = Project::with(&[("code/twice.py", DOUBLE), ("tests/test_twice.py", test)]);
    std::fs::write(project.add_environment().join("twice.pth"), project.root.join("code").to_str().unwrap())
        .unwrap();
    assert_judged(&project, &[]);
    project.assert_fast();
    project.run(&["audit"]).exits(0);
}

#[test]
fn a_suite_that_needs_a_thread_started_at_import_is_not_forked_after_it() {
    let test = "from concurrent.futures import ThreadPoolExecutor\n\npool = ThreadPoolExecutor(1)\npool.submit(int).result()\n\n\
        from twice import double, same\n\n\ndef test():\n    assert pool.submit(double, 4).result(5) == 8\n    same(1)\n";
    let project = Project::with(&[("twice.py", DOUBLE), ("test_twice.py", test)]);
    assert_judged(&project, &[]);
    assert_eq!(project.report()["mutants"][0]["tier"], "reloaded");
    project.run(&["audit"]).exits(0);
}

#[test]
fn a_new_test_changes_the_verdict_of_the_next_run() {
    let project = flat();
    assert_judged(&project, &[]);
    project
        .write("test_same.py", "from twice import same\n\n\ndef test():\n    assert repr(same(3)) == '3'\n");
    project.run(&["run", "--operators", "arithmetic"]).exits(0);
}

#[test]
fn a_table_is_tried_in_groups_and_its_few_catches_are_found() {
    let entries: String = (0..90).map(|key| format!("    {key}: 1 + 1,\n")).collect();
    let fillers = "\n\ndef test_table_N():\n    pass\n";
    let fillers: String = (0..6).map(|number| fillers.replace('N', &number.to_string())).collect();
    let checks = "import time\nfrom table import TABLE\n\n\ndef test_some():\n    time.sleep(0.15)\n    assert TABLE[60] == TABLE[61] == 2\n\n\n\
        def test_equal():\n    time.sleep(0.01)\n    assert TABLE[80] == TABLE[81]\n";
    let project = Project::with(&[
        ("table.py", &format!("TABLE = {{\n{entries}}}\n")),
        ("test_table.py", &(checks.to_owned() + &fillers)),
    ]);
    project.run(&["run", "--operators", "arithmetic", "--workers", "2"]).exits(1);
    project.assert_fast();
    let caught = project.verdicts().into_iter().enumerate().filter(|(_, verdict)| verdict != "missed");
    assert_eq!(caught.map(|(key, _)| key).collect::<Vec<_>>(), [60, 61, 80, 81]);
}

#[test]
fn a_mutant_that_takes_more_memory_than_a_trial_may_is_caught() {
    let source = "import time\n\n\ndef hold(size):\n    held = b''.ljust(300_000_000) if size - 1 else None\n    time.sleep(3 if held else 0)\n";
    let project =
        Project::with(&[("a.py", source), ("test_a.py", "import a\n\n\ndef test():\n    a.hold(1)\n")]);
    for engine in ["fast", "reference"] {
        let mut run = project.command(&["run", "--operators", "arithmetic", "--engine", engine]);
        let limit = libc::rlimit { rlim_cur: 200 << 20, rlim_max: 200 << 20 };
        // SAFETY: `setrlimit` may be called between `fork` and `exec`, and its pointer is to a live value.
        unsafe {
            run.pre_exec(move || {
                libc::setrlimit(libc::RLIMIT_RSS, &limit);
                Ok(())
            })
        };
        Ran::from(run.output().unwrap()).exits(0);
        assert_eq!(project.verdicts(), ["hold caught"]);
    }
}

#[test]
fn plugins_in_addopts_doctests_and_async_tests_work() {
    let source = "def double(n):\n    '''\n    >>> double(4)\n    8\n    '''\n    return n * 2\n\n\nasync def same(n):\n    return n * 1\n";
    let project = Project::with(&[
        ("twice.py", source),
        ("test_twice.py", "import twice\n\n\nasync def test_same():\n    await twice.same(1)\n"),
        (
            "pytest.ini",
            "[pytest]\naddopts = -n 2 --cov=twice --cov-fail-under=100 --doctest-modules\nasyncio_mode = auto\n",
        ),
    ]);
    assert_judged(&project, &[]);
    project.assert_fast();
}

#[test]
fn a_file_is_read_by_its_coding_line_and_offsets_are_those_on_disk() {
    let project = flat();
    let bytes =
        [&b"# coding: latin-1\r\nNAME = 'caf\xe9'\r\n"[..], DOUBLE.replace('\n', "\r\n").as_bytes()].concat();
    project.write("twice.py", &bytes);
    assert_judged(&project, &[]);
    project.assert_fast();
    assert_eq!(bytes[project.report()["mutants"][0]["start"].as_u64().unwrap() as usize], b'*');
}

#[test]
fn poodles_names_work_in_comments() {
    let project =
        Project::with(&[("a.py", "x = a + 1  # nomut: Number\ny = a + 1  # nomut: BinOp, String\n")]);
    let tried = project.listed(&[]).into_iter().filter(|mutant| mutant.get("ignored_by").is_none());
    assert_eq!(
        tried.map(|mutant| format!("{} {}", mutant["line"], text(&mutant, "operator"))).collect::<Vec<_>>(),
        ["1 arithmetic", "2 literal"]
    );
}

#[test]
fn with_any_test_command_a_mutant_that_does_not_compile_is_no_catch() {
    let project =
        Project::with(&[("a.py", "def f():\n    print(x := 1)\n\n    def g():\n        nonlocal x\n")]);
    project.run(&["run", "--operators", "call-removal", "--test-command", "python -c 'import a'"]).exits(3);
    assert_eq!(project.verdicts(), ["f unviable"]);
}

#[test]
fn a_helper_script_in_a_kotlin_project_is_not_mutated() {
    let project = Project::price();
    project.write("pom.xml", "");
    project.write("release.py", DOUBLE);
    assert_eq!(project.listed(&[]).len(), 2);
}

#[test]
fn a_failing_or_empty_suite_stops_the_run() {
    let project = flat();
    project.write("twice.py", DOUBLE.replace('2', "3"));
    let ran = project.run(&["run"]).exits(3);
    ran.says("the tests fail before any mutation: test_twice.py::test_double")
        .says("assert 12 == 8")
        .says("baseline.log");
    project.write("test_twice.py", "");
    project.run(&["run"]).exits(3).says("runs no tests");
}

#[test]
fn bad_input_is_named() {
    flat()
        .run(&["run", "--python", "/nowhere/python"])
        .exits(2)
        .says("there is no Python interpreter at /nowhere/python");
    let mut bare = flat();
    bare.add_environment();
    bare.run(&["run"]).exits(3).says("the tests need pytest");

    let project = flat();
    project.write("broken.py", "x = 1\ndef f(:\n");
    project.write("test_twice.py", "import not_installed\n");
    project.run(&["list"]).exits(0).says("broken.py is not mutated: it has a syntax error on line 2");
    project
        .run(&["run"])
        .exits(3)
        .says("the import of test_twice.py")
        .says("No module named 'not_installed'");
}
