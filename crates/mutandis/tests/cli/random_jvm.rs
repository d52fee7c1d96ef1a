//! The fast engine's verdicts on Java and Kotlin equal those of really making each edit.
//!
//! The cases are random functions, and traps for each way to think wrongly that a mutant changes no value,
//! or that all reads of a field are known. Each case is a
//! class. A build for every edit would take too long, so the tests hold an edited copy of its class for each mutant.

use serde_json::Value;

use crate::kit::{Project, maven_turn, text};
use crate::random_programs::{C, KOTLIN, functions};

const FILES: [&str; 2] = ["src/main/java/JavaCases.java", "src/main/kotlin/KotlinCases.kt"];
const INPUTS: usize = 3;

/// Blank lines part the classes of a file.
fn classes(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive("\n\n")
}

fn name_of(class: &str) -> &str {
    class.split(' ').nth(1).unwrap()
}

fn copy_of(class: &str, suffix: &str) -> String {
    class.replace(name_of(class), &format!("{}_{suffix}", name_of(class)))
}

/// The class that holds the mutant, with its edit made.
fn edited_class(text_of_file: &str, mutant: &Value) -> String {
    let at = |key| mutant[key].as_u64().unwrap() as usize;
    let (before, after) = (&text_of_file[..at("start")], &text_of_file[at("end")..]);
    [before.rsplit("\n\n").next().unwrap(), text(mutant, "replacement"), classes(after).next().unwrap()]
        .concat()
}

fn add_random_cases(project: &Project) {
    let headers = ["class RandomJava# extends Case {", "class RandomKotlin# : Case() {"];
    for ((file, header), syntax) in FILES.into_iter().zip(headers).zip([&C, &KOTLIN]) {
        let class = |(at, function): (usize, &str)| {
            let function = function.replace("static ", "").replace(&format!(" f{at}("), " f(");
            format!("\n{}\n{function}}}\n", header.replace('#', &at.to_string()))
        };
        let cases: String = functions(syntax).split_inclusive("\n}\n").enumerate().map(class).collect();
        project.write(file, project.read(file) + &cases);
    }
}

/// One test for each input. The last input of a `Fixture` case is checked before the tests of its class.
fn test_class(name: &str) -> String {
    let test = |input: usize| {
        let is_fixture = name.starts_with("Fixture") && input == INPUTS - 1;
        let kind = if is_fixture { "BeforeClass public static" } else { "Test public" };
        format!(
            "@org.junit.{kind} void input{input}() throws Exception {{ \
             org.junit.Assert.assertTrue(Outcomes.isAsPlain(\"{name}\", {input})); }}\n"
        )
    };
    format!("public class {name}Test {{\n{}}}\n", String::from_iter((0..INPUTS).map(test)))
}

#[test]
fn every_verdict_is_that_of_the_edit() {
    let project = Project::copy_of("testdata/java/same-values");
    add_random_cases(&project);
    let is_tried = |mutant: &&Value| mutant.get("ignored_by").is_none();
    let (listed, mut edited_names) = (project.listed(&[]), Vec::new());
    for file in FILES {
        let (source, mut copies) = (project.read(file), String::new());
        for class in classes(&source) {
            copies += &copy_of(class, "plain");
            project.write(&format!("src/test/java/{}Test.java", name_of(class)), test_class(name_of(class)));
        }
        for mutant in listed.iter().filter(is_tried).filter(|mutant| mutant["file"] == file) {
            let copy = copy_of(&edited_class(&source, mutant), &edited_names.len().to_string());
            edited_names.push(name_of(&copy).to_owned());
            copies += &copy;
        }
        project.write(&file.replace("main", "test").replace("Cases", "Copies"), copies);
    }
    let oracle = project.beside("verdicts");
    std::fs::write(&oracle, edited_names.join("\n")).unwrap();
    project.write(
        "src/test/java/EditsTest.java",
        format!(
            "public class EditsTest {{ @org.junit.Test public void judge() throws Exception {{ \
             Outcomes.judgeTheEdits(java.nio.file.Path.of({oracle:?})); }} }}"
        ),
    );

    let _turn = maven_turn();
    project.run(&["run", "--threshold", "0", "--allow-write", oracle.to_str().unwrap()]).exits(0);
    project.assert_fast();
    let (report, expected) = (project.report(), std::fs::read_to_string(oracle).unwrap());
    let (limits, judged): (Vec<&Value>, Vec<&Value>) = report["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_tried)
        .partition(|mutant| mutant["function"] == "Limits");
    let unwoven = project.read("mutandis-out/logs/weave.log");
    let is_woven = |mutant: &Value| !unwoven.contains(text(mutant, "id"));
    let endings: Vec<_> = limits.iter().map(|mutant| (text(mutant, "verdict"), is_woven(mutant))).collect();
    assert_eq!(endings, [("caught", true), ("caught", true), ("missed", true), ("caught", false)]);
    assert_eq!(judged.len(), expected.lines().count());
    for (mutant, expected) in judged.iter().zip(expected.lines()) {
        assert_eq!(text(mutant, "verdict").replace("uncovered", "missed"), expected, "{mutant}");
    }

    // The mutants of the `Read` cases are woven, and those of a value that no test reads need no trial.
    let in_case =
        |name: &'static str| judged.iter().filter(move |mutant| text(mutant, "function").starts_with(name));
    assert!(in_case("Read").all(|mutant| is_woven(mutant)), "{unwoven}");
    for name in ["ReadConstants", "ReadTables"] {
        assert!(in_case(name).any(|mutant| mutant["verdict"] == "uncovered"), "{name}");
    }
    // Each `Same` case has a mutant that the trace alone shows to be missed.
    let sources = FILES.map(|file| project.read(file));
    for name in sources.iter().flat_map(|source| classes(source)).map(name_of) {
        let needs_no_trial = |mutant: &&Value| {
            text(mutant, "function").split('.').next() == Some(name)
                && (text(mutant, "verdict"), text(mutant, "tier")) == ("missed", "trace")
        };
        assert!(!name.starts_with("Same") || judged.iter().any(needs_no_trial), "{name}");
    }
}
