//! One run of one test command, by the runner.

use std::io::Result;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mutandis_core::process::{Capture, gist};

use super::framework::failed_cases;
use super::plan::Test;
use crate::build::ctest;

pub struct Launched {
    /// Absent if a signal ended it.
    status: Option<i32>,
    pub duration: Duration,
    output: Capture,
}

pub fn launch(test: &Test, arguments: &[String]) -> Result<Launched> {
    let (started, (output, sink)) = (Instant::now(), std::io::pipe()?);
    let mut child = Command::new(&test.command[0])
        .args(&test.command[1..])
        .args(arguments)
        .current_dir(&test.folder)
        .envs(test.environment.iter().cloned())
        .stdin(Stdio::null())
        .stdout(sink.try_clone()?)
        .stderr(sink)
        .process_group(0)
        .spawn()?;
    let output = Capture::of(output);
    // What it left running would count hits in the next trial. Until it is reaped, the id is still its own.
    // SAFETY: all zeros is a valid `siginfo_t`, and the pointer is to that live value.
    unsafe {
        libc::waitid(libc::P_PID, child.id(), &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT);
        libc::killpg(child.id() as libc::pid_t, libc::SIGKILL);
    }
    Ok(Launched { status: child.wait()?.code(), duration: started.elapsed(), output })
}

impl Launched {
    pub fn output(&self) -> String {
        self.output.await_end();
        self.output.text()
    }

    pub fn overran(&self, test: &Test) -> bool {
        test.seconds.is_some_and(|seconds| seconds > 0.0 && self.duration.as_secs_f64() > seconds)
    }

    /// The names of what failed, and the likely reason. `case` is the only case that ran, if there is one.
    pub fn failures(&self, test: &Test, case: Option<&str>) -> (Vec<String>, String) {
        if self.status.is_some_and(|status| status == 0 || Some(i64::from(status)) == test.skip_status) {
            return (Vec::new(), String::new());
        }
        let output = self.output();
        let mut names = match self.status {
            Some(_) if test.command[0] == "ctest" => {
                ctest::failures(&output).into_iter().map(|own| own.name).collect()
            }
            Some(_) if !test.is_script => failed_cases(&output),
            _ => Vec::new(),
        };
        names.extend(names.is_empty().then(|| case.unwrap_or(&test.name).to_owned()));
        let contention = output.lines().find(|line| mutandis_core::worker::mentions_contention(line));
        (names, contention.map_or_else(|| gist(&output), str::to_owned))
    }
}
