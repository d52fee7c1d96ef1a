//! What Mutandis writes: never over the user's files, never lost without a word, and as other tools expect it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::kit::{CHECKS_TOTAL, PRICE, Project, Ran, text};

const EXPORTS: &str = "--report=html,stryker,pit-xml,sarif,gitlab,markdown,csv,badge";
const RECORD: &str = "mutandis-reports.txt";

fn run(project: &Project, more: &[&str]) -> Ran {
    project.run(&[&["run", "--threshold=0", "--test-command", CHECKS_TOTAL], more].concat())
}

#[test]
fn no_report_replaces_a_file_of_the_users_and_the_refusal_comes_before_any_test() {
    let cases = [
        ("site/index.html", "--html=site"),
        ("package.json", "--json=package.json"),
        ("out/report.md", "--output=out"),
        ("out/report.json", "--output=out"),
        ("out/verdicts.sqlite", "--output=out"),
        ("out/mutandis-history.jsonl", "--output=out"),
        ("out/mutandis-sources.json", "--output=out"),
        ("out/mutandis-reports.txt", "--output=out"),
    ];
    for (path, option) in cases {
        let project = Project::price();
        project.write(path, "mine");
        let ran = run(&project, &[EXPORTS, option]).exits(2).says(path).says("Mutandis did not write it");
        assert!(!ran.stderr.contains("trying"), "{}", ran.stderr);
        project.run(&["clean", option]).exits(0);
        assert_eq!(project.read(path), "mine");
    }
}

#[test]
fn logs_go_beside_the_users_files_of_the_same_names() {
    let project = Project::sums();
    for name in ["logs/trials.tsv", "logs/baseline.log", "logs/weave.log", "mutandis.lock", "mutants/notes"] {
        project.write(&format!("out/{name}"), "mine");
    }
    let before = project.files();
    project.run(&["run", "--output=out"]).exits(0);
    assert!(project.read("out/logs/trials.1.tsv").contains("\twarm check\tfailed\t"));
    for _ in 0..2 {
        project
            .run(&["run", "--output=out", "--test-command", "echo no; false"])
            .exits(3)
            .says("baseline.1.log");
    }
    project.run(&["list", "--write-files", "--output=out"]).exits(2).says("Mutandis did not make it");
    project.run(&["clean", "--output=out"]).exits(0);
    assert_eq!(project.files(), before);
}

#[test]
fn a_file_stops_being_ours_when_the_user_changes_it() {
    let project = Project::price();
    run(&project, &[EXPORTS]).exits(0);
    let id = text(&project.listed(&["--write-files"])[0], "id").to_owned();
    let changed = ["report.md".into(), "report.html".into(), format!("mutants/{id}/{PRICE}")];
    let changed = changed.map(|name| format!("mutandis-out/{name}"));
    changed.iter().for_each(|path| project.write(path, "mine"));
    project.run(&["report", "--report=markdown"]).exits(2).says("report.md is there already");
    project.run(&["list", "--write-files"]).exits(2).says("Price.kt is there already");
    run(&project, &[]).exits(2).says("report.html is there already");

    project.write("mutandis-out/report.json", "damaged");
    run(&project, &["--report=csv"]).exits(0).says("so it is now");
    // The second one finds the folder as the first one left it.
    for _ in 0..2 {
        project.run(&["clean"]).exits(0);
    }
    assert!(changed.iter().all(|path| project.read(path) == "mine"));
    assert_eq!(project.read("mutandis-out/report.json.kept"), "damaged");
    assert!(!project.root.join("mutandis-out/report.csv").exists());
}

#[test]
fn another_programs_database_and_the_users_links_are_left_alone() {
    let project = Project::price();
    run(&project, &["--json=scores.json"]).exits(0);
    project.write("notes", "mine");
    for (link, target) in [("to-ours", "scores.json"), ("to-mine", "notes"), ("to-nothing", "absent")] {
        symlink(target, project.root.join(link)).unwrap();
        run(&project, &["--json", link]).exits(if link == "to-ours" { 0 } else { 2 });
        assert!(project.root.join(link).is_symlink());
    }
    assert_eq!(project.read("notes"), "mine");

    let store = project.root.join("mutandis-out/verdicts.sqlite");
    fs::remove_file(&store).unwrap();
    let create =
        "import sqlite3; sqlite3.connect('mutandis-out/verdicts.sqlite').execute('CREATE TABLE notes (a)')";
    project.shell(&format!("python3 -c \"{create}\"")).exits(0);
    let before = fs::read(&store).unwrap();
    run(&project, &[]).exits(2).says("verdicts.sqlite is there already");
    project.run(&["clean"]).exits(0);
    assert!(fs::read(&store).unwrap() == before);
}

/// Such folders have no hashes: one that Mutandis made has no record at all, and any other a list of names.
#[test]
fn folders_of_the_last_release_need_no_manual_step() {
    let project = Project::price();
    project.write("shared/notes", "mine");
    let before = project.files();
    let options = |output| ["--report=html,csv", "--html=site", "--json=scores.json", "--output", output];
    for output in ["made", "shared"] {
        run(&project, &options(output)).exits(0);
    }
    project.listed(&["--write-files", "--output=made"]);
    project.write("made/logs/weave.log", "why");
    project.write(&format!("shared/{RECORD}"), "report.html\nreport.csv\nreport.json\n");
    for folder in ["made", "made/mutants"] {
        fs::remove_file(project.root.join(folder).join(RECORD)).unwrap();
    }
    for output in ["made", "shared"] {
        run(&project, &options(output)).exits(0);
        project.run(&["clean", "--output", output]).exits(0);
    }
    project.shell("rm scores.json site/index.html").exits(0);
    assert_eq!(project.files(), before);
}

#[test]
fn lost_output_is_an_error_and_a_reader_that_has_gone_is_none() {
    let project = Project::price();
    project.write("mutandis.toml", format!("threshold = 0\ntest-command = \"{CHECKS_TOTAL}\"\n"));
    let show = format!("show {}", text(&project.listed(&[])[0], "id"));
    let commands = ["run", "run --format json", "run --format jsonl", "report", "list", &show, "config"];
    let commands = commands.into_iter().chain(["schema report", "man", "completions zsh", "--help", "clean"]);
    let tools = ["mut-list --version", "mut-gen --help", "mut-run --help"].map(String::from);
    for command in commands.map(|command| format!("mutandis {command}")).chain(tools) {
        project.shell(&format!("{command} > /dev/full")).exits(3).says("cannot write to standard output");
    }
    project.shell("mutandis list 1< mutandis.toml").exits(3).says("cannot write to standard output");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut list = project.command(&["list"]);
    assert!(list.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
}

#[test]
fn pit_counts_all_but_survivors_as_detected() {
    let project = Project::with(&[(PRICE, "fun f(a: Int) = listOf(a + a, a / a, a % a, a * a)\n")]);
    let has = |code: &str| format!("grep -qF '{code},' {PRICE}");
    let (build, test) = (has("a + a"), format!("{} || exit 127; {}", has("a / a"), has("a % a")));
    let options =
        ["--operators=arithmetic", "--report=pit-xml", "--build-command", &build, "--test-command", &test];
    project.run(&[&["run"], &options[..]].concat()).exits(3);
    let xml = project.read("mutandis-out/mutations.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let mutations = document.root_element().children().filter(|node| node.is_element());
    let found: Vec<_> =
        mutations.map(|node| ["status", "detected"].map(|name| node.attribute(name).unwrap())).collect();
    assert_eq!(
        found,
        [["NON_VIABLE", "true"], ["RUN_ERROR", "true"], ["KILLED", "true"], ["SURVIVED", "false"]]
    );
}

#[test]
fn github_tells_two_mutants_on_one_line_apart_and_follows_them_to_another_line() {
    let project = Project::with(&[]);
    let identities = |text: &str| {
        project.write(PRICE, text);
        project.run(&["run", "--operators=arithmetic", "--report=sarif", "--test-command=true"]).exits(1);
        let sarif: Value = serde_json::from_str(&project.read("mutandis-out/report.sarif")).unwrap();
        let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
        let hash = |result: &Value| {
            crate::kit::text(&result["partialFingerprints"], "primaryLocationLineHash").to_owned()
        };
        results.map(hash).collect::<BTreeSet<_>>()
    };
    let before = identities("fun f(a: Int) = a + a + a\n");
    assert_eq!(before.len(), 2);
    assert_eq!(identities("\n\nfun f(a: Int) = a + a + a // moved\n"), before);
}
