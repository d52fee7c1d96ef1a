//! Runs of a part of the project, `verify`, and what a run says about the one before it.

use std::process::Stdio;

use serde_json::json;

use crate::kit::{CHECKS_TOTAL, PRICE, Project, Ran, eventually, text};

const TESTS: &str = "tests/test_sums.py";

fn carried(project: &Project) -> Vec<bool> {
    project.report()["mutants"].as_array().unwrap().iter().map(|mutant| mutant["carried"] == true).collect()
}

#[test]
fn a_run_names_the_misses_that_are_fixed_and_those_that_are_new() {
    let project = Project::sums();
    assert!(!project.run(&["run"]).exits(0).stdout.contains("new"));
    project.edit(TESTS, "    mul(2, 3)", "    assert mul(2, 3) == 6");
    project.edit(TESTS, "assert sub(5, 3) == 2", "sub(5, 3)");
    project.write("more.py", "def half(a):\n    return a / 2\n");
    let ran = project.run(&["run"]).exits(0).prints("Misses since the last report: 1 fixed, 2 new.");
    let marked = |mark: &str| {
        Vec::from_iter(
            ran.stdout
                .lines()
                .filter(|line| line.ends_with(mark))
                .map(|line| line.split(' ').nth(1).unwrap()),
        )
    };
    assert_eq!((marked("  fixed"), marked("  new")), (vec!["sums.py:10"], vec!["more.py:2", "sums.py:6"]));
    assert_eq!(project.run(&["run", "--format", "json"]).json()["news"], json!({"fixed": [], "new": []}));
}

#[test]
fn a_run_of_some_lines_is_judged_by_itself_and_keeps_the_rest_of_the_report() {
    let project = Project::sums();
    project.write("more é.py", "def half(a):\n    return a / 2\n");
    project.run(&["run"]).exits(0);
    let own = project.run(&["run", "sums.py:2", "--threshold", "100", "--format", "json"]).exits(0).json();
    assert_eq!((own["mutants"].as_array().unwrap().len(), &own["summary"]["score"]), (1, &json!(100.0)));
    assert_eq!(project.verdicts(), ["half uncovered", "add caught", "sub caught", "mul missed"]);
    assert_eq!(
        (carried(&project), &project.report()["summary"]["score"]),
        (vec![true, false, true, true], &json!(50.0))
    );

    // The file's other mutants move with their code, and go when that changes.
    project.write(
        "sums.py",
        format!("\u{feff}# é\n{}", project.read("sums.py").replace("a + b", "b + a")).replace('\n', "\r\n"),
    );
    project.edit(TESTS, "    mul(2, 3)", "    assert mul(2, 3) == 6");
    project.run(&["run", "sums.py:8-11"]).exits(0).prints("1 fixed, 0 new").prints("1 of 1 mutant");
    assert_eq!(project.verdicts(), ["half uncovered", "sub caught", "mul caught"]);
    assert_eq!(project.report()["mutants"][1]["line"], 7);
    project.run(&["audit", "sums.py:7"]).exits(3).says("no verdicts to check");
    assert_eq!(project.listed(&["sums.py:3:12", "sums.py:7"]).len(), 2);

    std::fs::remove_file(project.root.join("more é.py")).unwrap();
    project.run(&["run", "sums.py:3"]).exits(0);
    assert_eq!(project.verdicts(), ["add caught", "sub caught", "mul caught"]);
    project.run(&["run", "sums.py", "--exclude-function", "sub"]).exits(0);
    assert_eq!(project.verdicts(), ["add caught", "mul caught"]);
    project.run(&["run", "sums.py:1"]).exits(3).says("those lines have none");
    for wrong in ["sums.py:0", "sums.py:9-3", "tests:1"] {
        project.run(&["run", wrong]).exits(2).says("names no lines of a file");
    }
}

#[test]
fn verify_takes_several_ids_or_all_the_last_misses_and_updates_the_report() {
    let project = Project::sums();
    project.run(&["verify"]).exits(2).says("`mutandis run` writes it");
    project.edit(TESTS, "assert ", "");
    project.run(&["run"]).exits(0);
    let ids: Vec<String> = project.listed(&[]).iter().map(|mutant| text(mutant, "id").to_owned()).collect();
    project.edit(TESTS, "    add(", "    assert add(");
    let both = project.run(&["verify", &ids[1], &ids[0], "--format", "json"]).exits(1).json();
    assert_eq!([&both[0]["verdict"], &both[1]["verdict"]], ["caught", "missed"]);
    assert_eq!(project.verdicts(), ["add caught", "sub missed", "mul missed"]);

    project.edit(TESTS, "    sub(", "    assert sub(");
    project.run(&["ignore", &ids[2], "--reason", "no need"]).exits(0);
    project.run(&["verify"]).exits(0).prints("test_sub fails when - becomes +");
    assert_eq!(project.verdicts(), ["add caught", "sub caught"]);
    project.run(&["verify"]).exits(0).prints("no misses");
    project.run(&["verify", &ids[2]]).exits(1).prints("tests still pass");
    assert_eq!(project.report()["summary"]["ignored"], 1);

    // An edit to a miss's own code does not fix it.
    project.edit(TESTS, "assert add", "add");
    project.run(&["run"]).exits(0);
    project.edit("sums.py", "a + b", "b + a");
    project.run(&["verify"]).exits(3).says("the code of 1 mutant has changed");
}

#[test]
fn ctrl_c_prints_what_is_known_and_leaves_the_last_report() {
    let project = Project::price();
    // The first mutant is missed, and the second waits.
    let command = format!("grep -q 'a / b' {PRICE} || sleep 603");
    project.run(&["run", "--test-command", CHECKS_TOTAL]).exits(1);
    let last = project.read("mutandis-out/report.json");
    let mut command =
        project.command(&["run", "--workers", "1", "--timeout-allowance", "600", "--test-command", &command]);
    let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the second trial starts", 60, || {
        project.processes().iter().any(|line| line.contains("sleep\u{0}603"))
    });
    // SAFETY: `kill` takes no pointers, and the id is that of our own child.
    unsafe { libc::kill(run.id() as i32, libc::SIGINT) };
    Ran::from(run.wait_with_output().unwrap())
        .exits(130)
        .prints("Price.kt:2 tests pass even when + becomes -")
        .prints("Stopped with 1 mutant not judged")
        .says("the next run resumes");
    assert_eq!(project.read("mutandis-out/report.json"), last);
}
