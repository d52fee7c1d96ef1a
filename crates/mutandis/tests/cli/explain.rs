//! `explain`, `verify` and `tests`, on Python.

use serde_json::{Value, json};

use crate::kit::{Project, landlock_version, text};

const ADD: &str = "def add(left, right):\n    return left + right\n";
const ADDS: &str = "from sums import add\n\n\ndef test_adds():\n    assert add(2, 2) == 4\n";

fn explained(project: &Project, change: &str) -> Value {
    project.run(&["explain", &project.id_of(change, &[]), "--format", "json"]).exits(0).json()
}

#[test]
fn a_miss_shows_its_inputs_and_a_test_that_verify_then_accepts() {
    let project = Project::with(&[("sums.py", ADD), ("test_sums.py", ADDS)]);
    let (id, before) = (project.id_of("add + becomes *", &[]), project.files());
    project.run(&["verify", &id]).exits(1).prints("tests still pass when + becomes * in add()");
    project
        .run(&["explain", &id[..8]])
        .exits(0)
        .prints("2 |     return left + right\n  |                 ^ + becomes *")
        .prints("inputs seen: left = 2; right = 2")
        .prints("reached by: test_sums.py::test_adds")
        .prints("the same value on every input seen")
        .prints("        assert add(")
        .prints("pins today's behaviour")
        .prints(&format!("mutandis verify {id}\n"))
        .prints(&format!("mutandis ignore {id} --reason"));
    assert_eq!(project.files(), before);

    let name = text(&project.apply(std::slice::from_ref(&id))[0]["suggestion"], "name").to_owned();
    let verified = project.run(&["verify", &id, "--format", "json"]).exits(0).json();
    assert_eq!(verified["caught_by"], format!("test_sums.py::{name}"));
    let applied = project.read("test_sums.py");
    project.run(&["explain", &id, "--apply"]).exits(0).prints(&format!("{name} catches it"));
    assert!(applied.starts_with(ADDS) && project.read("test_sums.py") == applied);
    assert_eq!((project.processes(), project.copies_left()), (Vec::new(), 0));
}

#[test]
fn receivers_are_built_as_the_tests_build_them_in_a_file_as_it_is_really_saved() {
    let code = "class Till:\n    def __init__(self, *, limit):\n        self._limit, self._sales = limit, []\n\n    \
                def sell(self, cents):\n        if cents < 0:\n            raise ValueError('é')\n        self._sales.append(cents)\n\n    \
                @property\n    def is_full(self):\n        return sum(self._sales) >= self._limit\n\n    \
                def largest(self):\n        return max(self._sales) + 1\n";
    let tests = "\u{feff}import unittest\r\nimport till\r\n\r\nclass TillTest(unittest.TestCase):\r\n\tdef setUp(self):\r\n\t\t\
                 self.till = till.Till(limit=700)\r\n\r\n\tdef test_fills(self):\r\n\t\tself.till.sell(900)\r\n\t\tself.assertTrue(self.till.is_full)";
    let project = Project::with(&[("till.py", code), ("tests/test_till.py", tests)]);
    let ids = project.ids_of(
        &["Till.is_full >= becomes >", "Till.largest + becomes -", "Till.sell cents < 0 is always false"],
        &[],
    );
    let all = project.apply(&ids);
    assert!(all.iter().map(|own| &own["diagnosis"]).eq(["same-value", "unreached", "same-value"]));
    assert_eq!(all[0]["inputs"], json!(["self._sales = [900]; self._limit = 700"]));
    assert!(text(&all[2]["suggestion"], "code").contains("with self.assertRaises(ValueError):"));
    let applied = project.read("tests/test_till.py");
    assert!(
        applied.starts_with(tests)
            && !applied.replace("\r\n", "").contains('\n')
            && !applied.contains("    ")
    );
    ids.iter().for_each(|id| drop(project.run(&["verify", id]).exits(0)));
}

#[test]
fn watching_runs_none_of_the_projects_code_and_cuts_long_values() {
    let code = "class Shy:\n    def __repr__(self):\n        raise SystemExit\n\n    @property\n    def size(self):\n        \
                self.asked += 1\n        return 3\n\ndef _pad(shy, text):\n    return shy.size + len(text)\n";
    let tests = "import shy\n\ndef test_pads():\n    own = shy.Shy()\n    own.asked = 0\n    shy._pad(own, 'x' * 9999)\n    assert own.asked == 1\n";
    let explained =
        explained(&Project::with(&[("shy.py", code), ("test_shy.py", tests)]), "_pad + becomes -");
    assert_eq!(explained["inputs"], json!([format!("shy = Shy(asked=0); text = '{}…", "x".repeat(39))]));
    assert_eq!(explained["diagnosis"], "unchecked");
    assert_eq!(
        (&explained["difference"]["today"], &explained["difference"]["mutated"]),
        (&json!("10002"), &json!("-9996"))
    );
}

#[test]
fn no_test_is_suggested_for_a_result_that_does_not_repeat_or_does_not_differ() {
    let code = "import os, random\n\ndef toss():\n    return random.random() < 0.5\n\ndef token(n: int):\n    return (os.getpid() + n) * 2\n\ndef larger(a: int, b: int):\n    return int(a if a > b else b)\n";
    let tests = "from odd import *\n\ndef test_odd():\n    toss(), token(1)\n    assert larger(1, 2) == 2\n";
    let project = Project::with(&[("odd.py", code), ("test_odd.py", tests)]);
    assert_eq!(explained(&project, "toss < becomes <=")["suggestion"], Value::Null);
    let token = explained(&project, "token + becomes -");
    assert_eq!((&token["diagnosis"], &token["suggestion"]), (&json!("unknown"), &Value::Null));
    let id = project.id_of("larger > becomes >=", &[]);
    project
        .run(&["explain", &id, "--apply"])
        .exits(1)
        .prints("needed: An input for which")
        .prints("ignore the mutant");
    assert_eq!(project.read("test_odd.py"), tests);
}

/// Where the kernel cannot stop it, this checks that the call really does connect.
#[test]
fn a_varied_call_cannot_use_the_network() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let code = format!(
        "import socket\n\ndef send(count: int):\n    if count == 2:\n        with socket.socket() as own:\n            own.settimeout(0.01)\n            own.connect_ex(('127.0.0.1', {port}))\n    return count - 0\n"
    );
    let project = Project::with(&[
        ("mail.py", &code),
        ("test_mail.py", "import mail\ndef test_quiet(): mail.send(1)\n"),
    ]);
    assert_eq!(explained(&project, "send - becomes +")["suggestion"], Value::Null);
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().is_ok(), landlock_version() < 4);
}

#[test]
fn a_secret_in_the_environment_is_neither_shown_nor_written_into_a_test() {
    let code =
        "import os\n\ndef header():\n    token = os.environ['SHOP_TOKEN']\n    return token.upper()[:9]\n";
    let mut project = Project::with(&[
        ("auth.py", code),
        ("test_auth.py", "import auth\ndef test_header(): auth.header()\n"),
    ]);
    project.environment.push(("SHOP_TOKEN", "s3cr3t".repeat(20)));
    let explained = explained(&project, "header None is returned");
    assert!(
        explained["inputs"][0] == "token = '$SHOP_TOKEN…"
            && !explained.to_string().to_lowercase().contains("s3cr3t"),
        "{explained}"
    );
}

#[test]
fn a_site_is_watched_in_an_isolated_child_process() {
    let tests = "import subprocess, sys\ndef test_runs(): subprocess.run([sys.executable, '-IS', 'sums.py'], check=True, env={})\n";
    let project = Project::with(&[("sums.py", &format!("{ADD}add(2, 2)\n")), ("test_sums.py", tests)]);
    assert_eq!(explained(&project, "add + becomes *")["inputs"], json!(["left = 2; right = 2"]));
}

#[test]
fn a_warning_is_asserted() {
    let code = "import warnings\n\ndef old():\n    warnings.warn('use new()', DeprecationWarning)\n";
    let project =
        Project::with(&[("api.py", code), ("test_api.py", "import api\ndef test_old(): api.old()\n")]);
    let expected = "with pytest.warns(DeprecationWarning) as warned:\n        api.old()\n    assert str(warned[0].message) == \"use new()\"";
    assert!(text(&explained(&project, "old 'use new()' becomes")["suggestion"], "code").contains(expected));
}

#[test]
fn a_coroutine_is_run() {
    let tests = "import asyncio\nfrom sums import add\n\n\ndef test_adds():\n    assert asyncio.run(add(2, 2)) == 4\n";
    let project = Project::with(&[("sums.py", &format!("async {ADD}")), ("test_sums.py", tests)]);
    assert!(
        text(&explained(&project, "add + becomes *")["suggestion"], "code")
            .contains("assert asyncio.run(add(")
    );
}

/// No test catches the mutant that this gives, and one fails in just the `failing` runs of the suite. Those count from 1.
fn with_a_flaky_test(failing: &str) -> (Project, String) {
    let flaky = format!(
        "import os\n\ndef test_flaky():\n    with open(os.environ['RUNS'], 'a') as runs:\n        runs.write('.')\n        assert runs.tell() not in [{failing}]\n"
    );
    let mut project = Project::with(&[("sums.py", ADD), ("test_flaky.py", &flaky)]);
    project.write("test_sums.py", ADDS.replace("(2, 2) == 4", "(0, 0) == 0"));
    let shared = project.beside("shared");
    std::fs::create_dir(&shared).unwrap();
    project.write("mutandis.toml", format!("allow-write = [{shared:?}]\n"));
    project.environment.push(("RUNS", shared.join("runs").display().to_string()));
    let id = project.id_of("add + becomes -", &[]);
    (project, id)
}

#[test]
fn a_failure_that_does_not_repeat_is_no_catch() {
    // The reference engine runs the suite twice before it tries a mutant.
    for (failing, options, subject) in [
        ("1", &[][..], "test_flaky"),
        ("3", &["--engine", "reference"], "test_flaky"),
        ("3", &["--test-command", "python3 -m pytest"], "the suite"),
        ("3, 4, 5, 6, 7", &["--test-command", "python3 -m pytest"], "the suite"),
    ] {
        let (project, id) = with_a_flaky_test(failing);
        let ran = project.run(&[&["verify", &id], options].concat());
        ran.exits(3).prints(&format!("{subject} fails only some of the time"));
    }
    let (project, id) = with_a_flaky_test("2");
    project.run(&["verify", &id]).exits(1);
}

#[test]
fn verify_does_not_take_a_stored_catch_that_failed_only_once() {
    let (project, id) = with_a_flaky_test("3");
    project.run(&["run", "-w1", "--operators", "arithmetic", "--test-command", "python3 -m pytest"]);
    assert_eq!(project.verdicts(), ["add caught"]);
    project.run(&["verify", &id]).exits(1);
}

#[test]
fn a_suite_that_fails_by_itself_proves_nothing() {
    let project = Project::with(&[("sums.py", ADD), ("test_sums.py", &ADDS.replace('4', "5"))]);
    for command in ["verify", "explain"] {
        project
            .run(&[command, &project.id_of("add +", &[])])
            .exits(3)
            .says("the tests fail before any mutation");
    }
    project.write("test_sums.py", "");
    project.run(&["explain", &project.id_of("add +", &[])]).exits(3).says("runs no tests");
}

#[test]
fn a_test_is_idle_only_if_it_catches_nothing_even_where_another_fails_first() {
    let code = format!("LIMIT = 1\nTABLE = [0, 0][LIMIT]\n{ADD}");
    let tests = "import sums\nfrom sums import add\nseen = []\ndef test_first(): assert add(2, 3) == 5\ndef test_second(): assert add(3, 3) == 6\n\
                 def test_idle(): add(2, 3)\ndef test_weak(): assert add(2, 0) is not None\ndef test_far(): seen.append(1)\n\
                 def test_after(): assert seen and add(1, 1)\n";
    let project = Project::with(&[("sums.py", &code), ("test_sums.py", tests)]);
    let listed =
        project.run(&["tests", "--operators", "arithmetic,literal", "--format", "json"]).exits(0).json();
    let idle = json!([{"name": "test_sums.py::test_idle", "reached": 1}, {"name": "test_sums.py::test_weak", "reached": 1}]);
    assert_eq!(listed, json!({"reaching": 5, "tests": idle, "unjudged": ["test_sums.py::test_after"]}));
    project
        .run(&["tests"])
        .exits(0)
        .prints("test_idle reaches 2 mutants and catches none")
        .prints("Of those, 1 caught none");
}
