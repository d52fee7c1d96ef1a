//! Poodle's layouts, comments, settings, mutators and report.

use serde_json::{Value, json};

use crate::kit::{Project, text};

const DOUBLES: &str = "def double(a):\n    return a + a\n";

/// Each module is given by its file, and by the name that its test imports. No setting puts them on the path.
fn judges_every_module(sources: &[&str], tests: &str, modules: &[(&str, &str)]) {
    let project = Project::with(&[("pyproject.toml", "")]);
    if !tests.is_empty() {
        project.write(&format!("{tests}__init__.py"), "");
    }
    for (at, (file, name)) in modules.iter().enumerate() {
        project.write(file, DOUBLES);
        if name.contains('.') {
            project.write(&format!("{}/__init__.py", file.rsplit_once('/').unwrap().0), "");
        }
        let test = format!("from {name} import double\n\n\ndef test_it():\n    assert double(3) == 6\n");
        project.write(&format!("{tests}test_{at}.py"), test);
    }
    project.run(&[&["run", "--operators", "BinOp", "--fail_under", "100"], sources].concat()).exits(0);
    assert_eq!(project.verdicts(), vec!["double caught"; modules.len()]);
    project.assert_fast();
}

#[test]
fn code_in_src_is_found_by_itself() {
    judges_every_module(
        &[],
        "test/",
        &[("src/main.py", "main"), ("src/query/database.py", "query.database")],
    );
}

#[test]
fn code_can_be_in_a_folder_of_any_name() {
    let modules = [("sources/main.py", "main"), ("sources/query/database.py", "query.database")];
    judges_every_module(&["sources"], "tests/", &modules);
}

#[test]
fn code_can_be_in_several_folders() {
    let modules = [("application/query/database.py", "query.database"), ("layer/util.py", "util")];
    judges_every_module(&["application", "layer"], "tests/", &modules);
}

#[test]
fn code_can_lie_beside_its_tests() {
    judges_every_module(&["."], "", &[("main.py", "main"), ("query/database.py", "query.database")]);
}

#[test]
fn code_can_be_one_package_at_the_root() {
    judges_every_module(
        &["."],
        "test/",
        &[("app/main.py", "app.main"), ("app/query/database.py", "app.query.database")],
    );
}

#[test]
fn each_form_of_comment_leaves_out_what_it_names() {
    let left = |code: &str| {
        Project::with(&[("src/a.py", code)]).distinct("original", &["--operators", "BinOp,Number"])
    };
    assert_eq!(left("a = b + 3"), ["+", "3"]);
    assert_eq!(left("a = b + 3  # nomut: Number"), ["+"]);
    assert_eq!(left("a = b + 3  # nomut: binop"), ["3"]);
    for comment in ["nomut: Number, BinOp", "nomut", "nomut: all", "pragma: no mutate"] {
        assert_eq!(left(&format!("a = b + 3  # {comment}\nc = 4")), ["4"], "{comment}");
    }
    for (start, end) in [("start", "end"), ("on", "off")] {
        assert_eq!(
            left(&format!("a = 1\nb = 2  # nomut: {start}\nc = 3\nd = 4  # nomut: {end}\ne = 5")),
            ["1", "5"]
        );
    }
}

#[test]
fn flags_win_over_the_module_and_that_over_one_file() {
    let project = Project::with(&[("pyproject.toml", "[tool.poodle]\nfail_under = 10\nmin_timeout = 3")]);
    let limits = |flags: &[&str]| {
        ["threshold", "timeout-allowance"].map(|key| project.settings(flags)[key].as_f64().unwrap())
    };
    assert_eq!(limits(&[]), [10.0, 3.0]);
    project.write("poodle.toml", "[poodle]\nfail_under = 20");
    assert_eq!(limits(&[]), [20.0, 4.0]);
    project.write("other.toml", "[poodle]\nfail_under = 30\nmin_timeout = 5");
    assert_eq!(limits(&["-c", "other.toml"]), [30.0, 5.0]);
    project.write("poodle_config.py", "import math\n\nfail_under = math.floor(40.5)\n");
    assert_eq!(limits(&["-c", "other.toml"]), [40.0, 5.0]);
    project.write("mutandis.toml", "threshold = 50");
    assert_eq!([limits(&[])[0], limits(&["--fail_under", "60"])[0]], [50.0, 60.0]);
}

#[test]
fn its_settings_choose_files_and_mutators() {
    let code = "if __name__ == '__main__':\n    a = b + 3\n    c = 'd'\n";
    let project = Project::with(&[("code/app/main.py", code), ("code/old.py", code), ("tool.py", code)]);
    project.write(
        "poodle.toml",
        "[poodle]\nsource_folders = ['code']\nskip_mutators = ['number']\nwork_folder = 'w'\n",
    );
    assert_eq!(project.distinct("file", &[]), ["code/app/main.py", "code/old.py"]);
    assert_eq!(project.distinct("file", &["--only", "main.py"]), ["code/app/main.py"]);
    assert_eq!(project.distinct("file", &["--exclude", "main.py"]), ["code/old.py"]);
    let originals = project.distinct("original", &[]);
    assert!(
        originals.contains(&"+".into())
            && !["3", "=="].iter().any(|own| originals.contains(&own.to_string())),
        "{originals:?}"
    );
    project.run(&["list"]).exits(0).says("poodle.toml: line 4: `work_folder` is not used");
    project.edit("poodle.toml", "[poodle]", "[podle]");
    project.run(&["list"]).exits(0).says("it has no table [poodle]");
}

#[test]
fn a_command_line_keeps_its_meaning() {
    let with = |line: &str| {
        let table = format!(
            "[poodle.runner_opts]\ncommand_line = \"{line}\"\ncommand_line_env = {{ MODE = 'test' }}"
        );
        Project::with(&[("poodle.toml", &table)]).settings(&[])
    };
    let pytest = with("pytest -x --assert=plain -o pythonpath='{PYTHONPATH}' -m 'not slow'");
    assert_eq!(
        (&pytest["env"], &pytest["test-command"]),
        (&json!(["MODE=test", "PYTEST_ADDOPTS=-m 'not slow'"]), &json!(""))
    );
    assert_eq!(with("python check.py {PYTHONPATH}")["test-command"], "python check.py ''\"$PYTHONPATH\"''");
}

#[test]
fn a_mistake_is_named_with_its_file_and_line() {
    let with = |file, text| Project::with(&[(file, text), ("src/a.py", DOUBLES)]).run(&["list"]).exits(2);
    with("poodle.toml", "[poodle]\n\nskip_mutators = ['BinOpp']")
        .says("poodle.toml: line 3")
        .says("did you mean `BinOp`?");
    with("poodle.toml", "[poodle]\nfail_under = 'all'").says("poodle.toml: line 2");
    with("poodle.toml", "[poodle]\nonly_files = ['a[']").says("poodle.toml: line 2");
    with("poodle_config.py", "a = 1\nb = c\n").says("poodle_config.py:2: NameError");
    with("poodle.toml", "[poodle]\nadd_mutators = ['absent.Mutator']").says("No module named 'absent'");
}

const CUSTOM: &str = r#"import ast

from poodle import FileMutation, Mutator


class Swap(ast.NodeVisitor, Mutator):
    mutator_name = "Swap"

    def create_mutations(self, parsed_ast, **_):
        sums = [node for node in ast.walk(parsed_ast) if isinstance(node, ast.BinOp)]
        return [self.create_file_mutation(node, ast.unparse(ast.BinOp(node.right, node.op, node.left))) for node in sums]


def spoil(config, file_lines, **_):
    return [FileMutation("Spoil", 1, 0, 1, 3, config.mutator_opts["word"])]


add_mutators = [Swap, spoil]
mutator_opts = {"word": "fed"}
skip_mutators = ["all"]
"#;

#[test]
fn custom_mutators_yield_ordinary_mutants() {
    let project = Project::sums();
    project.write("mutandis.toml", "threshold = 0");
    project.write("poodle_config.py", CUSTOM);
    project.edit("sums.py", "return a * b", "return \"é\" and a // b");
    project.run(&["run"]).exits(0);
    assert_eq!(project.verdicts(), ["add unviable", "add missed", "sub caught", "mul missed"]);
    let swapped = &project.report()["mutants"][3];
    assert_eq!([text(swapped, "operator"), text(swapped, "replacement")], ["custom", "b // a"]);
    project.run(&["audit"]).exits(0);
    project.run(&["verify", text(swapped, "id")]).exits(1);
    project.apply(&[text(swapped, "id").into()]);
    project.run(&["verify", text(swapped, "id")]).exits(0);
}

#[test]
fn its_json_and_html_are_written_where_asked() {
    let project = Project::sums();
    project.run(&["run", "--json", "out/poodle.json", "--html", "pages", "-w", "1", "-q"]).exits(0);
    let report: Value = serde_json::from_str(&project.read("out/poodle.json")).unwrap();
    let summary = &report["summary"];
    let counts = ["trials", "tested", "found", "not_found", "timeout", "errors"]
        .map(|key| summary[key].as_u64().unwrap());
    assert_eq!((counts, text(summary, "coverage_display")), ([3, 3, 2, 1, 0, 0], "66.6%"));
    let trial = &report["mutant_trials"][2];
    let place = ["lineno", "col_offset", "end_lineno", "end_col_offset"]
        .map(|key| trial["mutant"][key].as_u64().unwrap());
    assert_eq!(
        (place, text(&trial["mutant"], "mutator_name"), &trial["result"]["found"]),
        ([10, 13, 10, 14], "BinOp", &json!(false))
    );
    assert!(text(&trial["mutant"], "unified_diff").contains("+    return a / b"));
    assert_eq!(project.read("pages/index.html"), project.read("mutandis-out/report.html"));
}
