//! What is left after a run is stopped.

use std::process::{Child, Stdio};

use crate::kit::{CHECKS_TOTAL, Project, eventually};

/// Starts a run, and signals it once a process with `mark` in its command line is up.
fn stopped(project: &Project, arguments: &[&str], mark: &str, signal: i32) -> Option<i32> {
    let before = project.files();
    let mut run: Child =
        project.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the process starts", 120, || project.processes().iter().any(|line| line.contains(mark)));
    // SAFETY: `kill` takes no pointers, and the id is that of our own child.
    unsafe { libc::kill(run.id() as i32, signal) };
    let status = run.wait().unwrap().code();
    eventually("every process ends", 10, || project.processes().is_empty());
    assert_eq!(project.files(), before);
    status
}

/// Under a mutant, it detaches one process and waits in another.
const HANGS: &str = "grep -q 'a + b' src/main/kotlin/Price.kt || { (setsid sleep 601 &); sleep 600; }";

#[test]
fn ctrl_c_and_sigterm_leave_no_process_and_no_copy() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let project = Project::price();
        assert_eq!(stopped(&project, &["run", "--test-command", HANGS], "sleep\u{0}601", signal), Some(130));
        assert_eq!(project.copies_left(), 0);
    }
}

#[test]
fn kill_9_leaves_no_process_and_the_next_run_clears_its_copies() {
    let project = Project::price();
    stopped(&project, &["run", "--test-command", HANGS], "sleep\u{0}601", libc::SIGKILL);
    assert_eq!(project.copies_left(), 1);
    project.run(&["run", "--test-command", CHECKS_TOTAL]).exits(1);
    assert_eq!(project.copies_left(), 0);
}

#[test]
fn kill_9_leaves_no_gradle_daemon() {
    assert_eq!(stopped(&Project::copy_of("examples/kotlin"), &["run"], "GradleDaemon", libc::SIGKILL), None);
}

#[test]
fn stopping_a_python_trial_leaves_no_mutant_and_no_process() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let project = Project::with(&[
            ("a.py", "def less(n):\n    return n - 1\n"),
            (
                "test_a.py",
                "import a, os\n\n\ndef test():\n    if a.less(1):\n        os.system('sleep 602')\n",
            ),
        ]);
        stopped(&project, &["run"], "sleep\u{0}602", signal);
    }
}

#[test]
fn a_reaper_that_is_told_to_end_takes_its_program_along_and_gives_no_catch() {
    let project = Project::price();
    let ends_its_reaper = format!("{CHECKS_TOTAL} || {{ kill $PPID; sleep 600; }}");
    project.run(&["run", "--operators", "arithmetic", "--test-command", &ends_its_reaper]).exits(3);
    eventually("every process ends", 10, || project.processes().is_empty());
}
