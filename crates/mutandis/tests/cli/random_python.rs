//! Both engines give the same verdicts for Python programs that are made at random.

use crate::kit::Project;
use crate::random_programs::{PYTHON, functions};

/// The tests check only part of each result, and the last one checks what the others have left in `notes`.
const TESTS: &str = "\
import unittest, plain, woven

class All(unittest.TestCase):
    def test_0(self): self.assertEqual(woven.f0(1, 7), plain.f0(1, 7))
    def test_1(self): self.assertEqual(woven.f1(-3, 0) > 0, plain.f1(-3, 0) > 0)
    def test_2(self): woven.f2(2, -2), plain.f2(2, -2)
    def test_3(self): self.assertEqual([woven.f3(a, 2) for a in (0, 7)], [plain.f3(a, 2) for a in (0, 7)])
    def test_notes(self): self.assertEqual(woven.notes, plain.notes)
";

#[test]
fn the_fast_engines_verdicts_are_the_reference_engines() {
    let code =
        format!("notes = []\ndef note(value):\n notes.append(value)\n return value\n{}", functions(&PYTHON));
    let mut project =
        Project::with(&[("woven.py", &code), ("tests/plain.py", &code), ("tests/test_all.py", TESTS)]);
    // Without pytest, the reference engine starts four times as fast.
    project.add_environment();
    let verdicts = |engine| {
        project
            .run(&["run", "--threshold", "0", "--no-cache", "--engine", engine, "--shard", "1/2"])
            .exits(0);
        Vec::from_iter(project.verdicts().iter().map(|verdict| verdict.replace("uncovered", "missed")))
    };
    let fast = verdicts("fast");
    project.assert_fast();
    assert!(
        ["caught", "missed"].iter().all(|kind| fast.iter().any(|verdict| verdict.ends_with(kind))),
        "{fast:?}"
    );
    assert_eq!(fast, verdicts("reference"));
}
