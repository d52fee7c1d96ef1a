//! A copy that its own build has compiled, with all that is needed to compile and test it again outside.

use std::path::{Path, PathBuf};

use mutandis_core::backend::{Logs, TestFilter, Workdir};
use mutandis_core::observer::Observer;
use mutandis_core::{Error, Result};

use crate::build;
use crate::build::loads::{Loaded, Watch};
use crate::compile::Compiler;
use crate::compile::overlay::Outputs;
use crate::compile::reach::Sources;
use crate::worker::suite::Suite;

pub struct Built {
    /// There is at least one.
    pub suites: Vec<Suite>,
    pub outputs: Outputs,
    pub sources: Sources,
    pub compiler: Compiler,
    /// What it took from outside the project.
    pub dependencies: Vec<PathBuf>,
    pub loaded: Loaded,
}

impl Built {
    pub fn make(
        workdir: &Workdir,
        cache: &Path,
        tests: &TestFilter,
        logs: &Logs,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let tool = build::open(workdir, cache, tests)?;
        observer.step(&format!("building a copy with {}", tool.name()));
        let watch = Watch::install(workdir, cache, &build::any_jdk()?, None)?;
        let description = build::describe(tool.as_ref(), workdir, &watch, logs)?;
        let suites = description
            .suites
            .iter()
            .map(|record| Suite::prepare(record, tests, cache))
            .collect::<Result<Vec<_>>>()?;
        if suites.is_empty() {
            return Err(Error::no_tests());
        }
        let (outputs, sources) =
            (Outputs::of(&description.units, workdir)?, Sources::of(&description.units, &workdir.project));
        let dependencies = build::surroundings::resolved(&description, workdir);
        let loaded = Loaded::read(workdir, &description.units);
        let compiler = Compiler::new(description.units, workdir, cache);
        Ok(Self { suites, outputs, sources, compiler, dependencies, loaded })
    }
}
