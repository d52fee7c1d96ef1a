//! Python's suite is the one that its runner really runs, and watching it changes nothing.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::kit::{Project, text};

const SETTINGS: (&str, &str) = ("mutandis.toml", "operators = ['arithmetic']\nthreshold = 0\nworkers = 1\n");
/// Every test calls `touch`, and none checks it. So the tests of its mutant are all the tests.
const CALC: &str = "def touch():\n    return 1 + 1\n\n\ndef double(n):\n    \"\"\"\n    >>> _ = touch()\n    \
    >>> double(4)\n    8\n    \"\"\"\n    return n * 2\n\n\ndef triple(n):\n    return n * 3\n";

fn field_of_each(project: &Project, field: &str) -> Vec<Value> {
    project.report()["mutants"].as_array().unwrap().iter().map(|mutant| mutant[field].clone()).collect()
}

fn our_tests(project: &Project) -> BTreeSet<String> {
    serde_json::from_value(field_of_each(project, "covered_by").remove(0)).unwrap()
}

#[track_caller]
fn assert_verdicts(project: &Project, verdicts: &[&str]) {
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), verdicts);
    project.assert_fast();
}

#[test]
fn pytests_tests_are_those_of_its_own_report_in_a_workspace() {
    let checks = "import pytest, calc\nfrom borrowed import test_borrowed\n\n\
        @pytest.mark.parametrize('n', [1, 2])\ndef test_cases(n, two):\n    calc.touch()\n    calc.triple(n + two)\n\n\
        @pytest.mark.no_cover\ndef test_unmeasured():\n    calc.touch()\n\n\
        @pytest.mark.slow\ndef test_slow():\n    assert calc.triple(calc.touch()) == 6\n\n\
        def test_deselected():\n    assert calc.triple(calc.touch()) == 6\n";
    let settings = "[pytest]\npython_files = check_*.py\npythonpath = shared\nmarkers = slow\naddopts = --strict-config \
        -p no:cacheprovider --cov=calc --doctest-modules -m 'not slow' --deselect libs/calc/check_calc.py::test_deselected\n";
    let conftest =
        "import pytest, numbers_for_tests\n\n@pytest.fixture\ndef two():\n    return numbers_for_tests.TWO\n";
    let mut project = Project::with(&[
        ("pytest.ini", settings),
        ("libs/conftest.py", conftest),
        ("shared/numbers_for_tests.py", "TWO = 2\n"),
        (
            "libs/calc/pyproject.toml",
            "[tool.mutandis]\noperators = ['arithmetic']\nthreshold = 0\nworkers = 1\n",
        ),
        ("libs/calc/calc.py", CALC),
        ("libs/calc/check_calc.py", checks),
        ("libs/calc/borrowed.py", "import calc\n\ndef test_borrowed():\n    assert calc.touch() * 0 == 0\n"),
    ]);
    project.environment.push(("MUTANDIS_CACHE", project.beside("my cache").display().to_string()));
    project.root = project.root.join("libs/calc");
    assert_verdicts(&project, &["touch missed", "double caught", "triple missed"]);
    project.run(&["audit"]).exits(0);

    project.write("../../shared/numbers_for_tests.py", "TWO = None\n");
    project.run(&["run"]).exits(3).says("test_cases").says("TypeError");
    project.write("../../shared/numbers_for_tests.py", "TWO = 2\n");

    let report = project.shell("python -m pytest -rA").exits(0).stdout;
    let passed = report.lines().filter_map(|line| line.strip_prefix("PASSED "));
    // The report's paths start at the current folder, and a test's own name at the workspace.
    let theirs: BTreeSet<String> = passed.map(|test| format!("libs/calc/{test}")).collect();
    assert_eq!((our_tests(&project), theirs.len()), (theirs, 5));
}

#[test]
fn unittests_tests_are_those_of_its_own_report() {
    let case = |name: &str, body: &str| {
        format!(
            "import os, unittest, warnings, calc\n\nclass {name}(unittest.TestCase):\n    def test(self):\n        calc.touch()\n        {body}\n"
        )
    };
    let loader = "import doctest, os, unittest, calc, checks\n\nclass Prepared(unittest.TestSuite):\n    \
        def run(self, result):\n        os.environ['READY'] = '1'\n        return super().run(result)\n\n\
        def load_tests(loader, tests, pattern):\n    \
        return unittest.TestSuite([doctest.DocTestSuite(calc), Prepared(loader.loadTestsFromModule(checks))])\n";
    let warns = "with warnings.catch_warnings(record=True) as seen:\n            warnings.warn('', DeprecationWarning)\n        \
        assert len(seen) + 1 == 2";
    let mut project = Project::with(&[
        SETTINGS,
        ("calc.py", CALC),
        ("test_all.py", loader),
        ("checks.py", &(case("Loaded", "calc.triple(int(os.environ['READY']) + ONE)") + "\nONE = 2 - 1\n")),
        ("testwarnings.py", &case("ByPattern", warns)),
        ("tests/test_unfound.py", &case("Unfound", "assert calc.triple(2) == 6")),
    ]);
    project.add_environment();
    assert_verdicts(&project, &["touch missed", "double caught", "triple missed"]);
    assert_eq!(project.distinct("file", &[]), ["calc.py"]);

    let report = project.shell(".venv/bin/python -m unittest -v").exits(0).stderr;
    let names = report.lines().filter_map(|line| line.split_once(" (")).map(|(name, rest)| {
        let owner = rest.split(')').next().unwrap();
        // Before Python 3.11, and for a doctest, the brackets lack the test's own name.
        format!("{}.{name}", owner.strip_suffix(&format!(".{name}")).unwrap_or(owner))
    });
    let theirs: BTreeSet<String> = names.collect();
    assert_eq!((our_tests(&project), theirs.len()), (theirs, 3));
}

#[test]
fn testpaths_hold_tests_unless_they_name_production_code() {
    let (code, test) =
        ("def f(n):\n    return n + 1\n", "import shop\n\ndef test():\n    assert shop.f(1 + 1)\n");
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\ntestpaths = qa shipping\npython_files = *_spec.py\n"),
        ("shop.py", code),
        ("api_spec.py", code),
        ("qa/shop_spec.py", test),
        ("qa/builders.py", code),
        ("shipping/rates.py", code),
        ("shipping/rates_spec.py", test),
    ]);
    assert_eq!(project.distinct("file", &[]), ["api_spec.py", "shipping/rates.py", "shop.py"]);

    project.write("pytest.ini", "[pytest]\ntestpaths = shop.py\npython_files = *.py\n");
    project.write("shop.py", format!("{code}\ndef test_f():\n    assert f(1) == 1 + 1\n"));
    assert_eq!(project.distinct("function", &["shop.py"]), ["f"]);
}

#[test]
fn tests_that_replace_the_world_or_draw_their_inputs_stay_fast() {
    let project = Project::copy_of("testdata/python/replaced-world");
    let python = std::env::var("PYTHON_WITH_LIBRARIES").expect("scripts/test sets it");
    project.run(&["run", "--python", &python]).exits(0);
    project.assert_fast();
    let expected = [
        "under_fake_files caught",
        "unchecked_under_fake_files missed",
        "under_mocks caught",
        "frozen caught",
        "travelled caught",
        "without_variables caught",
        "with_a_property caught",
        "behind_a_constant missed",
        "never_run uncovered",
    ];
    assert_eq!(project.verdicts(), expected);
    assert_eq!(field_of_each(&project, "tier")[3..], ["warm", "warm", "warm", "warm", "fresh", "trace"]);
    assert_eq!(project.report()["flaky_tests"], serde_json::json!([]));
}

const FOUR: &str = "def quick(n):\n    return n * 2\n\n\ndef special(n):\n    return n * 3\n\n\n\
    def unchecked(n):\n    return n * 4\n\n\ndef never_run(n):\n    return n * 5\n";
const QUICK_TEST: &str =
    "import four\n\ndef test_quick():\n    assert four.quick(3) == 6\n    four.unchecked(1)\n";

/// `special` is caught by the one test that is given, and the others keep their verdicts.
#[track_caller]
fn with_a_special_test(test: &str, addopts: &str) -> Project {
    let project = Project::with(&[
        SETTINGS,
        ("pytest.ini", &format!("[pytest]\naddopts = {addopts}\n")),
        ("four.py", FOUR),
        ("test_quick.py", QUICK_TEST),
        ("test_special.py", &format!("import inspect, os, subprocess, four\n\n{test}\n")),
    ]);
    assert_verdicts(&project, &["quick caught", "special caught", "unchecked missed", "never_run uncovered"]);
    assert!(text(&project.report()["mutants"][1], "caught_by").contains("test_special.py"));
    assert_eq!(project.report()["flaky_tests"], serde_json::json!([]));
    project
}

#[test]
fn a_test_or_its_child_that_reads_a_source_sees_the_edit_and_runs_nothing() {
    with_a_special_test("def test():\n    assert 'n / 3' not in open(four.__file__).read()", "");
    with_a_special_test("def test():\n    assert subprocess.call(['grep', 'n / 3', 'four.py']) == 1", "");
}

/// The agent reaches inotify through `ctypes`, so a project that hides that module is like a system without it.
#[test]
fn a_child_that_reads_a_source_sees_the_edit_where_files_cannot_be_watched() {
    let project = Project::sums();
    project.edit(
        "tests/test_sums.py",
        "    mul(2, 3)",
        "    assert __import__('os').system(\"grep -F 'a * b' sums.py\") == 0",
    );
    let hidden = project.beside("hidden");
    std::fs::create_dir(&hidden)
        .and_then(|()| std::fs::write(hidden.join("ctypes.py"), "raise ImportError"))
        .unwrap();
    project.run(&["run", "--env", &format!("PYTHONPATH={}", hidden.display())]).exits(0);
    assert_eq!(project.verdicts(), ["add caught", "sub caught", "mul caught"]);
    project.assert_fast();
}

#[test]
fn a_test_that_notices_the_probes_falls_back_alone() {
    let check = "assert four.special.__code__.co_firstlineno == 5 and four.special(2) == 6";
    let project = with_a_special_test(&format!("def test():\n    {check}"), "");
    assert_eq!(field_of_each(&project, "tier")[0], "warm");
    with_a_special_test(&format!("{check}\n\ndef test():\n    pass"), "");
    let marks = "assert four.special(2) == 6 and not four.quick.__code__.co_names";
    with_a_special_test(&format!("def test():\n    {marks}"), "");
}

#[test]
fn a_test_that_notices_a_fork_or_needs_a_plugin_falls_back_alone() {
    let check = "four.special(2) == 6";
    let project = with_a_special_test(
        &format!("PID = os.getpid()\n\ndef test():\n    assert {check} and os.getpid() == PID"),
        "",
    );
    assert_eq!(field_of_each(&project, "tier")[..2], ["warm", "fresh"]);

    let needs_both =
        format!("def test(cov, worker_id):\n    assert {check} and cov and worker_id != 'master'");
    let project = with_a_special_test(&needs_both, "-n 1 --cov=four --cov-fail-under=85");
    project.run(&["audit", "--sample=2"]).exits(0);
}

#[test]
fn a_file_with_only_carriage_returns_is_mutated_like_any_other() {
    let code = "# coding: latin-1\nimport os\n\nclass A:\n    # Why.\n    def f(self, n):\n        return n * 2\n\n\
        def g(n):  # nomut\n    return n\n\ndef h(n):\n    n - 1  # nomut\n    return n + 0\n";
    let test = "import a\n\ndef test():\n    assert a.A().f(a.h(3)) == 6\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("test_a.py", test)]);
    let usual = project.listed(&["--operators=all"]);
    project.write("a.py", code.replace('\n', "\r"));
    assert_eq!(project.listed(&["--operators=all"]), usual);
    assert_verdicts(&project, &["A.f caught", "h missed"]);
    assert_eq!(field_of_each(&project, "tier")[0], "warm");
}

#[test]
fn code_that_a_test_imports_late_and_code_at_the_end_of_the_session_meet_their_mutants() {
    let project = Project::with(&[
        ("late.py", "SUMS = {'add': lambda a, b: a + b}\n"),
        ("pool.py", "def check(count):\n    if count > 0:\n        raise RuntimeError\n"),
        ("conftest.py", "import pool\n\n\ndef pytest_sessionfinish():\n    pool.check(0)\n"),
        (
            "test_late.py",
            "def test_a():\n    import late\n\n\ndef test_b():\n    import late\n    assert late.SUMS['add'](2, 3) == 5\n",
        ),
    ]);
    project.run(&["run", "--operators", "arithmetic,relational"]).exits(0);
    assert_eq!(project.report()["summary"]["caught"], 2);
}
