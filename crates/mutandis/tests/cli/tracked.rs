//! What git tracks is the project, whatever its folder is called and whatever `.gitignore` says.

use crate::kit::Project;

const ONE_MUTANT: &str = "def f(a):\n    return a + 1\n";

#[test]
fn tracked_code_is_mutated_in_any_folder_and_untracked_code_only_where_git_would_offer_it() {
    let project = Project::with(&[("pyproject.toml", ""), (".gitignore", "lib/\n*_gen.py\nbuild/\n")]);
    let tracked = [
        ".plugins/a.py",
        "app/lib/b.py",
        "app/c_gen.py",
        "build/d.py",
        "env/e.py",
        ".github/f.py",
        "gone.py",
    ];
    tracked.iter().for_each(|path| project.write(path, ONE_MUTANT));
    project.write("env/pyvenv.cfg", "");
    project
        .shell("ln -s app/c_gen.py link.py && git init --quiet && git add --all --force && rm gone.py")
        .exits(0);
    ["dist/new.py", "app/lib/new.py", "app/new.py", "env/new.py"]
        .iter()
        .for_each(|path| project.write(path, ONE_MUTANT));
    assert_eq!(
        project.distinct("file", &[]),
        [".plugins/a.py", "app/c_gen.py", "app/lib/b.py", "app/new.py", "build/d.py", "env/e.py"]
    );
}

#[test]
fn tracked_data_among_build_output_is_copied_and_hashed_and_the_output_is_not() {
    let project = Project::sums();
    let test = "import glob, os\nfrom sums import mul\n\n\ndef test_cases():\n    assert not os.path.exists('.tox/made')\n    \
                for path in glob.glob('.tox/*.case') + glob.glob('.vscode/*.case'):\n        \
                a, b, product = map(int, open(path).read().split())\n        assert mul(a, b) == product\n";
    project.write("tests/test_cases.py", test);
    project.write(".tox/first.case", "2 3 6");
    project.write(".vscode/second.case", "1 1 1");
    project.shell("git init --quiet && git add --all --force && touch .tox/made").exits(0);
    let last = || {
        project.run(&["run"]).exits(0);
        project.verdicts().pop().unwrap()
    };
    assert_eq!(last(), "mul caught");
    project.write(".tox/first.case", "1 1 1");
    assert_eq!(last(), "mul missed");
    project.write(".vscode/second.case", "2 3 6");
    assert_eq!(last(), "mul caught");
}

#[test]
fn tests_find_node_modules_without_git_whether_it_is_installed_or_data() {
    let project = Project::sums();
    ["node_modules/.package-lock.json", "node_modules/a/index.js", "tests/data/node_modules/b/index.js"]
        .iter()
        .for_each(|path| project.write(path, ""));
    project.write("node_modules/a/tool.py", ONE_MUTANT);
    let test =
        "def test_them():\n    open('node_modules/a/index.js'), open('tests/data/node_modules/b/index.js')\n";
    project.write("tests/test_modules.py", test);
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["add caught", "sub caught", "mul missed"]);
}
