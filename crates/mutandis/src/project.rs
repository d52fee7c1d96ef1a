//! The project that a command is about: its root, its settings and its mutants.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use mutandis_core::backend::{Backend, Commands, FindJob, Logs, TestFilter, Workdir, Workshop};
use mutandis_core::ignores::Ignores;
use mutandis_core::lines::Lines;
use mutandis_core::observer::Observer;
use mutandis_core::report::{Engine, Report};
use mutandis_core::suppression::Rules;
use mutandis_core::{Error, Mutant, Result, Selection, SourceFile, Strength};
use mutandis_engine::Job;
use mutandis_engine::discovery::{Discovered, Scope, discover};
use mutandis_engine::reuse::{Digest, Reuse, ReuseJob, Store};
use mutandis_engine::since::Changes;
use mutandis_engine::workspace::Workspace;
use mutandis_report::json;
use mutandis_report::progress::{Level, Progress, Stream};

use crate::arguments::Target;
use crate::config::{self, Origins};
use crate::options::{Options, Settings};
use crate::{backends, cache, exports, ignores, output};

/// For each back end, the only lines whose mutants are wanted.
pub type Focus<'f, 'l> = &'f dyn Fn(&dyn Backend) -> Option<&'l Lines>;

pub struct Project {
    pub root: PathBuf,
    pub settings: Settings,
    pub origins: Origins,
    pub scope: Scope,
    pub backends: Vec<Box<dyn Backend>>,
    /// Those that were given, from the root.
    pub paths: Vec<PathBuf>,
    /// Those of the last run, once it has been recalled.
    flaky_tests: Vec<String>,
    rules: OnceCell<Result<Rules>>,
    workspace: OnceCell<Result<Workspace>>,
}

impl Project {
    pub fn open(target: Target) -> Result<Self> {
        Self::open_with(target, false)
    }

    pub fn open_with(target: Target, imports_pit: bool) -> Result<Self> {
        // In Poodle, `.` is a source folder like any other.
        let is_whole = target.paths.iter().all(|own| own != Path::new("."));
        let given = if target.paths.is_empty() { vec![".".into()] } else { target.paths };
        let resolve = |path: &PathBuf| {
            path.canonicalize().map_err(|cause| {
                Error::input(format!("cannot open {}: {cause}", path.display()))
                    .help("give a project, or folders and files inside one")
            })
        };
        let paths = given.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let root = root_of(&paths[0], &backends(&Options::default().with_defaults(), &paths[0])?);
        let inside = |path: &PathBuf| {
            path.strip_prefix(&root).map(Path::to_owned).map_err(|_| {
                Error::input(format!("{} is outside the project at {}", path.display(), root.display()))
                    .help("give one project at a time")
            })
        };
        let mut paths = paths.iter().map(inside).collect::<Result<Vec<_>>>()?;
        let (settings, origins) = config::resolve(target.options, &root, imports_pit)?;
        origins.notes.iter().for_each(|note| Progress::new(Stream::Nothing, Level::Warning).note(note));
        if is_whole && paths == [PathBuf::new()] && !settings.sources.is_empty() {
            paths = settings
                .sources
                .iter()
                .map(|own| inside(&resolve(&root.join(own))?))
                .collect::<Result<_>>()?;
        }
        settings.set_variables();
        Ok(Self { origins, ..Self::new(root.clone(), &root, settings, paths)? })
    }

    /// `root` may hold a copy of the project, or another version of it, and `place` is where the user has it.
    pub fn new(root: PathBuf, place: &Path, settings: Settings, paths: Vec<PathBuf>) -> Result<Self> {
        let (scope, backends) = (settings.scope(paths.clone())?, backends(&settings, place)?);
        let (origins, flaky_tests, rules, workspace) = Default::default();
        Ok(Self { root, settings, origins, scope, backends, paths, flaky_tests, rules, workspace })
    }

    /// The project around the current folder, and its last run if that can be read.
    pub fn after_a_run(options: Options) -> Result<(Self, Option<Report>)> {
        let mut project = Self::open(Target { paths: Vec::new(), options })?;
        let last = json::load(&project.settings.output).ok();
        last.iter().try_for_each(|report| project.recall(report))?;
        Ok((project, last))
    }

    /// Builds and tests as an earlier run did, wherever the settings do not say otherwise.
    pub fn recall(&mut self, report: &Report) -> Result<()> {
        let (settings, run) = (&mut self.settings, &report.run);
        let commands = [
            (&mut settings.build_command, &run.build_command),
            (&mut settings.test_command, &run.test_command),
        ];
        for (command, earlier) in commands.into_iter().filter(|(command, _)| command.is_empty()) {
            *command = earlier.clone().unwrap_or_default();
        }
        if settings.test_filter() == TestFilter::default() {
            TestFilter {
                only_test: settings.only_test,
                exclude_test: settings.exclude_test,
                only_tag: settings.only_tag,
                exclude_tag: settings.exclude_tag,
            } = run.test_filter.clone();
        }
        settings.python = settings.interpreter().or(run.python.clone()).unwrap_or_default();
        self.backends = backends(settings, &self.root)?;
        self.flaky_tests = report.flaky_tests.clone();
        Ok(())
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
        let job = Job {
            backend,
            logs: &self.logs()?,
            workspace: self.workspace()?,
            cache: &cache()?,
            sources,
            mutants,
            commands,
            workers: self.settings.workers.get(),
            confirm: self.settings.confirm,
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
                focus: None,
                workshop: self,
                observer,
            },
        )
    }

    /// What each back end finds with the chosen operators.
    pub fn discover(
        &self,
        will_weave: bool,
        focus: Focus,
        observer: &dyn Observer,
    ) -> Result<Vec<(&dyn Backend, Discovered)>> {
        self.discover_with(
            &self.scope,
            &Selection::parse(&self.settings.operators)?,
            will_weave,
            focus,
            observer,
        )
    }

    pub fn discover_with(
        &self,
        scope: &Scope,
        selection: &Selection,
        will_weave: bool,
        focus: Focus,
        observer: &dyn Observer,
    ) -> Result<Vec<(&dyn Backend, Discovered)>> {
        let (root, rules, commands) = (&self.root, self.rules()?, &self.commands());
        let job = FindJob {
            root,
            sources: &[],
            selection,
            rules,
            commands,
            will_weave,
            focus: None,
            workshop: self,
            observer,
        };
        let mut found = Vec::new();
        // One that is not at home may lack its tools, so it is asked only if it may be needed.
        let (at_home, others): (Vec<&dyn Backend>, Vec<_>) =
            self.backends.iter().map(AsRef::as_ref).partition(|backend| backend.is_at_home(&self.root));
        for group in [at_home, others] {
            for backend in group {
                found.push((backend, discover(FindJob { focus: focus(backend), ..job }, backend, scope)?));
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
        (!since.is_empty()).then(|| Changes::since(&self.root, since, &backends)).transpose()
    }

    /// The user's own commands may need the reference engine.
    pub fn engine_for(&self, backend: &dyn Backend) -> Engine {
        let is_woven = !self.commands().are_given() || backend.weaves_with_commands();
        if is_woven { self.settings.engine } else { Engine::Reference }
    }

    /// Picks folders.
    pub fn holds_no_input(&self) -> Result<impl Fn(&Path) -> bool + Sync> {
        let (ours, unneeded, backends) = (cache()?, &self.settings.no_copy, &self.backends);
        Ok(move |folder: &Path| {
            folder == ours
                || output::is_ours(folder)
                || unneeded.iter().any(|own| own == folder)
                || backends.iter().any(|backend| backend.is_build_output(folder))
        })
    }

    /// Hashes all that its verdicts rest on.
    pub fn survey<'s>(&'s self, store: &'s Store) -> Result<Reuse<'s>> {
        let own = &self.settings;
        Reuse::survey(ReuseJob {
            store,
            root: &self.root,
            cache: cache()?,
            leave_out: Box::new(self.holds_no_input()?),
            own_files: output::names()
                .map(|name| own.output.join(name))
                .chain([own.json.clone(), own.html.join(exports::INDEX)])
                .collect(),
            settings: Digest::of(&(
                own.engine,
                own.confirm,
                &own.build_command,
                &own.test_command,
                own.test_filter(),
                own.allow_write.len(),
                (own.timeout_factor, own.timeout_allowance),
            )),
            commands: self.commands(),
            unread_variables: &own.ignore_env,
        })
    }

    /// A hash of what chooses the mutants and the tests.
    pub fn choices(&self) -> String {
        let own = &self.settings;
        let mutants = [
            &own.operators,
            &own.skip,
            &own.skip_calls,
            &own.only,
            &own.exclude,
            &own.only_function,
            &own.exclude_function,
            &own.exclude_file_regex,
            &own.exclude_folder_regex,
            &own.skip_comparisons,
            &own.mutators,
        ];
        let paths: Vec<_> = self.paths.iter().map(|path| path.to_string_lossy()).collect();
        Digest::of(&(
            mutants,
            &own.mutator_options,
            paths,
            own.test_filter(),
            &own.build_command,
            &own.test_command,
            own.confirm,
        ))
        .0
    }

    pub fn commands(&self) -> Commands {
        let given = |command: &String| Some(command.clone()).filter(|command| !command.is_empty());
        Commands { build: given(&self.settings.build_command), test: given(&self.settings.test_command) }
    }

    /// It is opened on first use.
    pub fn workspace(&self) -> Result<&Workspace> {
        let open = || {
            let outputs = [self.settings.output.clone(), self.root.join(output::DEFAULT)];
            let outputs = outputs.into_iter().filter(|folder| output::is_ours(folder));
            let left_out = outputs.chain(self.settings.no_copy.iter().cloned()).collect();
            let mut workspace = Workspace::open(&cache()?, &self.root, left_out)?;
            workspace.allow_writes(self.settings.allow_write.iter().cloned());
            Ok(workspace)
        };
        self.workspace.get_or_init(open).as_ref().map_err(Error::clone)
    }
}

impl Workshop for Project {
    fn copy_for(&self, backend: &dyn Backend) -> Result<Workdir> {
        self.workspace()?.copy_for(backend)
    }

    fn logs(&self) -> Result<Logs> {
        output::prepare(&self.settings.output)
    }
}

/// The nearest of the enclosing build and the enclosing file of settings. With neither, the current
/// folder if it holds the path, or else the path's own folder.
fn root_of(path: &Path, backends: &[Box<dyn Backend>]) -> PathBuf {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let configured = folder
        .ancestors()
        .find(|folder| config::MARKS.iter().any(|name| folder.join(name).is_file()))
        .map(Path::to_owned);
    let builds = backends.iter().filter_map(|backend| backend.project_root(folder));
    let current = || {
        std::env::current_dir()
            .ok()
            .filter(|current| folder.starts_with(current) && current.parent().is_some())
    };
    builds
        .chain(configured)
        .max_by_key(|root| root.components().count())
        .or_else(current)
        .unwrap_or_else(|| folder.to_owned())
}
