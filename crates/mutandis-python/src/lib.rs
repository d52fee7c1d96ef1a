//! The back end for Python, tested with pytest or unittest.

mod agent;
mod candidate;
mod comparison;
mod compiling;
mod defaults;
mod definitions;
mod encoding;
mod environment;
mod evidence;
mod find;
mod layout;
mod marks;
mod operators;
mod outline;
mod plain;
pub mod poodle;
mod program;
mod settings;
mod snippet;
mod spans;
mod surroundings;
mod syntax;
#[cfg(test)]
mod testing;
mod weave;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mutandis_core::backend::{Backend, Build, FindJob, Findings, Program, Toolchain, WeaveJob, Workdir};
use mutandis_core::evidence::lab::{Lab, LabJob};
use mutandis_core::sandbox::ToolFiles;
use mutandis_core::worker::TestKey;
use mutandis_core::{Result, SourceFile};

use crate::definitions::{Definitions, may_define_tests};
use crate::environment::{Environment, Interpreter};
use crate::layout::Layout;
use crate::plain::Plugins;
use crate::poodle::Mutators;

pub struct Python {
    interpreter: Interpreter,
    mutators: Mutators,
    cache: PathBuf,
    plugins: Arc<OnceLock<Plugins>>,
}

impl Python {
    /// Without an interpreter, that of the project at `place` is looked for.
    pub fn new(interpreter: Option<PathBuf>, place: &Path, mutators: Mutators, cache: PathBuf) -> Self {
        Self { interpreter: Interpreter::new(interpreter, place), mutators, cache, plugins: Arc::default() }
    }

    fn layout(&self) -> &Layout {
        self.interpreter.layout(&self.cache)
    }

    pub fn interpreter(&self) -> Result<PathBuf> {
        self.interpreter.locate()
    }

    /// The values in the project's `poodle_config.py`, as a JSON object.
    pub fn poodle_settings(&self) -> Result<String> {
        poodle::settings(&self.interpreter, &self.interpreter.place, &self.cache)
    }
}

impl Backend for Python {
    fn name(&self) -> &'static str {
        "Python"
    }

    fn project_root(&self, folder: &Path) -> Option<PathBuf> {
        layout::project_root(folder)
    }

    fn path_in_workspace(&self) -> Option<PathBuf> {
        let workspace = self.layout().settings.workspace.as_ref()?;
        let name = workspace.file_name().unwrap_or("workspace".as_ref());
        Some(Path::new(name).join(self.interpreter.place.strip_prefix(workspace).ok()?))
    }

    fn is_build_output(&self, folder: &Path) -> bool {
        layout::is_output(folder)
    }

    fn is_source(&self, path: &str) -> bool {
        path.ends_with(".py") && self.layout().is_production(path)
    }

    fn is_test(&self, path: &str) -> bool {
        self.layout().is_test(path)
    }

    fn declarations(&self, test: &TestKey, file: &SourceFile) -> Option<Vec<usize>> {
        layout::declarations(&test.0, file)
    }

    fn toolchain(&self, root: &Path, cache: &Path) -> Result<Toolchain> {
        environment::toolchain(&self.interpreter, root, cache)
    }

    fn read(
        &self,
        root: &Path,
        path: &str,
    ) -> std::result::Result<SourceFile, mutandis_core::source::Skipped> {
        SourceFile::read(root, path, encoding::declared)?.if_valid()
    }

    fn is_at_home(&self, root: &Path) -> bool {
        self.layout().has_tests(root)
    }

    /// Each of `multiprocessing`'s semaphores has a name of its own.
    fn tool_files(&self) -> ToolFiles {
        ToolFiles::new(&[], &["**/__pycache__", "/dev/shm/sem.*"])
    }

    fn find(&self, job: FindJob) -> Result<Findings> {
        let FindJob { root, sources, selection, rules, is_wanted, .. } = job;
        let sources = Vec::from_iter(sources.iter().filter(|source| is_wanted(&source.path)));
        let (edits, mut findings) =
            (self.mutators.edits(&self.interpreter, root, &self.cache, &sources)?, Findings::default());
        let may_hold_tests =
            job.commands.test.is_none() && sources.iter().any(|source| may_define_tests(&source.text));
        for (source, edits) in sources.into_iter().zip(edits) {
            match find::find_with(source, selection, rules, edits) {
                Ok(found) => {
                    let first = findings.mutants.len();
                    findings
                        .mutants
                        .extend(found.mutants.into_iter().map(|(mutant, _)| mutant).chain(found.custom));
                    findings.mutants[first..].sort_by_key(|mutant| mutant.start);
                    findings.warnings.extend(found.warnings);
                }
                Err(skipped) => findings.skipped.push(skipped),
            }
        }
        if may_hold_tests && self.interpreter.locate().is_ok() {
            let copy = job.workshop.copy_for(self)?;
            let definitions =
                Definitions::collect(&Environment::open(&self.interpreter, &copy, &self.cache)?, &copy)?;
            definitions.leave_out(&mut findings, self.layout().has_tests_inline);
        }
        Ok(findings)
    }

    fn build(&self, workdir: &Workdir, cache: &Path) -> Result<Box<dyn Build>> {
        Ok(Box::new(plain::Plain::new(
            Environment::open(&self.interpreter, workdir, cache)?,
            workdir,
            Arc::clone(&self.plugins),
        )))
    }

    fn environment(&self, workdir: &Workdir, cache: &Path) -> Result<Vec<(String, String)>> {
        Ok(Environment::open(&self.interpreter, workdir, cache)?.variables)
    }

    fn weave<'a>(&self, job: WeaveJob<'a>) -> Result<Box<dyn Program + 'a>> {
        Ok(Box::new(program::PythonProgram::prepare(job, self.interpreter.clone())?))
    }

    fn lab<'a>(&'a self, job: LabJob<'a>) -> Result<Box<dyn Lab + 'a>> {
        Ok(Box::new(evidence::PythonLab::new(job, &self.interpreter)))
    }
}
