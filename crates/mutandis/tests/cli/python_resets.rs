//! Code that gives a Python variable its usual value leaves nothing, and still hides a mutant of that variable.

use crate::kit::Project;
use crate::python_state::{SETTINGS, tiers};

#[test]
fn an_earlier_test_or_import_that_sets_a_variable_to_its_usual_value_hides_a_mutant_of_it() {
    let code = "BY_A_TEST = 1 + 1\nBY_AN_IMPORT = 1 + 1\nBY_A_CALL = 1 + 1\nTABLE = {\n    'a': 1 + 1,\n}\nBY_NONE = 1 + 1\n\
        ALIASED = [1 + 1]\nPASSED = [1 + 1]\nBY_NAME = 1 + 1\ndef fill(items): items[0] = 2\n\
        def reset():\n    global BY_A_CALL\n    BY_A_CALL = 2\n";
    let first = "import time, a\na.BY_AN_IMPORT = 2\nalias = a.ALIASED\ndef test_slow(): time.sleep(0.02)\n\
        def test_alias(): alias[0] = 2\ndef test_passes(): a.fill(a.PASSED)\ndef test_name(): vars(a).update({'BY_NAME': 2})\n\
        def test_resets():\n    a.BY_A_TEST = 2\n    a.TABLE['a'] = 2\n    a.reset()\n";
    let second = "import a\ndef test_all(): assert a.BY_A_TEST == a.BY_AN_IMPORT == a.BY_A_CALL == a.TABLE['a'] == a.BY_NONE == 2\n\
        def test_more(): assert a.ALIASED == a.PASSED == [a.BY_NAME] == [2]\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("test_1.py", first), ("test_2.py", second)]);
    project.run(&["run"]).exits(0);
    assert_eq!(
        project.verdicts(),
        ["missed", "missed", "missed", "missed", "caught", "missed", "missed", "missed"]
    );
}

#[test]
fn a_reset_by_reflection_or_in_a_file_of_bare_carriage_returns_hides_a_mutant_too() {
    let first = "import time, a as renamed, b, c\ndef test_slow(): time.sleep(0.02)\n\
        def reset(module):\n    for name in dir(module):\n        if name.isupper(): setattr(module, name, 2)\n\
        def test_reflects(): reset(renamed)\n\
        def test_resets(): b.SECOND = 2\n";
    let second = "import a, b, c\ndef test_all(): assert a.FIRST == b.SECOND == c.THIRD == 2\n";
    let project = Project::with(&[
        SETTINGS,
        ("a.py", "FIRST = 1 + 1\n"),
        ("b.py", "OTHER = None\rSECOND = 1 + 1\r"),
        ("c.py", "THIRD = 1 + 1\n"),
        ("test_1.py", first),
        ("test_2.py", second),
    ]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["missed", "missed", "caught"]);
}

#[test]
fn a_write_that_only_the_mutant_leads_to_or_that_an_import_calls_hides_a_mutant_too() {
    let code = "REPAIRED = 1 + 1\nCONFIGURED = 1 + 1\nUNUSED = 1 + 1\n\
        def repair():\n    global REPAIRED\n    REPAIRED = 2 * 1\ndef start():\n    if not REPAIRED: repair()\n\
        def configure():\n    global CONFIGURED\n    CONFIGURED = 2 * 1\ndef shadow():\n    UNUSED = 2\n";
    let tests = "import time, a\ndef test_slow(): time.sleep(0.02)\ndef test_starts(): a.start()\n\
        def test_all(): assert a.REPAIRED == a.CONFIGURED == a.UNUSED == 2\n";
    let late = "import a\na.configure()\ndef test_other(): pass\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("test_a.py", tests), ("test_z.py", late)]);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts()[..3], ["missed", "missed", "caught"]);
    assert_eq!(tiers(&project)[2], "reloaded");
}

#[test]
fn a_reset_in_a_file_without_mutants_hides_a_mutant_and_costs_no_whole_suite() {
    let others = "import a\ndef fill(items): items[0] = 2\ndef reset():\n    fill(a.RESET)\n\
        def unused():\n    fill(a.UNUSED)\ndef later():\n    return lambda: fill(a.LATER)\nhook = later()\n\
        def repair():\n    fill(a.REPAIRED)\ndef start():\n    if not a.REPAIRED[0]: repair()\n";
    let tests = "import time, a, b\ndef test_slow(): time.sleep(0.02)\ndef test_resets(): b.reset(), b.hook(), b.start()\n\
        def test_all(): assert a.RESET == a.UNUSED == a.LATER == a.REPAIRED == [2]\n";
    let code = "RESET = [1 + 1]\nUNUSED = [1 + 1]\nLATER = [1 + 1]\nREPAIRED = [1 + 1]\n";
    let project = Project::with(&[SETTINGS, ("a.py", code), ("b.py", others), ("test_a.py", tests)]);
    project.run(&["run", "a.py"]).exits(0);
    assert_eq!(project.verdicts(), ["missed", "caught", "missed", "missed"]);
    assert_eq!(tiers(&project)[1], "reloaded");
}
