//! The fast engine's suite is the one that Gradle or Surefire really runs.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::kit::{Project, maven_turn, text};

/// A test's class and method, without its parameters.
fn bare_name(class: &str, test: &str) -> String {
    format!("{class} > {}", test.split(['(', '[']).next().unwrap())
}

/// The tests that a plain run of `command` lists in its XML reports, and does not skip.
fn reported_tests(project: &Project, command: &[&str]) -> BTreeSet<String> {
    let ran = Command::new(command[0]).args(&command[1..]).current_dir(&project.root).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    let mut tests = BTreeSet::new();
    for (path, bytes) in project.files() {
        if path.contains("/TEST-") && path.ends_with(".xml") {
            let report = String::from_utf8(bytes).unwrap();
            let report = roxmltree::Document::parse(&report).unwrap();
            let cases = report.descendants().filter(|node| node.has_tag_name("testcase"));
            for case in cases.filter(|case| !case.children().any(|child| child.has_tag_name("skipped"))) {
                tests
                    .insert(bare_name(case.attribute("classname").unwrap(), case.attribute("name").unwrap()));
            }
        }
    }
    tests
}

/// In the fixture, each test alone checks one function. So our tests are those that catch a mutant.
#[track_caller]
fn assert_runs_the_reported_tests(other_build: &[&str], command: &[&str], count: usize) {
    let project = Project::copy_of("testdata/java/runners");
    other_build.iter().for_each(|file| fs::remove_file(project.root.join(file)).unwrap());
    project.run(&["run", "--operators", "arithmetic", "--threshold", "0"]).exits(0);
    project.assert_fast();
    let report = project.report();
    assert_eq!(report["flaky_tests"].as_array().map_or(0, Vec::len), 0, "{report}");
    let reached =
        report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["verdict"] != "uncovered");
    let ours: BTreeSet<String> = reached
        .map(|mutant| {
            assert_eq!(mutant["verdict"], "caught", "{mutant}");
            let (class, test) = text(mutant, "caught_by").split_once(" > ").unwrap();
            bare_name(class, test)
        })
        .collect();
    assert_eq!(ours, reported_tests(&project, command));
    assert_eq!(ours.len(), count, "{ours:?}");
}

#[test]
fn our_tests_are_those_of_gradles_reports_for_junit_4_the_platform_and_testng() {
    assert_runs_the_reported_tests(&["pom.xml"], &["gradle", "--no-daemon", "test"], 10);
}

#[test]
fn our_tests_are_those_of_surefires_reports_for_junit_4_the_platform_and_testng() {
    let _turn = maven_turn();
    assert_runs_the_reported_tests(
        &["build.gradle", "settings.gradle"],
        &["mvn", "--batch-mode", "test"],
        13,
    );
}

/// `function verdict` for each mutant that the reference engine has judged.
fn referred(project: &Project) -> Vec<String> {
    let report = project.report();
    assert_eq!(report["run"]["engine"], "fast", "{}", report["run"]);
    assert_eq!(report["flaky_tests"].as_array().map_or(0, Vec::len), 0, "{report}");
    let mutants = report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["tier"] == "reference");
    mutants.map(|mutant| format!("{} {}", text(mutant, "function"), text(mutant, "verdict"))).collect()
}

#[test]
fn a_test_that_reads_a_source_sees_the_edit_and_one_that_replaces_its_world_stays_fast() {
    let _turn = maven_turn();
    let project = Project::copy_of("testdata/java/awkward-tests");
    project
        .run(&["run", "--operators", "arithmetic", "--exclude-test", "AwkwardTest.needsSurefire*"])
        .exits(1);
    project.assert_fast();
    let expected = [
        "Quoted.onlyRead caught",
        "Quoted.likeItsText missed",
        "Quoted.neitherRunNorChecked uncovered",
        "Sums.inReplacedWorld caught",
        "Sums.onlyUnderSurefire uncovered",
        "Sums.checkedUnderSurefire missed",
        "Sums.checkedInALastCase missed",
        "Sums.checkedInASkippedCase missed",
        "Sums.unchecked missed",
        "Sums.neverRun uncovered",
    ];
    assert_eq!(project.verdicts(), expected);
}

#[test]
fn a_test_that_fails_skips_or_runs_other_cases_outside_its_runner_falls_back_alone() {
    let _turn = maven_turn();
    let project = Project::copy_of("testdata/java/awkward-tests");
    project
        .run(&["run", "src/main/java/Sums.java", "--operators", "arithmetic"])
        .exits(1)
        .says("AwkwardTest > needsSurefire runs otherwise outside the build's own runner");
    let expected = [
        "Sums.inReplacedWorld caught",
        "Sums.onlyUnderSurefire caught",
        "Sums.checkedUnderSurefire caught",
        "Sums.checkedInALastCase caught",
        "Sums.checkedInASkippedCase caught",
        "Sums.unchecked missed",
        "Sums.neverRun uncovered",
    ];
    assert_eq!(project.verdicts(), expected);
    assert_eq!(referred(&project), expected[1..5]);
}

const JUNIT_4: [&str; 3] = ["junit", "junit", "4.13.2"];

/// The test has a failing case for each fault that the production code counts, which is none until it is mutated.
fn with_cases_for_faults([group, artifact, version]: [&str; 3], test: &str) -> Project {
    let pom = Project::copy_of("testdata/java/module-path").read("pom.xml").replace(
        "org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.14.5",
        &format!("{group}</groupId><artifactId>{artifact}</artifactId><version>{version}"),
    );
    Project::with(&[
        ("pom.xml", &pom),
        ("src/main/java/Faults.java", "class Faults {\n  static int count(int a) { return a - 1; }\n}\n"),
        ("src/test/java/FaultsTest.java", test),
    ])
}

#[track_caller]
fn assert_fast_verdicts(project: &Project, expected: &[&str]) {
    let _turn = maven_turn();
    project.run(&["run", "--operators", "arithmetic", "--threshold", "0"]).exits(0);
    assert_eq!(project.report()["run"]["engine"], "fast");
    assert_eq!(project.verdicts(), expected);
}

const SUITE_OF_FAULTS: &str = r#"
    import junit.framework.*;
    import org.junit.runner.*;
    public class FaultsTest {
        static class Case extends TestCase implements Describable {
            Case(String name) { super(name); }
            protected void runTest() { assertEquals("none", getName()); }
            public Description getDescription() { return Description.createTestDescription("Faults", getName()); }
        }
        public static Test suite() {
            TestSuite suite = new TestSuite();
            suite.addTest(new Case("none"));
            for (int at = 0; at < Faults.count(1); at++) suite.addTest(new Case("fault " + at));
            return suite;
        }
    }"#;

#[test]
fn a_case_that_a_mutant_adds_to_a_junit_suite_is_run_and_a_constructor_counts_for_its_own_tests() {
    let project = with_cases_for_faults(JUNIT_4, SUITE_OF_FAULTS);
    let sizes = "class Sizes { static int two = 2; static class Checked { static int size = two * 3; }
        static class Unchecked { static int size = two * 4; } static int made(int a) { return a * 5; } }";
    let test = "public class SizesTest extends junit.framework.TestCase {
        int checked = Sizes.Checked.size, unchecked = Sizes.Unchecked.size, made = Sizes.made(2);
        public void testNothing() {}
        public void testSizes() { assertEquals(6, checked); assertEquals(10, made); } }";
    project.write("src/main/java/Sizes.java", sizes);
    project.write("src/test/java/SizesTest.java", test);
    assert_fast_verdicts(
        &project,
        &["Faults.count caught", "Sizes.Checked caught", "Sizes.Unchecked missed", "Sizes.made caught"],
    );
    let report = project.report();
    assert_eq!([2, 3].map(|at| text(&report["mutants"][at], "tier")), ["reloaded", "warm"]);
}

#[test]
fn a_case_that_a_mutant_adds_is_run_though_the_second_pass_ends_its_jvm() {
    let exits = r#"getName()); if (isReplayedInTheBuild()) System.exit(1); }
        static boolean isReplayedInTheBuild() {
            return java.util.Arrays.toString(new Error().getStackTrace()).contains("ObservedRun"); }"#;
    let project = with_cases_for_faults(JUNIT_4, &SUITE_OF_FAULTS.replacen("getName()); }", exits, 1));
    assert_fast_verdicts(&project, &["Faults.count caught"]);
}

#[test]
fn a_case_that_a_mutant_adds_to_an_empty_data_provider_is_run() {
    let test = r#"
        import org.testng.annotations.*;
        public class FaultsTest {
            @DataProvider public Object[][] faults() { return new Object[Faults.count(1)][0]; }
            @Test(dataProvider = "faults") public void hasNoFault() { org.testng.Assert.fail(); }
            @Test public void other() {}
        }"#;
    assert_fast_verdicts(
        &with_cases_for_faults(["org.testng", "testng", "7.12.0"], test),
        &["Faults.count caught"],
    );
}

#[test]
fn tests_on_the_module_path_are_replayed_there() {
    let _turn = maven_turn();
    let project = Project::copy_of("testdata/java/module-path");
    // The build copies a library's jar among its outputs, and that has a `module-info.class` too.
    let copied = "<build><resources><resource><directory>${settings.localRepository}/org/opentest4j/opentest4j/1.3.0</directory>\
                  <targetPath>../libraries</targetPath></resource></resources>";
    project.edit("pom.xml", "<build>", copied);
    project.run(&["run", "--operators", "arithmetic"]).exits(1);
    project.assert_fast();
    assert_eq!(project.verdicts(), ["Rate caught", "Rate.unchecked missed", "Rate.Usual.of caught"]);
}

#[test]
fn a_module_that_provides_no_service_is_loaded_anew_as_a_module_in_a_warm_jvm() {
    let project = Project::copy_of("testdata/java/module-path");
    project.write("src/main/java/module-info.java", "module shop {}");
    let rate = "package shop; class Rate { static int two = 2;
        static class Checked { static int size = two * 3; } static class Unchecked { static int size = two * 4; } }";
    let test = r#"package shop; import static org.junit.jupiter.api.Assertions.*;
        class RateTest { @org.junit.jupiter.api.Test void checks() {
            assertEquals("shop", Rate.class.getModule().getName());
            assertNotNull(Rate.class.getResource("Rate.class"));
            assertEquals(6, Rate.Checked.size + 0 * Rate.Unchecked.size); } }"#;
    project.write("src/main/java/shop/Rate.java", rate);
    project.write("src/test/java/shop/RateTest.java", test);
    assert_fast_verdicts(&project, &["Rate.Checked caught", "Rate.Unchecked missed"]);
    // A new JVM would not compare shared state, so the miss would need the whole suite.
    assert!(!project.read("mutandis-out/logs/trials.tsv").contains("suite"));
}

/// A Maven project that compiles its tests with its production code. One of them has this body.
fn with_tests_among_the_sources(body: &str) -> Project {
    let pom =
        Project::copy_of("testdata/java/module-path").read("pom.xml").replace("<scope>test</scope>", "");
    let classes =
        "<configuration><testClassesDirectory>target/classes</testClassesDirectory></configuration>";
    let test = format!(
        "import static org.junit.jupiter.api.Assertions.*;\nimport java.nio.file.*;\nclass SumsTest {{\n\
         @org.junit.jupiter.api.Test void adds() {{ assertEquals(Math.abs(1) + 1, Sums.checked(1)); }}\n\
         @org.junit.jupiter.api.Test void other() throws Exception {{ {body}; }}\n}}\n"
    );
    let sums = "class Sums {\n  static int checked(int a) { return a + 1; }\n  static int other(int a) { return a + 1; }\n}\n";
    Project::with(&[
        ("pom.xml", &pom.replace("3.5.4</version>", &format!("3.5.4</version>{classes}"))),
        ("src/main/java/Sums.java", sums),
        ("src/main/java/SumsTest.java", &test),
    ])
}

#[test]
fn a_test_that_only_weaving_breaks_is_not_called_failing_and_no_test_is_mutated() {
    let _turn = maven_turn();
    let project = with_tests_among_the_sources(
        "assertFalse(new String(Files.readAllBytes(Path.of(\"target/classes/Sums.class\"))).contains(\"Switch\"));\n\
         assertEquals(2, Sums.other(1))",
    );
    project.run(&["run", "--operators", "arithmetic"]).exits(0);
    assert_eq!(project.verdicts(), ["Sums.checked caught", "Sums.other caught"]);
    assert_eq!(referred(&project), ["Sums.other caught"]);
}

#[test]
fn a_failing_test_is_named_with_its_cause_and_the_log_has_its_output() {
    let _turn = maven_turn();
    let project =
        with_tests_among_the_sources("System.out.println(\"about to fail\"); assertEquals(3, Sums.other(1))");
    project
        .run(&["run", "--operators", "arithmetic"])
        .exits(3)
        .says("the tests fail before any mutation: SumsTest > other")
        .says("expected: <3> but was: <2>")
        .says("baseline.log");
    assert!(project.read("mutandis-out/logs/baseline.log").contains("about to fail"));
}
