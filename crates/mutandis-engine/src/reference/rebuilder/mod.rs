//! One copy of the project, in which the reference engine builds and tests one edit at a time.

mod sandboxed;

use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::backend::{Build, Reading, Workdir};
use mutandis_core::evidence::lab::{Rig, Tested};
use mutandis_core::process::{Child, Exit, Invocation};
use mutandis_core::sandbox::{Access, OutsideUse};
use mutandis_core::{Error, IoContext, Result, SourceFile};

use crate::Job;
use crate::pool::Concurrency;
use crate::snapshot::Snapshot;

/// A shell's statuses for a command that it cannot run or cannot find.
const CANNOT_RUN: [Exit; 2] = [Exit::Status(126), Exit::Status(127)];

pub struct Rebuilder<'a> {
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
    /// Whether the unmutated tests have run without the view.
    has_shown_the_guard: bool,
    pub(super) has_had_a_mutant: bool,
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
    pub outside: OutsideUse,
}

impl Attempt {
    pub fn has_passed(&self) -> bool {
        matches!(self.reading, Some(Reading::Passed { .. }))
    }

    /// What the commands printed, and what the runner reported of each failure.
    pub fn evidence(&self) -> String {
        let failures =
            if let Some(Reading::TestsFailed(failures)) = &self.reading { &failures[..] } else { &[] };
        failures.iter().fold(self.output.clone(), |text, failure| text + "\n" + &failure.output)
    }

    pub fn names(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.evidence().contains(&*name.to_string_lossy()))
    }
}

/// A command, and whether it is the user's, of which only the exit status can be read.
enum Step {
    Users(Invocation),
    Detected(Invocation),
}

impl<'a> Rebuilder<'a> {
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
            has_shown_the_guard: false,
            has_had_a_mutant: false,
        })
    }

    /// Goes on in a new copy, in which only the unmutated tests have run.
    pub fn renew(&mut self) -> Result<()> {
        *self = Self::open(self.job)?;
        self.baseline().map(drop)
    }

    /// Puts `files` in place of the project's own.
    fn put(&mut self, files: &[SourceFile]) -> Result<()> {
        if let Some(snapshot) = &mut self.snapshot {
            snapshot.restore(&is_made(self.job, &self.workdir))?;
        }
        if !self.workdir.sandbox.reset_view() {
            self.end_daemons();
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
        if !built.has_passed() {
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
        self.snapshot.get_or_insert_with(|| Snapshot::take(workdir, &workdir.origin, &is_made(job, workdir)));
        let tested = self.run(self.test_step()?, clock, Reading::TestsFailed(Vec::new()))?;
        Ok(Attempt { total_time: started.elapsed(), ..tested })
    }

    fn test_step(&self) -> Result<Step> {
        match (&self.job.commands.test, &self.detected) {
            (Some(command), _) => Ok(self.users(command)),
            (None, Some(build)) => Ok(Step::Detected(build.test_command())),
            (None, None) => Err(Error::internal("there is no test command")),
        }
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
        build.filter(|_| reading.is_none()).into_iter().for_each(|build| build.abandon());
        Ok(Attempt {
            reading,
            was_busy: finished.was_busy,
            was_building: build.is_some_and(|own| is_compile || own.tests_compile_first()),
            output: finished.output,
            test_time: finished.duration,
            total_time: finished.duration,
            outside: OutsideUse::default(),
        })
    }
}

/// Picks what the builds in `workdir` make, which the next build may use again.
fn is_made(job: Job, workdir: &Workdir) -> impl Fn(&Path) -> bool {
    let is_output = |folder: &Path| job.backend.is_build_output(folder);
    move |path| job.workspace.inventory().is_made(&workdir.project, path, is_output)
}

impl Rig for Rebuilder<'_> {
    fn workdir(&self) -> &Workdir {
        &self.workdir
    }

    fn build(&mut self, files: &[SourceFile]) -> Result<()> {
        self.workdir.sandbox.begin(Access::Trial);
        self.compile(files).map(drop)
    }

    fn test(&mut self, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested> {
        let Attempt { reading, output, .. } = match clock {
            Some(clock) => self.attempt_fairly(files, clock, Concurrency::Alone)?,
            None => self.sealed(files, None, Concurrency::Alone)?,
        };
        Ok(Tested { reading, output, log: String::new() })
    }
}
