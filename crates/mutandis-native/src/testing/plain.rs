//! Plain builds: the project's own build, in a worker's copy, with one mutant's edit and no switches.
//!
//! A worker's first build compiles the units that hold switches, and later ones only what the edit has made out of date.
//! What it makes is kept apart, and the copy is put back, so that a trial can have either the woven programs or the plain ones.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mutandis_core::backend::Workdir;
use mutandis_core::process::{Exit, Invocation};
use mutandis_core::worker::Compiled;
use mutandis_core::{IoContext, Result};

use super::files::{Changes, Entry, Files, differences};
use crate::build::{self, Phase};
use crate::program::NativeProgram;
use crate::record::Record;
use crate::wrapper::FAILED;
use crate::wrapper::hook::{FOLDER, SETTINGS, Settings};

/// The folder for a wrapper that weaves nothing, in a copy's home.
const PLAIN_WRAPPER: &str = "plain-wrapper";

pub struct PlainBuilds<'p> {
    program: &'p NativeProgram<'p>,
    workdir: Workdir,
    environment: Vec<(String, String)>,
    /// The copy as the last build has left it, so that the next one is incremental.
    latest: Changes,
    /// The copy after a whole build with no edit, once one has been needed. Going back to it takes an edit out with no compile.
    unedited: Option<Changes>,
    /// The mutant whose edit `latest` holds.
    edited: Option<usize>,
    /// What was built with that edit, and for which programs. None are listed if it was the whole project.
    products: Changes,
    programs: Option<Vec<PathBuf>>,
}

impl<'p> PlainBuilds<'p> {
    /// `environment` is that of the woven build, for this copy.
    pub fn new(
        program: &'p NativeProgram,
        workdir: &Workdir,
        environment: &[(String, String)],
    ) -> Result<Self> {
        let folder = workdir.home.join(PLAIN_WRAPPER);
        let settings = serde_json::to_vec(&Settings::Plain).cannot("write to", &folder)?;
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(SETTINGS), settings))
            .cannot("write to", &folder)?;
        let environment = environment
            .iter()
            .filter(|(name, _)| name != FOLDER)
            .cloned()
            .chain([Self::variable(workdir)])
            .collect();
        let (latest, products) = Default::default();
        Ok(Self {
            program,
            workdir: workdir.clone(),
            environment,
            latest,
            unedited: None,
            edited: None,
            products,
            programs: Some(Vec::new()),
        })
    }

    /// With this variable, whatever a command compiles is plain.
    pub fn variable(workdir: &Workdir) -> (String, String) {
        (FOLDER.into(), workdir.home.join(PLAIN_WRAPPER).to_string_lossy().into_owned())
    }

    /// Whether a compiler has failed under that variable, since the last call.
    pub fn take_compile_failure(&self) -> bool {
        fs::remove_file(self.workdir.home.join(PLAIN_WRAPPER).join(FAILED)).is_ok()
    }

    pub fn is_whole(&self) -> bool {
        self.programs.is_none()
    }

    /// What the copy needs for a trial of the last build. After a build of some programs, the others may still hold an
    /// earlier mutant's edit, so those stay woven.
    pub fn changes(&self) -> &Changes {
        if self.is_whole() { &self.latest } else { &self.products }
    }

    /// Builds these programs, or else the whole project. It leaves the copy as it finds it.
    pub fn build(
        &mut self,
        mutant: usize,
        programs: Option<Vec<PathBuf>>,
        files: &mut Files,
    ) -> Result<Compiled> {
        let NativeProgram { built, mutants, states, .. } = self.program;
        let has_all = |done: &Vec<PathBuf>| {
            programs.as_ref().is_some_and(|all| all.iter().all(|program| done.contains(program)))
        };
        if self.edited == Some(mutant) && self.programs.as_ref().is_none_or(has_all) {
            return Ok(Compiled::Ready);
        }
        // A build does not always know that it must be configured again.
        if !states[mutant].has_a_switch() && built.is_read_in(Phase::Configuring, &mutants[mutant].file) {
            return Ok(Compiled::NeedsFullBuild);
        }
        let before = files.changes().clone();
        let compiled = match files.show(&self.latest) {
            Ok(()) => self.build_in_place(mutant, programs, files),
            Err(_) => Ok(Compiled::NeedsFullBuild),
        };
        if !matches!(compiled, Ok(Compiled::Ready | Compiled::Unviable)) {
            (self.latest, self.edited) = Default::default();
        }
        files.show(&before).cannot("restore", &self.workdir.project).and(compiled)
    }

    fn build_in_place(
        &mut self,
        mutant: usize,
        programs: Option<Vec<PathBuf>>,
        files: &mut Files,
    ) -> Result<Compiled> {
        let earlier = self.edited.replace(mutant);
        if earlier.is_none() {
            self.touch(Record::is_woven);
        }
        if earlier != Some(mutant) {
            let file_of = |mutant: usize| &self.program.mutants[mutant].file;
            if let Some(earlier) = earlier.filter(|&earlier| file_of(earlier) != file_of(mutant))
                && !self.take_out(earlier, files)?
            {
                return Ok(Compiled::NeedsFullBuild);
            }
            self.write_source(mutant, true)?;
            (self.products, self.programs) = (Changes::new(), Some(Vec::new()));
        }
        let run = |build| self.run(build);
        let partial = programs.as_deref().and_then(|programs| self.build_of(programs));
        let is_partial = partial.map(run).transpose()? == Some(Exit::Status(0));
        let exit =
            if is_partial { Exit::Status(0) } else { run(self.program.built.building(&self.workdir))? };
        let after = files.changes().clone();
        let made = differences(&self.latest, &after).into_iter().filter_map(|path| after.get_key_value(path));
        self.products.extend(made.map(|(path, entry)| (path.clone(), entry.clone())));
        self.latest = after;
        // Products that are too large to keep cannot be put in place for a trial.
        if self.products.values().any(|entry| matches!(entry, Entry::Other(_))) {
            return Ok(Compiled::NeedsFullBuild);
        }
        if exit == Exit::Status(0) {
            self.programs = self
                .programs
                .take()
                .zip(programs.filter(|_| is_partial))
                .map(|(done, new)| [done, new].concat());
            return Ok(Compiled::Ready);
        }
        // Any other failure is that of a program which the build runs, and the reference engine knows what that means.
        let is_unviable = exit != Exit::OutOfTime
            && self.take_compile_failure()
            && !self.program.states[mutant].has_a_switch();
        Ok(if is_unviable { Compiled::Unviable } else { Compiled::NeedsFullBuild })
    }

    /// Takes a mutant's edit out of the copy and out of all that was built from it. Says whether that was possible.
    fn take_out(&mut self, mutant: usize, files: &mut Files) -> Result<bool> {
        if self.unedited.is_none() {
            self.write_source(mutant, false)?;
            let is_built = self.run(self.program.built.building(&self.workdir))? == Exit::Status(0);
            self.unedited = is_built.then(|| files.changes().clone());
        }
        let unedited = self.unedited.as_ref().filter(|unedited| files.show(unedited).is_ok());
        Ok(unedited.inspect(|unedited| self.latest.clone_from(unedited)).is_some())
    }

    fn run(&self, build: Invocation) -> Result<Exit> {
        self.take_compile_failure();
        let build = self.workdir.confine(build.envs(self.environment.clone()));
        build.run(Some(self.program.built.build_limit())).map(|finished| finished.exit)
    }

    /// Ninja can be asked for a program by its path.
    fn build_of(&self, programs: &[PathBuf]) -> Option<Invocation> {
        let is_a_build =
            |folder: &&Path| folder.starts_with(&self.workdir.project) && folder.join("build.ninja").exists();
        let folder = programs.first()?.ancestors().find(is_a_build)?;
        let targets: Option<Vec<&Path>> =
            programs.iter().map(|program| program.strip_prefix(folder).ok()).collect();
        which::which("ninja")
            .ok()
            .zip(targets)
            .map(|(ninja, targets)| Invocation::new(ninja, folder).args(targets))
    }

    /// Writes the mutant's file. The units that hold it count as new too, since a makefile may not know that they do.
    fn write_source(&self, mutant: usize, is_edited: bool) -> Result<()> {
        let NativeProgram { sources, mutants, .. } = self.program;
        let mutant = mutants[mutant];
        let source = sources.iter().find(|source| source.path == mutant.file).expect("a mutant has a source");
        let text = source.edited(if is_edited { std::slice::from_ref(&mutant) } else { &[] });
        build::files::write_source(&self.workdir, &source.path, &source.encode(&text))?;
        self.touch(|record| record.seen.as_ref().is_none_or(|seen| seen.contains_key(&source.path)));
        Ok(())
    }

    /// Makes the next build compile these units.
    fn touch(&self, is_chosen: impl Fn(&Record) -> bool) {
        let (project, records) = (&self.workdir.project, &self.program.built.records);
        let units =
            records.iter().filter(|record| is_chosen(record)).map(|record| project.join(&record.source));
        for unit in units.filter(|unit| unit.starts_with(project) && !unit.is_symlink()) {
            let _ = File::open(unit).and_then(|unit| unit.set_modified(SystemTime::now()));
        }
    }
}
