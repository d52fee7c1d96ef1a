//! Projects and machines that Mutandis cannot work with.

use std::fs;

use crate::kit::{PRICE, PRICE_TEXT, Project, maven_turn};

#[test]
fn a_folder_without_mutants_or_without_a_build_says_so() {
    Project::with(&[]).run(&["run"]).exits(3).says("there are no mutants to try");
    Project::price()
        .run(&["run"])
        .exits(2)
        .says("there is no Gradle or Maven build here")
        .says("--test-command");
}

#[test]
fn a_missing_jdk_or_build_tool_is_named() {
    let mut project = Project::with(&[(PRICE, PRICE_TEXT), ("pom.xml", "")]);
    project.environment = vec![("PATH", "/nowhere".into()), ("JAVA_HOME", String::new())];
    project.run(&["run"]).exits(2).says("there is no `java` on PATH").says("install a JDK");

    project.environment[1].1 = project.root.display().to_string();
    project.run(&["run"]).exits(2).says("which holds no JDK");

    project.write("bin/java", "");
    project.run(&["run"]).exits(2).says("there is no `mvn` on PATH").says("install Maven");
    project.write("build.gradle", "");
    project.run(&["run"]).exits(2).says("there is no `gradle` on PATH").says("install Gradle");
}

#[test]
fn a_wrapper_is_preferred_even_as_windows_checks_it_out() {
    let project = Project::with(&[
        (PRICE, PRICE_TEXT),
        ("build.gradle", ""),
        ("gradlew", "#!/bin/sh\r\necho the wrapper ran\r\nexit 1\r\n"),
    ]);
    project.run(&["run"]).exits(3).says("the build fails before any mutation").says("the wrapper ran");
}

#[test]
fn a_failing_command_stops_the_run_with_its_own_output() {
    let project = Project::price();
    project
        .run(&["run", "--test-command", "echo expected 3; false"])
        .exits(3)
        .says("the tests fail before any mutation")
        .says("expected 3");
    assert_eq!(project.read("mutandis-out/logs/baseline.log"), "expected 3\n");
}

#[test]
fn an_empty_suite_stops_the_run() {
    let _turn = maven_turn();
    let project = Project::one_maven_module();
    fs::remove_dir_all(project.root.join("testng/src/test")).unwrap();
    project.run(&["run", "testng"]).exits(3).says("runs no tests");
}
