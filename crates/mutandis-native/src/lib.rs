//! The back end for C and C++, with any build that uses gcc or clang.

mod anchors;
mod bodies;
mod build;
mod candidate;
mod clang;
mod constants;
mod evaluation;
mod evidence;
mod find;
mod formats;
mod layout;
mod mentions;
mod operators;
mod outline;
mod outside;
mod prefixes;
mod program;
mod readers;
mod record;
mod regions;
mod same_value;
mod survey;
mod switch;
mod syntax;
mod table;
mod testing;
mod text;
pub mod tools;
mod unread;
mod unset;
mod weave;
mod wrapper;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mutandis_core::backend::{
    Backend, Build, Dependencies, FindJob, Findings, Program, Toolchain, WeaveJob, Workdir,
};
use mutandis_core::evidence::lab::{Lab, LabJob};
use mutandis_core::source::Skipped;
use mutandis_core::worker::TestKey;
use mutandis_core::{Error, IoContext, Result, SourceFile};

use crate::build::detect;
use crate::build::failure::Failure;
use crate::build::suite::Suite;
use crate::build::{Built, Phase, files, kept};
use crate::wrapper::hook::{Hook, Settings};

/// First arguments that make the executable one of this crate's helpers. `agent/hook.c` passes the first.
const AS_COMPILER: &str = "--as-compiler";
const AS_RUNNER: &str = "--as-runner";
/// The trees of deeply nested code are walked recursively.
const STACK: usize = 256 << 20;

/// Call this first in `main`. It returns unless this process was started as a helper.
pub fn take_over_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    let (Some(role), Some(first)) = (arguments.next(), arguments.next()) else { return };
    let result = if role == AS_COMPILER {
        let rest = arguments.collect();
        let thread = std::thread::Builder::new().stack_size(STACK).spawn(|| wrapper::stand_in(first, rest));
        thread
            .ok()
            .and_then(|thread| thread.join().ok())
            .unwrap_or(Err(Error::internal("the compiler wrapper failed")))
    } else if role == AS_RUNNER {
        testing::runner::serve(first.as_ref()).map(|()| 0).cannot("run the tests of", first.as_ref())
    } else {
        return;
    };
    std::process::exit(result.inspect_err(|error| eprintln!("error: {error}")).map_or(1, i32::from));
}

pub struct Native {
    cache: PathBuf,
    hook: OnceLock<Result<Hook>>,
    built: OnceLock<Arc<Built>>,
}

impl Native {
    /// `cache` keeps the hook.
    pub fn new(cache: PathBuf) -> Self {
        Self { cache, hook: OnceLock::new(), built: OnceLock::new() }
    }

    fn hook(&self) -> Result<&Hook> {
        self.hook.get_or_init(|| Hook::prepare(&self.cache)).as_ref().map_err(Error::clone)
    }

    /// A failure may be ours: a mutant's arm can name an operator that is declared and not linked.
    fn build_a_copy(&self, job: &FindJob) -> Result<Built> {
        let make = |will_weave| {
            Built::make(&FindJob { will_weave, ..*job }, job.workshop.copy_for(self)?, self.hook()?, &[])
        };
        let check = |failure: &Failure| failure.check_without_the_wrapper(job, &job.workshop.copy_for(self)?);
        let keeper =
            if job.will_weave && job.focus.is_none() { job.workshop.keeper_for(self)? } else { None };
        let made = match keeper {
            Some(keeper) => kept::build(job, keeper, self.hook()?, check)?,
            None => make(job.will_weave)?,
        };
        let mut failure = match made {
            Ok(built) => return Ok(built),
            Err(failure) => failure,
        };
        check(&failure)?;
        let logs = job.workshop.logs()?;
        if job.will_weave {
            failure.log(&logs)?;
            failure = match make(false)? {
                Ok(built) => return Ok(built),
                Err(failure) => failure,
            };
        }
        Err(failure.of_the_wrapper(&logs)?)
    }
}

impl Backend for Native {
    fn name(&self) -> &'static str {
        "C or C++"
    }

    fn project_root(&self, folder: &Path) -> Option<PathBuf> {
        detect::project_root(folder)
    }

    fn is_build_output(&self, folder: &Path) -> bool {
        detect::is_output(folder)
    }

    fn is_source(&self, path: &str) -> bool {
        layout::may_be_production(path)
    }

    fn is_test(&self, path: &str) -> bool {
        layout::is_named_as_a_test(path) && !path.starts_with('.')
    }

    fn read(&self, root: &Path, path: &str) -> std::result::Result<SourceFile, Skipped> {
        text::encoding::read(root, path)
    }

    fn declarations(&self, test: &TestKey, file: &SourceFile) -> Option<Vec<usize>> {
        testing::keys::declarations(&test.0, file)
    }

    fn toolchain(&self, _root: &Path, _cache: &Path) -> Result<Toolchain> {
        Ok(outside::toolchain())
    }

    fn dependencies(&self, _root: &Path) -> Dependencies {
        let noted = |built: &Arc<Built>| outside::noted(&built.workdir.home.join(build::WRAPPER));
        self.built.get().map(noted).map_or(Dependencies::Unknown, Dependencies::Pinned)
    }

    fn is_at_home(&self, root: &Path) -> bool {
        detect::system_in(root).is_some()
    }

    fn find(&self, job: FindJob) -> Result<Findings> {
        let is_in_focus = |source: &&SourceFile| job.focus.is_none_or(|own| own.0.contains_key(&source.path));
        let job =
            FindJob { sources: &job.sources.iter().filter(is_in_focus).cloned().collect::<Vec<_>>(), ..job };
        if job.sources.is_empty() {
            return Ok(Findings::default());
        }
        if !self.is_at_home(job.root) && !job.commands.are_given() {
            let reason =
                "there is no CMake, Meson, autotools or Make build; give --build-command and --test-command";
            let skipped = job.sources.iter().map(|source| Skipped::file(&source.path, reason)).collect();
            return Ok(Findings { skipped, ..Findings::default() });
        }
        let built = self.build_a_copy(&job)?;
        survey::findings(&job, self.built.get_or_init(|| Arc::new(built)))
    }

    fn built(&self) -> Option<Workdir> {
        self.built.get().map(|built| built.workdir.clone())
    }

    fn weaves_with_commands(&self) -> bool {
        true
    }

    fn write(&self, workdir: &Workdir, path: &str, contents: &[u8]) -> Result<()> {
        if self.built.get().is_some_and(|built| built.is_read_in(Phase::Configuring, path)) {
            files::await_a_new_second();
        }
        files::write_source(workdir, path, contents)
    }

    fn build(&self, workdir: &Workdir, _cache: &Path) -> Result<Box<dyn Build>> {
        if self.built.get().is_some_and(|built| built.suite.is_none()) {
            return Err(Suite::missing());
        }
        Ok(Box::new(build::plain::Plain::new(workdir, self.built.get().cloned())?))
    }

    fn environment(&self, workdir: &Workdir, _cache: &Path) -> Result<Vec<(String, String)>> {
        self.hook()?.environment(&workdir.home.join(build::WRAPPER), &Settings::Plain)
    }

    fn weave<'a>(&self, job: WeaveJob<'a>) -> Result<Box<dyn Program + 'a>> {
        let built = self.built.get().filter(|built| built.is_woven);
        let built = built.ok_or_else(|| Error::unsupported("the project builds only without its mutants"))?;
        Ok(Box::new(program::NativeProgram::new(job, Arc::clone(built))?))
    }

    fn lab<'a>(&'a self, job: LabJob<'a>) -> Result<Box<dyn Lab + 'a>> {
        Ok(Box::new(evidence::NativeLab::new(job, self)))
    }
}
