//! Mutant Kraken's settings and commands.

use serde_json::json;

use crate::kit::{CHECKS_TOTAL, PRICE, PRICE_TEXT, Project, text};

const FILE: &str = "mutantkraken.config.json";
/// Every section, with the values that its manual shows.
const EVERY_SECTION: &str = r#"{
  "logging": {"log_level": "INFO"},
  "output": {"display_end_table": false},
  "threading": {"max_threads": 30},
  "general": {"operators": ["ArithmeticReplacementOperator", "AssignmentReplacementOperator",], "timeout": null},
  "ignore": {
    "ignore_directories": ["dist", "build", "bin", ".gradle", ".idea", "gradle"],
    "ignore_files": ["^.*Test\\.[^.]*$"]
  }
}"#;

#[test]
fn every_section_takes_effect() {
    let code = "fun f(a: Int, b: Int): Boolean {\n    var c = a + b\n    c += a\n    return c > 1\n}\n";
    let project = Project::with(&[(FILE, &format!("\u{feff}{}", EVERY_SECTION.replace('\n', "\r\n")))]);
    for name in ["A.kt", "Tested.kt", "SpeedTest.kt", "bin/B.kt", "binary/C.kt", "deep/dist/D.kt"] {
        project.write(&format!("src/main/kotlin/{name}"), code);
    }
    let files = ["A.kt", "Tested.kt", "binary/C.kt"].map(|name| format!("src/main/kotlin/{name}"));
    assert_eq!(project.distinct("file", &[]), files);
    assert_eq!(project.distinct("operator", &[]), ["arithmetic", "assignment"]);
    let cores = std::thread::available_parallelism().unwrap().get();
    assert_eq!(project.settings(&[])["workers"], cores.min(30));

    let printed = || project.run(&["mutate", "--test-command", "true", "--only", "*.kt"]).exits(1).stdout;
    assert!(!printed().contains("Score  "), "{}", printed());
    project.edit(FILE, r#""display_end_table": false"#, r#""disable_end_table": true"#);
    assert_eq!(project.settings(&[])["no-table"], false);
    project.run(&["clean"]).exits(0);
    assert!(!project.root.join("mutandis-out").exists());
}

#[test]
fn our_file_wins_and_a_missing_section_leaves_the_others() {
    let project = Project::with(&[
        (FILE, r#"{"general": {"timeout": 9, "operators": ["LogicalReplacementOperator"]}, "threding": {}}"#),
        ("mutandis.toml", "operators = ['arithmetic']"),
    ]);
    let settings = project.settings(&[]);
    assert_eq!((&settings["operators"], &settings["time-limit"]), (&json!(["arithmetic"]), &json!(9.0)));
    assert_eq!(
        settings["origins"],
        json!({ "format": "a flag", "operators": "mutandis.toml", "time-limit": FILE })
    );
    project.run(&["config"]).says("`threding` is not used: did you mean `threading`?");
}

#[test]
fn a_mistake_is_named_with_its_file_and_line() {
    let with = |old, new| Project::with(&[(FILE, &EVERY_SECTION.replace(old, new))]).run(&["list"]).exits(2);
    with("AssignmentReplacement", "AssignmentReplacment")
        .says("mutantkraken.config.json: line 5")
        .says("did you mean `AssignmentReplacementOperator`?");
    with(r"^.*Test\\.", r"^(.*Test\\.").says("mutantkraken.config.json: line 8");
    with("30}", "30").says("mutantkraken.config.json: line");
    with("30", "\"many\"").says("line 4: `threading.max_threads`");
    with("INFO", "INFOS").says("line 2").says("did you mean `info`?");
}

#[test]
fn each_mutated_file_can_be_written_out() {
    let project = Project::price();
    let listed = project.listed(&["--write-files", "--operators", "arithmetic"]);
    let written =
        |at: usize| project.read(&format!("mutandis-out/mutants/{}/{PRICE}", text(&listed[at], "id")));
    assert_eq!([written(0), written(1)], [PRICE_TEXT.replace('+', "-"), PRICE_TEXT.replace('/', "*")]);
    project.run(&["clean"]).exits(0);
    assert!(!project.root.join("mutandis-out").exists());
}

#[test]
fn a_run_that_reaches_its_timeout_is_partial_and_does_not_pass() {
    let project = Project::price();
    project.write(FILE, r#"{"general": {"timeout": 4, "operators": ["ArithmeticReplacementOperator"]}}"#);
    let hangs_on_half = format!("{CHECKS_TOTAL} && (grep -q 'a / b' {PRICE} || sleep 60)");
    project.run(&["mutate", "--test-command", &hangs_on_half, "--threshold", "0"]).exits(3).prints("partial");
    assert_eq!(project.verdicts(), ["Price.total caught"]);
    let run = &project.report()["run"];
    assert_eq!([&run["partial"], &run["passed"], &run["unjudged"]], [&json!(true), &json!(false), &json!(1)]);
    assert_eq!(project.processes(), [""; 0]);
}
