//! The test JVMs that the build starts, and what the agent in each has written to its folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mutandis_core::agent::{add_trace_reply, parse_hits};
use mutandis_core::observer::Observer;
use mutandis_core::process::decode_line;
use mutandis_core::worker::{Failure, Pass, TestKey, Unreplayed};
use mutandis_core::{Error, Result};

use super::Observation;
use super::audiences::numbers;
use crate::agent;
use crate::build::description::Record;
use crate::worker::suite::{self, Suite};
use crate::worker::{self, keys};

/// How often a running fork's trace is searched for the names of slow tests.
const SLOW_CHECK: Duration = Duration::from_secs(5);

/// Answers each fork's request for an adapter.
pub struct Forks<'a> {
    cache: &'a Path,
    observer: &'a dyn Observer,
    started: Vec<Fork>,
    /// The number of the fork whose question is awaited.
    awaited: usize,
    last_check: Instant,
    named_as_slow: Vec<String>,
}

pub struct Fork {
    folder: PathBuf,
    /// Its test run, its framework, its JDK and its class path.
    question: Record,
    /// The classes that follow and replay its framework.
    adapter: Result<PathBuf>,
}

#[derive(Default)]
pub struct Summary {
    /// At least as many as the runner's report lists for this fork.
    pub cases: usize,
    pub stray: Vec<usize>,
    pub has_warm_trace: bool,
}

impl<'a> Forks<'a> {
    pub fn new(cache: &'a Path, observer: &'a dyn Observer) -> Self {
        Self {
            cache,
            observer,
            started: Vec::new(),
            awaited: 0,
            last_check: Instant::now(),
            named_as_slow: Vec::new(),
        }
    }

    /// Forks run one after another, and number their folders in `session` from zero.
    pub fn serve(&mut self, session: &Path) -> Result<()> {
        let [folder, next] = [0, 1].map(|ahead| session.join(format!("fork-{}", self.awaited + ahead)));
        // An agent that fails before it asks must not keep the later forks waiting for ever.
        let has_ended = next.exists();
        let question = Record::read(&folder.join("question"));
        self.awaited += usize::from(has_ended || question.is_ok());
        if let Ok(question) = question {
            let adapter = suite::adapter(&question, self.cache);
            if let Some(error) = adapter.as_ref().err().filter(|error| error.is_final()) {
                return Err(error.clone());
            }
            let mut answer = Record::default();
            if let Ok(classes) = &adapter {
                let jar = session.join(classes.file_name().unwrap_or_default()).with_extension("jar");
                if !jar.exists() {
                    agent::pack(classes, &[], &jar)?;
                }
                answer.add("adapter", [jar.display()]);
            }
            answer.post(&folder.join("answer"))?;
            self.started.push(Fork::new(folder, question, adapter));
        }
        if self.last_check.elapsed() > SLOW_CHECK {
            self.last_check = Instant::now();
            self.name_slow_tests();
        }
        Ok(())
    }

    fn name_slow_tests(&mut self) {
        let Some(running) = self.started.last() else { return };
        for line in running.lines("cold") {
            if let [kind, key] = &line[..]
                && kind == "slow"
                && !self.named_as_slow.contains(key)
            {
                worker::note_slow_test(self.observer, key);
                self.named_as_slow.push(key.clone());
            }
        }
    }

    pub fn finish(self) -> Vec<Fork> {
        self.started
    }
}

impl Fork {
    pub fn new(folder: PathBuf, question: Record, adapter: Result<PathBuf>) -> Self {
        Self { folder, question, adapter }
    }

    pub fn run(&self) -> &str {
        self.question.one("run").unwrap_or_default()
    }

    fn record(&self, name: &str) -> Result<Record> {
        Record::read(&self.folder.join(name))
    }

    /// The whole lines of a trace. A JVM that has crashed may have left half of another.
    fn lines(&self, name: &str) -> Vec<Vec<String>> {
        let bytes = std::fs::read(self.folder.join(name)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')).map(decode_line).collect()
    }

    fn add_pass(&self, name: &str, suite: usize, pass: &mut Pass) -> Result<()> {
        let prefix = keys::prefix(suite);
        self.lines(name).iter().try_for_each(|line| add_trace_reply(pass, &prefix, line, &|_| ()).map(drop))
    }

    pub fn add_to(&self, observation: &mut Observation) -> Result<Summary> {
        let Ok(command) = self.record("command") else {
            let output = "It ended before the tests did.".to_owned();
            observation.add_unseen_failure(Failure { key: None, name: "the test process".into(), output });
            return Ok(Summary::default());
        };
        let (adapter, cold) = match (&self.adapter, self.record("cold-summary")) {
            (Ok(adapter), Ok(cold)) => (adapter, cold),
            // With no adapter, its hits are still in the switch. An adapter that has failed took them along.
            (adapter, _) => {
                let failed = Error::unsupported("the fast engine cannot follow the build's test runner");
                let reason = adapter.as_ref().err().unwrap_or(&failed).message.clone();
                let sites = adapter.is_err().then(Vec::new);
                observation.trace.unreplayed.push(Unreplayed { reason, tests: Vec::new(), sites });
                return Ok(Summary { has_warm_trace: true, ..Summary::default() });
            }
        };
        let warm = self.record("warm-summary");
        let summary = Summary {
            cases: cold.one("cases")?.parse().unwrap_or(0),
            stray: parse_hits(cold.one("stray")?).into_iter().map(|(site, _)| site).collect(),
            has_warm_trace: warm.is_ok(),
        };
        let (warm, plan) = (warm.unwrap_or_default(), self.record("plan")?);
        let Observation { suites, trace, entries, test_classes, leavers, audiences, unnamed, .. } =
            observation;
        test_classes.extend(plan.all("TEST_CLASS").map(str::to_owned));
        let duration = Duration::from_millis(command.one("milliseconds")?.parse().unwrap_or(0));
        let nanos = |key| cold.one(key).map(|nanos| Duration::from_nanos(nanos.parse().unwrap_or(0)));
        // Before the first test, the runner starts and looks for tests, which a worker need not do.
        let in_the_runner = duration.saturating_sub(nanos("inTests")?);
        trace.duration += duration;
        trace.overhead += duration.min(in_the_runner + nanos("overhead")?);
        for (key, change) in cold.all("leaver").filter_map(|leaver| leaver.rsplit_once('\n')) {
            *leavers += &format!("{}: {change}\n", keys::readable(key));
        }
        let suite = self.join_a_suite(suites, command, adapter, plan);
        suites[suite].allow_heap(cold.one("heap")?.parse().unwrap_or(0));
        audiences.add_fork(&warm, trace.cold.tests.len());
        let first = trace.cold.tests.len();
        self.add_pass("cold", suite, &mut trace.cold)?;
        unnamed.is_blind |= cold.all("blind").next().is_some();
        for (file, positions) in cold.all("users").filter_map(|line| line.rsplit_once(':')) {
            let tests = numbers(positions).filter_map(|at| trace.cold.tests.get(first + at));
            unnamed.users.entry(file.to_owned()).or_default().extend(tests.map(|test| test.key.clone()));
        }
        self.add_pass("warm", suite, &mut trace.warm)?;

        let counts =
            |summary: &Record| summary.all("entered").flat_map(parse_hits).collect::<HashMap<_, _>>();
        let (entered_cold, entered_warm) = (counts(&cold), counts(&warm));
        let slots = entered_cold.keys().chain(entered_warm.keys()).copied();
        entries.entered.extend(entered_cold.keys().copied());
        entries.lasting.extend(slots.filter(|slot| entered_cold.get(slot) != entered_warm.get(slot)));

        for key in warm.all("unreplayed") {
            let reason = format!("{} runs otherwise outside the build's own runner", keys::readable(key));
            let key = TestKey(keys::prefix(suite) + key);
            trace.warm.tests.retain(|test| test.key != key);
            trace.warm.failures.retain(|failure| failure.key.as_ref() != Some(&key));
            trace.unreplayed.push(Unreplayed { reason, tests: vec![key], sites: Some(Vec::new()) });
        }
        Ok(summary)
    }

    /// The forks of one run and one framework have one command line, and so share a suite. Gives its index.
    fn join_a_suite(&self, suites: &mut Vec<Suite>, command: Record, adapter: &Path, plan: Record) -> usize {
        let index = suites.iter().position(|suite| suite.is_for(&self.question)).unwrap_or_else(|| {
            suites.push(Suite::new(Record([self.question.0.clone(), command.0].concat()), adapter));
            suites.len() - 1
        });
        suites[index].plans.push(plan);
        index
    }
}

#[cfg(test)]
mod tests {
    use mutandis_core::{Judgement, Mutant};

    use super::*;

    struct Silent;

    impl Observer for Silent {
        fn time_left(&self, _: std::time::Duration) {}
        fn step(&self, _: &str) {}
        fn note(&self, _: &str) {}
        fn planned(&self, _: usize, _: Duration) {}
        fn provisional(&self, _: &Mutant) {}
        fn judged(&self, _: &Mutant, _: &Judgement) {}
    }

    #[test]
    fn a_fork_is_answered_after_one_that_never_asked() {
        let session = tempfile::tempdir().unwrap();
        let [mute, asking] = ["fork-0", "fork-1"].map(|name| session.path().join(name));
        [&mute, &asking].into_iter().try_for_each(std::fs::create_dir).unwrap();
        Record::default().post(&asking.join("question")).unwrap();
        let mut forks = Forks::new(session.path(), &Silent);
        (0..2).try_for_each(|_| forks.serve(session.path())).unwrap();
        assert!(asking.join("answer").exists());
    }
}
