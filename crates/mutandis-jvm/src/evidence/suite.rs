//! The built copy, with edits compiled outside the build, and runs of its suite with them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mutandis_core::backend::{Reading, Workdir};
use mutandis_core::evidence::lab::{LabJob, Rigs, Side, Tested, logged};
use mutandis_core::process::{decode_line, encode_line};
use mutandis_core::worker::{Compiled, Outcome, Trial};
use mutandis_core::{Error, ErrorKind, Result, SourceFile, pattern};
use regex::Regex;

use crate::build::unit::Unit;
use crate::built::{Building, Built};
use crate::compile::Changes;
use crate::compile::alone::with_users;
use crate::compile::overlay::{Installation, Overlay, copy_into};
use crate::compile::reach::File;
use crate::observation::{Observation, ObservationJob, Runner, observe};
use crate::worker::suite::Suite;
use crate::{Jvm, agent, worker};

const NO_CLOCK: Duration = Duration::from_secs(365 * 24 * 3600);
/// What a test run may take longer where the build's own commands make it.
const TIME_FOR_THE_BUILD: Duration = Duration::from_secs(120);

pub struct Testbed<'a> {
    pub job: LabJob<'a>,
    pub workdir: Workdir,
    pub built: Built,
    /// There is at least one.
    pub suites: Vec<Suite>,
    /// How the project's own commands judge the unedited project, if its tests fail.
    failing: Option<Tested>,
    /// How many tests the build has run, until that pass has served as the first one of the unedited project.
    unused_pass: Option<usize>,
    /// Whether a replay of the suite has passed.
    has_passed: bool,
    /// Whether only the build can tell if it would run a new test.
    picks_methods: bool,
    rigs: Rigs<'a>,
    runtime: PathBuf,
    /// By the texts that they were compiled from. A failure has the compiler's words.
    overlays: HashMap<Vec<String>, std::result::Result<Overlay, String>>,
}

impl<'a> Testbed<'a> {
    pub fn open(job: LabJob<'a>, backend: &Jvm) -> Result<Self> {
        let (workshop, observer) = (job.find.workshop, job.find.observer);
        let workdir = workshop.copy_for(backend)?;
        let (built, session) = Building::start(&workdir, job.find.sources, None, job.cache, &backend.tests)?
            .finish(&workshop.logs()?, observer)?;
        let unit =
            built.compiler.units.first().ok_or_else(|| Error::unsupported("the build compiles nothing"))?;
        let sources = [agent::SWITCH, agent::PROBE, agent::WIRE, agent::REPLAY].concat();
        let runtime = agent::compiled(job.cache, &unit.java_home, &sources, &[])?;
        let Observation { suites, trace, read_as_copies, picks_methods, .. } = observe(
            Runner::Build(session),
            ObservationJob {
                built: &workdir,
                cache: job.cache,
                units: &built.compiler.units,
                outputs: &built.outputs,
                woven: &Overlay::default(),
                runtime: &runtime,
                sites: None,
                alone: &Default::default(),
                sources: job.find.sources,
                test_files: &[],
                observer,
            },
        )?;
        let passed = trace.cold.failures.iter().all(|failure| job.flaky_tests.contains(&failure.name));
        let mut rigs = Rigs::new(job.copies);
        let plain = if passed { None } else { Some(rigs.test(Side::Original, &[], None)?) };
        let failing = plain.filter(|tested| !matches!(tested.reading, Some(Reading::Passed { .. })));
        if let Some(tests) = trace.unreplayed.first().filter(|_| failing.is_none() || suites.is_empty()) {
            return Err(Error::unsupported(&tests.reason));
        }
        if let Some(source) = read_as_copies.first() {
            return Err(Error::unsupported(format!("a test reads a copy that the build makes of {source}")));
        }
        if let Some((source, step)) = built.steps.readers().first_key_value() {
            return Err(Error::unsupported(format!("the build step `{step}` reads {source}")));
        }
        let unused_pass = Some(trace.cold.tests.len());
        Ok(Self {
            job,
            workdir,
            built,
            suites,
            failing,
            unused_pass,
            has_passed: false,
            picks_methods,
            rigs,
            runtime,
            overlays: HashMap::new(),
        })
    }

    pub fn file(&self, path: &str) -> Result<&File> {
        self.built.sources.file(&self.workdir.project.join(path)).ok_or_else(|| outside(path))
    }

    /// Each of `files` may differ from the project's in one declaration.
    pub fn compile(&mut self, files: &[SourceFile]) -> Result<std::result::Result<Overlay, String>> {
        let texts: Vec<String> = files.iter().map(|file| file.text.clone()).collect();
        if let Some(known) = self.overlays.get(&texts) {
            return Ok(known.clone());
        }
        let (mut overlay, mut failure) = (Overlay::default(), None);
        let changes = Changes { edits: files, upstream: None, runtime: Some(&self.runtime) };
        for edit in files {
            let Built { sources, compiler, .. } = &mut self.built;
            let path = self.workdir.project.join(&edit.path);
            let file = sources.file(&path).ok_or_else(|| outside(&edit.path))?;
            let first_change =
                file.text.bytes().zip(edit.text.bytes()).take_while(|(own, new)| own == new).count();
            let declaration =
                file.declaration_at(first_change).filter(|_| !compiler.units[file.unit].is_test);
            match with_users(compiler, sources, (file, declaration), changes, &mut overlay)? {
                (Compiled::Ready, _) => {}
                (Compiled::Unviable, output) => failure = failure.or(Some(output)),
                (Compiled::NeedsFullBuild, _) => {
                    return Err(Error::unsupported("its change needs a full build"));
                }
            }
        }
        if failure.is_none() && self.built.loaded.is_changed_by(&overlay) {
            return Err(Error::unsupported("the build itself loads its class"));
        }
        // A child process may have only a jar of the project's on its class path.
        for classes in overlay.0.values().filter(|_| !Unit::any_is_a_module(&self.built.compiler.units)) {
            copy_into(&self.runtime.join("__mutandis"), &classes.join("__mutandis"))?;
        }
        Ok(self.overlays.entry(texts).or_insert(failure.map_or(Ok(overlay), Err)).clone())
    }

    /// A new copy of the built project, with `overlay` on top.
    pub fn copy_with(&self, overlay: &Overlay) -> Result<Workdir> {
        let copy = self.job.copies.duplicate(&self.workdir)?;
        worker::furnish(&copy, &self.runtime, 0)?;
        self.built.outputs.install(&copy, overlay, &Overlay::default())?.keep();
        Ok(copy)
    }

    /// Runs the suite on the project with `files`, which `overlay` was compiled from, in place of its own.
    pub fn test(
        &mut self,
        files: &[SourceFile],
        overlay: &Overlay,
        clock: Option<Duration>,
    ) -> Result<Tested> {
        if let Some(Tested { reading, output, .. }) = &self.failing {
            return Ok(Tested { reading: reading.clone(), output: output.clone(), log: String::new() });
        }
        if let Some(tests) = self.unused_pass.take().filter(|_| files.is_empty()) {
            let reading = Some(Reading::Passed { tests: Some(tests) });
            return Ok(Tested { reading, output: String::new(), log: String::new() });
        }
        let build_clock = clock.map(|clock| clock + TIME_FOR_THE_BUILD);
        if self.picks_methods && !self.added_tests(files).is_empty() {
            return self.rigs.test(Side::Original, files, build_clock);
        }
        let tested = match self.run(files, overlay, clock, self.job.flaky_tests, &[]) {
            Err(error) if error.kind == ErrorKind::Unsupported && is_only_mutated(files) => {
                return self.rigs.test(Side::Original, files, build_clock);
            }
            tested => tested?,
        };
        if matches!(tested.reading, Some(Reading::Passed { .. })) {
            self.has_passed = true;
        } else if !self.has_passed {
            // The build's own run has passed, so a failure of the unedited project here is the replay's.
            match self.run(&[], &Overlay::default(), clock, self.job.flaky_tests, &[])?.reading {
                Some(Reading::Passed { .. }) => self.has_passed = true,
                _ => return Err(Error::unsupported("its tests pass only under the build's own runner")),
            }
        }
        Ok(tested)
    }

    /// The methods that `files` add to the project's tests. A `*` stands for any tests that are no methods.
    fn added_tests(&self, files: &[SourceFile]) -> Vec<String> {
        let mut added = Vec::new();
        for edited in files {
            let Ok(file) = self.file(&edited.path) else { continue };
            if self.built.compiler.units[file.unit].is_test {
                added.push("*".to_owned());
                added.extend(methods(&edited.text).difference(&methods(&file.text)).map(ToString::to_string));
            }
        }
        added
    }

    /// It stops at the first failure that is not among `tolerated`.
    pub fn run(
        &self,
        files: &[SourceFile],
        overlay: &Overlay,
        clock: Option<Duration>,
        tolerated: &[String],
        variables: &[(String, String)],
    ) -> Result<Tested> {
        let (copy, clock) = (self.copy_with(overlay)?, clock.unwrap_or(NO_CLOCK));
        Installation::of_sources(&copy, files)?.keep();
        let trial = Trial::unmutated_suite(tolerated, clock);
        let added = self.added_tests(files);
        let (deadline, mut begun, mut output) = (Instant::now() + clock, Vec::new(), String::new());
        let (reading, log) = logged(&copy, || {
            for (index, suite) in self.suites.iter().enumerate() {
                let invocation = suite
                    .invocation(&self.workdir, &copy, &copy.home.join("suite"))?
                    .envs(variables.to_vec());
                for fork in 0..suite.plans.len() {
                    let mut agent = worker::start(&invocation, index)?;
                    agent.say("watched", "");
                    agent.say("fork", &fork.to_string());
                    is_only_mutated(files).then(|| agent.say("mutated", ""));
                    added.iter().for_each(|method| agent.say("added", method));
                    let outcome = agent.try_out(&trial, "suite", deadline, &mut begun)?;
                    worker::unlike_test(&agent, &trial)
                        .map_or(Ok(()), |test| Err(worker::not_replayed(&test)))?;
                    output = agent.close();
                    match outcome {
                        Outcome::Passed(_) => {}
                        Outcome::Failed(own) | Outcome::Crashed(own) => {
                            return Ok(Some(Reading::TestsFailed(vec![own])));
                        }
                        Outcome::Looped | Outcome::Stalled | Outcome::OutOfTime { .. } => return Ok(None),
                    }
                }
            }
            Ok(Some(Reading::Passed { tests: Some(begun.len()) }))
        })?;
        let _ = std::fs::remove_dir_all(&copy.home);
        Ok(Tested { reading, output, log: with_test_names(&log) })
    }
}

/// The build can test edits that have no probes, and must if they may have added a case that a replay does not run.
fn is_only_mutated(files: &[SourceFile]) -> bool {
    !files.is_empty() && files.iter().all(|file| !file.text.contains(super::probing::PROBE))
}

fn methods(source: &str) -> HashSet<&str> {
    static METHOD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:void|fun)\s+(`[^`]+`|\w+)\s*\("));
    METHOD.captures_iter(source).map(|found| found.extract::<1>().1[0].trim_matches('`')).collect()
}

fn outside(path: &str) -> Error {
    Error::unsupported(format!("the build does not compile {path}"))
}

/// The log has each test's key.
fn with_test_names(log: &str) -> String {
    let named = |line: &str| match line.starts_with("test\t") {
        true => encode_line(["test", &worker::keys::readable(&decode_line(line)[1])]),
        false => format!("{line}\n"),
    };
    log.lines().map(named).collect()
}
