//! From a command's arguments to its project: the root, the settings, and those of the last run.

use std::path::{Path, PathBuf};

use mutandis_core::backend::{Backend, TestFilter};
use mutandis_core::observer::Observer;
use mutandis_core::report::Report;
use mutandis_core::secrets::revealed;
use mutandis_core::{Error, Result};
use mutandis_engine::discovery::Narrowing;
use mutandis_engine::inventory::Inventory;
use mutandis_report::json;
use mutandis_report::progress::{Level, Progress, Stream};

use super::Project;
use super::places::{Place, lines_among, real_path};
use crate::arguments::Target;
use crate::options::Options;
use crate::{backends, config};

impl Project {
    pub fn open(target: Target) -> Result<Self> {
        Self::open_with(target, false)
    }

    pub fn open_with(target: Target, imports_pit: bool) -> Result<Self> {
        // In Poodle, `.` is a source folder like any other.
        let is_whole = target.paths.iter().all(|own| own != Path::new("."));
        let given = if target.paths.is_empty() { vec![".".into()] } else { target.paths };
        let places = given.iter().map(|path| Place::parse(path)).collect::<Result<Vec<_>>>()?;
        let first = &places[0].path;
        let root = root_of(first, &backends(&Options::default().with_defaults(), first)?);
        let inside = |path: &PathBuf| {
            path.strip_prefix(&root).map(Path::to_owned).map_err(|_| {
                Error::input(format!("{} is outside the project at {}", path.display(), root.display()))
                    .help("give one project at a time")
            })
        };
        let mut paths = places.iter().map(|place| inside(&place.path)).collect::<Result<Vec<_>>>()?;
        let is_narrow = !paths.contains(&PathBuf::new());
        let (settings, origins) = config::resolve(target.options, &root, imports_pit)?;
        origins.notes.iter().for_each(|note| Progress::new(Stream::Nothing, Level::Warning).note(note));
        if is_whole && paths == [PathBuf::new()] && !settings.sources.is_empty() {
            paths = settings
                .sources
                .iter()
                .map(|folder| inside(&real_path(&root.join(folder))?))
                .collect::<Result<_>>()?;
        }
        settings.set_variables(&root);
        let mut project = Self::new(root.clone(), &root, Inventory::of(&root), settings, paths)?;
        project.scope.narrowing = Narrowing::Lines(lines_among(&places, &root));
        Ok(Self { origins, is_narrow, ..project })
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
            *command = revealed(earlier.as_deref().unwrap_or_default());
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
        self.flaky_tests = report.flaky_tests.iter().map(|test| revealed(test)).collect();
        Ok(())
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
