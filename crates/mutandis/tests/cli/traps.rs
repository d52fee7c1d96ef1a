//! One trap for each way in which a fast verdict could be wrong. Both engines must avoid them all.

use std::net::TcpListener;

use crate::kit::Project;

const KOTLIN: &[&str] = &[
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

const JAVA: &[&str] = &[
    // Two constants. The second one's mutant repeats a case label.
    "Traps caught",
    "Traps unviable",
    "Traps.LoadTime caught",
    "Traps.Size caught",
    "Traps.cached caught",
    "Traps.inFixture caught",
    "Traps.changesState caught",
    "Traps.feedsACatch caught",
    "Traps.main caught",
    "Traps.inThread caught",
    "Traps.poisons caught",
    "Traps.afterPoison missed",
    "Traps.behindPort missed",
    "Traps.endless timeout",
    "Traps.onlyLonger missed",
    "Traps.testedFlakily missed",
    "Traps.exits caught",
];

const PYTHON: &[&str] = &[
    // Module code, in a file that `conftest.py` imports and in one that the tests do.
    "caught",
    "caught",
    "default caught",
    "at_import caught",
    "cached caught",
    "in_fixture caught",
    "changes_state caught",
    "in_child caught",
    "in_thread caught",
    "after_clearing_the_environment caught",
    "doubling.closure caught",
    "decorated caught",
    "make_lambda caught",
    "suspended caught",
    "caught",
    "async_generator caught",
    "Derived.__init__ caught",
    "Derived.mangled caught",
    "leaves_a_file caught",
    "after_the_file missed",
    "needs_predecessor missed",
    "behind_port missed",
    "behind_same_port missed",
    "endless timeout",
    "only_slower missed",
    "tested_once caught",
    "tested_flakily missed",
    "exits caught",
    "slower_in_a_long_loop missed",
    "matches caught",
    "does_not_compile unviable",
];

const NATIVE: &[&str] = &[
    "sized caught",
    "fails_in_one_unit unviable",
    "fits_in_every_unit caught",
    "also_in_a_test_object caught",
    "at_compile_time caught",
    // A constant, at top level.
    "caught",
    "before_main caught",
    "cached caught",
    "in_fixture caught",
    "changes_state caught",
    "needs_predecessor missed",
    "in_thread caught",
    "crashes caught",
    "in_cleared_child caught",
    "in_macro_twice caught",
    "only_as_text caught",
    "leaves_a_file caught",
    "after_the_file missed",
    "behind_port missed",
    "behind_same_port missed",
    "endless timeout",
    "only_longer missed",
    "tested_flakily missed",
    "only_printed caught",
    "expected_to_fail caught",
];

/// The reference engine needs a JVM build for each trap, and so gets those that it must tell from a build's output.
const READ_FROM_A_BUILD: &[&str] = &["doesNotCompile", "testedFlakily", "exits"];

/// With no `functions`, all are mutated.
fn run_on(language: &str, engine: &str, functions: &[&str], mut expected: Vec<&str>) -> Project {
    let mut arguments = vec!["run", "--engine", engine];
    expected.retain(|own| functions.is_empty() || functions.iter().any(|name| own.contains(name)));
    arguments.extend(functions.iter().flat_map(|name| ["--only-function", name]));
    if engine == "reference" && ["python", "native"].contains(&language) {
        arguments.extend(["--timeout-allowance", "5"]);
    }
    let mut project = Project::copy_of(&format!("testdata/{language}/traps"));
    if language == "python" {
        project.install_as_editable("src");
    }
    if language == "java" {
        project
            .environment
            .push(("JAVA_HOME", std::env::var("NEWEST_JAVA").expect("scripts/test names a JDK")));
    }
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let coin = project.beside("coin");
    std::fs::write(&coin, "").unwrap();
    if language == "kotlin" && engine == "reference" {
        let daemons = project.beside("daemons").display().to_string();
        std::fs::write(&daemons, "").unwrap();
        let noting = format!("file('{daemons}') << \"${{ProcessHandle.current().pid()}}\\n\"\n");
        project.write("build.gradle", project.read("build.gradle") + &noting);
        arguments.extend(["--allow-write", daemons.leak()]);
    }
    project
        .environment
        .extend([("TRAPS_PORT", port.to_string()), ("TRAPS_COIN", coin.display().to_string())]);
    let ran = project.run(&[&arguments[..], &["--allow-write", coin.to_str().unwrap()]].concat()).exits(1);
    assert_eq!(project.verdicts(), expected);
    // A JVM's baseline only sees the test fail when it runs again in one process. Its one trial may then happen to pass.
    let (flaky, may_go_unseen) =
        (&project.report()["flaky_tests"], engine == "fast" && ["java", "kotlin"].contains(&language));
    if !(may_go_unseen && flaky[0].is_null()) {
        ran.prints("Flaky, so it catches nothing: ");
        assert!(flaky[0].as_str().unwrap().ends_with("flaky") && flaky[1].is_null(), "{flaky}");
    }
    assert_eq!(project.processes(), [""; 0]);
    project
}

fn run(language: &str, engine: &str, expected: &[&str], rest: &[&str]) -> Project {
    run_on(language, engine, &[], [expected, rest].concat())
}

#[test]
fn the_reference_engine_reads_gradles_results_and_keeps_its_daemons() {
    let project = run_on("kotlin", "reference", READ_FROM_A_BUILD, KOTLIN.to_vec());
    let daemons = std::fs::read_to_string(project.beside("daemons")).unwrap();
    let distinct = std::collections::HashSet::<&str>::from_iter(daemons.lines());
    assert!((1..=2).contains(&distinct.len()), "{daemons}");
}

#[test]
fn the_fast_engine_avoids_every_kotlin_trap() {
    let project = run("kotlin", "fast", KOTLIN, &["neverRun uncovered"]);
    project.assert_fast();
    let leavers = project.read("mutandis-out/logs/leavers.log");
    assert_eq!(
        Vec::from_iter(leavers.lines().filter_map(|line| line.strip_prefix("traps.StateTest > "))),
        [
            "c changes an object: traps.Settings.level",
            "d changes a companion: traps.Counter.made",
            "e fills a lazy value: traps.Settings.greeting$delegate",
            "g leaves a delayed coroutine: the thread kotlinx.coroutines.DefaultExecutor is running",
            "h cancels it: the thread kotlinx.coroutines.DefaultExecutor is running",
        ]
    );
}

#[test]
#[ignore = "takes minutes; `scripts/test -- --include-ignored` runs it"]
fn the_reference_engine_gives_the_same_kotlin_verdicts() {
    run("kotlin", "reference", KOTLIN, &["neverRun missed"]);
}

#[test]
fn the_fast_engine_avoids_every_java_trap() {
    run("java", "fast", JAVA, &["Traps.onlyInSlowTests uncovered"]).assert_fast();
}

#[test]
#[ignore = "takes minutes; `scripts/test -- --include-ignored` runs it"]
fn the_reference_engine_gives_the_same_java_verdicts() {
    run("java", "reference", JAVA, &["Traps.onlyInSlowTests missed"]);
}

#[test]
fn the_fast_engine_avoids_every_native_trap() {
    let report = run("native", "fast", NATIVE, &["never_run uncovered", "run_by_the_build caught"]).report();
    let built_alone =
        report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["tier"] == "compiled");
    let functions: Vec<_> = built_alone.map(|mutant| &mutant["function"]).collect();
    let expected =
        ["sized", "fails_in_one_unit", "at_compile_time", "", "only_as_text", "endless", "run_by_the_build"];
    assert_eq!(functions, expected);
}

#[test]
fn the_reference_engine_gives_the_same_native_verdicts() {
    run("native", "reference", NATIVE, &["never_run missed", "run_by_the_build caught"]);
}

#[test]
fn the_fast_engine_avoids_every_python_trap() {
    run("python", "fast", PYTHON, &["never_run uncovered", "only_read caught"]).assert_fast();
}

#[test]
fn the_reference_engine_gives_the_same_python_verdicts() {
    run("python", "reference", PYTHON, &["never_run missed", "only_read caught"]);
}
