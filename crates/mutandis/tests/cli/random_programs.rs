//! With no mutant on, a woven program equals the original, for programs that are made at random.
//!
//! Each program is both production code and, under another name, part of its test. The test compares their results
//! and the order of their effects. If the woven one differed, the fast engine would give way to the reference engine.

use fastrand::Rng;

use crate::kit::Project;

/// `$0`, `$1` and `$2` stand for parts. `#` is a number that no other statement has.
pub struct Syntax {
    choice: &'static str,
    logic: [&'static str; 3],
    function: &'static str,
    statements: [&'static str; 3],
    end: &'static str,
}

pub const C: Syntax = Syntax {
    choice: "($0 ? $1 : $2)",
    logic: ["($0 && $1)", "($0 || $1)", "!($0)"],
    function: "static int f#(int a, int b) {\n$0return $1;\n}\n",
    statements: [
        "if ($0) {\n$1} else {\n$2}\n",
        "for (int i# = 0; i# < 2; i#++) {\n$1}\n",
        "if ($0) return a;\n",
    ],
    end: ";\n",
};
pub const KOTLIN: Syntax = Syntax {
    choice: "(if ($0) $1 else $2)",
    function: "fun f#(x: Int, y: Int): Int {\nvar a = x\nvar b = y\n$0return $1\n}\n",
    statements: [
        "when {\n$0 -> {\n$1}\nelse -> {\n$2}\n}\n",
        "for (i# in 0..1) {\n$1}\n",
        "if ($0) return a\n",
    ],
    end: "\n",
    ..C
};
pub const PYTHON: Syntax = Syntax {
    choice: "($1 if $0 else $2)",
    logic: ["($0 and $1)", "($0 or $1)", "(not $0)"],
    function: "def f#(a, b):\n$0 return $1\n",
    statements: ["if $0:\n$1else:\n$2", "for i# in (0, 1):\n$1", "if $0: return a\n"],
    end: "\n",
};
const FUNCTIONS: usize = 4;

struct Writer(Rng, &'static Syntax);

fn fill(form: &str, parts: &[String]) -> String {
    parts.iter().enumerate().fold(form.into(), |text, (at, part)| text.replace(&format!("${at}"), part))
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.0.choice(choices).unwrap()
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.pick(&["a", "b", "a", "b", "2", "7"]).into();
        };
        let form = self.pick(&[
            "$1 + $2",
            "$1 - $2",
            "($1) % 5 * ($2) % 7",
            "-($1)",
            "note($1)",
            "note($1)",
            self.1.choice,
        ]);
        fill(form, &[self.truth(depth), self.number(depth), self.number(depth)])
    }

    fn truth(&mut self, depth: u32) -> String {
        if depth > 0 && self.0.bool() {
            return fill(self.pick(&self.1.logic), &[self.truth(depth - 1), self.truth(depth - 1)]);
        }
        format!("(a {} ({}))", self.pick(&["<", "<=", ">", ">=", "==", "!="]), self.number(depth))
    }

    fn block(&mut self, depth: u32) -> String {
        let mut statement = || match depth {
            1.. if self.0.bool() => {
                let form = self.pick(&self.1.statements).replace('#', &self.0.u32(..).to_string());
                fill(&form, &[self.truth(1), self.block(depth - 1), self.block(depth - 1)])
            }
            _ => {
                fill(self.pick(&["a = $0", "b += $0", "a -= $0", "note($0)"]), &[self.number(2)]) + self.1.end
            }
        };
        (statement() + &statement()).lines().map(|line| format!(" {line}\n")).collect()
    }
}

/// `RANDOM_SEED` gives other programs.
pub fn functions(syntax: &'static Syntax) -> String {
    let seed = std::env::var("RANDOM_SEED").map_or(1, |own| own.parse().unwrap());
    let mut writer = Writer(Rng::with_seed(seed), syntax);
    let function = |at: usize| {
        fill(&syntax.function.replace('#', &at.to_string()), &[writer.block(2), writer.number(2)])
    };
    (0..FUNCTIONS).map(function).collect()
}

fn for_each_function(form: &str) -> String {
    (0..FUNCTIONS).map(|at| form.replace('#', &at.to_string())).collect()
}

fn assert_woven_rightly(project: &Project) {
    project.run(&["run", "--threshold", "0", "--confirm", "covering"]).exits(0);
    project.assert_fast();
    let summary = &project.report()["summary"];
    assert!(summary["caught"].as_u64().unwrap() > 30 && summary["unviable"] == 0, "{summary}");
}

#[test]
fn in_python() {
    let code =
        format!("notes = []\ndef note(value):\n notes.append(value)\n return value\n{}", functions(&PYTHON));
    let checks =
        for_each_function("   assert (woven.f#(a, b), woven.notes) == (plain.f#(a, b), plain.notes)\n");
    let test = format!(
        "import plain, woven\ndef test_all():\n for a in range(-3, 4):\n  for b in (-2, 0, 7):\n{checks}"
    );
    assert_woven_rightly(&Project::with(&[
        ("woven.py", &code),
        ("tests/plain.py", &code),
        ("tests/test_all.py", &test),
    ]));
}
