//! Whole runs on Java projects.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::kit::{Project, maven_turn, text};

#[test]
fn the_example_shows_its_untested_boundaries() {
    let _turn = maven_turn();
    let project = Project::copy_of("examples/java");
    let before = project.files();
    project.run(&["run"]).exits(0).prints("Cart.java:28 tests pass even when >= becomes > in shipping()");
    project.assert_fast();
    assert_eq!((project.files(), project.processes(), project.copies_left()), (before, Vec::new(), 0));
}

#[test]
fn a_test_scores_by_what_it_asserts() {
    let _turn = maven_turn();
    let project = Project::with(&[
        ("pom.xml", &Project::copy_of("examples/java").read("pom.xml")),
        (
            "src/main/java/Sum.java",
            "class Sum {\r\n\tlong add(long left, long right) { return left + right; }\r\n}",
        ),
    ]);
    let test = |body| {
        // A long chain takes much of javac's stack.
        let chain = format!("new StringBuilder(){}", ".append(1)".repeat(1000));
        let class =
            format!("class SumTest {{ @org.junit.jupiter.api.Test void adds() {{ {chain}; {body}; }} }}");
        project.write("src/test/java/SumTest.java", class);
    };
    test("new Sum().add(2, 2)");
    assert_eq!(project.run(&["run", "--format", "json"]).exits(1).json()["summary"]["score"], 0.0);
    assert_eq!(project.verdicts(), ["Sum.add missed"; 2]);

    test("org.junit.jupiter.api.Assertions.assertEquals(4, new Sum().add(2, 2))");
    project.run(&["run"]).exits(0).prints("100.0%");
    project
        .run(&["run", "--operators", "stronger"])
        .exits(1)
        .prints("tests pass even when + becomes * in add()");
    assert_eq!(project.report()["summary"]["missed"], 1);
}

#[test]
fn a_module_with_lombok_mocks_and_strict_settings_is_judged_as_maven_tests_it() {
    let _turn = maven_turn();
    let project = Project::copy_of("testdata/java/strict-maven");
    let filters = ["--exclude-tag", "slow", "--exclude-test", "ChargeCheck.named"];
    project.run(&[&["run", "--operators", "arithmetic"], &filters[..]].concat()).exits(1);
    project.assert_fast();
    let expected = [
        "Charge.taxed caught",
        "Charge.onlyInExcludedTests uncovered",
        "Charge.onlyInTaggedTests uncovered",
        "Charge.onlyInOneMethod uncovered",
        "Parcel caught",
        "Parcel caught",
        "Parcel.postage caught",
        // Only Lombok knows that these are strings.
        "Parcel.doubledLabel unviable",
        "Parcel.Tariff.perGram uncovered",
    ];
    assert_eq!(project.verdicts(), expected);
    project.run(&["audit", "--only-function", "onlyInOneMethod"]).exits(0);
}

#[test]
fn test_names_choose_what_they_do_in_gradle() {
    let project = Project::copy_of("testdata/java/gradle-filters");
    let filters = ["--only-test", "CartTest.adds*", "--only-test", "OtherTest", "--exclude-test", "Empty*"];
    project.run(&[&["run", "--operators", "arithmetic"], &filters[..]].concat()).exits(1);
    project.assert_fast();
    assert_eq!(
        project.verdicts(),
        ["Cart.outer caught", "Cart.inner caught", "Cart.other caught", "Cart.unchosen uncovered"]
    );
}

#[test]
fn code_that_maven_runs_or_reads_is_judged_by_a_build() {
    let _turn = maven_turn();
    assert_judged_by_a_build(&["build.gradle", "settings.gradle"]);
}

#[test]
fn code_that_gradle_runs_or_reads_is_judged_by_a_build() {
    assert_judged_by_a_build(&["pom.xml"]);
}

#[track_caller]
fn assert_judged_by_a_build(other_build: &[&str]) {
    let project = Project::copy_of("testdata/java/generating-build");
    other_build.iter().for_each(|file| fs::remove_file(project.root.join(file)).unwrap());
    project.run(&["run", "--operators", "arithmetic"]).exits(0);
    assert_eq!(
        project.verdicts(),
        ["Formula.area caught", "Table.main unviable", "Table.square caught", "Table.twice caught"]
    );
    let report = project.report();
    let tiers: Vec<&str> =
        report["mutants"].as_array().unwrap().iter().map(|own| text(own, "tier")).collect();
    assert_eq!(tiers, ["reference", "reference", "reference", "warm"]);
}

/// For each text, what it does as the sample, unless it does not compile.
fn transcripts(project: &Project, texts: &[String]) -> Vec<Option<String>> {
    let folder = project.beside("edits");
    let file = |number: usize| format!("p{number}/Sample.java");
    for (number, text) in texts.iter().enumerate() {
        fs::create_dir_all(folder.join(format!("p{number}"))).unwrap();
        fs::write(folder.join(file(number)), text.replace("package sample;", &format!("package p{number};")))
            .unwrap();
    }
    let javac = |numbers: &[usize]| {
        let mut javac = Command::new("javac");
        javac.args([
            "-J-XX:TieredStopAtLevel=1",
            "-encoding",
            "UTF-8",
            "-XDshould-stop.ifError=FLOW",
            "-d",
            ".",
        ]);
        javac
            .arg(project.root.join("src/main/java/driver/Driver.java"))
            .args(numbers.iter().map(|&number| file(number)));
        String::from_utf8(javac.current_dir(&folder).output().unwrap().stderr).unwrap()
    };
    let mut viable: Vec<usize> = (0..texts.len()).collect();
    loop {
        let errors = javac(&viable);
        let fails = |number: usize| {
            errors.lines().any(|line| line.starts_with(&file(number)) && line.contains("error:"))
        };
        if !viable.iter().any(|&number| fails(number)) {
            break;
        }
        viable.retain(|&number| !fails(number));
    }
    let packages = viable.iter().map(|number| format!("p{number}"));
    let printed =
        Command::new("java").arg("driver.Driver").args(packages).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8(printed.stdout).unwrap();
    let mut lines = printed.lines();
    (0..texts.len())
        .map(|number| viable.contains(&number).then(|| lines.next().unwrap().to_owned()))
        .collect()
}

#[test]
fn every_woven_mutant_does_just_what_its_edit_does() {
    let mut project = Project::copy_of("testdata/java/every-shape");
    let original = project.read("src/main/java/sample/Sample.java");
    let is_tried = |mutant: &Value| mutant.get("ignored_by").is_none();
    let mutants: Vec<Value> =
        project.listed(&["--operators", "stronger"]).into_iter().filter(is_tried).collect();
    let edited = |mutant: &Value| {
        let at = |key| mutant[key].as_u64().unwrap() as usize;
        [&original[..at("start")], text(mutant, "replacement"), &original[at("end")..]].concat()
    };
    let mut plain =
        transcripts(&project, &mutants.iter().map(edited).chain([original.clone()]).collect::<Vec<_>>());
    let expected = plain.pop().unwrap().unwrap();

    let log = project.beside("transcripts");
    fs::write(&log, "").unwrap();
    project.environment.extend([("EXPECTED", expected.clone()), ("TRANSCRIPTS", log.display().to_string())]);
    let _turn = maven_turn();
    project
        .run(&["run", "--operators", "stronger", "--threshold", "0", "--allow-write", log.to_str().unwrap()])
        .exits(0);
    project.assert_fast();
    let (log, report) = (fs::read_to_string(log).unwrap(), project.report());
    let seen: HashSet<&str> = log.lines().collect();
    let judged: Vec<&Value> =
        report["mutants"].as_array().unwrap().iter().filter(|mutant| is_tried(mutant)).collect();
    assert_eq!(judged.len(), plain.len());
    for (mutant, transcript) in judged.into_iter().zip(&plain) {
        let is_right = match (text(mutant, "verdict"), transcript) {
            ("unviable", None) => true,
            ("missed" | "uncovered", Some(own)) => *own == expected,
            ("caught", Some(own)) => *own != expected && seen.contains(own.as_str()),
            _ => false,
        };
        assert!(is_right, "{mutant} {transcript:?}");
    }
    let unwoven = project.read("mutandis-out/logs/weave.log");
    assert!(unwoven.lines().count() * 15 < mutants.len(), "{unwoven}");
}

#[test]
fn a_junit_3_suite_with_a_shared_fixture_stays_on_the_fast_engine() {
    let _turn = maven_turn();
    let project = Project::copy_of("examples/java");
    std::fs::remove_dir_all(project.root.join("src")).unwrap();
    project.edit(
        "pom.xml",
        "org.junit.jupiter</groupId><artifactId>junit-jupiter",
        "junit</groupId><artifactId>junit",
    );
    project.edit("pom.xml", "5.14.5", "3.8.2");
    let methods = ["add", "early", "loose", "made"]
        .map(|name| format!("static int {name}(int a) {{ return a + 1; }}\n"));
    project.write("src/main/java/Sums.java", format!("class Sums {{\n{}}}", methods.concat()));
    let test = "import junit.framework.*;\npublic class SumsTest extends TestCase {\n  static int two;\n\
                public static Test suite() {\n    return new junit.extensions.TestSetup(new TestSuite(SumsTest.class)) {\n\
                protected void setUp() { two = Sums.early(1); }\n    };\n  }\n\
                public void testAdd() { Sums.loose(1); assertEquals(3, Sums.add(2)); }\n\
                public void testEarly() { assertEquals(2, two); }\n}\n";
    project.write("src/test/java/SumsTest.java", test);
    // The first of these makes its instance just after the other's test has run.
    for (name, check) in [("Checking", "assertEquals(2, two);"), ("Idle", "")] {
        let made = if check.is_empty() { "2" } else { "Sums.made(1)" };
        let class = format!("public class {name}Test extends junit.framework.TestCase");
        let test = format!("{class} {{ int two = {made}; public void testIt() {{ {check} }} }}");
        project.write(&format!("src/test/java/{name}Test.java"), test);
    }
    project.edit(
        "pom.xml",
        "3.5.4</version>",
        "3.5.4</version><configuration><runOrder>reversealphabetical</runOrder></configuration>",
    );
    project.run(&["run", "--operators", "arithmetic", "--threshold", "100"]).exits(1);
    assert_eq!(
        project.verdicts(),
        ["Sums.add caught", "Sums.early caught", "Sums.loose missed", "Sums.made caught"]
    );
    assert_eq!(project.report()["mutants"][1]["caught_by"], "SumsTest > testEarly");
    project.assert_fast();
}
