//! The back end for Python, tested with pytest or unittest.

mod agent;
mod candidate;
mod encoding;
mod environment;
mod evidence;
mod find;
mod layout;
mod operators;
mod plain;
mod program;
mod snippet;
mod syntax;
#[cfg(test)]
mod testing;
mod weave;
mod worker;

use std::path::{Path, PathBuf};

use mutandis_core::Result;
use mutandis_core::backend::{Backend, Build, FindJob, Findings, Program, WeaveJob, Workdir};
use mutandis_core::evidence::lab::{Lab, LabJob};

use crate::environment::{Environment, Interpreter};

pub struct Python {
    interpreter: Interpreter,
}

impl Python {
    /// Without an interpreter, the project's own is looked for.
    pub fn new(interpreter: Option<PathBuf>) -> Self {
        Self { interpreter: Interpreter(interpreter) }
    }
}

impl Backend for Python {
    fn project_root(&self, folder: &Path) -> Option<PathBuf> {
        layout::project_root(folder)
    }

    fn is_build_output(&self, folder: &Path) -> bool {
        layout::is_output(folder)
    }

    fn is_source(&self, path: &str) -> bool {
        layout::is_production(path)
    }

    fn encoding(&self, bytes: &[u8]) -> std::result::Result<&'static encoding_rs::Encoding, String> {
        encoding::declared(bytes)
    }

    fn is_at_home(&self, root: &Path) -> bool {
        layout::has_tests(root)
    }

    fn shared_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn find(&self, FindJob { sources, selection, rules, .. }: FindJob) -> Result<Findings> {
        let mut findings = Findings::default();
        for source in sources {
            match find::find(source, selection, rules) {
                Ok(found) => {
                    findings.mutants.extend(found.mutants.into_iter().map(|(mutant, _)| mutant));
                    findings.warnings.extend(found.warnings);
                }
                Err(skipped) => findings.skipped.push(skipped),
            }
        }
        Ok(findings)
    }

    fn build(&self, workdir: &Workdir, cache: &Path) -> Result<Box<dyn Build>> {
        Ok(Box::new(plain::Plain::new(Environment::open(&self.interpreter, workdir, cache)?, workdir)))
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
