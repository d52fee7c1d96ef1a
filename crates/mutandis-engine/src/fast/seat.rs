//! A worker with its own copy of the built project.

use std::path::Path;

use mutandis_core::Result;
use mutandis_core::backend::{Program, Runtime, Workdir};
use mutandis_core::worker::Worker;

use super::timings::Timings;
use super::witness::{Proofs, Witness};
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

/// Trials after which a warm process is replaced, before whatever it leaks can matter.
const WARM_TRIALS: usize = 2000;

pub struct Seat<'a> {
    worker: Witness<'a>,
    runtime: Runtime,
    snapshot: Snapshot,
    trials: usize,
}

fn is_cache(runtime: Runtime) -> impl Fn(&Path) -> bool {
    move |folder| runtime.caches.iter().any(|name| folder.ends_with(name))
}

impl<'a> Seat<'a> {
    pub fn open(
        workspace: &'a Workspace,
        built: &Workdir,
        program: &'a dyn Program,
        proofs: &'a Proofs,
        timings: &'a Timings<'a>,
    ) -> Result<Self> {
        let (workdir, runtime) = (workspace.duplicate(built)?, program.runtime());
        let worker = Witness {
            worker: program.worker(&workdir)?,
            workspace,
            home: workdir.home.clone(),
            proofs,
            timings,
            forks: runtime.forks,
        };
        Ok(Self {
            worker,
            runtime,
            snapshot: Snapshot::take(&workdir, &built.project, &is_cache(runtime)),
            trials: 0,
        })
    }

    /// Whether every trial starts from the same memory and the same files.
    pub fn is_pristine(&self) -> bool {
        self.runtime.forks && self.snapshot.is_quick_to_restore
    }

    /// The worker as earlier trials left it, unless the seat is pristine.
    pub fn warm(&mut self) -> Result<&mut dyn Worker> {
        if self.is_pristine() { self.fresh() } else { Ok(&mut self.worker) }
    }

    /// The worker with no memory of earlier trials, in its processes or its files.
    pub fn fresh(&mut self) -> Result<&mut dyn Worker> {
        self.worker.recycle();
        self.trials = 0;
        self.snapshot.restore(&is_cache(self.runtime))?;
        Ok(&mut self.worker)
    }

    pub fn begin_trial(&mut self) -> Result<()> {
        self.trials += 1;
        if self.trials > WARM_TRIALS { self.fresh().map(drop) } else { Ok(()) }
    }
}
