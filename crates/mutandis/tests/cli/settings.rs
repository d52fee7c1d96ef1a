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
    assert!(printed.contains("# from a flag") && printed.contains("# default"), "{printed}");
    let values = |text: &str| text.parse::<toml::Table>().unwrap();
    assert_eq!(values(&project.run(&["config"]).exits(0).stdout), values(&printed));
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
    project.run(&["run", "--output", "."]).exits(2).says("Mutandis did not write it");
    project.run(&["clean", "--output", "."]).exits(0);
    assert!(!project.root.join("mutandis-out").exists());
    assert_eq!(project.files(), before);
}

#[test]
fn setup_writes_a_commented_file_and_never_replaces_one() {
    let project = Project::copy_of("examples/java");
    std::fs::remove_file(project.root.join("mutandis.toml")).unwrap();
    project.run(&["config", "--setup", "--threshold", "60"]).exits(0);
    let written = project.read("mutandis.toml");
    for part in ["# Detected: Java", "\nthreshold = 60.0", "\n# engine = \"fast\""] {
        assert!(written.contains(part), "no `{part}` in {written}");
    }
    assert_eq!(
        project.settings(&[])["origins"],
        serde_json::json!({ "format": "a flag", "threshold": "mutandis.toml" })
    );
    project.run(&["config", "--setup"]).exits(2).says("is already there");
    assert_eq!(project.read("mutandis.toml"), written);
}

#[test]
fn completions_and_the_man_page_know_every_command() {
    let project = Project::with(&[]);
    let line = "bash -c 'source <(mutandis completions bash); COMP_WORDS=(mutandis run --thr); COMP_CWORD=2; \
                _mutandis mutandis --thr run; echo $COMPREPLY'";
    project.shell(line).exits(0).prints("--threshold");
    project.run(&["completions", "zsh"]).exits(0).prints("#compdef mutandis");
    project.run(&["man"]).exits(0).prints(".TH mutandis 1").prints("explain").prints(r"\-\-threshold");
}
