//! What a test's runner would make of the way in which a command has ended.

use mutandis_core::process::gist;
use mutandis_core::worker::{Failure, Outcome, mentions_contention};
use regex::bytes::Regex;

use super::framework::{failed_cases, running_case};
use super::plan::Test;
use super::runner::{Exit, Launched};
use crate::build::tool::{Failed, Tool};

pub enum Ending {
    Passed,
    Failed(Vec<Failed>),
    /// A limit has stopped it, perhaps in this case of a framework.
    Stopped(Outcome, Option<String>),
}

impl Launched {
    fn stop(&self) -> Option<Ending> {
        let outcome = match self.exit {
            Exit::Status(_) | Exit::Signal => return None,
            Exit::Looped => Outcome::Looped,
            Exit::Stalled => Outcome::Stalled,
            Exit::OutOfTime { busy } => Outcome::OutOfTime { busy },
        };
        Some(Ending::Stopped(outcome, running_case(&self.output)))
    }

    /// How a direct run of `test` has ended, unless only its tool can tell. `case` is the only case that ran.
    pub fn ending(&self, test: &Test, case: Option<&str>) -> Option<Ending> {
        let (statuses, output) = (&test.statuses, &self.output);
        let has_status = |status: Option<i64>| status.is_some_and(|status| self.exit == Exit::Status(status));
        if let Some(stop) = self.stop() {
            return Some(stop);
        }
        let has_passed = if statuses.looks_at_output() {
            let lines = self.is_complete.then(|| as_lines(output))?;
            let has = |patterns: &[String]| {
                patterns
                    .iter()
                    .any(|pattern| Regex::new(pattern).is_ok_and(|regex| regex.is_match(lines.as_bytes())))
            };
            let is_fine = if statuses.signs_of_a_pass.is_empty() {
                has_status(Some(0))
            } else {
                self.exit != Exit::Signal && has(&statuses.signs_of_a_pass)
            };
            is_fine && !has(&statuses.signs_of_a_failure)
        } else {
            has_status(Some(statuses.usual))
        };
        if has_passed || has_status(statuses.skipped) {
            return Some(Ending::Passed);
        }
        if statuses.usual != 0 || statuses.sign_of_a_skip.as_ref().is_some_and(|sign| output.contains(sign)) {
            return None;
        }
        let mut names = if test.is_script { Vec::new() } else { failed_cases(output) };
        names.extend(running_case(output).filter(|_| test.framework.is_some()));
        names.extend(names.is_empty().then(|| case.unwrap_or(&test.name).to_owned()));
        Some(failed(names.into_iter().map(|name| (test.name.clone(), name)), output))
    }

    /// How a run of `tool` has ended.
    pub fn ending_under(&self, tool: &Tool) -> Ending {
        if let Some(ending) = self.stop().or((self.exit == Exit::Status(0)).then_some(Ending::Passed)) {
            return ending;
        }
        let (late, others): (Vec<_>, Vec<_>) =
            tool.failed(&self.output).into_iter().partition(|test| test.is_out_of_time);
        match () {
            () if !others.is_empty() => {
                failed(others.into_iter().map(|other| (other.test, other.failure.name)), &self.output)
            }
            () if !late.is_empty() => Ending::Stopped(Outcome::OutOfTime { busy: false }, None),
            () => failed([(tool.name().into(), tool.name().into())], &self.output),
        }
    }
}

/// The output as CTest searches it: each line ends in one line feed, and a zero byte ends a line too.
fn as_lines(output: &str) -> String {
    output.split_terminator(['\n', '\0']).flat_map(|line| [line.trim_end_matches('\r'), "\n"]).collect()
}

/// `names` are those of a test, and of what has failed in it.
fn failed(names: impl IntoIterator<Item = (String, String)>, output: &str) -> Ending {
    let contention =
        mentions_contention(output).then(|| output.lines().find(|line| mentions_contention(line))).flatten();
    let reason = contention.map_or_else(|| gist(output), str::to_owned);
    let failed = |(test, name)| Failed {
        test,
        is_out_of_time: false,
        failure: Failure { key: None, name, output: reason.clone() },
    };
    Ending::Failed(names.into_iter().map(failed).collect())
}
