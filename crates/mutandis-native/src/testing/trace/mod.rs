//! The trace. One run of the suite is the baseline, and shows what each test reaches, reads and leaves behind.

mod cases;
mod reached;
mod tool;

use std::time::{Duration, Instant};

use mutandis_core::opens::Watch;
use mutandis_core::process::children;
use mutandis_core::worker::{Failure, Left, Pass, Trace, TracedTest};
use mutandis_core::{Error, Result};

use self::reached::{Reached, unchanged_among};
use super::ending::Ending;
use super::files::Changes;
use super::plan::{Plan, Start, Test};
use super::runner::{Launched, Limits, Runner};
use super::state::Mark;
use super::worker::NativeWorker;
use crate::program::FirstChanges;
use crate::switch::{self, Word};

/// What has happened between two moments.
#[derive(Clone)]
struct Measured {
    duration: Duration,
    reached: Reached,
    first_changes: FirstChanges,
    left: Left,
    has_changed_files: bool,
    has_leftovers: bool,
    /// The copy at the first moment.
    files: Changes,
}

struct Tracer<'w, 'p> {
    worker: &'w mut NativeWorker<'p>,
    runner: libc::pid_t,
    reads: Watch,
    /// The last moment.
    mark: Mark,
    time: u64,
    /// Each with the index of its test, if it has one.
    failures: Vec<(Option<usize>, Failure)>,
    output: String,
}

impl NativeWorker<'_> {
    /// Also gives the plan with the tests that were found, and the time of each mutant's first change in a suite of one command.
    pub(super) fn run_the_trace(&mut self) -> Result<(Trace, Plan, FirstChanges)> {
        let (mark, mut runner, mut plan) = (self.mark()?, self.take_runner()?, Plan::clone(&self.plan));
        self.with_switch(|switch| switch.take_watched().and_then(|_| switch.set(Word::Watching, 1)))?;
        self.state.take_unseen_use();
        let reads = Watch::of(&self.workdir.project, self.program.sources.iter().map(|source| &source.path));
        let (time, failures, output) = (switch::now(), Vec::new(), String::new());
        let mut tracer = Tracer { worker: self, runner: runner.process, reads, mark, time, failures, output };
        let traced = tracer.trace(&mut runner, &mut plan);
        self.with_switch(|switch| switch.set(Word::Watching, 0))?;
        traced.map(|(trace, first_changes)| (trace, plan, first_changes))
    }
}

impl Tracer<'_, '_> {
    fn trace(&mut self, runner: &mut Runner, plan: &mut Plan) -> Result<(Trace, FirstChanges)> {
        let started = Instant::now();
        let mut all = match plan.tool.clone() {
            Some(tool) => self.run_the_tool(runner, plan, &tool)?,
            None => self.run_the_commands(runner, plan)?,
        };
        let (duration, mut totals) = (started.elapsed(), Reached::default());
        plan.whole.iter_mut().for_each(|whole| whole.duration = duration);
        all.iter().for_each(|measured| totals.add(&measured.reached));
        // A mutant must be on from the start of a process that later tests use.
        for index in (1..all.len()).rev() {
            if all[index - 1].has_leftovers {
                let later = all[index].reached.clone();
                all[index - 1].reached.add(&later);
            }
        }
        let (mut tests, count, needs_whole) = (Vec::new(), plan.tests.len(), plan.needs_whole);
        for (index, measured) in all.iter().enumerate() {
            let mut parts = vec![(measured.duration, measured.reached.clone())];
            // Nothing meets what the last test leaves. Where only the tool can run the suite, every check is a whole run.
            let left = if index + 1 >= count || needs_whole { Left::Nothing } else { measured.left };
            if let Some(test) = plan.tests.get_mut(index) {
                (test.duration, test.left) = (measured.duration, left);
                parts = Some(self.run_the_cases(runner, test, measured)?)
                    .filter(|cases| !cases.is_empty())
                    .unwrap_or(parts);
            }
            for (number, (key, (duration, reached))) in
                plan.keys_of(index).into_iter().zip(&parts).enumerate()
            {
                let ((hits, unchanged), left) =
                    (reached.hits(), if number + 1 == parts.len() { left } else { Left::Nothing });
                tests.push(TracedTest { key, duration: *duration, hits, unchanged, left, entered: None });
            }
        }
        let with_a_key = |(index, failure): (Option<usize>, Failure)| Failure {
            key: index.map(|index| plan.keys_of(index).remove(0)),
            ..failure
        };
        let (failures, (totals, _)) = (self.failures.drain(..).map(with_a_key).collect(), totals.hits());
        let unchanged = unchanged_among(&totals, &tests);
        let trace = Trace {
            warm: Pass { totals: totals.clone(), unchanged: unchanged.clone(), ..Pass::default() },
            cold: Pass { tests, totals, unchanged, failures, longest_loop: 0 },
            duration,
            // Watching often takes most of the time, so the planner times the suite again before any test races the clock.
            overhead: duration / 2,
            output: std::mem::take(&mut self.output),
            ..Trace::default()
        };
        Ok((
            trace,
            all.pop()
                .filter(|_| count == 1 && !needs_whole)
                .map_or(FirstChanges::new(), |only| only.first_changes),
        ))
    }

    /// What has happened since the last call. `running` processes of the runner are no leftovers.
    fn measure(&mut self, running: usize) -> Result<Measured> {
        let (worker, now) = (&mut *self.worker, switch::now());
        // A process that is still running may change a value between the reading of a count and its clearing.
        let has_leftovers = children(self.runner).len() > running;
        let watched = worker.with_switch(|switch| switch.take_watched())?;
        let reads =
            self.reads.take().into_iter().map(|source| (worker.program.keys.len() + source, (1, true)));
        let reached = Reached(
            watched
                .iter()
                .map(|(site, seen)| (*site, (seen.hits, seen.changes() > 0 || has_leftovers)))
                .chain(reads)
                .collect(),
        );
        let since = |time: u64| Duration::from_nanos(time.saturating_sub(self.time));
        let first_changes = watched.iter().map(|(site, seen)| (*site, since(seen.first_change))).collect();
        let (duration, before) =
            (since(now), std::mem::replace(&mut self.mark, worker.state.mark(self.runner)));
        let is_unknown = worker.state.take_unseen_use() || has_leftovers;
        let in_files = worker.state.left_between(&before, &self.mark);
        let (left, has_changed_files) =
            (if is_unknown { Left::Unknown } else { in_files }, matches!(in_files, Left::Digest(_)));
        self.time = switch::now();
        Ok(Measured {
            duration,
            reached,
            first_changes,
            left,
            has_changed_files,
            has_leftovers,
            files: before.inside,
        })
    }

    fn launch(
        &mut self,
        runner: &mut Runner,
        start: &Start,
        arguments: Vec<String>,
    ) -> Result<(Launched, Measured)> {
        let start = Start { arguments: [start.arguments.clone(), arguments].concat(), ..start.clone() };
        let launched = runner.launch(start, Limits::default())?.map_err(untraceable)?;
        Ok((launched, self.measure(0)?))
    }

    /// Runs a test directly. Its output goes into the log of a baseline that fails.
    fn judge(&mut self, runner: &mut Runner, index: usize, test: &Test, start: &Start) -> Result<Measured> {
        let (launched, measured) = self.launch(runner, start, Vec::new())?;
        if let Some(Ending::Failed(failures)) = launched.ending(test, None) {
            self.output += &launched.output;
            self.failures.extend(failures.into_iter().map(|failed| (Some(index), failed.failure)));
        }
        Ok(measured)
    }

    fn run_the_commands(&mut self, runner: &mut Runner, plan: &Plan) -> Result<Vec<Measured>> {
        let run = |(index, test): (usize, &Test)| {
            self.judge(runner, index, test, test.start.as_ref().expect("a command has a start"))
        };
        plan.tests.iter().enumerate().map(run).collect()
    }

    fn go_back_to(&mut self, files: &Changes) -> Result<()> {
        // A file that cannot be put back only makes the measures of cases less exact, and those are hints.
        let _ = self.worker.state.files.show(files);
        self.measure(0).map(drop)
    }
}

fn untraceable(cause: String) -> Error {
    Error::unsupported(format!("the tests cannot be traced: {cause}"))
}
