//! The trace. One run of the suite is the baseline, and shows what each test reaches, reads and leaves behind.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mutandis_core::opens::Watch;
use mutandis_core::process::{Invocation, children, gist};
use mutandis_core::worker::{Failure, Hits, Left, Pass, Trace, TracedTest};
use mutandis_core::{Error, Result};

use super::ending::Ending;
use super::files::Changes;
use super::observer::Observer;
use super::plan::{Plan, Start, Test};
use super::runner::{Exit, Launched, Limits, Runner};
use super::state::Mark;
use super::worker::NativeWorker;
use crate::build::tool::Tool;
use crate::program::FirstChanges;
use crate::switch::{self, MOST_HITS, Word};
use crate::wrapper::hook::also_preloading;

/// Watching may have slowed a suite that takes longer than this by enough to matter to the clock limit.
const WORTH_TIMING: Duration = Duration::from_millis(500);

/// For each site that was reached, its hits and whether any of them would change a value. Reading a source is a hit of a
/// site after those of the mutants.
#[derive(Clone, Default)]
struct Reached(BTreeMap<usize, (u64, bool)>);

impl Reached {
    fn add(&mut self, other: &Self) {
        for (&site, &(hits, changes)) in &other.0 {
            let sum = self.0.entry(site).or_default();
            *sum = (sum.0 + hits, sum.1 || changes);
        }
    }

    /// All hits, and those of the sites that never change a value.
    fn hits(&self) -> (Hits, Hits) {
        let hits = self.0.iter().map(|(&site, &(hits, _))| (site, hits.clamp(1, MOST_HITS)));
        (hits.clone().collect(), hits.filter(|(site, _)| !self.0[site].1).collect())
    }
}

/// What has happened between two moments.
#[derive(Clone)]
struct Measured {
    duration: Duration,
    reached: Reached,
    first_changes: FirstChanges,
    left: Left,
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
        self.state.take_unseen_use(&self.switch);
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
                tests.push(TracedTest { key, duration: *duration, hits, unchanged, left });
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
            overhead: if duration > WORTH_TIMING { duration / 2 } else { Duration::ZERO },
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
        let is_unknown = worker.state.take_unseen_use(&worker.switch) || has_leftovers;
        let left = if is_unknown { Left::Unknown } else { worker.state.left_between(&before, &self.mark) };
        self.time = switch::now();
        Ok(Measured { duration, reached, first_changes, left, has_leftovers, files: before.inside })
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

    /// The tests that the tool starts become those of the plan. One more measure may follow theirs, for the whole run.
    fn run_the_tool(&mut self, runner: &mut Runner, plan: &mut Plan, tool: &Tool) -> Result<Vec<Measured>> {
        let (environment, scratch) = (self.worker.environment.clone(), self.worker.workdir.home.clone());
        let observer = Observer {
            tool,
            listed: &plan.listed,
            library: &self.worker.program.built.observer,
            scratch: &scratch,
        };
        let (shared, is_running, started) =
            (Mutex::new(&mut *runner), AtomicBool::new(false), Instant::now());
        let execute = |command: Invocation| {
            let mut start = Start::of(&command);
            start.environment.extend(
                also_preloading(environment.clone(), observer.library)
                    .into_iter()
                    .map(|(name, value)| (name, Some(value))),
            );
            is_running.store(true, Ordering::SeqCst);
            let launched = shared.lock().unwrap().launch(start, Limits::default());
            is_running.store(false, Ordering::SeqCst);
            launched?.map(|launched| (launched.exit == Exit::Status(0), launched.output)).map_err(untraceable)
        };
        let observed = observer.run(execute, || {
            self.measure(is_running.load(Ordering::SeqCst).into()).map_err(std::io::Error::other)
        })?;
        let (tests, mut measured): (Vec<Test>, Vec<Option<Measured>>) = observed.tests.into_iter().unzip();
        plan.tests = tests;
        for (test, measured) in plan.tests.iter_mut().zip(&measured) {
            // The tool has let it run for longer than it lists, as a test setup's multiplier does.
            let has_passed_in = |seconds: &mut f64| {
                measured.as_ref().is_some_and(|measured| measured.duration.as_secs_f64() > *seconds)
            };
            test.seconds.take_if(|seconds| observed.succeeded && has_passed_in(seconds));
        }
        // The tool's whole run is the only test of what it does around its tests.
        let mut around = Measured { duration: started.elapsed(), ..self.measure(0)? };
        observed.outside.iter().for_each(|outside| around.reached.add(&outside.reached));
        let prepares = observed.outside.iter().any(|outside| matches!(outside.left, Left::Digest(_)));
        plan.needs_whole = observed.needs_whole
            || prepares
            || !around.reached.0.is_empty()
            || measured.iter().any(Option::is_none);
        if !observed.succeeded {
            self.output += &observed.output;
            let failed = tool.failed(&observed.output);
            let of_the_tool =
                || Failure { key: None, name: tool.name().into(), output: gist(&observed.output) };
            self.failures.extend(failed.is_empty().then(|| (None, of_the_tool())));
            for failed in failed {
                let index = plan.tests.iter().position(|test| test.name == failed.test);
                let start = index.and_then(|index| plan.tests[index].start.as_ref());
                // Watching slows a test down, so its own time limit says nothing here.
                let Some((index, start)) = index.zip(start).filter(|_| failed.is_out_of_time) else {
                    self.failures.push((index, failed.failure));
                    continue;
                };
                measured[index].iter().try_for_each(|cut_short| self.go_back_to(&cut_short.files))?;
                measured[index] = Some(self.judge(runner, index, &plan.tests[index], start)?);
                // The later tests have run without all that it leaves.
                plan.needs_whole |= index + 1 < plan.tests.len()
                    && measured[index].as_ref().is_some_and(|again| again.left != Left::Nothing);
            }
        }
        let or_by_the_tool = |(measured, test): (Option<Measured>, &Test)| {
            measured.map_or_else(
                || self.launch(runner, &Start::by(tool, &[test]), Vec::new()).map(|(_, measured)| measured),
                Ok,
            )
        };
        let mut all: Vec<Measured> =
            measured.into_iter().zip(&plan.tests).map(or_by_the_tool).collect::<Result<_>>()?;
        all.extend((plan.needs_whole && !all.is_empty()).then_some(around));
        Ok(all)
    }

    fn go_back_to(&mut self, files: &Changes) -> Result<()> {
        // A file that cannot be put back only makes the measures of cases less exact, and those are hints.
        let _ = self.worker.state.files.show(files);
        self.measure(0).map(drop)
    }

    /// Runs each case of a framework's program alone, to see what it reaches. The run of the whole program decides
    /// whether a mutant changes a value, since a case may take another path after the earlier ones.
    fn run_the_cases(
        &mut self,
        runner: &mut Runner,
        test: &mut Test,
        whole: &Measured,
    ) -> Result<Vec<(Duration, Reached)>> {
        let Some((framework, start)) = test.framework.zip(test.start.clone()) else { return Ok(Vec::new()) };
        self.go_back_to(&whole.files)?;
        let (mut parts, mut alone) = (Vec::new(), Reached::default());
        test.cases.clear();
        for case in framework.cases(&self.launch(runner, &start, framework.listing())?.0.output) {
            let (_, Measured { duration, mut reached, left, .. }) =
                self.launch(runner, &start, framework.filter(&[&case]))?;
            (left != Left::Nothing).then(|| self.go_back_to(&whole.files)).transpose()?;
            reached.0.iter_mut().for_each(|(site, (_, changes))| {
                *changes &= whole.reached.0.get(site).is_some_and(|seen| seen.1)
            });
            alone.add(&reached);
            parts.push((duration, reached));
            test.cases.push((case, duration));
        }
        let is_unexplained = |(site, (_, changes)): &(&usize, &(u64, bool))| {
            alone.0.get(site).is_none_or(|seen| *changes && !seen.1)
        };
        let rest = Reached(
            whole.reached.0.iter().filter(is_unexplained).map(|(&site, &seen)| (site, seen)).collect(),
        );
        parts.last_mut().into_iter().for_each(|(_, last)| last.add(&rest));
        Ok(parts)
    }
}

/// Counts are capped, and cases are counted apart from their program, so those of the tests do not add up to `totals`. But
/// every change belongs to some test, so whatever the tests' changes leave of a total is unchanged.
fn unchanged_among(totals: &Hits, tests: &[TracedTest]) -> Hits {
    let mut changes = BTreeMap::<usize, u64>::new();
    for test in tests {
        test.hits.iter().for_each(|&(site, hits)| *changes.entry(site).or_default() += hits);
        test.unchanged.iter().for_each(|&(site, hits)| *changes.entry(site).or_default() -= hits);
    }
    let rest = |&(site, total): &(usize, u64)| Some((site, total.checked_sub(*changes.get(&site)?)?));
    totals.iter().filter_map(rest).filter(|&(_, count)| count > 0).collect()
}

fn untraceable(cause: String) -> Error {
    Error::unsupported(format!("the tests cannot be traced: {cause}"))
}
