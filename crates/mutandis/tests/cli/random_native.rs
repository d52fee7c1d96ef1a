//! The fast engine's verdicts on random C and C++ equal the reference engine's.
//!
//! Each program is both production code and, under another name, part of its test, which compares their results and the
//! sums of their effects. C leaves the order of operands open. With few inputs, many mutants never change a value.

use crate::kit::Project;
use crate::random_programs::{C, functions};

fn assert_engines_agree(compiler: &str, sample: &str) {
    let functions = functions(&C);
    let calls = (0..functions.matches("static int f").count())
        .map(|at| format!("all = all * 31 + (unsigned)f{at}(a, b); // nomut\n"));
    let code = format!(
        "static unsigned notes;\nstatic int note(int value) {{ notes += (unsigned)value * 3 + 1; return value; }}\n{functions}\
         unsigned NAME(int a, int b) {{\nunsigned all = notes = 0;\n{}return all + notes;\n}}\n",
        String::from_iter(calls)
    );
    // The pauses make the later mutants' trials forks.
    let test = "extern\n#ifdef __cplusplus\n\"C\"\n#endif\nint usleep(unsigned);\nunsigned woven(int, int);\n\
        int main(void) { for (int a = 0; a < 3; a++) if (usleep(4000) || woven(a, a * 3 - 2) != plain(a, a * 3 - 2)) return 1; return 0; }";
    let rules = format!(
        "all: woven.o tests/all.o\n\t$(CC) -o $@ $^\n%.o: %.c\n\t{compiler} -fwrapv -fno-exceptions -c -o $@ $<\n"
    );
    let project = Project::with(&[
        ("woven.c", &code.replace("NAME", "woven")),
        ("tests/all.c", &(code.replace("NAME", "plain") + test)),
        ("Makefile", &rules),
        ("mutandis.toml", "test-command = './all'\nthreshold = 0\n"),
    ]);
    project.run(&["run"]).exits(0);
    project.assert_fast();
    let report = project.report();
    let count = |verdict: &str, tier: &str| {
        let mutants = report["mutants"].as_array().unwrap().iter();
        mutants.filter(|mutant| mutant["verdict"] == verdict && mutant["tier"] == tier).count()
    };
    assert!(
        count("caught", "warm") > 30 && count("missed", "warm") > 0 && count("missed", "trace") > 0,
        "{}",
        report["summary"]
    );
    project.run(&["audit", "--sample", sample]).exits(0);
}

#[test]
fn in_c() {
    assert_engines_agree("gcc", "40");
}

#[test]
fn in_optimised_cpp() {
    assert_engines_agree("g++ -O1", "20");
}
