//! `--shard` and `merge`.

use serde_json::Value;

use crate::kit::{CHECKS_TOTAL, PRICE, Project};

fn shard(project: &Project, part: &str, output: &str, more: &[&str]) {
    let arguments =
        [&["run", "--test-command", CHECKS_TOTAL, "--shard", part, "--output", output], more].concat();
    project.run(&arguments).exits(0).prints(&format!("Shard {part}: "));
}

fn timeless(mut report: Value) -> Value {
    for field in ["seconds", "test_seconds", "inputs"] {
        report["run"][field].take();
    }
    report
}

#[test]
fn merged_shards_give_the_report_of_a_single_run() {
    let project = Project::price();
    project.write("src/main/kotlin/Broken.kt", [0xff]);
    project.write("src/main/kotlin/Tax.kt", "fun tax(a: Int) = a * 2 // nomut\nfun free(a: Int) = a > 0\n");
    project.run(&["run", "--test-command", CHECKS_TOTAL, "--no-cache"]).exits(1);
    let single = timeless(project.report());
    project.run(&["clean"]).exits(0);

    // Some of these have no mutant at all.
    let parts = Vec::from_iter((1..=12).rev().map(|number| format!("out/{number}")));
    for output in &parts {
        shard(&project, &format!("{}/12", &output[4..]), output, &[]);
        project.write(&format!("slurm-{}.out", &output[4..]), "a log");
    }
    let merge = [&["merge"], &parts.iter().map(String::as_str).collect::<Vec<_>>()[..]].concat();
    project.run(&merge).exits(1).prints("is below the threshold of 80%");
    assert_eq!(timeless(project.report()), single);
    project.run(&[&merge[..], &["--threshold", "1"]].concat()).exits(0);
}

#[test]
fn missing_repeated_and_mismatched_shards_are_refused() {
    let project = Project::price();
    shard(&project, "1/2", "a", &[]);
    shard(&project, "2/3", "thirds", &[]);
    shard(&project, "2/2", "literal", &["--operators", "arithmetic"]);
    project.write("src/test/kotlin/PriceTest.kt", "class PriceTest");
    shard(&project, "2/2", "tested", &[]);
    project.run(&["run", "--test-command", CHECKS_TOTAL, "--output", "whole"]).exits(1);

    let refused = |reports: &[&str], cause| project.run(&[&["merge"], reports].concat()).exits(2).says(cause);
    refused(&["a"], "missing: 2/2");
    refused(&["a", "a/report.json"], "shard 1/2 is repeated");
    refused(&["a", "thirds"], "they are shards 1/2 and 2/3");
    refused(&["a", "literal"], "settings");
    refused(&["a", "tested"], "do not match in their files");
    refused(&["a", "whole"], "is not the report of a shard");
    refused(&["a", PRICE], "cannot read a run from");
    assert!(!project.root.join("mutandis-out").exists());
    project.run(&["run", "--shard", "0/2"]).exits(2).says("K from 1 to N");
}
