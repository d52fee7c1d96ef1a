//! `--since`: only what a branch's changes concern.

use std::fs;

use crate::kit::Project;

const GIT: &str = "git -c user.name=Test -c user.email=test@example.com";
const TESTS: &str = "tests/test_sums.py";

pub fn commit(project: &Project) {
    project.shell(&format!("git add --all && {GIT} commit --quiet --message change")).exits(0);
}

/// The project is a subfolder of its repository, on a branch that has left `main`.
pub fn branched(mut project: Project) -> Project {
    let repository = project.beside("repository");
    fs::create_dir(&repository).and_then(|()| fs::rename(&project.root, repository.join("my part"))).unwrap();
    project.root = repository.join("my part");
    project.shell("git init --quiet --initial-branch main ..").exits(0);
    commit(&project);
    project.shell("git switch --quiet --create work").exits(0);
    project
}

fn judged(project: &Project) -> Vec<String> {
    project.run(&["run", "--since", "main"]).exits(0);
    project.verdicts()
}

#[test]
fn committed_uncommitted_and_untracked_lines_are_judged_and_the_threshold_is_theirs() {
    let project = branched(Project::sums());
    project.run(&["run", "--since", "main", "--threshold", "100"]).exits(0).prints("leave nothing to judge");
    // What `main` has gained meanwhile is no change of this branch.
    project.shell("git switch --quiet main").exits(0);
    project.edit("sums.py", "a * b", "b * a");
    commit(&project);
    project.shell("git switch --quiet work").exits(0);
    project.edit("sums.py", "a + b", "b + a");
    commit(&project);
    project.run(&["run", "--since", "main", "--threshold", "100"]).exits(0).prints("1 of 1 mutant");

    project.write("sums.py", project.read("sums.py").replace("a - b", "(a - b)").replace('\n', "\r\n"));
    project.write("new é.py", "def new(a):\n    return a * a\n");
    let repository = project.shell("git status --short; find ../.git -type f | sort").stdout;
    project.run(&["run", "--since", "main", "--threshold", "100"]).exits(1);
    assert_eq!(project.verdicts(), ["new uncovered", "add caught", "sub caught"]);
    assert_eq!(project.listed(&["--since", "main"]).len(), 3);
    assert_eq!(project.shell("git status --short; find ../.git -type f | sort").stdout, repository);
}

#[test]
fn a_renamed_file_is_judged_only_where_it_has_changed() {
    let project = branched(Project::sums());
    project
        .shell("mkdir sums && mv sums.py sums/__init__.py && mv tests/test_sums.py tests/test_all.py")
        .exits(0);
    project.edit("sums/__init__.py", "a - b", "(a - b)");
    assert_eq!(judged(&project), ["sub caught"]);
}

#[test]
fn what_a_changed_or_deleted_test_covered_is_judged_with_or_without_a_stored_trace() {
    let project = branched(Project::sums());
    project.edit(TESTS, "def test_sub():\n    assert sub(5, 3) == 2\n", "");
    project.run(&["run", "--since", "main"]).exits(0).says("tracing the merge base");
    assert_eq!(project.verdicts(), ["sub uncovered"]);

    project.edit(TESTS, "    mul(2, 3)", "    assert mul(2, 3) == 6");
    assert!(!project.run(&["run", "--since", "main"]).exits(0).stderr.contains("merge base"));
    assert_eq!(project.verdicts(), ["sub uncovered", "mul caught"]);

    project.shell("git checkout --quiet .").exits(0);
    project.write("tests/test_more.py", "import sums\n\ndef test_more():\n    assert sums.mul(2, 3) == 6\n");
    assert_eq!(judged(&project), ["mul caught"]);
    project.write("tests/conftest.py", "collect_ignore = ['test_nothing.py']\n");
    assert_eq!(judged(&project).len(), 3);
}

#[test]
fn what_a_test_no_longer_reaches_after_an_insertion_is_judged() {
    let project = branched(Project::sums());
    let all = ["add caught", "sub uncovered"];
    for (new, expected) in [
        ("import pytest\n@pytest.mark.skip\ndef test_sub():", &all[1..2]),
        ("def test_sub():\n    return", &all[1..2]),
        ("import pytest\n@pytest.mark.skipif(\n    True, reason='',\n)\ndef test_sub():", &all[..]),
    ] {
        project.edit(TESTS, "def test_sub():", new);
        assert_eq!(judged(&project), expected, "{new}");
        project.shell("git checkout --quiet .").exits(0);
    }
}

#[test]
fn only_the_changed_lines_of_c_are_woven_and_a_case_is_told_from_its_neighbours() {
    let project = branched(Project::copy_of("examples/cpp"));
    let all = project.listed(&[]);
    let (file, line) = (all[0]["file"].as_str().unwrap(), &all[0]["line"]);
    let mut lines: Vec<String> = project.read(file).lines().map(String::from).collect();
    lines[line.as_u64().unwrap() as usize - 1] += " // changed";
    project.write(file, lines.join("\n"));
    project.run(&["run", "--since", "main", "--threshold", "0"]).exits(0);
    project.assert_fast();
    let ids = |mutants: Vec<&serde_json::Value>| {
        mutants.into_iter().map(|own| own["id"].clone()).collect::<Vec<_>>()
    };
    let on_the_line = all.iter().filter(|own| own["file"] == file && own["line"] == *line).collect();
    assert_eq!(ids(project.report()["mutants"].as_array().unwrap().iter().collect()), ids(on_the_line));

    project
        .shell(
            "git checkout --quiet . && for file in tests/*.cpp; do echo 'TEST(New, Idle) {}' >> $file; done",
        )
        .exits(0);
    project.run(&["run", "--since", "main"]).exits(0).prints("leave nothing to judge");
}

#[test]
fn an_unknown_ref_or_a_shallow_clone_says_what_to_do() {
    Project::sums().run(&["run", "--since", "main"]).exits(2).says("--since needs a git repository");
    let project = branched(Project::sums());
    project
        .run(&["run", "--since", "mian"])
        .exits(2)
        .says("git knows no commit `mian`")
        .says("git fetch origin");
    project.run(&["run", "--since=--output=x"]).exits(2).says("git knows no commit");

    project.edit("sums.py", "a + b", "b + a");
    commit(&project);
    let clone = "git clone --quiet --depth 1 --no-single-branch \"file://$(dirname \"$PWD\")\" ../../shallow && cd '../../shallow/my part'";
    project
        .shell(&format!("{clone} && mutandis run --since origin/main"))
        .exits(2)
        .says("shallow clone")
        .says("fetch-depth: 0");
}

#[test]
fn what_a_test_reached_is_judged_once_anything_keeps_it_from_running() {
    let project = Project::sums();
    project.edit("sums.py", "def add", "HAS_SUB = True\n\n\ndef add");
    project.edit(TESTS, "def test_sub():\n    assert sub(5, 3) == 2\n", "");
    let test = "import pytest, sums\n\n\n@pytest.mark.skipif(not sums.HAS_SUB, reason='')\n\
                def test_sub():\n    assert sums.sub(5, 3) == 2\n";
    project.write("tests/test_sub.py", test);
    let project = branched(project);
    for change in [
        "printf '[pytest]\\naddopts = -k \"not test_sub\"\\n' > pytest.ini",
        "echo 'def test_sub(): pass' >> tests/test_sub.py",
        "git mv tests/test_sub.py tests/sub_checks.py",
        "sed -i 's/HAS_SUB = True/HAS_SUB = False/' sums.py",
    ] {
        project.shell(change).exits(0);
        assert_eq!(judged(&project), ["sub uncovered"], "{change}");
        project.shell("git reset --quiet --hard && rm -f pytest.ini").exits(0);
    }
    project.write("pytest.ini", "[pytest]\naddopts = -q\n");
    project.run(&["run", "--since", "main"]).exits(0).prints("leave nothing to judge");
}

#[test]
fn a_change_that_leaves_nothing_to_judge_must_still_pass_the_tests() {
    let project = branched(Project::sums());
    project.edit("sums.py", "return a - b", "pass");
    project.run(&["run", "--since", "main"]).exits(3).says("test_sub");
    project
        .shell("git checkout --quiet . && printf '[pytest]\\naddopts = --unknown\\n' > pytest.ini")
        .exits(0);
    project.run(&["run", "--since", "main"]).exits(3).says("--unknown");
}

#[test]
fn a_submodule_can_be_moved_without_a_checkout_or_removed() {
    let project = branched(Project::sums());
    let point = |digit: &str| {
        let commit = digit.repeat(40);
        let add = format!("git update-index --add --cacheinfo '160000,{commit},my part/vendor'");
        project
            .shell(&format!("mkdir -p vendor && cd .. && {add} && {GIT} commit --quiet --message change"))
            .exits(0)
    };
    point("1");
    project.shell("git branch --force main").exits(0);
    point("2");
    project.run(&["run", "--since", "main"]).exits(0).prints("leave nothing to judge");
    project.shell("git rm --quiet --cached vendor && rmdir vendor").exits(0);
    project.run(&["run", "--since", "main"]).exits(0).says("with the submodule vendor");
    assert_eq!(project.verdicts().len(), 3);
}
