//! Tracing a suite that CTest or Meson runs, by watching it start each test.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use mutandis_core::Result;
use mutandis_core::process::{Invocation, gist};
use mutandis_core::worker::{Failure, Left};

use super::{Measured, Tracer, untraceable};
use crate::build::tool::Tool;
use crate::testing::observer::Observer;
use crate::testing::plan::{Plan, Start, Test};
use crate::testing::runner::{Exit, Limits, Runner};
use crate::wrapper::hook::also_preloading;

impl Tracer<'_, '_> {
    /// The tests that the tool starts become those of the plan. One more measure may follow theirs, for the whole run.
    pub(super) fn run_the_tool(
        &mut self,
        runner: &mut Runner,
        plan: &mut Plan,
        tool: &Tool,
    ) -> Result<Vec<Measured>> {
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
        let prepares = observed.outside.iter().any(|outside| outside.has_changed_files);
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
}
