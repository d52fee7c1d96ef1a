//! After any edits, a run that reuses verdicts gives those of a run that does not.

use fastrand::Rng;

use crate::kit::{Project, maven_turn};

const FUNCTIONS: usize = 5;

/// The files of the code, the tests and the extra tests. Each is its path, and its text with `@@` where the model's part goes.
type Files<'f> = [(&'f str, &'f str); 3];

/// `f(x)` is `g(x) + step` above a limit, and `x + step` otherwise, where `g` is a later function.
#[derive(Clone)]
struct Model {
    limits: Vec<i64>,
    steps: Vec<i64>,
    callees: Vec<usize>,
    /// The last function returns this, from outside any function.
    constant: i64,
    /// Each test has a function and an argument. A data file holds what it expects, and how far off that may be.
    tests: Vec<(usize, i64)>,
    tolerances: Vec<i64>,
    /// More tests, each with a number for its name, a function, an argument and a tolerance. Their code holds what they expect.
    extras: Vec<[i64; 4]>,
    confirm: &'static str,
}

impl Model {
    fn new(random: &mut Rng) -> Self {
        let mut some =
            |range: std::ops::Range<i64>| Vec::from_iter((0..FUNCTIONS).map(|_| random.i64(range.clone())));
        let (limits, steps, arguments) = (some(0..3), some(0..3), some(0..3));
        let callees = (0..FUNCTIONS).map(|own| random.usize(own + 1..=FUNCTIONS)).collect();
        Self {
            limits,
            steps,
            callees,
            constant: 2,
            tests: (0..).zip(arguments).collect(),
            tolerances: vec![0; FUNCTIONS],
            extras: Vec::new(),
            confirm: "suite",
        }
    }

    fn value(&self, function: usize, x: i64) -> i64 {
        match function {
            FUNCTIONS => self.constant,
            _ if x > self.limits[function] => self.value(self.callees[function], x) + self.steps[function],
            _ => x + self.steps[function],
        }
    }

    fn expected(&self) -> Vec<i64> {
        let extras = self.extras.iter().map(|&[_, function, x, _]| (function as usize, x));
        self.tests.iter().copied().chain(extras).map(|(function, x)| self.value(function, x)).collect()
    }

    /// Most edits are to one test, or to one function and leave the tests passing as they are. That is when most is reused.
    fn edit(&mut self, random: &mut Rng) {
        let at = random.usize(..FUNCTIONS);
        match random.u8(..16) {
            0 => self.tests[at].1 += 1,
            1 => self.tolerances[at] += random.i64(1..4),
            2 => self.constant += 1,
            3 => self.confirm = if self.confirm == "suite" { "covering" } else { "suite" },
            4 | 5 if !self.extras.is_empty() => drop(self.extras.remove(at % self.extras.len())),
            6 | 7 if !self.extras.is_empty() => {
                let at = at % self.extras.len();
                self.extras[at][3] = 9 - self.extras[at][3];
            }
            4..=9 => {
                let new = [random.i64(10..1_000_000), at as i64, random.i64(0..5), 0];
                self.extras.insert(random.usize(..=self.extras.len()), new);
            }
            _ => loop {
                let (mut edited, at) = (self.clone(), random.usize(..FUNCTIONS));
                (edited.limits[at], edited.steps[at]) = (random.i64(0..4), random.i64(0..3));
                edited.callees[at] = random.usize(at + 1..=FUNCTIONS);
                if edited.expected() == self.expected() {
                    break *self = edited;
                }
            },
        }
    }

    fn write(&self, project: &Project, [last, function, test, extra]: [&str; 4], files: Files) {
        let filled = |template: &str, numbers: &[i64]| {
            (0..).zip(numbers).fold(template.to_owned(), |text, (at, own)| {
                text.replace(&format!("${at}"), &own.to_string())
            })
        };
        let one = |at: usize| {
            filled(function, &[at as i64, self.limits[at], self.callees[at] as i64, self.steps[at]])
        };
        let code: String = (0..FUNCTIONS).rev().map(one).collect();
        let write = |at: usize, part: String| project.write(files[at].0, files[at].1.replace("@@", &part));
        write(0, filled(last, &[FUNCTIONS as i64, self.constant]) + &code);
        let tests =
            (0..).zip(&self.tests).map(|(at, &(function, x))| filled(test, &[at, function as i64, x]));
        write(1, tests.collect());
        let extras = self.extras.iter().map(|&[name, function, x, off]| {
            filled(extra, &[name, function, x, off, self.value(function as usize, x)])
        });
        write(2, extras.collect());
        let rows =
            self.expected().into_iter().zip(&self.tolerances).map(|(value, off)| format!("{value} {off}\n"));
        project.write("tests/data.txt", rows.collect::<String>());
    }
}

fn check(project: &Project, seed: u64, edits: usize, templates: [&str; 4], files: Files) {
    let mut random = Rng::with_seed(seed);
    let (mut model, mut partly_reused) = (Model::new(&mut random), 0);
    let run = |more: &[&str]| {
        project
            .run(&[&["run", "--threshold", "0", "--operators", "relational,arithmetic"], more].concat())
            .exits(0);
        project.verdicts()
    };
    model.write(project, templates, files);
    run(&[]);
    for edit in 0..edits {
        model.edit(&mut random);
        model.write(project, templates, files);
        let (verdicts, reused) = (run(&["--confirm", model.confirm]), project.reused());
        assert_eq!(
            verdicts,
            run(&["--no-cache", "--confirm", model.confirm]),
            "after edit {edit} of seed {seed}"
        );
        partly_reused +=
            usize::from(reused.len() < verdicts.len() && reused.iter().any(|own| own.ends_with("caught")));
    }
    assert!(partly_reused > 0, "no edit put reuse to the test");
}

/// `REUSE_SEEDS=N` tries more than the first.
fn seeds() -> std::ops::RangeInclusive<u64> {
    1..=std::env::var("REUSE_SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn reuse_equals_a_fresh_run_in_python() {
    let test = "from code_ import *\ndef test_$0():\n    value, off = map(int, open('tests/data.txt').readlines()[$0].split())\n    assert abs(f$1($2) - value) <= off\n";
    let function = "def f$0(x):\n    if x > $1:\n        return f$2(x) + $3\n    return x + $3\n";
    let extra = "def test_$0():\n    assert abs(code_.f$1($2) - $4) <= $3\n";
    for seed in seeds() {
        check(
            &Project::with(&[]),
            seed,
            8,
            ["K = $1\ndef f$0(x):\n    return K\n", function, test, extra],
            [("code_.py", "@@"), ("tests/test_code.py", "@@"), ("tests/test_also.py", "import code_\n@@")],
        );
    }
}

#[test]
fn reuse_equals_a_fresh_run_in_c() {
    let main = "#include <stdio.h>\n#include <stdlib.h>\n#include \"../code.c\"\nint main(int count, char **words) {\n\
                int wanted = atoi(words[count - 1]), value, off, row;\n FILE *data = fopen(\"tests/data.txt\", \"r\");\n\
                for (row = 0; row <= wanted; row++) fscanf(data, \"%d %d\", &value, &off);\n#include \"cases.h\"\n}\n";
    let build = "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\nenable_testing()\n\
                 add_custom_target(build ALL cc ${CMAKE_SOURCE_DIR}/tests/main.c -o t VERBATIM)\nforeach(n RANGE 4)\n\
                 add_test(NAME t${n} COMMAND ${CMAKE_BINARY_DIR}/t ${n} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\nendforeach()\n\
                 add_custom_target(more ALL cc ${CMAKE_SOURCE_DIR}/tests/also.c ${CMAKE_SOURCE_DIR}/code.c -o also VERBATIM)\n\
                 add_test(NAME also COMMAND ${CMAKE_BINARY_DIR}/also)\n";
    let also = "int f0(int), f1(int), f2(int), f3(int), f4(int), abs(int), failed; int main(void) { return failed; }\n@@";
    let function = "int f$0(int x) {\n    if (x > $1) return f$2(x) + $3;\n    return x + $3;\n}\n";
    let templates = [
        "#define K $1\nint f$0(int x) { return K; }\n",
        function,
        "if (wanted == $0) return abs(f$1($2) - value) > off;\n",
        "__attribute__((constructor)) static void test$0(void) { failed |= abs(f$1($2) - $4) > $3; }\n",
    ];
    for seed in seeds() {
        check(
            &Project::with(&[("tests/main.c", main), ("CMakeLists.txt", build)]),
            seed,
            12,
            templates,
            [("code.c", "@@"), ("tests/cases.h", "@@"), ("tests/also.c", also)],
        );
    }
}

#[test]
#[ignore = "slow: each edit takes a clean build with Maven"]
fn reuse_equals_a_fresh_run_in_java() {
    let (_turn, pom) = (maven_turn(), Project::copy_of("examples/java").read("pom.xml"));
    let templates = [
        "static final int K = $1;\nstatic int f$0(int x) { return K; }\n",
        "static int f$0(int x) {\n    if (x > $1) return f$2(x) + $3;\n    return x + $3;\n}\n",
        "@Test void test$0() throws Exception {\n    String[] row = Files.readAllLines(Path.of(\"tests/data.txt\")).get($0).split(\" \");\n\
         assert Math.abs(A.f$1($2) - Integer.parseInt(row[0])) <= Integer.parseInt(row[1]);\n}\n",
        "@Test void test$0() { assert Math.abs(A.f$1($2) - $4) <= $3; }\n",
    ];
    let files = [
        ("src/main/java/A.java", "class A {\n@@}\n"),
        (
            "src/test/java/CodeTest.java",
            "import java.nio.file.*;\nimport org.junit.jupiter.api.*;\nclass CodeTest {\n@@}\n",
        ),
        (
            "src/test/java/AlsoTest.java",
            "import org.junit.jupiter.api.*;\nclass AlsoTest {\n@Test void runs() {}\n@@}\n",
        ),
    ];
    seeds().for_each(|seed| check(&Project::with(&[("pom.xml", &pom)]), seed, 12, templates, files));
}
