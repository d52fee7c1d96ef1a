//! Trials are sealed off from each other and from the user's files, with namespaces and without.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::kit::{CHECKS_TOTAL, Project, Ran, eventually};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kernel {
    /// Mounts need a user namespace, as they do for every user but root.
    WithNamespaces,
    /// `unshare` fails, as it does in a container.
    Without,
    /// `seccomp` fails too.
    Bare,
}

const BOTH: [Kernel; 2] = [Kernel::WithNamespaces, Kernel::Without];

fn run_on(kernel: Kernel, project: &Project, arguments: &[&str]) -> Ran {
    command_on(kernel, project, arguments).output().unwrap().into()
}

fn command_on(kernel: Kernel, project: &Project, arguments: &[&str]) -> Command {
    // Without the rights to mount and to pass over a file's mode, root fares as any other user does.
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    const CAP_SYS_ADMIN: libc::c_ulong = 21;
    let denied: &[libc::c_long] = match kernel {
        Kernel::WithNamespaces => &[],
        Kernel::Without => &[libc::SYS_unshare],
        Kernel::Bare => &[libc::SYS_unshare, libc::SYS_seccomp],
    };
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let deny = |&call: &libc::c_long| {
        let refusal = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
        [step(libc::BPF_JMP | libc::BPF_JEQ, call as u32, 1), step(libc::BPF_RET, refusal, 0)]
    };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    steps.extend(denied.iter().flat_map(deny).chain([step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0)]));
    let mut command = project.command(arguments);
    // SAFETY: the closure makes only system calls, and the one pointer is to a live filter.
    unsafe {
        command.pre_exec(move || {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0);
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
            match libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &filter) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        });
    }
    command
}

/// Gives the project a home folder of its own, with these files in it.
fn give_a_home(project: &mut Project, files: &[&str]) -> PathBuf {
    let home = project.beside("home");
    fs::create_dir(&home).unwrap();
    for file in files.iter().map(|name| home.join(name)) {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, "mine")).unwrap();
    }
    project.environment.push(("HOME", home.display().to_string()));
    home
}

/// Every path under `folder`, with its mode and its text.
fn state(folder: &PathBuf) -> Vec<(PathBuf, u32, Option<String>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let describe = |entry: walkdir::DirEntry| {
        let (mode, text) =
            (entry.metadata().unwrap().permissions().mode(), fs::read_to_string(entry.path()).ok());
        (entry.into_path(), mode, text)
    };
    entries.map(describe).collect()
}

/// Its test keeps a list in one fixed file outside the project, and sleeps between writing and reading it.
fn sharing_a_file() -> (Project, PathBuf, [&'static str; 6]) {
    let mut project = Project::with(&[
        ("mutandis.toml", "operators = ['arithmetic']\nthreshold = 0\nworkers = 4\nno-cache = true\n"),
        ("Makefile", "prog: test.o list.o\n\t$(CC) -o prog $^\ntest: prog\n\t./prog\n"),
        (
            "list.c",
            "int a(int x) { return x + 2; }\nint b(int x) { return x - 0; }\nint c(int x) { return x * 3; }\n\
             int d(int x) { return x + 0; }\nint e(int x) { return x - 3; }\nint f(int x) { return x * 1; }\n",
        ),
        (
            "test.c",
            "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
             int a(int), b(int), c(int), d(int), e(int), f(int);\n\
             int main(void) {\n  int sum = 0, one;\n  FILE *list = fopen(getenv(\"LIST\"), \"a+\");\n  \
             fprintf(list, \"%d \", f(e(d(c(b(a(1)))))));\n  fflush(list);\n  usleep(20000);\n  rewind(list);\n  \
             while (fscanf(list, \"%d\", &one) == 1) sum += one;\n  return sum != 16;\n}\n",
        ),
    ]);
    let shared = project.beside("shared");
    fs::create_dir(&shared).and_then(|()| fs::write(shared.join("list"), "10 ")).unwrap();
    project.environment.push(("LIST", shared.join("list").display().to_string()));
    (project, shared, ["a caught", "b missed", "c caught", "d missed", "e caught", "f missed"])
}

#[test]
fn workers_that_share_a_file_give_the_same_verdicts_every_time() {
    let (project, shared, expected) = sharing_a_file();
    let before = state(&shared);
    for kernel in BOTH {
        for _ in 0..3 {
            run_on(kernel, &project, &["run"]).exits(0);
            assert_eq!(project.verdicts(), expected, "{kernel:?}");
            project.assert_fast();
        }
        run_on(kernel, &project, &["run", "--engine", "reference"]).exits(0);
        assert_eq!(
            (project.verdicts(), state(&shared)),
            (expected.map(String::from).to_vec(), before.clone())
        );
    }
}

#[test]
#[ignore = "it takes over a minute"]
fn workers_that_share_a_file_give_the_same_verdicts_twenty_times_in_a_row() {
    let (project, _, expected) = sharing_a_file();
    for kernel in BOTH.into_iter().flat_map(|kernel| [kernel; 20]) {
        run_on(kernel, &project, &["run"]).exits(0);
        assert_eq!(project.verdicts(), expected, "{kernel:?}");
    }
}

#[test]
fn a_mutant_that_writes_somewhere_new_is_not_caught_for_it_and_leaves_nothing_for_the_next() {
    let mut project = Project::with(&[
        ("mutandis.toml", "operators = ['condition']\nthreshold = 0\nworkers = 2\nno-cache = true\n"),
        (
            "notes.py",
            "import os\n\n\ndef first(folder):\n    if not folder:\n        folder = os.path.expanduser('~/.notes/a')\n    \
             os.makedirs(folder)\n    open(folder + '/note', 'x').close()\n\n\n\
             def second(folder):\n    if not folder:\n        folder = os.path.expanduser('~/.notes/a')\n    \
             os.makedirs(folder + '/inner')\n    os.chmod(folder, 0o500)\n",
        ),
        (
            "test_notes.py",
            "import notes\n\n\ndef test_first(tmp_path):\n    notes.first(f'{tmp_path}/a')\n\n\n\
             def test_second(tmp_path):\n    notes.second(f'{tmp_path}/a')\n",
        ),
    ]);
    let home = give_a_home(&mut project, &[]);
    let before = state(&home);
    for (kernel, engine) in BOTH.into_iter().flat_map(|kernel| [(kernel, "fast"), (kernel, "reference")]) {
        run_on(kernel, &project, &["run", "--engine", engine]).exits(0);
        assert_eq!(project.verdicts(), ["first missed", "first missed", "second missed", "second missed"]);
        assert_eq!(state(&home), before, "{kernel:?} {engine}");
    }
}

#[test]
fn a_mutant_changes_none_of_the_users_files_and_the_next_trial_still_finds_them() {
    let mut project = Project::with(&[
        ("mutandis.toml", "operators = ['condition']\nthreshold = 0\nworkers = 1\nno-cache = true\n"),
        (
            "tidy.py",
            "import os, shutil\nHOME = os.path.expanduser('~')\n\n\n\
             def lock(really):\n    if really:\n        os.chmod(HOME + '/few/a', 0o400)\n        os.utime(HOME + '/few/b', (0, 0))\n\n\n\
             def empty(really):\n    if really:\n        shutil.rmtree(HOME + '/few')\n        os.mkdir(HOME + '/few')\n\n\n\
             def wipe(really):\n    if really:\n        shutil.rmtree(HOME + '/many')\n\n\n\
             def scrawl(really):\n    if really:\n        open(HOME + '/few/deep/c', 'a').write('!')\n",
        ),
        (
            "test_tidy.py",
            "import os, tidy\n\n\ndef test_all():\n    \
             assert open(tidy.HOME + '/few/deep/c').read() == 'mine' and len(os.listdir(tidy.HOME + '/many')) == 2100\n    \
             assert os.stat(tidy.HOME + '/few/a').st_mode & 0o200 and os.stat(tidy.HOME + '/few/b').st_mtime\n    \
             tidy.lock(False), tidy.empty(False), tidy.wipe(False), tidy.scrawl(False)\n",
        ),
    ]);
    let many: Vec<String> = (0..2100).map(|number| format!("many/{number}")).collect();
    let files = ["few/a", "few/b", "few/deep/c"].into_iter().chain(many.iter().map(String::as_str));
    let home = give_a_home(&mut project, &Vec::from_iter(files));
    let before = state(&home);
    let count = |verdict: &str| project.report()["summary"][verdict].clone();
    for engine in ["fast", "reference"] {
        run_on(Kernel::WithNamespaces, &project, &["run", "--engine", engine]).exits(0);
        assert_eq!(count("missed"), 8, "{:?}", project.verdicts());
        assert_eq!(project.report()["run"]["engine"], engine);
    }
    // With no view to try them in, those four cannot be judged.
    run_on(Kernel::Without, &project, &["run"]).exits(3);
    assert_eq!((count("missed"), count("error"), count("caught")), (4.into(), 4.into(), 0.into()));
    assert!(project.read("mutandis-out/report.json").contains("did not let a test change"));
    assert_eq!(state(&home), before);
}

#[test]
fn a_file_that_the_suite_changes_is_as_it_was_afterwards_unless_its_folder_is_allowed() {
    let mut project = Project::sums();
    let test = "import os\n\n\ndef test_log():\n    open(os.path.expanduser('~/log'), 'a').write('!')\n";
    project.write("tests/test_log.py", test);
    let home = give_a_home(&mut project, &["log"]);
    fs::hard_link(home.join("log"), home.join("its twin")).unwrap();
    for kernel in BOTH {
        let before = state(&home);
        run_on(kernel, &project, &["run", "--no-cache"]).exits(0);
        assert_eq!(state(&home), before);
        run_on(kernel, &project, &["run", "--no-cache", "--allow-write", home.to_str().unwrap()]).exits(0);
        assert_ne!(state(&home), before);
    }

    project.write("log", "mine");
    project.edit("tests/test_log.py", "~/log", project.root.join("log").to_str().unwrap());
    let refused = run_on(Kernel::Without, &project, &["run"]).exits(3).says("--allow-write");
    assert!(
        !refused.stderr.contains("the tests fail") && project.read("log") == "mine",
        "{}",
        refused.stderr
    );
}

#[test]
fn a_refusal_that_the_code_swallows_gives_no_miss_and_a_hard_link_is_no_way_round() {
    let mut project = Project::with(&[
        ("mutandis.toml", "operators = ['condition']\nthreshold = 0\n"),
        (
            "data.py",
            "import os, shutil\nDATA = os.path.expanduser('~/data')\n\n\n\
             def reset(really):\n    if really:\n        shutil.rmtree(DATA, ignore_errors=True)\n\n\n\
             def get(is_shared):\n    if is_shared:\n        return os.link(DATA + '/a', 'a')\n    shutil.copy(DATA + '/a', 'a')\n",
        ),
        (
            "test_data.py",
            "import data\n\n\ndef test_it():\n    data.reset(False), data.get(False)\n    open('a', 'w').write('!')\n",
        ),
    ]);
    let home = give_a_home(&mut project, &["data/a"]);
    let before = state(&home);
    for (kernel, reset) in [(Kernel::WithNamespaces, "reset caught"), (Kernel::Without, "reset error")] {
        run_on(kernel, &project, &["run", "--no-cache"]).exits(3);
        assert_eq!(project.verdicts(), [reset, "reset missed", "get error", "get missed"]);
        assert_eq!(state(&home), before);
    }
}

#[test]
fn what_a_module_makes_at_import_is_there_for_every_trial_and_no_bytecode_outlasts_its_source() {
    let mut project = Project::sums();
    let setup =
        "import os\nos.makedirs('made', exist_ok=True)\nos.makedirs(os.environ['PLACE'], exist_ok=True)\n";
    project.write("sums.py", format!("# nomut: start\n{setup}# nomut: end\n{}", project.read("sums.py")));
    let test = "import importlib, os, sys\nfrom sums import add, mul, sub\nsys.path.append(os.environ['HOME'])\n\n\n\
                def test_all():\n    open('made/a', 'w'), open(os.environ['PLACE'] + '/a', 'w'), mul(2, 3)\n    \
                with open(os.environ['HOME'] + '/results.py', 'w') as file:\n        \
                file.write(f'ALL = {add(2, 3):3}, {sub(5, 3):3}')\n    os.utime(file.name, (9, 9))\n    \
                assert importlib.import_module('results').ALL == (5, 2)\n";
    project.write("tests/test_sums.py", test);
    let home = give_a_home(&mut project, &[]);
    let before = state(&home);
    for (kernel, place) in [(Kernel::WithNamespaces, "."), (BOTH[0], "~/new"), (BOTH[1], "~/new")] {
        project.environment.push(("PLACE", place.replace('~', home.to_str().unwrap())));
        run_on(kernel, &project, &["run", "--no-cache"]).exits(0);
        assert_eq!(project.verdicts(), ["add caught", "sub caught", "mul missed"], "{kernel:?} {place}");
        assert_eq!(state(&home), before);
    }
}

#[test]
fn what_a_view_cannot_do_fails_neither_the_suite_nor_a_mutant() {
    let mut project = Project::with(&[
        ("mutandis.toml", "operators = ['condition']\nthreshold = 0\nno-cache = true\n"),
        (
            "save.py",
            "import os\n\n\ndef save(draft, place):\n    if not place:\n        place = os.path.expanduser('~/saved')\n    \
             open(draft, 'w').close()\n    os.rename(draft, place)\n",
        ),
        ("test_save.py", "from save import save\n\n\ndef test_save():\n    save('draft', 'final')\n"),
    ]);
    let home = give_a_home(&mut project, &[]);
    run_on(Kernel::WithNamespaces, &project, &["run"]).exits(0);
    assert_eq!(project.verdicts(), ["save missed", "save missed"]);

    // The suite now passes in a view too, but only by another path through the code.
    project.edit(
        "save.py",
        "os.rename(draft, place)",
        "try:\n        os.rename(draft, place)\n    except OSError:\n        pass",
    );
    project.edit("test_save.py", "'final'", "None");
    run_on(Kernel::WithNamespaces, &project, &["run"]).exits(0).says("the tests need the real file system");
    assert_eq!(
        (project.verdicts(), state(&home).len()),
        (vec!["save missed".into(), "save caught".into()], 1)
    );
    project.assert_fast();
}

#[test]
fn a_test_reaches_a_servers_socket_from_its_view() {
    let mut project = Project::sums();
    let socket = project.beside("server.sock");
    let server = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || server.incoming().for_each(drop));
    project.environment.push(("SERVER", socket.display().to_string()));
    let test = "import os, socket\n\n\ndef test_it():\n    socket.socket(socket.AF_UNIX).connect(os.environ['SERVER'])\n";
    project.write("tests/test_server.py", test);
    assert!(!run_on(Kernel::WithNamespaces, &project, &["run"]).exits(0).stderr.contains("note:"));
}

#[test]
fn a_system_that_can_confine_nothing_says_so() {
    let project = Project::sums();
    run_on(Kernel::Bare, &project, &["run"]).exits(0).says("trials run one at a time");
    assert_eq!(project.verdicts(), ["add caught", "sub caught", "mul missed"]);
}

#[test]
fn tests_that_pass_in_the_projects_folder_are_not_said_to_fail() {
    let project = Project::sums();
    fs::write(project.beside("rates.txt"), "1").unwrap();
    project.write("tests/test_rates.py", "def test_rates():\n    open('made', 'w'), open('../rates.txt')\n");
    let before = project.files();
    let ran = run_on(Kernel::WithNamespaces, &project, &["run"])
        .exits(3)
        .says("passes in its own folder")
        .says("rates.txt");
    assert!(!ran.stderr.contains("the tests fail") && project.files() == before, "{}", ran.stderr);
    assert!(project.read("mutandis-out/logs/baseline.log").contains("FileNotFoundError"));

    fs::remove_file(project.beside("rates.txt")).unwrap();
    run_on(Kernel::WithNamespaces, &project, &["run"]).exits(3).says("the tests fail before any mutation");
}

#[test]
fn a_long_failure_keeps_its_last_line_and_its_log_has_all_of_it() {
    let mut project = Project::sums();
    project.add_environment();
    let functions: String = (0..30).map(|depth| format!("def f{depth}():\n    f{}()\n", depth + 1)).collect();
    let test = "def f30():\n    raise KeyError('the ' + 'cause')\nclass T(unittest.TestCase):\n    def test(self):\n        f0()\n";
    project.write("tests/test_sums.py", format!("import unittest\n{functions}{test}"));
    project.run(&["run"]).exits(3).says("KeyError: 'the cause'");
    assert!(project.read("mutandis-out/logs/baseline.log").contains("in f15"));
}

#[test]
fn a_build_may_fill_its_tools_caches_and_no_mutant_can_change_their_settings() {
    for kernel in BOTH {
        let mut project = Project::price();
        let home = give_a_home(&mut project, &[".m2/settings.xml"]);
        let test = format!("touch ~/.m2/download; {CHECKS_TOTAL} || rm -f ~/.m2/settings.xml; true");
        run_on(kernel, &project, &["run", "--operators", "arithmetic", "--test-command", &test])
            .exits(if kernel == Kernel::Without { 3 } else { 1 });
        assert!(home.join(".m2/download").exists() && home.join(".m2/settings.xml").exists(), "{kernel:?}");
    }
}

#[test]
fn a_guarded_trial_is_undone_after_kill_9() {
    let mut project = Project::price();
    let home = give_a_home(&mut project, &["notes", ".gradle/cache", ".m2/cache"]);
    let before = state(&home);
    let test = format!(
        "echo ours > ~/notes; {CHECKS_TOTAL} || {{ mkdir ~/new; while :; do echo mutant >> ~/notes; done; }}"
    );
    let mut command = command_on(Kernel::Without, &project, &["run", "--test-command", &test]);
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the mutant writes", 60, || {
        fs::read_to_string(home.join("notes")).is_ok_and(|text| text.contains("mutant"))
    });
    run.kill().and_then(|()| run.wait()).unwrap();
    eventually("every process ends", 10, || project.processes().is_empty());
    assert_eq!(state(&home), before);
}
