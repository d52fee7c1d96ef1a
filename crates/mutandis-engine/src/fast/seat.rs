//! A worker with its own copy of the built project.

use mutandis_core::Result;
use mutandis_core::backend::{Program, Workdir};
use mutandis_core::worker::Worker;

use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

/// Trials after which a warm process is replaced, before whatever it leaks can matter.
const WARM_TRIALS: usize = 2000;

pub struct Seat<'a> {
    worker: Box<dyn Worker + 'a>,
    snapshot: Snapshot,
    trials: usize,
}

impl<'a> Seat<'a> {
    pub fn open(workspace: &Workspace, built: &Workdir, program: &'a dyn Program) -> Result<Self> {
        let workdir = workspace.duplicate(built)?;
        let worker = program.worker(&workdir)?;
        Ok(Self { worker, snapshot: Snapshot::take(&workdir, &built.project, &|_| false), trials: 0 })
    }

    /// The worker as earlier trials left it.
    pub fn warm(&mut self) -> &mut dyn Worker {
        self.worker.as_mut()
    }

    /// The worker with no memory of earlier trials, in its processes or its files.
    pub fn fresh(&mut self) -> Result<&mut dyn Worker> {
        self.worker.recycle();
        self.trials = 0;
        self.snapshot.restore(&|_| false)?;
        Ok(self.worker.as_mut())
    }

    pub fn begin_trial(&mut self) -> Result<()> {
        self.trials += 1;
        if self.trials > WARM_TRIALS { self.fresh().map(drop) } else { Ok(()) }
    }
}
