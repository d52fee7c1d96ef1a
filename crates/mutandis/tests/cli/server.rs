//! The server's three fronts, each with a real client.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::kit::{Project, eventually};

const TESTS: &str = "tests/test_sums.py";

/// The lines of both of its streams.
struct Watching(Child, Receiver<String>);

impl Watching {
    fn start(project: &Project) -> Self {
        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), channel());
        let mut command = project.command(&["watch", "--timeout-allowance", "600"]);
        let child =
            command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        Self(child, lines)
    }

    /// All that it prints until a run has ended.
    fn run(&self) -> String {
        let lines = std::iter::repeat_with(|| self.1.recv_timeout(Duration::from_secs(120)).unwrap());
        lines.take_while(|line| !line.contains("waiting for a file")).map(|line| line + "\n").collect()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
fn assert_holds(text: &str, wanted: &[&str], unwanted: &[&str]) {
    assert!(
        wanted.iter().all(|part| text.contains(part)) && !unwanted.iter().any(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn watch_shows_what_each_save_changes_and_drops_a_run_that_is_outdated() {
    let project = Project::sums();
    let (watching, tests) = (Watching::start(&project), project.read(TESTS));
    assert_holds(&watching.run(), &["✗ sums.py:10", "2 of 3 mutants"], &[]);

    project
        .write("tests/deep/test_more.py", "import sums\ndef test_more():\n    assert sums.mul(2, 3) == 6\n");
    assert_holds(
        &watching.run(),
        &["✓ sums.py:10 tests/deep/test_more.py::test_more fails", "3 of 3"],
        &["✗"],
    );
    project.edit("tests/deep/test_more.py", "6", "7");
    assert_holds(&watching.run(), &["error: the tests fail before any mutation"], &[]);

    let is_asleep = || project.processes().iter().any(|line| line.contains("sleep\u{0}604"));
    project.write("tests/deep/test_more.py", "import os\ndef test_slow():\n    os.system('sleep 604')\n");
    eventually("the slow test starts", 60, is_asleep);
    project.write(TESTS, tests.replace("assert add", "add"));
    std::fs::remove_dir_all(project.root.join("tests/deep")).unwrap();
    assert_holds(&watching.run(), &["✗ sums.py:2", "✗ sums.py:10", "0 fixed, 2 new"], &[]);
    assert!(!is_asleep());

    project.write(TESTS, "import os\ndef test_slow():\n    os.system('sleep 604')\n");
    eventually("the slow test starts again", 60, is_asleep);
    drop(watching);
    eventually("every process and copy goes", 20, || {
        project.processes().is_empty() && project.copies_left() == 0
    });
}

/// Runs the script with this name, which is a client that checks what it gets.
fn run_client(project: &Project, command: &str, script: &str) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients").join(script);
    project.shell(&format!("{command} '{}'", script.display())).exits(0).prints("all is well");
    eventually("every process ends", 20, || project.processes().is_empty());
}

#[test]
fn neovim_shows_misses_and_their_evidence_and_has_them_fixed() {
    let project = Project::sums();
    project.edit("sums.py", "return a * b", "return ('😀é', a * b)[1]");
    project.edit(TESTS, "assert sub(5, 3) == 2", "sub(5, 3)");
    project.write("sums.py", format!("\u{feff}{}", project.read("sums.py").replace('\n', "\r\n")));
    run_client(&project, "\"$NEOVIM\" --clean --headless -l", "neovim.lua");
    assert!(
        project.read(TESTS).contains("test_mul_catches_")
            && project.read(".mutandis/ignores.toml").contains("- becomes +")
    );
}

#[test]
fn the_official_mcp_client_can_run_explain_verify_and_ignore() {
    let project = Project::sums();
    project.write("unused.py", format!("def unused(a):\n    return a{}\n", " + a".repeat(25)));
    std::fs::write(project.beside("outside.py"), "def f(a):\n    return a + a\n").unwrap();
    std::os::unix::fs::symlink(project.beside("outside.py"), project.root.join("link.py")).unwrap();
    run_client(&project, "\"$PYTHON_WITH_MCP\"", "mcp_client.py");
}
