//! Variables that usually mean nothing to a test, and those cases in which they do.

use crate::kit::Project;

const TESTS: &str = "tests/test_sums.py";

#[test]
fn a_test_that_a_ci_variable_skips_catches_nothing_there_even_if_no_file_names_the_variable() {
    for engine in ["fast", "reference"] {
        let mut project = Project::sums();
        let skip = "import os, pytest\n@pytest.mark.skipif('CI_' + 'NIGHTLY' in os.environ, reason='')\ndef test_sub():";
        project.edit(TESTS, "def test_sub():", skip);
        project.run(&["run", "--engine", engine]).exits(0);
        project.environment.push(("CI_OTHER", "1".into()));
        project.run(&["run", "--engine", engine]).exits(0);
        // The reference engine has no trace to compare.
        assert_eq!(project.reused().len(), if engine == "fast" { 3 } else { 0 });
        project.environment.push(("CI_NIGHTLY", "1".into()));
        project.run(&["run", "--engine", engine]).exits(0);
        assert_eq!(project.verdicts()[1], if engine == "fast" { "sub uncovered" } else { "sub missed" });
    }
}

#[test]
fn a_variable_that_a_test_reads_counts_even_if_the_same_code_runs() {
    let cases = [("'RUNNER_SEED'", "RUNNER_SEED", ["3", "0"]), ("'TOKEN' + '_TTL'", "TOKEN_TTL", ["3", "0"])];
    for (code, name, [first, second]) in cases {
        let mut project = Project::sums();
        let check = format!("import os\n    b = int(os.environ[{code}])\n    assert add(2, b) == 2 + b");
        project.edit(TESTS, "assert add(2, 3) == 5", &check);
        for (value, expected) in [(first, "add caught"), (second, "add missed")] {
            project.environment = vec![(name, value.into())];
            project.run(&["run"]).exits(0);
            assert_eq!(project.verdicts()[0], expected, "{name}");
        }
    }
}

#[test]
fn a_new_secret_or_a_new_commit_has_the_suite_checked() {
    let mut project = Project::sums();
    let test = "import os, subprocess\n\n\ndef test_setup():\n    assert os.environ['API' + '_TOKEN'].startswith('valid')\n    \
                assert b'broken' not in subprocess.check_output(['git', 'log'])\n";
    project.write("tests/test_setup.py", test);
    let commit =
        "git -c user.name=Test -c user.email=test@example.com commit --quiet --allow-empty --message";
    project.shell(&format!("git init --quiet && {commit} first")).exits(0);
    for (token, status, reused) in
        [("valid-one-x7Qp", 0, 0), ("valid-two-k3Zr", 0, 3), ("expired-9fTw", 3, 3)]
    {
        project.environment = vec![("API_TOKEN", token.into())];
        project.run(&["run"]).exits(status);
        assert_eq!(project.reused().len(), reused, "{token}");
    }
    project.environment = vec![("API_TOKEN", "valid-two-k3Zr".into())];
    project.shell(&format!("{commit} broken")).exits(0);
    project.run(&["run"]).exits(3).says("test_setup");
}
