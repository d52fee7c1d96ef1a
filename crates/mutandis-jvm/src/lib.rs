//! The back end for Kotlin on the JVM, built with Gradle or Maven.

mod agent;
mod build;
mod compile;
mod kotlin;
mod program;
mod worker;

use std::path::{Path, PathBuf};

use mutandis_core::backend::{Backend, Build, Findings, Program, WeaveJob, Workdir};
use mutandis_core::suppression::Rule;
use mutandis_core::{Result, Selection, SourceFile};

pub struct Jvm;

impl Backend for Jvm {
    fn project_root(&self, folder: &Path) -> Option<PathBuf> {
        build::detect::project_root(folder)
    }

    fn is_build_output(&self, folder: &Path) -> bool {
        build::detect::is_output(folder)
    }

    fn is_source(&self, path: &str) -> bool {
        kotlin::layout::may_be_production(path)
    }

    fn find(&self, sources: &[SourceFile], selection: &Selection, rules: &[Rule]) -> Findings {
        let found = kotlin::find::find(sources, selection, rules);
        Findings {
            mutants: found.mutants.into_iter().map(|(mutant, _)| mutant).collect(),
            skipped: found.skipped,
            warnings: found.warnings,
        }
    }

    fn build(&self, workdir: &Workdir, cache: &Path) -> Result<Box<dyn Build>> {
        Ok(build::open(workdir, cache)?)
    }

    fn environment(&self, workdir: &Workdir, _cache: &Path) -> Result<Vec<(String, String)>> {
        Ok(build::gradle::private_daemon(workdir))
    }

    fn is_at_home(&self, root: &Path) -> bool {
        build::detect::tool_in(root).is_some()
    }

    /// A JVM attaches agents, such as MockK's, through `/tmp` whatever its temporary folder is.
    fn shared_folders(&self) -> Vec<PathBuf> {
        let home = std::env::home_dir().unwrap_or_default();
        let chosen = ["GRADLE_USER_HOME", "MAVEN_USER_HOME", "KONAN_DATA_DIR"]
            .into_iter()
            .filter_map(std::env::var_os)
            .map(PathBuf::from);
        let tools: Vec<PathBuf> =
            [".gradle", ".m2"].iter().map(|name| home.join(name)).chain(chosen).collect();
        // Only a folder that exists can be allowed, and the tools make theirs on first use.
        tools.iter().for_each(|folder| drop(std::fs::create_dir_all(folder)));
        [".konan", ".kotlin", ".android"]
            .iter()
            .map(|name| home.join(name))
            .chain(tools)
            .chain(["/tmp".into()])
            .collect()
    }

    fn weave<'a>(&self, job: WeaveJob<'a>) -> Result<Box<dyn Program + 'a>> {
        Ok(Box::new(program::JvmProgram::weave(job)?))
    }
}
