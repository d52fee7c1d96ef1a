//! A command goes on from the last one's build only where that gives the verdicts of a clean build.

use std::fs;
use std::path::PathBuf;

use crate::kit::{Project, Ran, maven_turn};

const CLEAN: &str = "building a copy";

#[track_caller]
fn assert_run(project: &Project, is_clean: bool, verdicts: &[&str]) -> Ran {
    let ran = project.run(&["run", "--threshold", "0"]).exits(0);
    project.assert_fast();
    assert_eq!(project.verdicts(), verdicts, "{}", ran.stderr);
    assert_eq!(ran.stderr.contains(CLEAN), is_clean, "{}", ran.stderr);
    ran
}

fn kept(project: &Project) -> Vec<PathBuf> {
    let files = fs::read_dir(project.beside("my cache/builds")).into_iter().flatten();
    files.map(|file| file.unwrap().path()).collect()
}

/// The makefile names no header, and does not know that the tests need the library.
fn careless_c() -> Project {
    let makefile = "all: libsums.a libsums2.so t\nlibsums.a: sums.o\n\tar qcs libsums.a sums.o\nt: tests/test.o\n\t$(CC) -o t tests/test.o -L. -lsums\n\
                    CFLAGS = -fPIC\nlibsums2.so: sums.o\n\t$(CC) -shared -o $@ sums.o\ncheck:\n\t./t\n";
    Project::with(&[
        ("mutandis.toml", "operators = ['arithmetic']\n"),
        ("Makefile", makefile),
        ("step.h", "#define STEP 0\n"),
        (
            "sums.c",
            "#include \"step.h\"\nint add(int a) { return a + STEP; }\nint mul(int a) { return a * 3; }\n",
        ),
        ("tests/check.h", "#define CHECK(a) ((a), 0)\n"),
        (
            "tests/test.c",
            "#include \"check.h\"\nint add(int), mul(int);\nint main(void) { return (add(2) < 2) + CHECK(mul(2) == 6); }\n",
        ),
    ])
}

#[test]
fn a_makefile_that_lacks_its_dependencies_leaves_nothing_stale() {
    let project = careless_c();
    assert_run(&project, true, &["add missed", "mul missed"]);
    project.write("tests/check.h", "#define CHECK(a) !(a)\n");
    assert_run(&project, false, &["add missed", "mul caught"]);
    project.write("step.h", "#define STEP 1\n");
    assert_run(&project, false, &["add caught", "mul caught"]);
    project.edit("sums.c", "int add", "/* This moves every mutant. */ int add");
    project.write("tests/check.h", "#define CHECK(a) ((a), 0)\n");
    assert_run(&project, false, &["add caught", "mul missed"]);

    project.edit("tests/test.c", "return", "retrun");
    project.run(&["run"]).exits(3).says("the build fails before any mutation");
    project.edit("tests/test.c", "retrun", "return !(mul(2) == 6) +");
    assert!(!project.run(&["verify"]).exits(0).stderr.contains(CLEAN));
    project.edit("Makefile", "./t", "./t || true");
    assert_run(&project, true, &["add missed", "mul missed"]);
    project.run(&["clean"]).exits(0);
    assert!(kept(&project).is_empty());
}

#[test]
fn a_damaged_build_is_made_again_and_one_with_a_secret_is_not_kept() {
    let mut project = careless_c();
    assert_run(&project, true, &["add missed", "mul missed"]);
    let file = kept(&project).remove(0);
    for (round, share) in [0.01, 0.9].into_iter().enumerate() {
        let mut bytes = fs::read(&file).unwrap();
        let at = (bytes.len() as f64 * share) as usize;
        bytes[at..at + 200].iter_mut().for_each(|byte| *byte ^= 1);
        fs::write(&file, bytes).unwrap();
        project.write("tests/check.h", format!("#define CHECK(a) !(a)\nint round{round};\n"));
        assert_run(&project, true, &["add missed", "mul caught"]);
    }
    fs::remove_file(file).unwrap();
    project.environment.push(("API_TOKEN", "kq7Zp2vXw9Lm".into()));
    project.edit("Makefile", "\tar qcs", "\techo $$API_TOKEN > settings\n\tar qcs");
    assert_run(&project, true, &["add missed", "mul caught"]);
    assert!(kept(&project).is_empty());
}

#[test]
fn a_test_that_the_build_reads_needs_a_clean_build() {
    let project = careless_c();
    project.edit(
        "Makefile",
        "check:\n\t./t",
        "wanted:\n\tgrep -c CHECK.mul tests/test.c > wanted || true\ncheck:\n\t./t || grep -q 0 wanted",
    );
    project.edit("Makefile", "all: ", "all: wanted ");
    project.edit("tests/test.c", "CHECK(mul(2) == 6)", "(mul(2) != 6)");
    assert_run(&project, true, &["add missed", "mul missed"]);
    project.edit("tests/test.c", "int main", "/* CHECK mul */ int main");
    assert_run(&project, true, &["add missed", "mul caught"]);
}

#[test]
fn a_header_that_assembly_includes_needs_a_clean_build() {
    let project = careless_c();
    project.write("tests/wanted.h", "#define WANTED 0\n");
    project.write("tests/wanted.S", "#include \"wanted.h\"\n.data\n.globl wanted\nwanted: .long WANTED\n");
    project.edit("Makefile", "tests/test.o", "tests/test.o tests/wanted.o");
    project.write(
        "tests/test.c",
        "extern int wanted; int add(int), mul(int);\nint main(void) { add(2); return mul(2) < wanted; }\n",
    );
    assert_run(&project, true, &["add missed", "mul missed"]);
    project.write("tests/wanted.h", "#define WANTED 6\n");
    assert_run(&project, true, &["add missed", "mul caught"]);
}

#[test]
fn maven_starts_again_only_for_what_its_runner_must_decide() {
    let _turn = maven_turn();
    let code = "class A {\n  static final int SIX = 2 * 3;\n  static int add(int a, int b) { return a + b; }\n\
                static int sub(int a, int b) { return a - b; }\n}";
    let (file, pom) = ("src/test/java/ATest.java", Project::copy_of("examples/java").read("pom.xml"));
    let project = Project::with(&[
        ("mutandis.toml", "operators = ['arithmetic']\n"),
        ("pom.xml", &pom),
        ("src/main/java/A.java", code),
        ("src/test/java/Kit.java", "class Kit {\n  static final boolean STRICT = false;\n}"),
        (
            file,
            "import org.junit.jupiter.api.*;\nclass ATest {\n  @Test void runs() { assert A.add(2, 3) == 5 || !Kit.STRICT; A.sub(5, 3); }\n}",
        ),
    ]);
    let verdicts =
        |[six, add, sub]: [&str; 3]| [format!("A {six}"), format!("A.add {add}"), format!("A.sub {sub}")];
    let assert_run =
        |is_clean, wanted| assert_run(&project, is_clean, &verdicts(wanted).each_ref().map(String::as_str));
    assert_run(true, ["uncovered", "missed", "missed"]);
    // The compiler copies both constants into the test.
    project.edit("src/test/java/Kit.java", "false", "true");
    project.edit(
        file,
        "class ATest {",
        "class ATest {\n  @Test void counts() { assert A.SIX == Integer.parseInt(\"6\"); }",
    );
    assert_run(false, ["caught", "caught", "missed"]);
    // Surefire passes over a static class inside another.
    project.edit(
        file,
        "class ATest {",
        "class ATest {\n  static class Inner { @Test void subtracts() { assert A.sub(5, 3) == 2; } }",
    );
    assert_run(true, ["caught", "caught", "missed"]).says("whether it runs ATest$Inner");
}

#[test]
fn a_new_kotlin_test_meets_the_mutants_of_an_inline_function_without_gradle() {
    let (example, file) = (Project::copy_of("examples/kotlin"), "src/test/kotlin/SumsTest.kt");
    let project = Project::with(&[
        ("mutandis.toml", "operators = ['arithmetic']\n"),
        ("settings.gradle.kts", &example.read("settings.gradle.kts")),
        ("build.gradle.kts", &example.read("build.gradle.kts").replace("useJUnitPlatform", "useJUnit")),
        (
            "src/main/kotlin/Sums.kt",
            "inline fun twice(a: () -> Int): Int = a() * 2\nfun add(a: Int, b: Int): Int = a + b\n",
        ),
        (
            file,
            "import kotlin.test.*\nclass SumsTest {\n  @Test fun adds() = assertEquals(5, add(2, 3))\n}\n",
        ),
    ]);
    assert_run(&project, true, &["twice uncovered", "add caught"]);
    project.edit(file, "adds() = assertEquals(5, add(2, 3))", "doubles() = assertEquals(6, twice { 3 })");
    assert_run(&project, false, &["twice caught", "add uncovered"]);
}

const RUNNER_TEST: &str = "src/test/java/ATest.java";

/// Its build is kept, if `build` allows that.
fn with_a_runner(build: (&str, &str)) -> Project {
    let code = "class A {\n  static int add(int a) { return a + 3; }\n  static int ask() throws Exception { return System.in.read(); }\n}";
    let project = Project::with(&[
        ("mutandis.toml", "operators = ['arithmetic']\n"),
        build,
        ("src/main/java/A.java", code),
        (
            "src/main/java/Threads.java",
            "class Threads { static String all() { return Thread.getAllStackTraces().keySet().toString(); } }",
        ),
    ]);
    project.write(RUNNER_TEST, test_that(""));
    assert_run(&project, true, &["A.add missed"]);
    project
}

fn test_that(statement: &str) -> String {
    format!(
        "class ATest {{ @org.junit.jupiter.api.Test void runs() throws Exception {{ A.add(2); {statement}; }} }}"
    )
}

const GRADLE: &str = "plugins { id 'java' }\nrepositories { mavenCentral() }\ntest { useJUnitPlatform() }\ndependencies {\n\
                      testImplementation 'org.junit.jupiter:junit-jupiter:5.14.5'\n\
                      testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.14.5'\n}\n";

#[test]
fn a_test_that_could_tell_a_worker_from_surefire_is_left_to_surefire() {
    let _turn = maven_turn();
    let project = with_a_runner(("pom.xml", &Project::copy_of("examples/java").read("pom.xml")));
    project.write(RUNNER_TEST, test_that("System.out.println(); assert A.add(2) == 5"));
    assert_run(&project, false, &["A.add caught"]);
    project.write(RUNNER_TEST, test_that("assert !Threads.all().contains(\"forkedjvm\")"));
    project.run(&["run"]).exits(3).says(CLEAN).says("before any mutation");
}

#[test]
fn a_worker_that_stands_in_for_gradle_has_its_thread_and_leaves_the_standard_input_to_it() {
    let project = with_a_runner(("build.gradle", GRADLE));
    project.write(RUNNER_TEST, test_that("assert Thread.currentThread().getName().equals(\"Test worker\")"));
    assert_run(&project, false, &["A.add missed"]);
    project.write(RUNNER_TEST, test_that("A.ask()"));
    assert_run(&project, true, &["A.add missed"]).says("reads the standard input");
}

#[test]
fn a_build_that_listens_to_its_tests_is_not_kept() {
    let build = format!(
        "{GRADLE}test.onOutput {{ test, event -> throw new GradleException('Tests must be quiet.') }}\n"
    );
    assert!(kept(&with_a_runner(("build.gradle", &build))).is_empty());
}
