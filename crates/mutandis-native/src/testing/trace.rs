//! The runner's trace. One run of the suite is the baseline, and shows what each test reaches and reads.

use std::collections::BTreeMap;
use std::io::{Error, Result};
use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::opens::Watch;
use mutandis_core::process::gist;
use mutandis_core::worker::{Failure, Hits};

use super::launch::{Ending, Launched, launch};
use super::observer::Observer;
use super::plan::{Start, Test};
use super::runner::{Runner, spelled};
use crate::build::tool::Tool;
use crate::switch::{Mode, Word};

type Measured = (Duration, Hits);

/// What one run of the suite has shown.
#[derive(Default)]
struct Baseline {
    /// One for each test. It is absent if the test was not seen to start. One more may follow, for the whole run.
    measured: Vec<Option<Measured>>,
    /// Each with the index of its test, if it has one.
    failures: Vec<(Option<usize>, Failure)>,
    totals: BTreeMap<usize, u64>,
}

impl Baseline {
    fn count(&mut self, hits: Hits) -> Hits {
        hits.iter().for_each(|&(site, count)| *self.totals.entry(site).or_default() += count);
        hits
    }

    /// Notes a direct run of a test. Its output goes into the log of a baseline that fails.
    fn judge(&mut self, index: usize, test: &Test, launched: &Launched) {
        if let Some(Ending::Failed(failures)) = launched.ending(test, None) {
            println!("{}", launched.output());
            self.failures.extend(failures.into_iter().map(|failed| (Some(index), failed.failure)));
        }
    }
}

impl Runner {
    pub fn trace(&mut self, plan: &Path) -> Result<()> {
        let sites = 0..self.plan.keys.len();
        sites.clone().try_for_each(|site| self.switch.turn(site, Mode::Counted))?;
        self.switch.set(Word::LapLimit, 0)?;
        let watch = Watch::of(&std::env::current_dir()?, &self.plan.sources);
        let Baseline { measured, failures, totals } = match self.plan.tool.clone() {
            Some(tool) => self.run_the_tool(&tool, plan.parent().unwrap_or(plan), &watch)?,
            None => self.run_the_commands(&watch)?,
        };
        std::fs::write(plan, serde_json::to_vec(&self.plan)?)?;
        for (index, Failure { name, output, .. }) in failures {
            self.send(&[
                "failure",
                &index.map_or(String::new(), |index| self.key(index, None)),
                &name,
                &output,
            ])?;
        }
        for (index, measured) in measured.into_iter().enumerate() {
            self.report(index, measured, &watch)?;
        }
        sites.clone().try_for_each(|site| self.switch.turn(site, Mode::Off))?;
        let longest_loop = self.switch.get(Word::LongestLoop)?.to_string();
        self.send(&["traced", &longest_loop, &spelled(&totals.into_iter().collect())])
    }

    /// The sites that were reached since the last call, and the sources that were read.
    fn take_hits(&self, watch: &Watch) -> Result<Hits> {
        let reads = watch.take().into_iter().map(|source| (self.plan.keys.len() + source, 1));
        Ok(self.switch.take_hits()?.into_iter().chain(reads).collect())
    }

    fn run_the_commands(&self, watch: &Watch) -> Result<Baseline> {
        let mut baseline = Baseline::default();
        for (index, test) in self.plan.tests.iter().enumerate() {
            let launched = launch(test.start.as_ref().expect("a command has a start"), &[])?;
            baseline.judge(index, test, &launched);
            let hits = baseline.count(self.take_hits(watch)?);
            baseline.measured.push(Some((launched.duration, hits)));
        }
        Ok(baseline)
    }

    /// The tests that the tool starts become those of the plan.
    fn run_the_tool(&mut self, tool: &Tool, scratch: &Path, watch: &Watch) -> Result<Baseline> {
        let mut baseline = Baseline::default();
        let observer = Observer { tool, listed: &self.plan.listed, library: &self.plan.observer, scratch };
        let began = Instant::now();
        let observed =
            observer.run(|run| run, || Ok(baseline.count(self.take_hits(watch)?))).map_err(Error::other)?;
        self.plan.needs_whole = observed.needs_whole;
        (self.plan.tests, baseline.measured) = observed.tests.into_iter().unzip();
        for (test, measured) in self.plan.tests.iter_mut().zip(&baseline.measured) {
            // The tool has let it run for longer than it lists, as a test setup's multiplier does.
            let has_passed_in =
                |seconds: &mut f64| measured.as_ref().is_some_and(|(took, _)| took.as_secs_f64() > *seconds);
            test.seconds.take_if(|seconds| observed.succeeded && has_passed_in(seconds));
        }
        // The tool's whole run is the only test of what it does around its tests. A lone test is then not the
        // suite either. A test whose start was not seen is run by the tool, and so stands for that already.
        let mut outside = BTreeMap::new();
        observed
            .outside
            .concat()
            .into_iter()
            .for_each(|(site, count)| *outside.entry(site).or_default() += count);
        let does_more = !outside.is_empty() || observed.needs_whole && self.plan.tests.len() == 1;
        if does_more && baseline.measured.iter().all(Option::is_some) && !self.plan.tests.is_empty() {
            self.plan.needs_whole = true;
            baseline.measured.push(Some((began.elapsed(), outside.into_iter().collect())));
        }
        if observed.succeeded {
            return Ok(baseline);
        }
        println!("{}", observed.output);
        let failed = tool.failed(&observed.output);
        let of_the_tool = || Failure { key: None, name: tool.name().into(), output: gist(&observed.output) };
        baseline.failures.extend(failed.is_empty().then(|| (None, of_the_tool())));
        for failed in failed {
            let index = self.plan.tests.iter().position(|test| test.name == failed.test);
            let start = index.and_then(|index| self.plan.tests[index].start.as_ref());
            // Counting slows a test down, so its own time limit says nothing here.
            let Some((index, start)) = index.zip(start).filter(|_| failed.is_out_of_time) else {
                baseline.failures.push((index, failed.failure));
                continue;
            };
            let launched = launch(start, &[])?;
            baseline.judge(index, &self.plan.tests[index], &launched);
            baseline.measured[index] = Some((launched.duration, baseline.count(self.take_hits(watch)?)));
        }
        Ok(baseline)
    }

    /// Says what the smallest parts of a test reach. Each case of a framework runs on its own for that.
    fn report(&self, index: usize, measured: Option<Measured>, watch: &Watch) -> Result<()> {
        let test = self.plan.test(index);
        let send = |case: Option<&str>, (duration, hits): Measured| {
            self.send(&["test", &self.key(index, case), &duration.as_nanos().to_string(), &spelled(&hits)])
        };
        let measure = |start, arguments: &[String]| {
            self.take_hits(watch)?;
            let duration = launch(start, arguments)?.duration;
            Result::Ok((duration, self.take_hits(watch)?))
        };
        if let Some((framework, start)) = test.framework.zip(test.start.as_ref()) {
            let cases = framework.cases(&launch(start, &framework.listing())?.output());
            for case in &cases {
                send(Some(case), measure(start, &framework.filter(&[case]))?)?;
            }
            if !cases.is_empty() {
                return Ok(());
            }
        }
        let by_the_tool = self.plan.tool.as_ref().map(|tool| Start::by(tool, &[test])).unwrap_or_default();
        send(None, measured.map_or_else(|| measure(&by_the_tool, &[]), Ok)?)
    }
}
