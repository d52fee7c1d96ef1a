//! The fast engine on each kind of build and test framework.

use mutandis_core::Operator;

use crate::kit::{Project, maven_turn};

#[test]
fn the_example_shows_its_untested_boundaries() {
    let project = Project::copy_of("examples/kotlin");
    let before = project.files();
    project.run(&["run"]).exits(0).prints("Pricing.kt:5 tests pass even when >= becomes > in shipping()");
    project.assert_fast();
    assert_eq!((project.files(), project.processes(), project.copies_left()), (before, Vec::new(), 0));
}

#[test]
fn gradle_modules_are_judged_with_their_own_frameworks_and_settings() {
    let project = Project::copy_of("testdata/kotlin/gradle-modules");
    project.run(&["run", "--operators", "arithmetic,call-removal"]).exits(1);
    project.assert_fast();
    let expected = [
        "Rates.standard caught",
        "callsJava caught",
        "parameterised caught",
        "inlined caught",
        "mocked caught",
        "suspending caught",
        "onlyInExcludedTests uncovered",
        "unchecked missed",
        "specified caught",
        "specifiedLoosely missed",
        "common caught",
        "platform caught",
        "provided caught",
    ];
    assert_eq!(project.verdicts(), expected);
    assert_eq!(project.report()["mutants"][8]["caught_by"], "SpecifiedSpec > numbers > double");
}

#[test]
fn maven_modules_saved_on_windows_are_judged_with_their_own_frameworks_and_settings() {
    let _turn = maven_turn();
    let project = Project::copy_of("testdata/kotlin/maven-modules");
    let core = "core/src/main/kotlin/core/Core.kt";
    project.write(core, format!("\u{feff}{}", project.read(core).replace('\n', "\r\n")));
    project.run(&["run", "--operators", "arithmetic"]).exits(0);
    project.assert_fast();
    let expected = [
        "parameterised caught",
        "hidden caught",
        "checkedElsewhere caught",
        "unchecked missed",
        "doesNotCompile unviable",
        "doubled caught",
    ];
    assert_eq!(project.verdicts(), expected);
}

#[test]
fn every_operator_is_woven_and_changes_the_program() {
    let _turn = maven_turn();
    let project = Project::copy_of("testdata/kotlin/every-operator");
    project.run(&["run", "--threshold", "100"]).exits(0);
    project.assert_fast();
    assert_eq!(project.read("mutandis-out/logs/weave.log"), "");
    let report = project.report();
    for operator in Operator::ALL.iter().filter(|&&operator| operator <= Operator::ReturnValue) {
        assert!(
            report["mutants"].as_array().unwrap().iter().any(|mutant| mutant["operator"] == operator.name()),
            "{operator:?}"
        );
    }
}

#[test]
fn the_reference_engine_reads_mavens_results() {
    let _turn = maven_turn();
    let project = Project::one_maven_module();
    let source = "testng/src/main/kotlin/Doubled.kt";
    project.write(
        source,
        project.read(source) + "fun joined(texts: List<String>): String = texts[0] + texts[1]\n",
    );
    project.run(&["run", "testng", "--operators", "arithmetic", "--engine", "reference"]).exits(0);
    assert_eq!(project.verdicts(), ["doubled caught", "joined unviable"]);
}
