//! The fallback for a test that does not pass under our watch: the suite as the runner runs it by itself.
//!
//! A test may notice the probes of the trace, a fork, the marks, or a plugin that is switched off. Such a test
//! only counts in runs of the whole suite. All other tests keep their quick trials.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::time::{Duration, Instant};

use mutandis_core::Result;
use mutandis_core::worker::{Failure, Outcome, Ran, TestKey, Tests, Trial};

use super::PythonWorker;
use super::servers::Stage;

/// A stage, whatever its file.
type Kind = Discriminant<Stage>;

/// What a run has learnt about the tests in forks.
#[derive(Default)]
pub struct Replays {
    /// Each test that has passed at a kind of stage.
    passed: HashSet<(Kind, TestKey)>,
    /// The kinds at which the whole suite has passed.
    sound: HashSet<Kind>,
    /// The names of failures that have been checked, and are not the stage's doing.
    checked: HashSet<(Kind, String)>,
    /// Even the unmutated suite leaves a result unclear without the runner's hooks.
    needs_hooks: bool,
    /// The time for the bare suite, once some test is known to need that.
    bare_time: Option<Duration>,
}

impl Replays {
    pub fn note(&mut self, stage: Stage, trial: &Trial, ran: &Ran) {
        let (kind, has_passed) = (discriminant(&stage), matches!(ran.outcome, Outcome::Passed(_)));
        if has_passed && matches!(trial.tests, Tests::Suite) {
            self.sound.insert(kind);
        } else if !self.sound.contains(&kind) {
            let passed = &ran.tests[..ran.tests.len().saturating_sub(usize::from(!has_passed))];
            self.passed.extend(passed.iter().map(|test| (kind, test.clone())));
        }
    }

    /// Whether this failure may be the stage's doing.
    fn is_in_doubt(&self, stage: Stage, failure: &Failure) -> bool {
        let kind = discriminant(&stage);
        let has_passed = failure.key.as_ref().is_some_and(|test| self.passed.contains(&(kind, test.clone())));
        !(has_passed || self.sound.contains(&kind) || self.checked.contains(&(kind, failure.name.clone())))
    }
}

fn failure_of(ran: &Ran) -> Option<&Failure> {
    match &ran.outcome {
        Outcome::Failed(failure) | Outcome::Crashed(failure) => Some(failure),
        _ => None,
    }
}

impl PythonWorker<'_, '_> {
    /// Runs the whole suite in a fork, unless some test turns out to pass only when it is bare.
    pub(super) fn run_suite(&mut self, trial: &Trial) -> Result<Ran> {
        let replays = &self.program.replays;
        if replays.lock().unwrap().bare_time.is_none() {
            let stage = self.stage_of(trial)?;
            // The hooks take time, and only they can tell some results, such as that of a test which skips itself.
            let is_repeat = std::mem::take(&mut self.needs_hooks);
            let has_hooks =
                is_repeat || trial.most_iterations.is_none() || replays.lock().unwrap().needs_hooks;
            if has_hooks {
                self.server(stage)?.agent.say("hooks", "");
            }
            let ran = self.run_at(stage, trial)?;
            if !has_hooks && ran.outcome.has_passed() && !ran.state.is_exact {
                replays.lock().unwrap().needs_hooks |= trial.mutants.is_empty();
                (self.needs_hooks, self.must_repeat) = (true, true);
            }
            let Some(failure) = failure_of(&ran) else { return Ok(ran) };
            if replays.lock().unwrap().is_in_doubt(stage, failure) {
                self.check_stage(stage, trial, failure)?;
            }
            if replays.lock().unwrap().bare_time.is_none() {
                return Ok(ran);
            }
        }
        // Coverage, for one, makes the bare suite slower than the one that the clock was set by.
        let more = replays.lock().unwrap().bare_time.unwrap_or_default() * 2;
        self.run_at(Stage::Bare, &Trial { clock: trial.clock + more, ..*trial })
    }

    /// One failure may be a flaky test's, so the unmutated suite must fail twice at `stage`, and then pass bare.
    fn check_stage(&mut self, stage: Stage, trial: &Trial, failure: &Failure) -> Result<()> {
        let mut failures = usize::from(trial.mutants.is_empty());
        while failures < 2 && failure_of(&self.run_at(stage, &Trial { mutants: &[], ..*trial })?).is_some() {
            failures += 1;
        }
        let bare = if failures == 2 { self.bare_suite(trial.flaky, trial.clock * 5)? } else { None };
        let mut replays = self.program.replays.lock().unwrap();
        replays.checked.insert((discriminant(&stage), failure.name.clone()));
        replays.bare_time = replays.bare_time.or(bare.map(|(_, time)| time));
        Ok(())
    }

    /// The tests of the unmutated bare suite and their time, if all pass but those that are `tolerated`.
    pub(super) fn bare_suite(
        &mut self,
        tolerated: &[String],
        clock: Duration,
    ) -> Result<Option<(Vec<TestKey>, Duration)>> {
        let trial = Trial::unmutated_suite(tolerated, clock);
        let (started, ran) = (Instant::now(), self.run_at(Stage::Bare, &trial)?);
        Ok(matches!(ran.outcome, Outcome::Passed(_)).then(|| (ran.tests, started.elapsed())))
    }
}
