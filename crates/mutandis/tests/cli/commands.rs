//! The reference engine with the user's own commands, and what a run prints.

use serde_json::{Value, json};

use crate::kit::{CHECKS_TOTAL, PRICE, PRICE_TEXT, Project, text};

#[test]
fn a_miss_is_one_sentence_followed_by_the_table_and_the_result() {
    let project = Project::price();
    let ran = project.run(&["run", "--test-command", CHECKS_TOTAL]).exits(1).says("trying 2 mutants");
    let id = text(&project.report()["mutants"][1], "id")[..8].to_owned();
    assert!(!ran.stdout.contains('\u{1b}') && !ran.stderr.contains(['\u{1b}', '\r']));
    ran.prints(&format!("✗ {PRICE}:3 tests pass even when / becomes * in half()  {id}\n"))
        .prints(&format!("{PRICE}          1          0          1          0      50.0%"))
        .prints("FAIL The tests notice 1 of 2 mutants: 50.0% is below the threshold of 80%.");
    assert_eq!((project.read(PRICE).as_str(), project.copies_left()), (PRICE_TEXT, 0));
}

#[test]
fn a_score_at_the_threshold_passes() {
    Project::price()
        .run(&["mutate", "--test-command", CHECKS_TOTAL, "--threshold", "50"])
        .exits(0)
        .prints("PASS");
}

#[test]
fn json_is_the_report_and_jsonl_ends_with_its_summary() {
    let project = Project::price();
    let printed = project.run(&["run", "--test-command", CHECKS_TOTAL, "--format", "json"]).exits(1).json();
    assert_eq!(printed, project.report());
    let summary = json!({"caught": 1, "timeout": 0, "missed": 1, "uncovered": 0, "unviable": 0, "ignored": 0, "error": 0,
        "reused": 0, "score": 50.0, "coverage_display": "50.0%"});
    assert_eq!(
        (&printed["schema"], &printed["summary"], &printed["mutants"][0]["tier"]),
        (&json!(1), &summary, &json!("reference"))
    );

    let lines = project.run(&["run", "--test-command", CHECKS_TOTAL, "--format", "jsonl"]).exits(1).stdout;
    let events: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().map(|event| text(event, "event")).eq(["mutant", "mutant", "summary"]));
    assert_eq!(events[2]["score"], 50.0);
}

#[test]
fn a_failed_build_is_unviable_and_an_endless_suite_is_a_timeout() {
    let project = Project::price();
    let hangs = "grep -q 'a / b' src/main/kotlin/Price.kt || sleep 600";
    project
        .run(&["run", "--timeout-allowance", "2", "--build-command", CHECKS_TOTAL, "--test-command", hangs])
        .exits(0);
    assert_eq!(project.verdicts(), ["Price.total unviable", "Price.half timeout"]);
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_command_that_cannot_run_is_an_error_and_not_a_catch() {
    let project = Project::price();
    project
        .run(&["run", "--test-command", &format!("{CHECKS_TOTAL} || no-such-runner")])
        .exits(3)
        .prints("no-such-runner");
    assert_eq!(project.verdicts(), ["Price.total error", "Price.half missed"]);
}

#[test]
fn files_that_one_trial_leaves_do_not_reach_the_next() {
    let project = Project::price();
    project.run(&["run", "--workers", "1", "--test-command", "mkdir made \"$TMPDIR/made\""]).exits(1);
    assert_eq!(project.verdicts(), ["Price.total missed", "Price.half missed"]);
}

#[test]
fn an_audit_finds_a_wrong_verdict_and_refuses_a_stale_report() {
    let project = Project::price();
    project.run(&["audit"]).exits(2).says("`mutandis run` writes it");
    project.run(&["run", "--test-command", CHECKS_TOTAL]).exits(1);
    project.run(&["audit"]).exits(0).prints("Checked 2 verdicts");

    let report = project.read("mutandis-out/report.json");
    project.write(
        "mutandis-out/report.json",
        report.replace("\"verdict\": \"missed\"", "\"verdict\": \"caught\""),
    );
    project
        .run(&["audit"])
        .exits(1)
        .prints("the run said caught (reference); the reference engine says missed");

    project.write(PRICE, format!("\n{PRICE_TEXT}"));
    project.run(&["audit"]).exits(2).says("Price.kt has changed since the last run");
}
