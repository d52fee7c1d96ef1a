//! One run of one test command, by the runner.

use std::io::Result;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mutandis_core::process::{Capture, gist};
use mutandis_core::worker::{Failure, mentions_contention};

use super::framework::failed_cases;
use super::plan::{Start, Test};
use crate::build::tool::{Failed, Tool};

pub struct Launched {
    /// Absent if a signal ended it.
    status: Option<i64>,
    pub duration: Duration,
    output: Capture,
    pub leftovers: Leftovers,
}

/// Dropping this ends what a command left running, which would count hits in the next trial. The command's
/// process is reaped only then, so that the id of its group cannot pass to another.
pub struct Leftovers(Child);

pub enum Ending {
    Passed,
    Failed(Vec<Failed>),
    OutOfTime,
}

pub fn launch(start: &Start, arguments: &[String]) -> Result<Launched> {
    let (started, (output, sink)) = (Instant::now(), std::io::pipe()?);
    let mut command = Command::new(&start.program);
    for (name, value) in &start.environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let child = command
        .arg0(&start.arguments[0])
        .args(&start.arguments[1..])
        .args(arguments)
        .current_dir(&start.folder)
        .stdin(Stdio::null())
        .stdout(sink.try_clone()?)
        .stderr(sink)
        .process_group(0)
        .spawn()?;
    drop(command);
    let output = Capture::of(output);
    // SAFETY: all zeros is a valid `siginfo_t`, and the pointer is to that live value.
    let status = unsafe {
        let mut ended: libc::siginfo_t = std::mem::zeroed();
        let waited = libc::waitid(libc::P_PID, child.id(), &mut ended, libc::WEXITED | libc::WNOWAIT);
        (waited == 0 && ended.si_code == libc::CLD_EXITED).then(|| ended.si_status().into())
    };
    Ok(Launched { status, duration: started.elapsed(), output, leftovers: Leftovers(child) })
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        // SAFETY: `killpg` takes no pointers.
        unsafe { libc::killpg(self.0.id() as libc::pid_t, libc::SIGKILL) };
        let _ = self.0.wait();
    }
}

impl Launched {
    pub fn output(&self) -> String {
        self.output.await_end();
        self.output.text()
    }

    pub fn overran(&self, test: &Test) -> bool {
        test.seconds.is_some_and(|seconds| seconds > 0.0 && self.duration.as_secs_f64() > seconds)
    }

    /// How a direct run of `test` has ended, unless only its tool can tell. `case` is the only case that ran.
    pub fn ending(&self, test: &Test, case: Option<&str>) -> Option<Ending> {
        let statuses = &test.statuses;
        if self.status.is_some_and(|status| status == statuses.usual || Some(status) == statuses.skipped) {
            return Some(Ending::Passed);
        }
        let output = self.output();
        if statuses.usual != 0 || statuses.sign_of_a_skip.as_ref().is_some_and(|sign| output.contains(sign)) {
            return None;
        }
        let mut names =
            if self.status.is_some() && !test.is_script { failed_cases(&output) } else { Vec::new() };
        names.extend(names.is_empty().then(|| case.unwrap_or(&test.name).to_owned()));
        Some(failed(names.into_iter().map(|name| (test.name.clone(), name)), &output))
    }

    /// How a run of `tool` has ended.
    pub fn ending_under(&self, tool: &Tool) -> Ending {
        if self.status == Some(0) {
            return Ending::Passed;
        }
        let output = self.output();
        let (late, others): (Vec<_>, Vec<_>) =
            tool.failed(&output).into_iter().partition(|test| test.is_out_of_time);
        match () {
            () if !others.is_empty() => {
                failed(others.into_iter().map(|other| (other.test, other.failure.name)), &output)
            }
            () if !late.is_empty() => Ending::OutOfTime,
            () => failed([(tool.name().into(), tool.name().into())], &output),
        }
    }
}

/// `names` are those of a test, and of what has failed in it.
fn failed(names: impl IntoIterator<Item = (String, String)>, output: &str) -> Ending {
    let contention = output.lines().find(|line| mentions_contention(line));
    let reason = contention.map_or_else(|| gist(output), str::to_owned);
    let failed = |(test, name)| Failed {
        test,
        is_out_of_time: false,
        failure: Failure { key: None, name, output: reason.clone() },
    };
    Ending::Failed(names.into_iter().map(failed).collect())
}
