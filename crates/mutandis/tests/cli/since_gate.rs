//! What `--since` holds against a branch, and what it does not.

use serde_json::Value;

use crate::kit::{Project, text};
use crate::since::{branched, commit};

const TESTS: &str = "tests/test_sums.py";
const GATE: [&str; 5] = ["run", "--since", "main", "--threshold", "50"];

/// `function verdict standing` for each mutant of the last run.
fn standings(project: &Project) -> Vec<String> {
    let fields = |mutant: &Value| ["function", "verdict", "standing"].map(|key| text(mutant, key)).join(" ");
    project.report()["mutants"].as_array().unwrap().iter().map(fields).collect()
}

#[test]
fn an_old_gap_never_counts_against_a_branch_and_is_in_no_output() {
    let project = branched(Project::sums());
    project.write("tests/test_more.py", "import sums\n\ndef test_more():\n    sums.mul(sums.add(1, 2), 3)\n");
    let ran = project.run(&[&GATE[..], &["--format", "jsonl", "--report", "sarif"]].concat()).exits(0);
    assert!(!ran.stdout.contains("\"mul\"") && !project.read("mutandis-out/report.sarif").contains("mul()"));
    assert_eq!(
        (standings(&project), &project.report()["run"]["old_gaps"]),
        (vec!["add caught untouched".into()], &1.into())
    );

    // Catches on untouched lines do not make up for a new miss either.
    project.write("more.py", "def half(a):\n    return a / 2\n");
    project.run(&GATE).exits(1).prints("0 of 1 mutant");
}

#[test]
fn a_lost_catch_fails_a_branch_whatever_the_score_and_through_a_renaming() {
    for engine in ["fast", "reference"] {
        let project = branched(Project::sums());
        project.shell("mkdir sums && mv sums.py sums/__init__.py").exits(0);
        project.edit(
            "sums/__init__.py",
            "def add(a, b):\n    return a + b",
            "\n\ndef add(a, b):\n    return (a + b)",
        );
        project.edit(TESTS, "assert sub(5, 3) == 2", "sub(5, 3); mul(1, 1)");
        project
            .run(&[&GATE[..], &["--engine", engine]].concat())
            .exits(1)
            .prints("noticed at the merge base\n")
            .prints("50.0% meets the threshold of 50%, but they miss 1");
        assert_eq!(standings(&project), ["add caught changed", "sub missed lost"]);
    }
}

#[test]
fn an_edit_to_the_code_can_lose_a_catch_in_its_function_or_in_one_that_it_called() {
    let code = "def tax(a):\n    return a * 3\n\ndef price(a):\n    b = tax(a)\n    return b + 1\n\ndef fee(a):\n    return a - 1\n";
    let tests =
        "from shop import *\ndef test_price(): assert price(2) == 7\ndef test_fee(): assert fee(1) == 0\n";
    let settings = "operators = ['arithmetic']";
    let project =
        branched(Project::with(&[("shop.py", code), ("test_shop.py", tests), ("mutandis.toml", settings)]));
    project.edit("shop.py", "b = tax(a)", "b = 6");
    project.run(&GATE).exits(1);
    assert_eq!(standings(&project), ["tax uncovered lost"]);

    project.write(
        "shop.py",
        code.replace("    return a - 1", "    if a == 1:\n        return 0\n    return a - 1"),
    );
    project.run(&GATE).exits(1);
    assert_eq!(standings(&project), ["fee uncovered lost"]);
}

#[test]
fn a_merge_base_that_fails_is_named_in_the_report_and_verify_keeps_a_gate_shut() {
    let project = branched(Project::sums());
    project.edit(TESTS, "assert sub(5, 3) == 2", "sub(5, 3)");
    project.edit("sums.py", "a + b", "b + a");
    project.run(&GATE).exits(1);
    project.run(&["verify"]).exits(1);
    assert_eq!(
        (standings(&project)[1].as_str(), &project.report()["run"]["passed"]),
        ("sub missed lost", &false.into())
    );

    project.edit(TESTS, "== 5", "== 6");
    commit(&project);
    project.shell("git branch --force main").exits(0);
    project.edit(TESTS, "assert add(2, 3) == 6", "add(2, 3)");
    project.run(&GATE).exits(0).prints("since the merge base could not be judged");
}
