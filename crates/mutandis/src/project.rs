//! The project that a command is about: its root, its settings and its mutants.

use std::path::{Path, PathBuf};

use mutandis_core::backend::Backend;
use mutandis_core::suppression::Rule;
use mutandis_core::{Error, Result, Selection};
use mutandis_engine::Commands;
use mutandis_engine::discovery::{Discovered, Scope, discover};
use mutandis_engine::workspace::Workspace;

use crate::arguments::Target;
use crate::options::{self, Settings};
use crate::{BACKENDS, output};

pub struct Project {
    pub root: PathBuf,
    pub settings: Settings,
    pub scope: Scope,
}

impl Project {
    pub fn open(target: Target) -> Result<Self> {
        let given = if target.paths.is_empty() { vec![".".into()] } else { target.paths };
        let resolve = |path: &PathBuf| {
            path.canonicalize().map_err(|cause| {
                Error::input(format!("cannot open {}: {cause}", path.display()))
                    .help("give a project, or folders and files inside one")
            })
        };
        let paths = given.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let root = root_of(&paths[0]);
        let inside = |path: &PathBuf| {
            path.strip_prefix(&root).map(Path::to_owned).map_err(|_| {
                Error::input(format!("{} is outside the project at {}", path.display(), root.display()))
                    .help("give one project at a time")
            })
        };
        let relative = paths.iter().map(inside).collect::<Result<Vec<_>>>()?;
        let settings = Settings::resolve(target.options, &root)?;
        let scope = Scope::new(relative, &settings.only, &settings.exclude)?;
        Ok(Self { root, settings, scope })
    }

    /// What each back end finds with the chosen operators.
    pub fn discover(&self) -> Result<Vec<(&'static dyn Backend, Discovered)>> {
        self.discover_with(&self.scope, &Selection::parse(&self.settings.operators)?)
    }

    pub fn discover_with(
        &self,
        scope: &Scope,
        selection: &Selection,
    ) -> Result<Vec<(&'static dyn Backend, Discovered)>> {
        let rules = Rule::parse(&self.settings.skip)?;
        Ok(BACKENDS
            .iter()
            .map(|&backend| (backend, discover(&self.root, backend, scope, selection, &rules)))
            .collect())
    }

    pub fn commands(&self) -> Commands {
        let given = |command: &String| Some(command.clone()).filter(|command| !command.is_empty());
        Commands { build: given(&self.settings.build_command), test: given(&self.settings.test_command) }
    }

    pub fn workspace(&self, cache: &Path) -> Result<Workspace> {
        let outputs = [self.settings.output.clone(), self.root.join(output::DEFAULT)];
        Workspace::open(
            cache,
            &self.root,
            outputs.into_iter().filter(|folder| output::is_ours(folder)).collect(),
        )
    }
}

/// The nearest of the enclosing build and the enclosing `mutandis.toml`. With neither, the current
/// folder if it holds the path, or else the path's own folder.
fn root_of(path: &Path) -> PathBuf {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let configured =
        folder.ancestors().find(|folder| folder.join(options::FILE).is_file()).map(Path::to_owned);
    let builds = BACKENDS.iter().filter_map(|backend| backend.project_root(folder));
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

pub fn cache() -> Result<PathBuf> {
    let chosen = std::env::var_os("MUTANDIS_CACHE").and_then(|folder| std::path::absolute(folder).ok());
    chosen.or_else(|| Some(dirs::cache_dir()?.join("mutandis"))).ok_or_else(|| {
        Error::input("there is no cache directory").help("set MUTANDIS_CACHE to a folder outside the project")
    })
}
