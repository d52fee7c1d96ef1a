//! The project that a command is about: its root, its settings and its mutants.

mod inputs;
mod opening;
pub mod places;
mod workshop;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mutandis_core::backend::{Backend, Commands, FindJob, Logs};
use mutandis_core::ignores::Ignores;
use mutandis_core::lines::Lines;
use mutandis_core::observer::Observer;
use mutandis_core::report::Engine;
use mutandis_core::suppression::Rules;
use mutandis_core::{Error, Mutant, Result, Selection, SourceFile, Strength};
use mutandis_engine::Job;
use mutandis_engine::discovery::{Discovered, Narrowing, Scope, discover};
use mutandis_engine::inventory::Inventory;
use mutandis_engine::reuse::Reuse;
use mutandis_engine::since::Changes;
use mutandis_engine::workspace::Workspace;
use mutandis_report::progress::{Progress, Stream};

use self::workshop::Copies;
use crate::config::Origins;
use crate::options::Settings;
use crate::{backends, cache, ignores, output};

/// For each back end, the only lines whose mutants are wanted.
pub type Focus<'f, 'l> = &'f dyn Fn(&dyn Backend) -> Option<&'l Lines>;

/// What follows the search for mutants.
#[derive(Clone, Copy)]
pub enum Next<'r> {
    NoWeaving,
    /// With what verdicts rest on, if the build is to be kept.
    Weaving(Option<&'r Reuse<'r>>),
}

impl<'r> Next<'r> {
    pub fn weaving_if(will_weave: bool, reuse: Option<&'r Reuse<'r>>) -> Self {
        if will_weave { Self::Weaving(reuse) } else { Self::NoWeaving }
    }
}

pub struct Project {
    pub root: PathBuf,
    pub settings: Settings,
    pub origins: Origins,
    pub scope: Scope,
    pub inventory: Arc<Inventory>,
    pub backends: Vec<Box<dyn Backend>>,
    /// Those that were given, from the root.
    pub paths: Vec<PathBuf>,
    /// The command names a part of the project, so its run updates the last report and does not replace it.
    pub is_narrow: bool,
    /// See [`Job::proves_catches`].
    pub proves_catches: bool,
    /// Those of the last run, once it has been recalled.
    pub flaky_tests: Vec<String>,
    rules: OnceCell<Result<Rules>>,
    workspace: OnceCell<Result<Workspace>>,
}

impl Project {
    /// `root` may hold a copy of the project, or another version of it, and `place` is where the user has it.
    pub fn new(
        root: PathBuf,
        place: &Path,
        inventory: Inventory,
        settings: Settings,
        paths: Vec<PathBuf>,
    ) -> Result<Self> {
        let (scope, backends) = (settings.scope(paths.clone())?, backends(&settings, place)?);
        let (origins, flaky_tests, rules, workspace) = Default::default();
        Ok(Self {
            root,
            settings,
            origins,
            scope,
            inventory: Arc::new(inventory),
            backends,
            paths,
            is_narrow: false,
            proves_catches: false,
            flaky_tests,
            rules,
            workspace,
        })
    }

    /// They are read on first use.
    pub fn rules(&self) -> Result<&Rules> {
        let read = || {
            let mut rules = self.settings.rules()?;
            rules.ignores = Ignores::new(ignores::load(&self.root)?);
            Ok(rules)
        };
        self.rules.get_or_init(read).as_ref().map_err(Error::clone)
    }

    /// Gives `work` the jobs for some mutants of one back end.
    pub fn work_on<T>(
        &self,
        backend: &dyn Backend,
        sources: &[SourceFile],
        mutants: &[&Mutant],
        observer: &dyn Observer,
        work: impl FnOnce(Job, FindJob) -> Result<T>,
    ) -> Result<T> {
        let (commands, selection, rules) =
            (&self.commands(), &Selection::set(Strength::All), &Rules::default());
        commands.require_whole()?;
        let job = Job {
            backend,
            logs: &self.logs()?,
            workspace: self.workspace(false)?,
            cache: &cache()?,
            sources,
            mutants,
            commands,
            workers: self.settings.workers.get(),
            confirm: self.settings.confirm,
            proves_catches: self.proves_catches,
            clock: self.settings.clock(),
            flaky_tests: &self.flaky_tests,
            reuse: None,
            observer,
        };
        let root = &self.root;
        work(
            job,
            FindJob {
                root,
                sources,
                selection,
                rules,
                commands,
                will_weave: false,
                is_a_recheck: false,
                is_wanted: &|_| true,
                focus: None,
                workshop: &Copies { project: self, reuse: None },
                observer,
            },
        )
    }

    /// What each back end finds with the chosen operators.
    pub fn discover(
        &self,
        next: Next,
        focus: Focus,
        observer: &dyn Observer,
    ) -> Result<Vec<(&dyn Backend, Discovered)>> {
        self.discover_with(&self.scope, &Selection::parse(&self.settings.operators)?, next, focus, observer)
    }

    pub fn discover_with(
        &self,
        scope: &Scope,
        selection: &Selection,
        next: Next,
        focus: Focus,
        observer: &dyn Observer,
    ) -> Result<Vec<(&dyn Backend, Discovered)>> {
        let (root, rules, commands) = (&self.root, self.rules()?, &self.commands());
        let (will_weave, reuse) = match next {
            Next::NoWeaving => (false, None),
            Next::Weaving(reuse) => (true, reuse),
        };
        let job = FindJob {
            root,
            sources: &[],
            selection,
            rules,
            commands,
            will_weave,
            is_a_recheck: !matches!(scope.narrowing, Narrowing::Lines(_)),
            is_wanted: &|_| true,
            focus: None,
            workshop: &Copies { project: self, reuse },
            observer,
        };
        let mut found = Vec::new();
        // One that is not at home may lack its tools, so it is asked only if it may be needed.
        let (at_home, others): (Vec<&dyn Backend>, Vec<_>) =
            self.backends.iter().map(AsRef::as_ref).partition(|backend| backend.is_at_home(&self.root));
        for group in [at_home, others] {
            for backend in group {
                found.push((
                    backend,
                    discover(FindJob { focus: focus(backend), ..job }, &self.inventory, backend, scope)?,
                ));
            }
            // A helper script in a project of another language has no tests to judge.
            if found.iter().any(|(_, discovered)| !discovered.sources.is_empty()) {
                break;
            }
        }
        let mut files = found.iter().flat_map(|(_, own)| &own.sources).map(|own| &own.path);
        if let Some(file) =
            files.find(|file| self.settings.no_copy.iter().any(|own| root.join(file).starts_with(own)))
        {
            return Err(Error::input(format!("`no-copy` leaves out {file}, which is production code"))
                .help("take its folder out of `no-copy`, or have git ignore it"));
        }
        ignores::check_unique(&rules.ignores, root).map(|()| found)
    }

    /// It shows on standard error alone.
    pub fn progress(&self) -> Progress {
        Progress::new(Stream::Nothing, self.settings.log_level)
    }

    pub fn changes(&self) -> Result<Option<Changes>> {
        let (since, backends) =
            (&self.settings.since, self.backends.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        (!since.is_empty()).then(|| Changes::since(&self.root, &self.inventory, since, &backends)).transpose()
    }

    /// The user's own commands may need the reference engine.
    pub fn engine_for(&self, backend: &dyn Backend) -> Engine {
        let is_woven = !self.commands().are_given() || backend.weaves_with_commands();
        if is_woven { self.settings.engine } else { Engine::Reference }
    }

    pub fn commands(&self) -> Commands {
        let given = |command: &String| Some(command.clone()).filter(|command| !command.is_empty());
        Commands { build: given(&self.settings.build_command), test: given(&self.settings.test_command) }
    }

    /// It is opened on first use.
    fn workspace(&self, keeps_builds: bool) -> Result<&Workspace> {
        let open = || {
            let outputs = [self.settings.output.clone(), self.root.join(output::DEFAULT)];
            let outputs = outputs.into_iter().filter(|folder| output::is_ours(folder));
            let left_out = outputs.chain(self.settings.no_copy.iter().cloned()).collect();
            let mut workspace = Workspace::open(
                &cache()?,
                &self.root,
                Arc::clone(&self.inventory),
                left_out,
                &self.settings.allow_write,
                keeps_builds,
            )?;
            workspace.path_in_workspace =
                self.backends.iter().find_map(|backend| backend.path_in_workspace());
            Ok(workspace)
        };
        self.workspace.get_or_init(open).as_ref().map_err(Error::clone)
    }

    pub fn logs(&self) -> Result<Logs> {
        output::prepare(&self.settings.output)
    }
}
