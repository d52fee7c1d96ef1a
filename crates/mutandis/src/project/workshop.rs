//! The copies that a back end may ask for while it looks for mutants.

use mutandis_core::Result;
use mutandis_core::backend::{Backend, Logs, Workdir, Workshop};
use mutandis_core::kept::Keeper;
use mutandis_engine::reuse::Reuse;

use super::Project;

pub struct Copies<'a> {
    pub project: &'a Project,
    /// No build is kept without it.
    pub reuse: Option<&'a Reuse<'a>>,
}

impl Workshop for Copies<'_> {
    fn copy_for(&self, backend: &dyn Backend) -> Result<Workdir> {
        self.project.workspace(false)?.copy_for(backend)
    }

    fn keeper_for(&self, backend: &dyn Backend) -> Result<Option<Keeper>> {
        self.reuse.map_or(Ok(None), |reuse| reuse.keeper(self.project.workspace(true)?, backend))
    }

    fn logs(&self) -> Result<Logs> {
        self.project.logs()
    }
}
