//! Projects in awkward places, and tests that behave badly.

use std::fs;
use std::os::unix::fs::symlink;

use crate::kit::{CHECKS_TOTAL, Project, maven_turn};

const SUMS: [&str; 3] = ["add caught", "sub caught", "mul missed"];

/// Gives the project's folder a name that is not ASCII.
fn abroad(mut project: Project) -> Project {
    let root = project.beside("Prøjekt 数");
    fs::rename(&project.root, &root).unwrap();
    project.root = root;
    project.environment.push(("LC_ALL", "C.UTF-8".into()));
    project
}

/// Puts files beside the project, and links to their folder from inside it.
fn link_out(project: &Project, link: &str, files: &[(&str, &str)]) -> impl Fn() -> String + use<> {
    let outside = project.beside(&format!("outside-{}", link.replace('/', "-")));
    fs::create_dir(&outside).unwrap();
    files.iter().for_each(|(name, text)| fs::write(outside.join(name), text).unwrap());
    symlink(&outside, project.root.join(link)).unwrap();
    move || {
        let entries = walkdir::WalkDir::new(&outside).sort_by_file_name().into_iter().flatten();
        entries
            .map(|own| format!("{:?} {:?}\n", own.path(), own.metadata().unwrap().modified().unwrap()))
            .collect()
    }
}

#[test]
fn python_reads_and_writes_a_linked_folder_only_in_its_copy() {
    let project = abroad(Project::sums());
    let state = link_out(&project, "shared", &[("two.py", "TWO = 1 + 1\n")]);
    symlink("..", project.root.join("above")).unwrap();
    symlink("nowhere", project.root.join("dangling")).unwrap();
    symlink(".", project.root.join("shared/again")).unwrap();
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\n");
    let test =
        "from shared.two import TWO\n\n\ndef test_it():\n    open('shared/log', 'w').write(str(TWO))\n";
    project.write("tests/test_shared.py", test);
    let before = state();
    project.run(&["run"]).exits(0);
    assert_eq!((project.verdicts(), state()), (SUMS.map(String::from).to_vec(), before));
    project.assert_fast();
}

#[test]
fn make_builds_nothing_in_a_linked_folder() {
    let project = abroad(Project::with(&[
        ("Makefile", "check: main.o shared/two.o\n\t$(CC) -o main $^ && ./main\n"),
        ("main.c", "int two(int);\nint main(int count, char **words) { return two(count) - 2; }\n"),
    ]));
    let state = link_out(&project, "shared", &[("two.c", "int two(int one) { return one + 1; }\n")]);
    let before = state();
    project.run(&["run", "--operators", "arithmetic", "--test-command", "make check"]).exits(0);
    assert_eq!((project.verdicts(), state()), (vec!["main caught".to_owned()], before));
}

#[test]
fn maven_builds_nothing_in_a_linked_target_and_a_class_in_latin_1_is_mutated() {
    let _turn = maven_turn();
    let project = abroad(Project::copy_of("examples/java"));
    let state = link_out(&project, "target", &[]);
    project.edit("pom.xml", "UTF-8", "ISO-8859-1");
    let class = b"package shop;\r\n// Caf\xe9\r\nclass Menu {\r\n\tstatic String item(int n) { return \"caf\xe9\" + (n + 1); }\r\n}";
    project.write("src/main/java/shop/Menu.java", class);
    let test = "package shop;\nclass MenuTest {\n  @org.junit.jupiter.api.Test void item() {\n    \
                org.junit.jupiter.api.Assertions.assertEquals(\"caf\\u00e9\" + 3, Menu.item(2));\n  }\n}\n";
    project.write("src/test/java/shop/MenuTest.java", test);
    let before = state();
    project.run(&["run", "--operators", "arithmetic"]).exits(0);
    assert!(project.verdicts().contains(&"Menu.item caught".into()));
    assert_eq!(state(), before);
    project.assert_fast();
}

#[test]
fn a_read_only_tree_with_parts_that_cannot_be_read_needs_only_an_output_folder() {
    let project = Project::sums();
    ["volume/data", "key"].iter().for_each(|path| project.write(path, "private"));
    // Root heeds no modes, unless it gives up the right to pass them.
    let heeding = "$([ $(id -u) = 0 ] && echo setpriv --bounding-set=-dac_override,-dac_read_search)";
    project.shell("chmod -R a-w . && chmod 0 volume key").exits(0);
    let refused = project.shell(&format!("{heeding} mutandis run"));
    let ran = project.shell(&format!("{heeding} mutandis run --output ../out"));
    project.shell("chmod u+rwx volume && chmod -R u+rw .").exits(0);
    refused.exits(2).says("choose another folder with --output");
    ran.exits(0).prints("* becomes / in mul()");
    assert_eq!(project.copies_left(), 0);
}

#[test]
fn a_huge_ignored_folder_is_named_and_can_be_left_out() {
    let project = Project::sums();
    project.write(".gitignore", "/data/raw/\n");
    project.write("data/raw/generated.py", "a = 1 + 1\n");
    fs::File::create(project.root.join("data/raw/huge")).unwrap().set_len(300 << 20).unwrap();
    let is_copied = "! test -e data/raw";
    project.run(&["run", "--no-cache", "--test-command", is_copied]).exits(3).says("data/raw is large");
    assert!(
        !project
            .run(&["run", "--no-copy", "data/raw", "--test-command", is_copied])
            .exits(0)
            .stderr
            .contains("large")
    );
    assert_eq!(project.verdicts().len(), 3);
    project.write("lib/b.py", "b = 1\n");
    project.run(&["run", "--no-copy", "lib"]).exits(2).says("leaves out lib/b.py");
}

#[test]
fn endless_output_and_children_that_stay_end_with_their_trials() {
    let project = Project::with(&[
        ("mutandis.toml", "operators = ['arithmetic']\ntimeout-allowance = 2\n"),
        ("count.py", "def down(left):\n\twhile left:\n\t\tprint('x' * 999)\n\t\tleft = left - 1"),
        (
            "test_count.py",
            "import subprocess\nfrom count import down\n\n\ndef test_down():\n    \
             subprocess.Popen(['sleep', '600'], start_new_session=True)\n    down(2)\n",
        ),
    ]);
    for engine in ["fast", "reference"] {
        project.run(&["run", "--engine", engine]).exits(0);
        assert_eq!((project.verdicts(), project.processes()), (vec!["down timeout".to_owned()], vec![]));
    }
}

#[test]
fn files_past_the_limits_are_named_within_a_cap_on_memory_and_time() {
    let project = Project::with(&[]);
    let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let forms = [("py", "a = X + 1\n"), ("kt", "val a = X + 1\n"), ("java", "class A { int a = X + 1; }\n")];
    for (end, form) in forms {
        project.write(&format!("{end}/deep.{end}"), form.replace('X', &deep));
        project.write(&format!("{end}/long.{end}"), form.replace('X', "1").repeat(600_000));
        project.write(&format!("{end}/plain.{end}"), form.replace('X', "1"));
        project.write(&format!("{end}/mutandis.toml"), "operators = ['arithmetic']");
        project
            .shell(&format!("ulimit -d 2000000; ulimit -t 30; mutandis list {end}"))
            .exits(0)
            .says("larger than 5 MiB")
            .says("levels deep")
            .prints("plain.");
    }
}

#[test]
fn a_mutant_that_spoils_what_the_build_made_gives_the_later_ones_no_catch() {
    let project = Project::price();
    let build = "test -e data || echo good > data";
    let test = format!("{CHECKS_TOTAL} || echo bad > data; grep -q good data");
    project
        .run(&["run", "--operators", "arithmetic", "-w1", "--build-command", build, "--test-command", &test])
        .exits(1);
    assert_eq!(project.verdicts(), ["Price.total caught", "Price.half missed"]);
    let ids = project.ids_of(&["Price.total + becomes -", "Price.half / becomes *"], &[]);
    project.run(&["verify", "-w1", &ids[0], &ids[1]]).exits(1);
    assert_eq!(project.verdicts(), ["Price.total caught", "Price.half missed"]);
}
