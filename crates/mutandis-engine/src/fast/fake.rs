//! A simulated program, for situations that real suites cannot be made to produce on demand.

use std::path::{Path, PathBuf};
use std::time::Duration;

use mutandis_core::backend::{
    Backend, Build, FindJob, Findings, Logs, Placement, Program, Runtime, Toolchain, WeaveJob, Workdir,
};
use mutandis_core::footprint::Body;
use mutandis_core::id::IdMint;
use mutandis_core::observer::Observer;
use mutandis_core::report::{Confirm, Engine};
use mutandis_core::worker::{
    Compiled, Failure, Outcome, Pass, Ran, Setting, TestKey, Tests, Trace, TracedTest, Trial, Worker,
};
use mutandis_core::{Error, Judgement, Mutant, Operator, Result, SourceFile};

use crate::workspace::Workspace;
use crate::{Commands, Job, Judgements};

pub fn mutant(line: usize, function: &str) -> Mutant {
    Mutant {
        id: IdMint::new("A").mint(function, &line.to_string(), &[]),
        file: "A".into(),
        line,
        function: function.into(),
        operator: Operator::Literal,
        start: 0,
        end: 0,
        original: String::new(),
        replacement: String::new(),
        description: String::new(),
        ignored_by: None,
        reason: None,
    }
}

/// The test that reaches every site, once.
pub const COVERING: &str = "covering";
/// The test that reaches none.
pub const DISTANT: &str = "distant";

pub fn failed(test: &str) -> Outcome {
    Outcome::Failed(Failure { key: Some(TestKey(test.into())), name: test.into(), output: String::new() })
}

/// What a test does in a trial. `None` is a pass.
type Behaviour<'a> = dyn Fn(&str, &Trial) -> Result<Option<Outcome>> + Sync + 'a;

#[derive(Clone, Copy)]
struct Fake<'a> {
    mutants: usize,
    behaviour: &'a Behaviour<'a>,
}

/// Judges mutants of as many different functions, on a suite slow enough to be batched.
pub fn judge(count: usize, confirm: Confirm, behaviour: &'static Behaviour<'static>) -> Judgements {
    let folder = tempfile::tempdir().unwrap();
    let (root, cache) = (folder.path().join("project"), folder.path().join("cache"));
    std::fs::create_dir(&root).unwrap();
    let mutants: Vec<Mutant> = (0..count).map(|index| mutant(index, &format!("f{index}"))).collect();
    let fake = Fake { mutants: count, behaviour };
    let job = Job {
        backend: &fake,
        workspace: &Workspace::open(&cache, &root, Default::default(), Vec::new(), &[]).unwrap(),
        cache: &cache,
        logs: &Logs(folder.path().join("logs")),
        sources: &[],
        mutants: &mutants.iter().collect::<Vec<_>>(),
        commands: &Commands::default(),
        workers: 1,
        confirm,
        clock: crate::Clock::USUAL,
        flaky_tests: &[],
        reuse: None,
        observer: &fake,
    };
    crate::judge(job, Engine::Fast).unwrap()
}

impl Backend for Fake<'static> {
    fn name(&self) -> &'static str {
        "fake"
    }

    fn is_test(&self, _: &str) -> bool {
        false
    }

    fn declarations(&self, _: &TestKey, _: &SourceFile) -> Option<Vec<usize>> {
        None
    }

    fn toolchain(&self, _: &Path, _: &Path) -> Result<Toolchain> {
        Ok(Toolchain::default())
    }

    fn project_root(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn is_build_output(&self, _: &Path) -> bool {
        false
    }

    fn is_source(&self, _: &str) -> bool {
        false
    }

    fn find(&self, _: FindJob) -> Result<Findings> {
        Ok(Findings::default())
    }

    fn build(&self, _: &Workdir, _: &Path) -> Result<Box<dyn Build>> {
        Err(Error::input("there is no build"))
    }

    fn environment(&self, _: &Workdir, _: &Path) -> Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }

    fn is_at_home(&self, _: &Path) -> bool {
        true
    }

    fn weave<'a>(&self, _: WeaveJob<'a>) -> Result<Box<dyn Program + 'a>> {
        Ok(Box::new(*self))
    }
}

impl Program for Fake<'_> {
    fn placement(&self, _: usize) -> Placement {
        Placement::Woven
    }

    fn bodies(&self, _: usize) -> Vec<Body> {
        Vec::new()
    }

    fn worker(&self, _: &Workdir) -> Result<Box<dyn Worker + '_>> {
        Ok(Box::new(*self))
    }

    fn counter_wraps(&self, _: usize) -> bool {
        true
    }

    fn runtime(&self) -> Runtime {
        Runtime {
            worker_memory: 1,
            forks: false,
            caches: &[],
            family: |key| &key.0,
            name: |key| key.0.clone(),
            is_the_tests_own: |_| true,
        }
    }
}

impl Worker for Fake<'_> {
    fn trace(&mut self) -> Result<Trace> {
        let hits = || (0..self.mutants).map(|mutant| (mutant, 1)).collect();
        let test =
            |name: &str, hits| TracedTest { key: TestKey(name.into()), duration: Duration::ZERO, hits };
        let pass = || Pass {
            tests: vec![test(COVERING, hits()), test(DISTANT, Vec::new())],
            totals: hits(),
            ..Pass::default()
        };
        Ok(Trace { cold: pass(), warm: pass(), duration: Duration::from_secs(600), ..Trace::default() })
    }

    fn compile(&mut self, _: usize) -> Result<Compiled> {
        Ok(Compiled::Ready)
    }

    fn run(&mut self, trial: &Trial) -> Result<Ran> {
        let suite = [TestKey(COVERING.into()), TestKey(DISTANT.into())];
        let (mut tests, setting) = (Vec::new(), Setting::of(trial.isolation));
        for test in if let Tests::Listed(listed) = trial.tests { listed } else { &suite } {
            tests.push(test.clone());
            if let Some(outcome) =
                (self.behaviour)(&test.0, trial)?.filter(|_| !trial.flaky.contains(&test.0))
            {
                return Ok(Ran { outcome, tests, setting, entered: None });
            }
        }
        Ok(Ran {
            outcome: Outcome::Passed(trial.mutants.iter().map(|&mutant| (mutant, 1)).collect()),
            tests,
            setting,
            entered: None,
        })
    }

    fn recycle(&mut self) {}
}

impl Observer for Fake<'_> {
    fn step(&self, _: &str) {}
    fn note(&self, _: &str) {}
    fn planned(&self, _: usize, _: Duration) {}
    fn provisional(&self, _: &Mutant) {}
    fn judged(&self, _: &Mutant, _: &Judgement) {}
}
