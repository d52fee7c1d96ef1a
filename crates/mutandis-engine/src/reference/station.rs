//! One copy of the project, in which the reference engine builds and tests one edit at a time.

use std::time::{Duration, Instant};

use mutandis_core::backend::{Build, Reading, Workdir};
use mutandis_core::evidence::lab::{Rig, Tested};
use mutandis_core::process::{Child, Exit, Invocation};
use mutandis_core::{Error, IoContext, Mutant, Result, SourceFile};

use crate::Job;
use crate::snapshot::Snapshot;

/// A shell's statuses for a command that it cannot run or cannot find.
const CANNOT_RUN: [Exit; 2] = [Exit::Status(126), Exit::Status(127)];

pub struct Station<'a> {
    job: Job<'a>,
    workdir: Workdir,
    environment: Vec<(String, String)>,
    detected: Option<Box<dyn Build>>,
    /// The files as they are before any test has run.
    snapshot: Option<Snapshot>,
    /// The files that differ from the project's, each with what it held.
    edited: Vec<(String, Vec<u8>)>,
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
    /// It ended in a command that builds, and that Mutandis chose.
    pub was_building: bool,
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
            edited: Vec::new(),
            build_clock: None,
            daemons: Vec::new(),
        })
    }

    pub fn attempt(&mut self, mutant: Option<&Mutant>, clock: Option<Duration>) -> Result<Attempt> {
        let edited = mutant.map(|mutant| self.job.edited(mutant)).transpose()?;
        self.attempt_with(edited.as_slice(), clock)
    }

    /// Puts `files` in place of the project's own.
    fn put(&mut self, files: &[SourceFile]) -> Result<()> {
        if let Some(snapshot) = &mut self.snapshot {
            snapshot.restore(&|folder| self.job.backend.is_build_output(folder))?;
        }
        // This follows the snapshot, which would give the file a time from before its last build.
        for (path, own) in std::mem::take(&mut self.edited) {
            self.job.backend.write(&self.workdir, &path, &own)?;
        }
        for file in files {
            let path = self.workdir.project.join(&file.path);
            self.edited.push((file.path.clone(), std::fs::read(&path).cannot("read", &path)?));
            self.job.backend.write(&self.workdir, &file.path, &file.encode(&file.text))?;
        }
        Ok(())
    }

    /// Gives the attempt if it fails.
    fn compile(&mut self, files: &[SourceFile]) -> Result<Option<Attempt>> {
        self.put(files)?;
        let Some(step) = self.compile_step(files.last().map(|file| file.path.as_str())) else {
            return Ok(None);
        };
        let built = self.run(step, self.build_clock, Reading::DoesNotCompile)?;
        if !matches!(built.reading, Some(Reading::Passed { .. })) {
            return Ok(Some(built));
        }
        self.build_clock.get_or_insert(self.job.clock.limit(built.total_time * 2));
        Ok(None)
    }

    fn attempt_with(&mut self, files: &[SourceFile], clock: Option<Duration>) -> Result<Attempt> {
        let started = Instant::now();
        if let Some(failed) = self.compile(files)? {
            return Ok(failed);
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
        let is_compile = users_failure == Reading::DoesNotCompile;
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
        if !matches!(reading, Some(Reading::Passed { .. })) {
            self.job.workspace.check_room()?;
        }
        self.daemons.push(finished.leftovers);
        // A test that never ends may be running under a daemon.
        let healthy = !matches!(reading, None | Some(Reading::Broken));
        self.daemons.retain_mut(|daemon| healthy && daemon.is_running());
        Ok(Attempt {
            reading,
            was_busy: finished.was_busy,
            was_building: build.is_some_and(|own| is_compile || own.tests_compile_first()),
            output: finished.output,
            test_time: finished.duration,
            total_time: finished.duration,
        })
    }
}

impl Rig for Station<'_> {
    fn workdir(&self) -> &Workdir {
        &self.workdir
    }

    fn build(&mut self, files: &[SourceFile]) -> Result<()> {
        self.compile(files).map(drop)
    }

    fn test(&mut self, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested> {
        let Attempt { reading, output, .. } = self.attempt_with(files, clock)?;
        Ok(Tested { reading, output, log: String::new() })
    }
}
