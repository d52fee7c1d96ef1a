//! The back end for Java and Kotlin, built with Gradle or Maven.

mod agent;
mod build;
mod build_time;
mod built;
mod candidate;
mod compile;
mod declaration;
mod encoding;
mod evidence;
mod java;
mod kept;
mod kotlin;
mod language;
mod layout;
mod logging;
mod observation;
mod program;
mod sameness;
mod test_files;
mod worker;
mod woven;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use mutandis_core::backend::{
    Backend, Build, Dependencies, FindJob, Findings, Program, TestFilter, Toolchain, WeaveJob, Workdir,
};
use mutandis_core::evidence::lab::{Lab, LabJob};
use mutandis_core::kept::{Keeper, Kept, shelf};
use mutandis_core::sandbox::ToolFiles;
use mutandis_core::source::Skipped;
use mutandis_core::worker::TestKey;
use mutandis_core::{Mutant, Result, SourceFile};

use crate::built::{Basis, Building, Built};
pub use crate::compile::standby::Standby;
use crate::java::analyser::Analyser;
use crate::java::fields::Readers;
use crate::language::Language;

const NAME: &str = "Java or Kotlin";

/// Gets a compiler ready for a later run, in this process, of the project at `root`.
pub fn stand_by(cache: PathBuf, root: &Path) -> Option<Standby> {
    Standby::start(kept::units(&shelf::place(&cache, root, NAME)), cache)
}

pub struct Jvm {
    analyser: Analyser,
    tests: TestFilter,
    dependencies: OnceLock<Vec<PathBuf>>,
    cache: PathBuf,
    start: Mutex<Option<Start>>,
}

/// What `find` has got ready for `weave`.
enum Start {
    Building(Building, Option<Keeper>),
    Kept(Keeper, Box<Kept<kept::Notes>>),
}

impl Jvm {
    /// `cache` keeps the helpers that are compiled on first use.
    pub fn new(cache: PathBuf, tests: TestFilter) -> Self {
        let (dependencies, start) = Default::default();
        Self { analyser: Analyser::new(cache.clone()), tests, dependencies, cache, start }
    }

    fn start(&self, job: FindJob) -> Result<Start> {
        let (sources, mut keeper) = (job.sources, job.workshop.keeper_for(self)?);
        if let Some(mut kept) = keeper.as_ref().and_then(|keeper| kept::last(keeper, sources)) {
            self.analyser.answers.lock().unwrap().append(&mut kept.notes.analyses);
            return Ok(Start::Kept(keeper.take().expect("it has given a build"), Box::new(kept)));
        }
        std::thread::scope(|scope| {
            scope.spawn(|| self.analyser.trees(&Language::Java.among(sources)));
            let copy = keeper
                .as_ref()
                .map_or_else(|| job.workshop.copy_for(self), |keeper| Ok(keeper.workdir.clone()))?;
            Ok(Start::Building(
                Building::start(&copy, sources, keeper.as_ref(), &self.cache, &self.tests)?,
                keeper,
            ))
        })
    }

    /// Weaves the copy once `build` has built it.
    fn weave_after<'a, 'k>(
        &self,
        job: WeaveJob<'a>,
        build: impl FnOnce() -> Result<(Built, Basis<'k>)>,
    ) -> Result<Box<dyn Program + 'a>> {
        let readers = Readers::find(&self.analyser, job.workdir, job.sources, job.mutants);
        let (made, readers) = std::thread::scope(|scope| {
            let readers = scope.spawn(|| readers.analysed(&self.analyser, job.sources));
            (build(), readers.join().expect("it does not panic"))
        });
        self.analyser.rest();
        let (built, basis) = made?;
        let units = built.compiler.units.clone();
        let program = program::JvmProgram::weave(job, self, built, basis, &readers)?;
        self.dependencies.get_or_init(|| build::surroundings::resolved(&units, &program.suites, job.workdir));
        Ok(Box::new(program))
    }
}

impl Backend for Jvm {
    fn name(&self) -> &'static str {
        NAME
    }

    fn project_root(&self, folder: &Path) -> Option<PathBuf> {
        build::detect::project_root(folder)
    }

    fn is_build_output(&self, folder: &Path) -> bool {
        build::detect::is_output(folder)
    }

    fn is_source(&self, path: &str) -> bool {
        layout::may_be_production(path)
    }

    fn is_test(&self, path: &str) -> bool {
        layout::is_test(path)
    }

    fn read(&self, root: &Path, path: &str) -> std::result::Result<SourceFile, Skipped> {
        encoding::read(root, path)
    }

    fn package(&self, file: &SourceFile) -> String {
        evidence::host::package_of(&java::lexing::bare_code(&file.text))
    }

    fn declarations(&self, test: &TestKey, file: &SourceFile) -> Option<Vec<usize>> {
        worker::keys::declarations(test, file)
    }

    fn toolchain(&self, _root: &Path, _cache: &Path) -> Result<Toolchain> {
        Ok(build::surroundings::toolchain())
    }

    fn dependencies(&self, root: &Path) -> Dependencies {
        build::surroundings::dependencies(root, self.dependencies.get())
    }

    /// The build does not depend on the mutants, so it starts first where it is all but sure to be needed.
    fn find(&self, job: FindJob) -> Result<Findings> {
        let FindJob { sources, selection, rules, .. } = job;
        if job.will_weave && job.focus.is_none() && !job.commands.are_given() && self.is_at_home(job.root) {
            // `weave` meets any error again.
            *self.start.lock().unwrap() = self.start(job).ok();
        }
        let findings = language::find(&self.analyser, sources, selection, rules);
        (!job.will_weave).then(|| self.analyser.rest());
        findings
    }

    fn built(&self) -> Option<Workdir> {
        Some(match self.start.lock().unwrap().as_ref()? {
            Start::Building(building, _) => building.workdir.clone(),
            Start::Kept(keeper, _) => keeper.workdir.clone(),
        })
    }

    fn kept_mutants(&self) -> Vec<Mutant> {
        match &*self.start.lock().unwrap() {
            Some(Start::Kept(_, kept)) => kept.notes.mutants.clone(),
            _ => Vec::new(),
        }
    }

    fn build(&self, workdir: &Workdir, cache: &Path) -> Result<Box<dyn Build>> {
        Ok(build::open(workdir, cache, &self.tests)?)
    }

    fn environment(&self, workdir: &Workdir, _cache: &Path) -> Result<Vec<(String, String)>> {
        Ok(build::gradle::private_daemon(workdir))
    }

    fn filters_tests(&self) -> bool {
        true
    }

    fn is_at_home(&self, root: &Path) -> bool {
        build::detect::tool_in(root).is_some()
    }

    /// A JVM attaches agents, such as MockK's, through `/tmp` whatever its temporary folder is.
    /// The build tools keep their own temporary files there too.
    fn tool_files(&self) -> ToolFiles {
        const USERS_SETTINGS: [&str; 10] = [
            "settings.xml",
            "settings-security.xml",
            "toolchains.xml",
            "gradle.properties",
            "init.gradle",
            "init.gradle.kts",
            "init.d",
            "debug.keystore",
            "adbkey",
            "avd",
        ];
        let home = std::env::home_dir().unwrap_or_default();
        let chosen = ["GRADLE_USER_HOME", "MAVEN_USER_HOME", "KONAN_DATA_DIR"]
            .into_iter()
            .filter_map(std::env::var_os)
            .map(PathBuf::from)
            .chain(build::surroundings::chosen_maven_repositories());
        let tools: Vec<PathBuf> =
            [".gradle", ".m2"].iter().map(|name| home.join(name)).chain(chosen).collect();
        // Only a folder that exists can be allowed, and the tools make theirs on first use.
        tools.iter().for_each(|folder| drop(std::fs::create_dir_all(folder)));
        let shared = [".konan", ".kotlin", ".android"].iter().map(|name| home.join(name)).chain(tools);
        ToolFiles::new(
            &Vec::from_iter(shared),
            &[
                "/tmp/{hsperfdata_,.java_pid,.attach_pid,kotlin-compiler-,kotlin-backups,jansi-,jlinenative-,surefire-}*",
                "/tmp/resolver*tmp",
            ],
        )
        .with_settings(&USERS_SETTINGS)
    }

    fn weave<'a>(&self, job: WeaveJob<'a>) -> Result<Box<dyn Program + 'a>> {
        let start = self.start.lock().unwrap().take();
        let (building, keeper) = match start {
            None => (None, None),
            Some(Start::Building(building, keeper)) => (Some(building), keeper),
            Some(Start::Kept(mut keeper, kept)) => {
                match self.weave_after(job, || kept::resume(job, &keeper, *kept)) {
                    Err(error) if !error.is_final() => {
                        job.observer.step(&format!("leaving the last build aside, since {error}"));
                        keeper.start_over()?;
                        (None, Some(keeper))
                    }
                    resumed => return resumed,
                }
            }
        };
        let start = || Building::start(job.workdir, job.sources, keeper.as_ref(), job.cache, &self.tests);
        let building = building.map_or_else(start, Ok)?;
        self.weave_after(job, || {
            let (built, session) = building.finish(job.logs, job.observer)?;
            Ok((built, Basis::Build(session, keeper.as_ref())))
        })
    }

    fn lab<'a>(&'a self, job: LabJob<'a>) -> Result<Box<dyn Lab + 'a>> {
        Ok(Box::new(evidence::JvmLab::open(job, self)?))
    }
}
