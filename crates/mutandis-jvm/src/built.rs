//! A copy that its own build has compiled, with all that is needed to compile it again outside.

use std::path::Path;

use mutandis_core::Result;
use mutandis_core::backend::{Logs, TestFilter, Workdir};
use mutandis_core::observer::Observer;

use crate::build;
use crate::build::loads::{Loaded, Watch};
use crate::build::session::Session;
use crate::compile::Compiler;
use crate::compile::overlay::Outputs;
use crate::compile::reach::Sources;

pub struct Built {
    pub outputs: Outputs,
    pub sources: Sources,
    pub compiler: Compiler,
    pub loaded: Loaded,
}

impl Built {
    /// Also gives the build itself, which waits to run its tests.
    pub fn make(
        workdir: &Workdir,
        cache: &Path,
        tests: &TestFilter,
        logs: &Logs,
        observer: &dyn Observer,
    ) -> Result<(Self, Session)> {
        let tool = build::open(workdir, cache, tests)?;
        observer.step(&format!("building a copy with {}", tool.name()));
        let watch = Watch::install(workdir, cache, &build::any_jdk()?, None)?;
        let session = Session::start(tool.as_ref(), workdir, watch)?.built(logs)?;
        let units = build::description::units(&session.folder)?;
        let (outputs, sources) = (Outputs::of(&units, workdir)?, Sources::of(&units, &workdir.project));
        let loaded = Loaded::read(workdir, &units);
        Ok((Self { outputs, sources, compiler: Compiler::new(units, workdir, cache), loaded }, session))
    }
}
