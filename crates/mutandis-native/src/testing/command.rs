//! One command of a trial. A test is replayed as its tool was seen to start it, or else the tool runs it.

use std::time::{Duration, Instant};

use mutandis_core::worker::{Isolation, TestKey, Tests, Trial};
use mutandis_core::{Error, Result};

use super::ending::Ending;
use super::plain::PlainBuilds;
use super::plan::Start;
use super::runner::{Launched, Limits};
use super::worker::NativeWorker;
use crate::build::tool::Failed;
use crate::switch::Mode;

/// A test is set aside once it has done this many times its usual work, and some more. It may then get a plain build,
/// which takes longer than that allowance.
const WORK_FACTOR: u32 = 3;
const WORK_ALLOWANCE: Duration = Duration::from_millis(100);
/// What one more start of CTest or Meson may take.
const TOOL_START: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replay {
    /// A replay has passed, or the tool does no better.
    Faithful,
    /// Unmutated, it fails when it is replayed, and passes when the tool runs it.
    Unfaithful,
}

/// A trial in progress.
pub struct Attempt<'t> {
    pub trial: &'t Trial<'t>,
    pub is_plain: bool,
    /// Nothing has been left in the copy, so its next command may be a fork.
    pub is_pristine: bool,
    /// What is left of its clock. Only the commands themselves use that up.
    pub clock: Duration,
    pub begun: Vec<TestKey>,
}

impl Attempt<'_> {
    /// The failures that count, which are those of tests that are not flaky.
    pub fn failures<'e>(&self, ending: &'e Ending) -> Vec<&'e Failed> {
        let Ending::Failed(all) = ending else { return Vec::new() };
        all.iter().filter(|failed| !self.trial.flaky.contains(&failed.failure.name)).collect()
    }

    /// A test's own limit, in `seconds`, stops a mutant too. On woven code the planner takes that only as a hint.
    fn limits(&self, usual: Duration, seconds: Option<f64>) -> Limits {
        let (trial, is_mutated) = (self.trial, !self.trial.mutants.is_empty());
        let its_own = seconds
            .filter(|&seconds| is_mutated && seconds > 0.0)
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let unusual = Some(usual * WORK_FACTOR + WORK_ALLOWANCE)
            .filter(|_| is_mutated && trial.most_iterations.is_some());
        Limits {
            clock: Some(its_own.map_or(self.clock, |limit| limit.min(self.clock))),
            work: unusual,
            waiting: unusual.filter(|_| trial.is_impatient),
            proof_after: Some(usual)
                .filter(|_| self.is_plain && is_mutated && trial.most_iterations.is_none()),
        }
    }
}

impl NativeWorker<'_> {
    pub(super) fn can_replay(&self, index: usize) -> bool {
        self.plan.test(index).start.is_some() && self.replays.get(&index) != Some(&Replay::Unfaithful)
    }

    /// Runs some cases of a test, or else all of it. A framework stops at its first failure if it `may_stop_early`.
    pub(super) fn run_test(
        &mut self,
        attempt: &mut Attempt,
        index: usize,
        cases: &[&str],
        may_stop_early: bool,
    ) -> Result<Ending> {
        if !self.can_replay(index) {
            return self.run_by_the_tool(attempt, &[index]);
        }
        let is_in_doubt = cases.is_empty() && self.plan.tool.is_some() && !self.replays.contains_key(&index);
        let may_need_the_tool = is_in_doubt || self.plan.test(index).statuses.may_need_the_tool();
        let before = may_need_the_tool.then(|| self.state.files.changes().clone());
        let mut ending = self.replay(attempt, index, cases, may_stop_early)?;
        let go_back = |worker: &mut Self| before.as_ref().map_or(Ok(()), |before| worker.show(before));
        if is_in_doubt && matches!(ending, Some(Ending::Passed)) {
            self.replays.insert(index, Replay::Faithful);
        } else if is_in_doubt
            && !attempt.is_plain
            && ending.as_ref().is_some_and(|ending| !attempt.failures(ending).is_empty())
        {
            // No replay of it has ever passed. If one without the mutants does not either, it may need its tool.
            let (unmutated, entered_before) =
                (Trial { mutants: &[], ..*attempt.trial }, self.entered_before.take());
            let mut control =
                Attempt { trial: &unmutated, clock: unmutated.clock * 2, begun: Vec::new(), ..*attempt };
            let after = self.state.files.changes().clone();
            self.with_switch(|switch| switch.turn(attempt.trial.mutants, Mode::Off))?;
            go_back(self)?;
            let mut is_unfaithful =
                matches!(self.replay(&mut control, index, &[], false)?, Some(Ending::Failed(_)));
            go_back(self)?;
            is_unfaithful =
                is_unfaithful && matches!(self.run_by_the_tool(&mut control, &[index])?, Ending::Passed);
            self.with_switch(|switch| switch.turn(attempt.trial.mutants, Mode::On))?;
            self.show(&after)?;
            self.replays.insert(index, if is_unfaithful { Replay::Unfaithful } else { Replay::Faithful });
            (ending, self.entered_before) = (ending.filter(|_| !is_unfaithful), entered_before);
        }
        ending.map_or_else(|| go_back(self).and_then(|()| self.run_by_the_tool(attempt, &[index])), Ok)
    }

    /// Gives nothing if only the tool can run the test, or say how it has ended.
    fn replay(
        &mut self,
        attempt: &mut Attempt,
        index: usize,
        cases: &[&str],
        may_stop_early: bool,
    ) -> Result<Option<Ending>> {
        let plan = self.plan.clone();
        let test = plan.test(index);
        let mut start = test.start.clone().expect("a test that can be replayed");
        let stops_early =
            may_stop_early && attempt.trial.flaky.is_empty() && !matches!(attempt.trial.tests, Tests::Suite);
        if let Some(framework) = test.framework {
            start.arguments.extend(if cases.is_empty() { Vec::new() } else { framework.filter(cases) });
            stops_early.then(|| framework.stop_early(&mut start));
        }
        let usual = if cases.is_empty() { self.program.usual_time(index, test) } else { test.time_of(cases) };
        let limits = attempt.limits(usual, test.seconds);
        let may_fork = std::mem::take(&mut attempt.is_pristine)
            && cases.is_empty()
            && (stops_early || test.framework.is_none());
        let launched = match attempt.trial.mutants {
            &[mutant] if may_fork && attempt.trial.isolation == Isolation::Warm => {
                self.fork_or_launch(attempt, mutant, test, start, limits)?
            }
            _ => self.launch(attempt, start, limits)?,
        };
        let launched = match launched {
            Ok(launched) => launched,
            Err(_) if plan.tool.is_some() => return Ok(None),
            Err(cause) => return Err(Error::internal(format!("its tests could not be started: {cause}"))),
        };
        attempt.clock = attempt.clock.saturating_sub(launched.duration);
        let ending = launched.ending(test, cases.first().copied().filter(|_| cases.len() == 1));
        if attempt.trial.mutants.is_empty() && cases.is_empty() && matches!(ending, Some(Ending::Passed)) {
            self.program.saw_unmutated_time(index, launched.duration);
        }
        Ok(ending)
    }

    pub(super) fn launch(
        &mut self,
        attempt: &Attempt,
        mut start: Start,
        limits: Limits,
    ) -> Result<std::result::Result<Launched, String>> {
        if attempt.is_plain {
            let (name, value) = PlainBuilds::variable(&self.workdir);
            start.environment.push((name, Some(value)));
        }
        self.runner()?.launch(start, limits)
    }

    pub(super) fn run_by_the_tool(&mut self, attempt: &mut Attempt, indices: &[usize]) -> Result<Ending> {
        let plan = self.plan.clone();
        let (tool, tests) = (
            plan.tool.as_ref().expect("a test of the tool"),
            Vec::from_iter(indices.iter().map(|&index| plan.test(index))),
        );
        let has_choices = tests.iter().all(|test| test.choice.is_some());
        let usual = if has_choices {
            tests.iter().map(|test| test.duration).sum()
        } else {
            plan.test(plan.tests.len()).duration
        };
        // A trial's clock allows for one start of the tool, which is the whole suite's.
        attempt.clock += if indices == [plan.tests.len()] { Duration::ZERO } else { TOOL_START };
        attempt.is_pristine = false;
        let (started, limits) = (Instant::now(), attempt.limits(usual + TOOL_START / WORK_FACTOR, None));
        let launched = self.launch(attempt, Start::by(tool, &tests), limits)?;
        attempt.clock = attempt.clock.saturating_sub(started.elapsed());
        let launched = launched
            .map_err(|cause| Error::internal(format!("{} could not be started: {cause}", tool.name())))?;
        Ok(launched.ending_under(tool))
    }
}
