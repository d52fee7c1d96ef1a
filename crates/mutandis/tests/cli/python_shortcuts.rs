//! Each way in which a Python trial saves work must keep the verdict of the whole suite.

use crate::kit::Project;
use crate::python_state::{SETTINGS, functions, tiers};

#[test]
fn a_lambda_or_a_renamed_case_needs_no_whole_suite_and_a_test_that_a_mutant_skips_catches_nothing() {
    let code = "TABLE = {\n    'a': lambda x: x + x,\n    'b': (lambda x: x + x, lambda x: x + x),\n}\nNAMED = 1 + 1\nSKIPS = 1 + 1\n";
    let tests = "import pytest\nfrom a import *\n\
        def test_table(): assert TABLE['a'](1) == TABLE['b'][1](1) == 2 and TABLE['b'][0](0) == 0\n\
        @pytest.mark.parametrize('value', [2.0, NAMED])\ndef test_named(value): assert value == 2\n\
        @pytest.mark.skipif(SKIPS != 2, reason='other')\ndef test_skips(): assert SKIPS == 2\n";
    let project = Project::with(&[
        SETTINGS,
        ("a.py", code),
        ("test_a.py", tests),
        ("test_b.py", "import pytest\npytest.importorskip('absent')\n"),
        ("test_c.py", "import unittest\nraise unittest.SkipTest('absent')\n"),
    ]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["caught", "missed", "caught", "caught", "missed"]);
    assert_eq!(tiers(&project)[0], "warm");
    assert_eq!(project.report()["mutants"][3]["caught_by"], "test_a.py::test_named[2]");
}

#[test]
fn cases_that_come_in_another_order_in_each_process_are_not_mistaken_for_each_other() {
    let names = Vec::from_iter((0..6).map(|number| format!("f{number}")));
    let tests = format!(
        "import os, random, time, pytest, sums\ncases = [[name] for name in {names:?}]\nrandom.Random(os.getpid()).shuffle(cases)\n\
        @pytest.mark.parametrize('case', cases)\ndef test_steady(case): assert case[0] > 'f2' or getattr(sums, case[0])() == 2\n\
        @pytest.mark.parametrize('case', [[*case, time.time()] for case in cases])\n\
        def test_dated(case): assert case[0] <= 'f2' or getattr(sums, case[0])() == 2\ndef test_end(): pass\n"
    );
    let project = Project::with(&[
        SETTINGS,
        ("sums.py", &functions(names.iter().map(String::as_str))),
        ("test_all.py", &tests),
    ]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), Vec::from_iter(names.iter().map(|name| format!("{name} caught"))));
    assert_eq!(tiers(&project)[..3], ["warm"; 3]);
}

#[test]
fn neighbouring_tests_share_a_comparison_and_a_changed_case_is_found_wherever_it_is_collected() {
    let code =
        "SEEN = []\ndef note(step):\n    if step + 1 == 0: SEEN.append(1)\nFIRST, SECOND = 1 + 1, 2 + 2\n";
    let tests = "import os, random, time, pytest\nfrom a import *\n\
        cases = [(FIRST, [2]), (SECOND, [4]), *((n, [n]) for n in range(10, 30))]\nrandom.Random(os.getpid()).shuffle(cases)\n\
        def test_leaks(): note(1)\ndef test_goes_on(): note(5), time.sleep(0.02)\ndef test_looks(): assert not SEEN\n\
        @pytest.mark.parametrize('value, expected', cases)\ndef test_cases(value, expected): assert [value] == expected\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("test_a.py", tests)]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["note caught", "caught", "caught"]);
    assert_eq!(tiers(&project), ["fresh", "reloaded", "reloaded"]);
}

#[test]
fn a_site_that_is_hot_in_one_test_is_still_seen_in_the_next_and_in_a_fork_that_outlives_it() {
    let tests = "import multiprocessing, pytest, sums\n\
        def often(_): return [sums.in_a_fork() for _ in range(5000)][0]\n\
        @pytest.fixture(scope='module')\ndef pool():\n    with multiprocessing.get_context('fork').Pool(1) as pool: yield pool\n\
        def test_a(pool): [sums.hot() for _ in range(5000)], pool.apply(often, [0])\n\
        def test_b(pool): assert sums.hot() == pool.apply(sums.in_a_fork) == 2\n";
    let project =
        Project::with(&[SETTINGS, ("sums.py", &functions(["hot", "in_a_fork"])), ("test_all.py", tests)]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["hot caught", "in_a_fork caught"]);
    assert_eq!([0, 1].map(|at| project.report()["mutants"][at]["covering_tests"].clone()), [2, 2]);
}

#[test]
fn a_test_that_never_ends_in_the_second_pass_of_the_trace_costs_no_other_its_warm_trials() {
    let tests = "import sums\nruns = []\n\
        def test_once():\n    runs.append(sums.first())\n    while len(runs) > 1: pass\n\
        def test_other(): assert sums.second() == 2\n";
    let project =
        Project::with(&[SETTINGS, ("sums.py", &functions(["first", "second"])), ("test_all.py", tests)]);
    project.run(&["run"]).exits(0);
    assert_eq!(
        (project.verdicts(), tiers(&project).remove(1)),
        (["first missed", "second caught"].map(String::from).to_vec(), "warm".into())
    );
    assert_eq!(project.read("mutandis-out/logs/trials.tsv").matches("\ttrace\t").count(), 1);
}

#[test]
fn a_test_that_fails_every_other_time_is_not_taken_for_one_that_needs_the_hooks() {
    let tests = "import os, sums\ndef test_flaky():\n    sums.first()\n    with open(os.environ['COIN'], 'a') as coin:\n        \
        coin.write('.')\n        assert coin.tell() % 2 == 1\n";
    let mut project = Project::with(&[SETTINGS, ("sums.py", &functions(["first"])), ("test_all.py", tests)]);
    let coin = project.beside("coin").display().to_string();
    std::fs::write(&coin, "").unwrap();
    project.environment.push(("COIN", coin.clone()));
    project.run(&["run", "--allow-write", &coin]).exits(0);
    assert_eq!(project.verdicts(), ["first missed"]);
    assert_eq!(project.read("mutandis-out/logs/trials.tsv").matches("\ttrace\t").count(), 2);
}

#[test]
fn a_default_counts_where_it_is_used_or_read_and_a_constant_wherever_it_goes() {
    let code = "\
def used(step=1): return step
def always_given(step=1): return step
def by_name(*, step=1): return step
def inspected(step=1): return step
def at_import(step=1): return step
def unchecked(step=1): return step
START = at_import()
LIMIT = 1
COPIED = 1
";
    let tests = "import inspect\nfrom a import *\nexpected = COPIED\ndef test_used(): assert used() == by_name() == START == LIMIT == 1\n\
        def test_given(): assert always_given(5) == 5 and unchecked()\n\
        def test_inspected(): assert str(inspect.signature(inspected)) == '(step=1)'\n\
        def test_copied(): assert COPIED == expected\ndef test_end(): pass\n";
    let project = Project::with(&[("a.py", code), ("test_a.py", tests)]);
    project.run(&["run", "--operators", "literal", "--threshold", "0"]).exits(0);
    let verdicts = [
        "used caught",
        "always_given missed",
        "by_name caught",
        "inspected caught",
        "at_import caught",
        "unchecked missed",
        "caught",
        "missed",
    ];
    assert_eq!(project.verdicts(), verdicts);
    assert_eq!(tiers(&project)[..6], ["warm", "trace", "warm", "reloaded", "reloaded", "warm"]);
    assert_eq!(project.report()["flaky_tests"], serde_json::json!([]));
}

#[test]
fn a_mutant_that_changes_no_value_needs_no_trial_unless_objects_would_notice() {
    let code = "def plain(a):\n    if a.size: return a\ndef watched(a):\n    if a.size: return a\n\
        def late(values):\n    return [a for a in values if a]\n";
    let tests = "import a, types\nclass Counting:\n    reads = 0\n    @property\n    def size(self):\n        self.reads += 1\n        return 1\n\
        def test_plain(): assert a.plain(types.SimpleNamespace(size=1)) and a.plain(type('A', (), {'size': 1})())\n\
        def test_watched(): assert a.watched(Counting()).reads == 1\n\
        def test_late(): assert len(a.late([1] * 99 + [0])) == 99\n";
    let project = Project::with(&[("a.py", code), ("test_a.py", tests)]);
    project.run(&["run", "--operators", "condition", "--threshold", "0"]).exits(0);
    let verdicts =
        ["plain missed", "plain caught", "watched caught", "watched caught", "late caught", "late caught"];
    assert_eq!(
        (project.verdicts(), tiers(&project).remove(0)),
        (verdicts.map(String::from).to_vec(), "trace".into())
    );
}

#[test]
fn a_search_is_misled_neither_by_a_module_that_cannot_run_twice_nor_by_a_test_that_must_first_fill_a_cache() {
    let code = "import os\nassert 'LOADED' not in os.environ\nos.environ['LOADED'] = ''\nUNCHECKED = 1 + 1\ndef later(): return 1 + 1\n";
    let tests = "import functools, time, a\n@functools.cache\ndef slow(): time.sleep(0.4)\n\
        def test_first(): slow()\ndef test_later(): slow(), a.later()\ndef test_end(): pass\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("test_a.py", tests)]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["missed", "later missed"]);
    assert_eq!(tiers(&project), ["fresh", "warm"]);
    let trials = project.read("mutandis-out/logs/trials.tsv");
    assert!(trials.contains("\tstalled\t") && !trials.contains("\tfailed\t"), "{trials}");
}

#[test]
fn code_that_the_grammar_misreads_is_traced_and_keeps_its_meaning_in_a_trial() {
    let code = "def unpacks(a):\n    return len([*a.values()]) + 1\n\
        def opens(a):\n    with a if a else None as b:\n        return b.tell() + 1\n\
        def masks(a, b, c):\n    return a ^ b & c\n";
    let tests = "import io, a\ndef test_unpacks(): assert a.unpacks({}) == 1\n\
        def test_opens(): assert a.opens(io.StringIO()) == 1\ndef test_masks(): assert a.masks(2, 0, 0) == 2\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("test_a.py", tests)]);
    project.run(&["run", "--operators", "arithmetic,bitwise,call-result"]).exits(0);
    let report = project.report();
    assert!(report["mutants"].as_array().unwrap().iter().all(|mutant| mutant["covering_tests"] == 1));
    project.run(&["audit"]).exits(0);
}

#[test]
fn a_trial_meets_nothing_of_the_last_whether_its_fork_is_rewound_or_new() {
    let code = "A = 1 + 1\nB = 1 + 1\nC = 1 + 1\ndef d(): return 1 + 1\ndef e(): return 1 + 1\ndef f(): return 1 + 1\n";
    let tests = "import ctypes, subprocess, a\nlibc = ctypes.CDLL(None)\ndef test_all():\n    \
        assert not libc.getenv(b'USED')\n    libc.setenv(b'USED', b'1', 1)\n    subprocess.run('true')\n    \
        assert (a.A, a.C, a.d(), a.f(), a.e())[:4] == (2,) * 4\n";
    // A rewind needs descriptors with higher numbers than the second limit allows.
    for limit in [1024, 800] {
        let project = Project::with(&[SETTINGS, ("a.py", code), ("test_a.py", tests)]);
        project.shell(&format!("ulimit -n {limit} && mutandis run --workers 1")).exits(0);
        assert_eq!(project.verdicts(), ["caught", "missed", "caught", "d caught", "e missed", "f caught"]);
        project.assert_fast();
    }
}

#[test]
fn an_error_in_our_own_code_is_no_catch_and_one_in_a_plugin_is() {
    let tests = "import sys, types, a\nclass Odd(str): startswith = None\ndef test_passes():\n    \
        if a.HARMLESS != 2:\n        sys.modules['odd'] = types.ModuleType('odd')\n        sys.modules['odd'].__file__ = Odd()\n";
    let hooks = "import a\ndef pytest_runtest_logfinish(): assert a.IN_A_HOOK == 2\n";
    let code = "HARMLESS = 1 + 1\nIN_A_HOOK = 1 + 1\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("test_a.py", tests), ("conftest.py", hooks)]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["missed", "caught"]);
}
