//! One copy of the project, in which the reference engine builds and tests one edit at a time.

use std::time::{Duration, Instant};

use mutandis_core::backend::{Build, Reading, Workdir};
use mutandis_core::process::{Child, Exit, Invocation};
use mutandis_core::{Error, Mutant, Result, SourceFile};

use crate::snapshot::Snapshot;
use crate::{Job, limits};

/// A shell's statuses for a command that it cannot run or cannot find.
const CANNOT_RUN: [Exit; 2] = [Exit::Status(126), Exit::Status(127)];

pub struct Station<'a> {
    job: Job<'a>,
    workdir: Workdir,
    environment: Vec<(String, String)>,
    detected: Option<Box<dyn Build>>,
    /// The files as they are before any test has run.
    snapshot: Option<Snapshot>,
    edited: Option<&'a SourceFile>,
    /// A build may run the code that it has built.
    build_clock: Option<Duration>,
    /// Build daemons, which are kept for the next attempt.
    daemons: Vec<Child>,
}

pub struct Attempt {
    /// Absent when the tests ran out of time.
    pub reading: Option<Reading>,
    /// They did so with a processor of their own, so load was not the cause.
    pub was_busy: bool,
    pub output: String,
    pub test_time: Duration,
    pub total_time: Duration,
}

/// A command, and whether it is the user's, of which only the exit status can be read.
enum Step {
    Users(Invocation),
    Detected(Invocation),
}

impl<'a> Station<'a> {
    pub fn open(job: Job<'a>) -> Result<Self> {
        let workdir = job.workspace.copy_for(job.backend)?;
        let detected = match (&job.commands.build, &job.commands.test) {
            (Some(_), Some(_)) => None,
            (None, Some(_)) if !job.backend.is_at_home(&workdir.project) => {
                job.backend.build(&workdir, job.cache).ok()
            }
            _ => Some(job.backend.build(&workdir, job.cache)?),
        };
        let environment = job.backend.environment(&workdir, job.cache)?;
        Ok(Self {
            job,
            environment,
            workdir,
            detected,
            snapshot: None,
            edited: None,
            build_clock: None,
            daemons: Vec::new(),
        })
    }

    pub fn attempt(&mut self, mutant: Option<&Mutant>, clock: Option<Duration>) -> Result<Attempt> {
        if let Some(snapshot) = &self.snapshot {
            snapshot.restore(&|folder| self.job.backend.is_build_output(folder))?;
        }
        // This follows the snapshot, which would give the file a time from before its last build.
        if let Some(source) = self.edited.take() {
            self.job.backend.write(&self.workdir, &source.path, &source.encode(&source.text))?;
        }
        if let Some(mutant) = mutant {
            let source = self.job.sources.iter().find(|source| source.path == mutant.file);
            let source =
                source.ok_or_else(|| Error::internal(format!("{} is not among the sources", mutant.file)))?;
            self.job.backend.write(&self.workdir, &mutant.file, &source.encode(&source.edited(&[mutant])))?;
            self.edited = Some(source);
        }
        self.build_and_test(mutant.map(|mutant| mutant.file.as_str()), clock)
    }

    fn build_and_test(&mut self, edited: Option<&str>, clock: Option<Duration>) -> Result<Attempt> {
        let started = Instant::now();
        if let Some(step) = self.compile_step(edited) {
            let built = self.run(step, self.build_clock, Reading::DoesNotCompile)?;
            self.build_clock.get_or_insert(limits::clock(built.total_time * 2));
            if !matches!(built.reading, Some(Reading::Passed { .. })) {
                return Ok(built);
            }
        }
        let (job, workdir) = (self.job, &self.workdir);
        self.snapshot.get_or_insert_with(|| {
            Snapshot::take(workdir, &workdir.origin, &|folder| job.backend.is_build_output(folder))
        });
        let step = match (&job.commands.test, &self.detected) {
            (Some(command), _) => self.users(command),
            (None, Some(build)) => Step::Detected(build.test_command()),
            (None, None) => return Err(Error::internal("there is no test command")),
        };
        let tested = self.run(step, clock, Reading::TestsFailed(Vec::new()))?;
        Ok(Attempt { total_time: started.elapsed(), ..tested })
    }

    fn compile_step(&self, edited: Option<&str>) -> Option<Step> {
        match (&self.job.commands.build, &self.detected) {
            (Some(command), _) => Some(self.users(command)),
            (None, Some(build)) if build.tests_compile_first() && self.job.commands.test.is_none() => None,
            (None, build) => build.as_ref().map(|build| Step::Detected(build.compile_command(edited))),
        }
    }

    fn users(&self, command: &str) -> Step {
        Step::Users(Invocation::shell(command, &self.workdir.project))
    }

    fn run(&mut self, step: Step, clock: Option<Duration>, users_failure: Reading) -> Result<Attempt> {
        let (invocation, build) = match step {
            Step::Users(invocation) => (invocation, None),
            Step::Detected(invocation) => (invocation, self.detected.as_ref()),
        };
        let finished = self.workdir.confine(invocation).envs(self.environment.clone()).run(clock)?;
        let reading = match build {
            _ if finished.exit == Exit::OutOfTime => None,
            Some(build) => Some(build.read(&finished)),
            None if finished.succeeded() => Some(Reading::Passed { tests: None }),
            None if CANNOT_RUN.contains(&finished.exit) => Some(Reading::Broken),
            None => Some(users_failure),
        };
        self.daemons.push(finished.leftovers);
        // A test that never ends may be running under a daemon.
        let healthy = !matches!(reading, None | Some(Reading::Broken));
        self.daemons.retain_mut(|daemon| healthy && daemon.is_running());
        Ok(Attempt {
            reading,
            was_busy: finished.was_busy,
            output: finished.output,
            test_time: finished.duration,
            total_time: finished.duration,
        })
    }
}
