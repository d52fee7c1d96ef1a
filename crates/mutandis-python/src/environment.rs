//! The project's interpreter, set up to import the project from one copy.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mutandis_core::backend::{Toolchain, Workdir};
use mutandis_core::process::{Channel, Invocation, Received, gist};
use mutandis_core::{Error, IoContext, Result};

use crate::layout::Layout;
use crate::settings::Settings;
use crate::{agent, surroundings};

/// The folder in a copy's home with the marked twins of its sources.
pub const MARKED: &str = "marked";

#[derive(Clone)]
pub struct Interpreter {
    pub chosen: Option<PathBuf>,
    /// Where the user keeps the project, and so where its environment is and editable installs lead.
    pub place: PathBuf,
    layout: Arc<OnceLock<Layout>>,
}

impl Interpreter {
    pub fn new(chosen: Option<PathBuf>, place: &Path) -> Self {
        Self { chosen, place: place.to_owned(), layout: Arc::default() }
    }

    /// This interpreter's pytest is asked for its settings on first use.
    pub fn layout(&self, cache: &Path) -> &Layout {
        self.layout.get_or_init(|| Layout::new(&self.place, Settings::observe(self, cache)))
    }

    /// conda keeps its base environment active all the time, so that one comes after the project's.
    pub fn locate(&self) -> Result<PathBuf> {
        let help = "activate the project's environment, or name its interpreter with --python";
        if let Some(chosen) = &self.chosen {
            return which::which(chosen).map_err(|_| {
                Error::input(format!("there is no Python interpreter at {}", chosen.display())).help(help)
            });
        }
        let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
        let conda = std::env::var_os("CONDA_PREFIX")
            .map(PathBuf::from)
            .filter(|_| std::env::var_os("CONDA_DEFAULT_ENV").is_some_and(|name| name != "base"));
        // The packages of a workspace share the environment at its top.
        let above = self.place.ancestors().skip(1).filter(|folder| folder.join("pyproject.toml").is_file());
        let folders = [".venv", "venv"].map(|name| self.place.join(name)).into_iter();
        let environments =
            active.into_iter().chain(conda).chain(folders).chain(above.map(|folder| folder.join(".venv")));
        let own =
            environments.map(|environment| environment.join("bin/python")).find(|python| python.is_file());
        own.or_else(|| ["python3", "python"].into_iter().find_map(|name| which::which(name).ok())).ok_or_else(
            || {
                Error::input(
                    "there is no Python interpreter: no active environment, no .venv, and none on PATH",
                )
                .help(help)
            },
        )
    }
}

/// The interpreter, and all that is installed for it.
pub fn toolchain(interpreter: &Interpreter, root: &Path, cache: &Path) -> Result<Toolchain> {
    let layout = interpreter.layout(cache);
    let above =
        layout.settings.workspace.iter().flat_map(|folder| surroundings::inputs(&interpreter.place, folder));
    let own_names =
        layout.top_level_entries(root).into_iter().filter_map(|own| Some(own.file_name()?.to_owned()));
    let asking = Invocation::new(interpreter.locate()?, root)
        .args([agent::unpacked(cache)?.join("start.py"), "installed".into(), interpreter.place.clone()])
        .args(own_names);
    let mut channel = Channel::open(&asking)?;
    match channel.receive(None)? {
        Received::Message(fields) => Ok(Toolchain {
            description: fields[0].clone(),
            paths: fields[1..].iter().map(Into::into).chain(above).collect(),
        }),
        _ => Err(Error::unsupported(format!("Python cannot list its packages: {}", gist(&channel.close())))),
    }
}

/// Hypothesis keeps its caches in `folder`, where they outlast a trial. Its saved examples must not, or one mutant's
/// would reach the next. So those are the project's own if it has some, and else in the temporary folder.
fn prepare_for_hypothesis(folder: &Path, workdir: &Workdir) -> Result<()> {
    let saved = Some(workdir.project.join(".hypothesis/examples")).filter(|saved| saved.is_dir());
    let link =
        || std::os::unix::fs::symlink(saved.as_ref().unwrap_or(&workdir.temp), folder.join("examples"));
    if folder.exists() {
        Ok(())
    } else {
        std::fs::create_dir(folder).and_then(|()| link()).cannot("create", folder)
    }
}

pub struct Environment {
    pub agent: PathBuf,
    pub python: PathBuf,
    project: PathBuf,
    pub variables: Vec<(String, String)>,
}

impl Environment {
    pub fn open(interpreter: &Interpreter, workdir: &Workdir, cache: &Path) -> Result<Self> {
        let (agent, own) = (agent::unpacked(cache)?, interpreter.locate()?);
        let folder = workdir.home.join("environment");
        let roots = folder.join("roots");
        let hypothesis = workdir.home.join("hypothesis");
        if !roots.is_file() {
            let layout = interpreter.layout(cache);
            if let Some(workspace) = &layout.settings.workspace {
                surroundings::mirror(&interpreter.place, workspace, workdir)?;
            }
            prepare_for_hypothesis(&hypothesis, workdir)?;
            let made = Invocation::new(&own, &workdir.project)
                .args([
                    agent.join("start.py"),
                    "environment".into(),
                    folder.clone(),
                    interpreter.place.clone(),
                    workdir.project.clone(),
                ])
                .args(layout.top_level_entries(&workdir.project))
                .envs([("PYTHONPYCACHEPREFIX".into(), String::new())])
                .run(None)?;
            if !roots.is_file() {
                return Err(Error::input(format!("cannot use {}: {}", own.display(), gist(&made.output)))
                    .help("name an interpreter of CPython 3.9 or later with --python"));
            }
        }
        let inherited = |name| std::env::var(name).unwrap_or_default();
        let relocated = |path: PathBuf| {
            path.strip_prefix(&interpreter.place)
                .map_or_else(|_| path.clone(), |inside| workdir.project.join(inside))
        };
        let roots = std::fs::read_to_string(&roots).cannot("read", &roots)?;
        let search: Vec<String> = std::env::split_paths(&format!("{}:{roots}", inherited("PYTHONPATH")))
            .filter(|path| !path.as_os_str().is_empty())
            .map(|path| relocated(path).display().to_string())
            .collect();
        let variables = [
            ("PATH", format!("{}:{}", folder.join("bin").display(), inherited("PATH"))),
            ("PYTHONPATH", search.join(":")),
            // The order of a set must not differ between trials.
            ("PYTHONHASHSEED", std::env::var("PYTHONHASHSEED").unwrap_or_else(|_| "0".into())),
            ("PYTHONDONTWRITEBYTECODE", String::new()),
            ("PYTHONPYCACHEPREFIX", String::new()),
            ("HYPOTHESIS_STORAGE_DIRECTORY", hypothesis.display().to_string()),
            ("MUTANDIS_MARKED", workdir.home.join(MARKED).display().to_string()),
            ("MUTANDIS_PYTHON", own.display().to_string()),
        ];
        let variables = variables.map(|(name, value)| (name.to_owned(), value)).to_vec();
        Ok(Self { agent, python: folder.join("bin/python"), project: workdir.project.clone(), variables })
    }

    /// One of the agent's commands.
    pub fn command(&self, name: &str) -> Invocation {
        Invocation::new(&self.python, &self.project)
            .arg(self.agent.join("start.py"))
            .arg(name)
            .envs(self.variables.clone())
    }
}
