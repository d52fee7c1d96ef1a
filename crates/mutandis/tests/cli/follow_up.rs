//! What outlasts a run: ignores, history, and the ids that other commands take.

use std::process::Stdio;

use serde_json::json;

use crate::kit::{CHECKS_TOTAL, PRICE, PRICE_TEXT, Project, Ran, text};

const IGNORES: &str = ".mutandis/ignores.toml";

fn run(project: &Project, options: &[&str]) -> Ran {
    project.run(&[&["run", "--test-command", CHECKS_TOTAL], options].concat())
}

#[test]
fn an_ignored_mutant_stays_in_the_report_until_it_is_gone() {
    let project = Project::price();
    let ids = project.ids_of(&["Price.half / becomes *", "Price.total + becomes *"], &[]);
    project.run(&["ignore", &ids[0]]).exits(2).says("--reason");
    project.run(&["ignore", &ids[0], "--reason", " "]).exits(2).says("the reason is empty");
    let reason = "it's \"fine\"\n[[ignore]] é";
    ids.iter()
        .for_each(|id| drop(project.run(&["ignore", &id[..9], "--reason", reason]).exits(0).prints(IGNORES)));

    run(&project, &[]).exits(0).prints("1 ignored");
    let report = project.report();
    assert_eq!([&report["mutants"][1]["verdict"], &report["mutants"][1]["reason"]], ["ignored", reason]);
    // The second is of a stronger operator, and the first is out of scope, but both still exist.
    assert_eq!(
        run(&project, &["--only-function", "total", "--format", "json"]).json()["stale_ignores"],
        json!([])
    );
    project.write(PRICE, PRICE_TEXT.replace("a / b", "b / a"));
    run(&project, &[]).exits(1).prints(&format!("remove it from {IGNORES}: {}, {PRICE}", ids[0]));
}

#[test]
fn the_users_edits_to_the_ignores_are_kept_and_their_mistakes_are_named() {
    let project = Project::price();
    let ids = project.ids_of(&["Price.half / becomes *", "Price.total + becomes -"], &[]);
    let saved =
        format!("\u{feff}# é\r\n[[ignore]]\r\n\tid = '{}' # short\r\nreason = 'old' # why", &ids[0][..8]);
    project.write(IGNORES, &saved);
    ids.iter().for_each(|id| drop(project.run(&["ignore", id, "--reason", "new"]).exits(0)));
    let now = project.read(IGNORES);
    assert!(
        now.starts_with(&saved.replace("'old'", "\"new\"")) && !now.replace("\r\n", "").contains('\n'),
        "{now}"
    );
    assert!(project.listed(&[]).iter().all(|mutant| mutant["reason"] == "new"));

    let entry = format!("[[ignore]]\nid = '{}'\n", ids[0]);
    let faults = [
        ("<<<<<<< HEAD", ":3: "),
        ("", ":1: missing field `reason`"),
        ("reason = ''", ":3: the reason is empty"),
        ("raeson = 'a'", ":3: unknown field"),
    ];
    for (line, message) in faults {
        project.write(IGNORES, format!("{entry}{line}"));
        project.run(&["ignore", &ids[1], "--reason", "new"]).exits(2).says(&format!("ignores.toml{message}"));
        run(&project, &[]).exits(2).says(message);
        assert_eq!(project.read(IGNORES), format!("{entry}{line}"));
    }
}

#[test]
fn ignores_that_are_made_at_once_are_all_kept() {
    let project = Project::with(&[(PRICE, &format!("fun f(a: Int) = a{}\n", " + a".repeat(16)))]);
    let start = |mutant: &serde_json::Value| {
        project
            .command(&["ignore", text(mutant, "id"), "--reason", "r"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let all: Vec<_> = project.listed(&[]).iter().map(start).collect();
    assert!(all.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(project.listed(&[]).iter().filter(|mutant| mutant["reason"] == "r").count(), 16);
}

#[test]
fn a_run_is_compared_with_the_last_that_had_its_settings() {
    let project = Project::price();
    assert!(!run(&project, &[]).stdout.contains("comparable"));
    assert!(!run(&project, &["--only-function", "total"]).stdout.contains("comparable"));
    run(&project, &["--threshold", "10"])
        .prints("The same as 50.0% in the last comparable run; the code has not changed since.");

    let history = project.read("mutandis-out/mutandis-history.jsonl") + "{\"torn";
    project.write("mutandis-out/mutandis-history.jsonl", &history);
    project.write(PRICE, format!("{PRICE_TEXT}fun less(a: Int) = a - a\n"));
    run(&project, &[])
        .prints("Down 16.7 points from 50.0% in the last comparable run; the code has changed since.");
    project.write(PRICE, PRICE_TEXT);
    assert_eq!(run(&project, &["--format", "json"]).json()["previous"]["change"], 16.7);
    assert!(project.read("mutandis-out/mutandis-history.jsonl").starts_with(&history));
}

#[test]
fn an_id_that_is_mistyped_ambiguous_or_outdated_says_what_is_near() {
    let project = Project::price();
    run(&project, &[]).exits(1);
    let id = project.id_of("Price.half / becomes *", &[]);
    project.run(&["verify", &format!("m{}", &id[2..9])]).exits(2).says("no mutant has the id").says(&id);
    project.run(&["explain", "m"]).exits(2).says("2 mutants have an id that starts with `m`").says(&id);

    project.write(PRICE, format!("\n{PRICE_TEXT}"));
    project.run(&["verify", &id[..8]]).exits(1).prints("Price.kt:4 tests still pass");
    project.run(&["explain", &id]).exits(0).prints("cannot look for one: your own commands");
    project.write(PRICE, PRICE_TEXT.replace("a / b", "b / a"));
    let new = project.id_of("Price.half / becomes *", &[]);
    project
        .run(&["ignore", &id[..8], "--reason", "r"])
        .exits(2)
        .says("has changed since the last run")
        .says(&new);
}
