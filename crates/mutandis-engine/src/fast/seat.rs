//! A worker with its own copy of the built project. Every trial of the fast engine passes through here.

use std::path::Path;

use mutandis_core::backend::{Program, Runtime, Workdir};
use mutandis_core::sandbox::{Access, OutsideUse};
use mutandis_core::worker::{Compiled, Isolation, Outcome, Ran, Trace, Trial, Worker};
use mutandis_core::{Error, Result};

use super::outside::OutsideWriters;
use super::timings::Timings;
use super::witness::{Proofs, Witness};
use crate::pool::Company;
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

/// Trials after which a warm process is replaced, before whatever it leaks can matter.
const WARM_TRIALS: usize = 2000;

/// What all seats of a run have in common.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub workspace: &'a Workspace,
    pub built: &'a Workdir,
    pub program: &'a dyn Program,
    pub proofs: &'a Proofs,
    pub timings: &'a Timings<'a>,
    pub outside_writers: &'a OutsideWriters,
}

pub struct Seat<'a> {
    shared: Shared<'a>,
    worker: Witness<'a>,
    workdir: Workdir,
    runtime: Runtime,
    snapshot: Snapshot,
    trials: usize,
    /// The last mutant that the worker has compiled on its own.
    compiled: Option<usize>,
}

fn is_cache(runtime: Runtime) -> impl Fn(&Path) -> bool {
    move |folder| runtime.caches.iter().any(|name| folder.ends_with(name))
}

impl<'a> Seat<'a> {
    /// A worker may run the tests as it opens, so no trial runs meanwhile.
    pub fn open(shared: Shared<'a>) -> Result<Self> {
        shared.workspace.in_company(shared.workspace.company_for_outside_writes(), |_| Self::open_now(shared))
    }

    fn open_now(shared: Shared<'a>) -> Result<Self> {
        let Shared { workspace, built, program, proofs, timings, .. } = shared;
        let (workdir, runtime) = (workspace.duplicate(built)?, program.runtime());
        let worker = program.worker(&workdir)?;
        workdir.sandbox.end();
        Ok(Self {
            shared,
            worker: Witness {
                worker,
                workspace,
                home: workdir.home.clone(),
                proofs,
                timings,
                forks: runtime.forks,
            },
            snapshot: Snapshot::take(&workdir, &built.project, &is_cache(runtime)),
            workdir,
            runtime,
            trials: 0,
            compiled: None,
        })
    }

    /// Starts again with a new copy and a new worker.
    fn renew(&mut self) -> Result<()> {
        let old = std::mem::replace(self, Self::open_now(self.shared)?);
        let (workdir, compiled) = (old.workdir.clone(), old.compiled);
        drop(old);
        self.shared.workspace.discard(workdir);
        compiled.map_or(Ok(()), |mutant| self.compile(mutant).map(drop))
    }

    /// Whether every trial starts from the same memory and the same files.
    pub fn is_pristine(&self) -> bool {
        self.runtime.forks && self.snapshot.is_quick_to_restore
    }

    /// Leaves the worker with no memory of earlier trials, in its processes or its files.
    pub fn reset(&mut self) -> Result<()> {
        self.worker.recycle();
        self.trials = 0;
        if self.workdir.sandbox.reset_view() {
            self.snapshot.restore(&is_cache(self.runtime))
        } else {
            self.renew()
        }
    }

    pub fn begin_trial(&mut self) -> Result<()> {
        self.trials += 1;
        if self.trials > WARM_TRIALS { self.reset() } else { Ok(()) }
    }

    pub fn compile(&mut self, mutant: usize) -> Result<Compiled> {
        self.is_pristine().then(|| self.reset()).transpose()?;
        self.compiled = Some(mutant);
        self.worker.compile(mutant)
    }

    pub fn trace(&mut self) -> Result<Trace> {
        let (trace, outside) = self.shared.workspace.in_company(Company::Alone, |_| {
            self.reset().map(|()| self.sealed(Access::Baseline, |worker| worker.trace()))
        })?;
        trace.inspect(|trace| self.shared.outside_writers.saw_trace(trace, &outside))
    }

    /// It fails if the sandbox may have changed the result of a mutant's trial.
    pub fn run(&mut self, trial: &Trial, company: Company) -> Result<Ran> {
        let Shared { workspace, outside_writers, .. } = self.shared;
        let company = if outside_writers.may_write(trial) { Company::Alone } else { company };
        let (mut ran, mut outside) = workspace.in_company(company, |access| self.run_now(trial, access))?;
        if outside.was_held_back {
            // A process that was refused a write may remember it.
            (ran, outside) = workspace.in_company(Company::Alone, |access| {
                self.renew().and_then(|()| self.run_now(trial, access))
            })?;
        }
        let ran = ran?;
        let output = match &ran.outcome {
            _ if trial.mutants.is_empty() => return Ok(ran),
            Outcome::Failed(failure) | Outcome::Crashed(failure) => failure.output.as_str(),
            Outcome::Passed(_) | Outcome::Looped | Outcome::OutOfTime { .. } => "",
        };
        self.workdir
            .sandbox
            .interference(&outside, output)
            .map_or(Ok(ran), |cause| Err(Error::unsupported(cause)))
    }

    fn run_now(&mut self, trial: &Trial, access: Access) -> Result<(Result<Ran>, OutsideUse)> {
        if self.is_pristine() || trial.isolation == Isolation::Fresh {
            self.reset()?;
        }
        let (ran, outside) = self.sealed(access, |worker| worker.run(trial));
        self.shared.outside_writers.saw_trial(trial, ran.as_ref().ok(), &outside);
        if self.worker.take_stray_files() && !outside.was_held_back {
            return self.reset().and_then(|()| self.run_now(trial, access));
        }
        // A process that keeps one of the user's files open could change it unseen.
        outside.changed_a_file.then(|| self.worker.recycle());
        Ok((ran, outside))
    }

    fn sealed<T>(&mut self, access: Access, work: impl FnOnce(&mut dyn Worker) -> T) -> (T, OutsideUse) {
        self.workdir.sandbox.begin(access);
        (work(&mut self.worker), self.workdir.sandbox.end())
    }
}
