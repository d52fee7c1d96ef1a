//! One trap for each way in which a fast verdict could be wrong. Both engines must avoid them all.

use std::net::TcpListener;

use crate::kit::{Project, whole_machine};

const EXPECTED: &[&str] = &[
    "LoadTime caught",
    "cached caught",
    "inFixture caught",
    "changesState caught",
    "changesLibraryState caught",
    "needsSmartCast caught",
    "doesNotCompile unviable",
    "main caught",
    "inThread caught",
    "copiedIntoTests caught",
    // The two constants, which are at top level.
    "caught",
    "caught",
    "poisons caught",
    "afterPoison missed",
    "needsPredecessor missed",
    "behindPort missed",
    "behindSamePort missed",
    "endless timeout",
    "onlySlower missed",
    "testedOnce caught",
    "testedFlakily missed",
    "exits caught",
    "exhaustsMemory caught",
];

fn run(engine: &str, never_run: &str) -> Project {
    let _machine = whole_machine();
    let mut project = Project::copy_of("testdata/kotlin/traps");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    project.environment =
        vec![("TRAPS_PORT", port.to_string()), ("TRAPS_COIN", project.beside("coin").display().to_string())];
    project
        .run(&["run", "--engine", engine])
        .exits(1)
        .prints("Flaky, so it catches nothing: traps.TrapsTest > flaky");
    assert_eq!(project.verdicts(), [EXPECTED, &[never_run]].concat());
    assert_eq!(project.report()["flaky_tests"].as_array().unwrap().len(), 1);
    assert_eq!(project.processes(), [""; 0]);
    project
}

#[test]
fn the_fast_engine_avoids_every_trap() {
    run("fast", "neverRun uncovered").assert_fast();
}

#[test]
fn the_reference_engine_gives_the_same_verdicts() {
    run("reference", "neverRun missed");
}
