//! `mutandis.toml`, `config` and `clean`.

use crate::kit::{CHECKS_TOTAL, Project};

#[test]
fn flags_win_over_the_file_and_the_file_over_the_defaults() {
    let project = Project::with(&[("mutandis.toml", "\u{feff}threshold = 50\r\nworkers = 7\r\n")]);
    project
        .run(&["config", "--workers", "3"])
        .exits(0)
        .prints("threshold = 50.0")
        .prints("workers = 3")
        .prints("engine = \"fast\"");
}

#[test]
fn the_printed_settings_can_be_saved_as_the_file() {
    let project = Project::price();
    let printed = project.run(&["config", "--only", "a/**", "--test-command", "echo \"hi\""]).exits(0).stdout;
    project.write("mutandis.toml", &printed);
    assert_eq!(project.run(&["config"]).exits(0).stdout, printed);
}

#[test]
fn settings_can_live_in_pyproject() {
    Project::with(&[("pyproject.toml", "[tool.mutandis]\nthreshold = 12\n")])
        .run(&["config"])
        .exits(0)
        .prints("threshold = 12.0");
}

#[test]
fn a_mistyped_key_value_or_flag_is_named_with_the_next_step() {
    let with = |text| Project::with(&[("mutandis.toml", text)]).run(&["run"]).exits(2);
    with("treshold = 1").says("unknown key `treshold`").says("did you mean `threshold`?");
    with("engine = \"slow\"").says("expected `fast` or `reference`").says("`engine`");
    with("threshold = 120").says("from 0 to 100");
    with("threshold = ").says("line 1");
    Project::price().run(&["run", "--treshold", "1"]).exits(2).says("--threshold");
    Project::price().run(&["run", "--only", "a["]).exits(2).says("`a[` is not a valid glob");
    Project::price().run(&["run", "nowhere"]).exits(2).says("cannot open nowhere");
}

#[test]
fn clean_removes_our_output_and_nothing_of_the_users() {
    let project = Project::price();
    project.write("docs/notes.md", "mine");
    project.write("report.json", "mine");
    let before = project.files();
    for folder in ["mutandis-out", "docs"] {
        project.run(&["run", "--test-command", CHECKS_TOTAL, "--output", folder]).exits(1);
        assert!(project.root.join(folder).join("report.json").exists());
        assert_eq!(project.root.join(folder).join(".gitignore").exists(), folder != "docs");
        project.run(&["clean", "--output", folder]).exits(0);
    }
    project.run(&["clean", "--output", "."]).exits(0);
    assert!(!project.root.join("mutandis-out").exists());
    assert_eq!(project.files(), before);
}
