//! A worker with its own copy of the built project. Every trial of the fast engine passes through here.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use mutandis_core::backend::{Program, Runtime, Workdir};
use mutandis_core::error::mentions_a_full_disk;
use mutandis_core::sandbox::{Access, OutsideUse};
use mutandis_core::worker::{self, Compiled, Ran, Trace, Trial};
use mutandis_core::{Error, Result};

use super::outside::OutsideWriters;
use super::plan::position::{Host, Position, Reset};
use super::plan::request::{Answer, Order, Reply};
use super::timings::Timings;
use crate::pool::Concurrency;
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

/// What all workers of a run have in common.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub workspace: &'a Workspace,
    pub built: &'a Workdir,
    pub program: &'a dyn Program,
    pub timings: &'a Timings<'a>,
    pub outside_writers: &'a OutsideWriters,
    /// The mutants that have led a test to a test file which it does not use unmutated.
    pub strays: &'a Mutex<HashSet<usize>>,
}

pub struct Worker<'a> {
    shared: Shared<'a>,
    /// The back end's side, which has the test processes.
    processes: Box<dyn worker::Worker + 'a>,
    workdir: Workdir,
    runtime: Runtime,
    snapshot: Snapshot,
    /// The last mutant that it has compiled on its own.
    compiled: Option<usize>,
    has_restarted: bool,
}

fn is_cache(runtime: Runtime) -> impl Fn(&Path) -> bool {
    move |folder| runtime.caches.iter().any(|name| folder.ends_with(name))
}

impl<'a> Worker<'a> {
    /// A worker may run the tests as it opens, so no trial runs meanwhile.
    pub fn open(shared: Shared<'a>) -> Result<Self> {
        let concurrency = shared.workspace.concurrency_for_outside_writes();
        shared.workspace.with_concurrency(concurrency, |_| Self::open_now(shared))
    }

    fn open_now(shared: Shared<'a>) -> Result<Self> {
        let Shared { workspace, built, program, .. } = shared;
        let (workdir, runtime) = (workspace.duplicate(built)?, program.runtime());
        let processes = program.worker(&workdir)?;
        workdir.sandbox.end();
        let snapshot = Snapshot::take(&workdir, &built.project, &is_cache(runtime));
        Ok(Self { shared, processes, workdir, runtime, snapshot, compiled: None, has_restarted: false })
    }

    /// Our own failure says nothing about the mutant, so it only declines the trial.
    pub fn carry_out(&mut self, position: &mut Position, order: &Order) -> Result<Answer> {
        let started = Instant::now();
        let (early, preparation) = (position.prepare(self, order), started.elapsed());
        let reply = match early.transpose().unwrap_or_else(|| position.run(self, order)) {
            Err(error) if !error.is_final() => Reply::Declined(error.message),
            reply => reply?,
        };
        if matches!(reply, Reply::Declined(_)) {
            self.shared.timings.add(Instant::now(), "declined", "", 0, &order.request.mutants);
        }
        Ok(Answer { reply, duration: started.elapsed(), preparation })
    }

    pub fn trace(&mut self) -> Result<Trace> {
        let (Shared { workspace, timings, outside_writers, .. }, started) = (self.shared, Instant::now());
        let (trace, outside) = workspace.with_concurrency(Concurrency::Alone, |_| {
            self.reset_now(Reset::Recycle)
                .map(|()| self.sealed(Access::Baseline, |processes| processes.trace()))
        })?;
        let trace = trace?;
        timings.add(started, "trace", "", trace.cold.tests.len(), &[]);
        outside_writers.saw_trace(&trace, &outside);
        workspace.check_room().map(|()| trace)
    }

    /// Starts again with a new copy and new processes.
    fn renew(&mut self) -> Result<()> {
        let old = std::mem::replace(self, Self::open_now(self.shared)?);
        let (workdir, compiled) = (old.workdir.clone(), old.compiled);
        drop(old);
        self.shared.workspace.discard(workdir);
        self.has_restarted = true;
        compiled.map_or(Ok(()), |mutant| self.compile(mutant).map(drop))
    }

    fn reset_now(&mut self, reset: Reset) -> Result<()> {
        match reset {
            Reset::Files => {}
            Reset::Rewind => self.processes.rewind(),
            Reset::Recycle => self.processes.recycle(),
        }
        if self.workdir.sandbox.reset_view() {
            self.snapshot.restore(&is_cache(self.runtime))
        } else {
            self.renew()
        }
    }

    fn run_now(&mut self, trial: &Trial, access: Access) -> Result<(Result<Ran>, OutsideUse)> {
        let started = Instant::now();
        let (mut ran, outside) = self.sealed(access, |processes| processes.run(trial));
        self.shared.outside_writers.saw_trial(trial, ran.as_ref().ok(), &outside);
        ran.iter().for_each(|ran| self.shared.timings.trial(started, trial, ran));
        if ran.as_ref().is_ok_and(|ran| ran.state.has_strayed) {
            self.shared.strays.lock().unwrap().extend(trial.mutants);
        }
        if self.processes.take_repeat() && !outside.was_held_back {
            self.has_restarted = true;
            return self.reset_now(Reset::Recycle).and_then(|()| self.run_now(trial, access));
        }
        // A process that keeps one of the user's files open could change it unseen.
        outside.changed_a_file.then(|| self.processes.recycle());
        self.has_restarted |= outside.changed_a_file;
        // The guard undoes such writes after each trial, so the next test does not find them.
        if let (Ok(ran), Some(_)) = (&mut ran, &outside.wrote) {
            (ran.state.is_exact, ran.state.is_undone) = (false, false);
        }
        Ok((ran, outside))
    }

    fn sealed<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&mut dyn worker::Worker) -> T,
    ) -> (T, OutsideUse) {
        self.workdir.sandbox.begin(access);
        (work(self.processes.as_mut()), self.workdir.sandbox.end())
    }
}

impl Host for Worker<'_> {
    fn reset(&mut self, reset: Reset) -> Result<()> {
        self.shared.workspace.with_concurrency(Concurrency::Together, |_| self.reset_now(reset))?;
        self.has_restarted &= reset == Reset::Files;
        Ok(())
    }

    fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        let (started, compiled) = (Instant::now(), self.processes.compile(mutant)?);
        self.compiled = Some(mutant);
        self.shared.timings.add(started, "compile", "", 0, &[mutant]);
        self.shared.workspace.check_room().map(|()| compiled)
    }

    /// It fails if the sandbox or a full disk may have changed the result.
    fn run(&mut self, trial: &Trial, concurrency: Concurrency) -> Result<Ran> {
        let Shared { workspace, outside_writers, .. } = self.shared;
        let concurrency = if outside_writers.may_write(trial) { Concurrency::Alone } else { concurrency };
        let (mut ran, mut outside) =
            workspace.with_concurrency(concurrency, |access| self.run_now(trial, access))?;
        if outside.was_held_back {
            // A process that was refused a write may remember it.
            (ran, outside) = workspace.with_concurrency(Concurrency::Alone, |access| {
                self.renew().and_then(|()| self.run_now(trial, access))
            })?;
        }
        let ran = ran?;
        let output = ran.outcome.failure().map_or("", |failure| failure.output.as_str());
        if !ran.outcome.has_passed() {
            workspace.check_room()?;
        }
        if trial.mutants.is_empty() {
            return if mentions_a_full_disk(output) { Err(Error::full(&self.workdir.home)) } else { Ok(ran) };
        }
        self.workdir
            .sandbox
            .interference(&outside, output)
            .map_or(Ok(ran), |cause| Err(Error::unsupported(cause)))
    }

    fn take_restart(&mut self) -> bool {
        std::mem::take(&mut self.has_restarted)
    }
}
