//! Compiling a unit, or some of its files, with edits that never stay in the copy.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::process::gist;
use mutandis_core::{Error, IoContext, Result, SourceFile};

use super::overlay::{self, Overlay};
use super::server::{Compilation, Request, Server, text};
use super::{javac, kotlinc, standby};
use crate::agent;
use crate::build::unit::Unit;
use crate::language::Language;

pub struct Compiler {
    pub units: Vec<Unit>,
    pub built: Workdir,
    cache: PathBuf,
    servers: HashMap<Language, Server>,
    /// The classes of `Pin.kt`, with the name of the unit whose settings they were compiled with.
    kotlin_helper: Option<(String, PathBuf)>,
    folders: usize,
}

/// What one compilation differs in from the build's own.
#[derive(Clone, Copy, Default)]
pub struct Changes<'a> {
    /// Files of the project, with other text.
    pub edits: &'a [SourceFile],
    /// Classes that stand in for those of earlier units.
    pub upstream: Option<&'a Overlay>,
    /// The folder of the switch's classes.
    pub runtime: Option<&'a Path>,
}

/// One compilation, before it is put in a compiler's own words.
pub(super) struct Task<'a> {
    pub unit: &'a Unit,
    /// Absent for all of the unit's files.
    pub only: Option<&'a BTreeSet<PathBuf>>,
    pub runtime: Option<&'a Path>,
    /// Units that this one depends on, each with classes that stand in for its own.
    pub upstream: Vec<(&'a Unit, &'a Path)>,
    pub classes: &'a Path,
    shares_output: bool,
}

impl Task<'_> {
    pub fn class_path(&self) -> String {
        let unit = self.unit;
        let ours = self.runtime.into_iter().chain(self.upstream.iter().map(|&(_, folder)| folder));
        // Maven lists a unit's own output, which was empty when the build compiled it.
        let builds = unit.class_path.iter().filter(|entry| **entry != unit.output || self.shares_output);
        agent::class_path(
            ours.chain(self.only.map(|_| &unit.output).into_iter().chain(builds).map(PathBuf::as_path)),
        )
    }
}

pub struct Compiled {
    pub compilation: Compilation,
    pub classes: PathBuf,
    /// An annotation processor wrote code, which `classes` lacks.
    pub generates: bool,
    /// The same for other files.
    pub writes_resources: bool,
}

impl Compiler {
    pub fn new(units: Vec<Unit>, built: &Workdir, cache: &Path) -> Self {
        Self {
            units,
            built: built.clone(),
            cache: cache.to_owned(),
            servers: HashMap::new(),
            kotlin_helper: None,
            folders: 0,
        }
    }

    /// The unit that compiles the file at `path`, relative to the root, as production code.
    pub fn unit_of(&self, path: &str) -> Option<usize> {
        let file = self.built.project.join(path);
        self.units.iter().position(|unit| !unit.is_test && unit.own_sources().any(|source| *source == file))
    }

    /// Starts the compiler of the first unit, and compiles what needs no source of the project. The build may still run.
    pub fn warm_up(&mut self) -> Result<()> {
        self.server(0)?;
        self.runtime(&[0]).map(drop)
    }

    /// Has this JDK's compiler load its classes, by compiling some of our own code. The build need not have told anything yet.
    pub fn warm_up_javac(&mut self, java_home: &Path) -> Result<()> {
        let mut server = Server::start(Language::Java, java_home, &[], &self.cache, &self.built.temp)?;
        let folder = self.new_folder()?;
        let sources = agent::write_sources(agent::SWITCH, &folder)?;
        server.compile(&Request { arguments: vec!["-d".into(), text(&folder)], sources })?;
        self.servers.insert(Language::Java, server);
        Ok(())
    }

    fn server(&mut self, unit: usize) -> Result<&mut Server> {
        let unit = &self.units[unit];
        let running = self.servers.remove(&unit.language).filter(|server| server.serves(unit));
        let server = match running.or_else(|| standby::take(unit)) {
            Some(server) => server,
            None => {
                Server::start(unit.language, &unit.java_home, &unit.compiler, &self.cache, &self.built.temp)?
            }
        };
        Ok(self.servers.entry(unit.language).or_insert(server))
    }

    /// Compiles the classes that woven code of `units` calls.
    pub fn runtime(&mut self, units: &[usize]) -> Result<PathBuf> {
        let classes = self.new_folder()?;
        if let Some(&unit) = units.iter().find(|&&unit| self.units[unit].language == Language::Kotlin) {
            overlay::copy_into(&self.kotlin_helper(unit)?, &classes)?;
        }
        let switch = agent::compiled(&self.cache, &self.units[units[0]].java_home, agent::SWITCH, &[])?;
        overlay::copy_into(&switch, &classes)?;
        Ok(classes)
    }

    fn kotlin_helper(&mut self, unit: usize) -> Result<PathBuf> {
        if let Some((_, classes)) =
            self.kotlin_helper.as_ref().filter(|(made_for, _)| *made_for == self.units[unit].name)
        {
            return Ok(classes.clone());
        }
        let (source, classes) = (self.new_folder()?.join("Pin.kt"), self.new_folder()?);
        fs::write(&source, agent::PIN).cannot("write", &source)?;
        let compilation = self.compile(unit, &kotlinc::helper(&self.units[unit], &source, &classes))?;
        if !compilation.succeeded {
            let cause = gist(&compilation.output);
            return Err(Error::unsupported(format!("its Kotlin helper does not compile here: {cause}")));
        }
        let _ = fs::remove_dir_all(classes.join("META-INF"));
        self.kotlin_helper = Some((self.units[unit].name.clone(), classes.clone()));
        Ok(classes)
    }

    /// For edits inside bodies. Those can change the rest of a Kotlin unit, but not of a Java one.
    pub fn edited(&mut self, unit: usize, changes: Changes) -> Result<Compiled> {
        let files = changes.edits.iter().map(|edit| self.built.project.join(&edit.path)).collect();
        self.run(unit, (self.units[unit].language == Language::Java).then_some(&files), changes)
    }

    /// Compiles at least `files`. A failure with errors is one that the build would have too.
    pub fn part(&mut self, unit: usize, files: &BTreeSet<PathBuf>, changes: Changes) -> Result<Compiled> {
        if self.units[unit].language == Language::Java {
            let mut compiled = self.run(unit, Some(files), changes)?;
            if !compiled.compilation.succeeded
                && !self.run(unit, Some(files), Changes::default())?.compilation.succeeded
            {
                compiled.compilation.errors.clear();
            }
            return Ok(compiled);
        }
        if kotlinc::can_part(&self.units[unit], files) {
            let compiled = self.run(unit, Some(files), changes)?;
            if compiled.compilation.succeeded {
                // The module's index would list only these files.
                let _ = fs::remove_dir_all(compiled.classes.join("META-INF"));
                return Ok(compiled);
            }
        }
        self.run(unit, None, changes)
    }

    fn run(&mut self, index: usize, only: Option<&BTreeSet<PathBuf>>, changes: Changes) -> Result<Compiled> {
        let classes = self.new_folder()?;
        let unit = &self.units[index];
        let layers = changes.upstream.iter().flat_map(|overlay| overlay.0.range(..index));
        let upstream = layers.map(|(&earlier, folder)| (&self.units[earlier], folder.as_path()));
        let task = Task {
            unit,
            only,
            runtime: changes.runtime,
            upstream: upstream.filter(|(earlier, _)| unit.depends_on(earlier)).collect(),
            classes: &classes,
            shares_output: self.units[..index].iter().any(|earlier| earlier.output == unit.output),
        };
        let is_java = unit.language == Language::Java;
        let request = if is_java { javac::request(&task) } else { kotlinc::request(&task) };

        let mut originals = Vec::new();
        for edit in changes.edits {
            let (file, aside) = (
                self.built.project.join(&edit.path),
                self.built.home.join(format!("aside-{}", originals.len())),
            );
            let bytes = crate::encoding::compiled(&self.built.project, &file).encode(&edit.text);
            fs::rename(&file, &aside).and_then(|()| fs::write(&file, bytes)).cannot("write", &file)?;
            originals.push((aside, file));
        }
        let compilation = self.compile(index, &request);
        for (aside, file) in originals {
            fs::rename(aside, &file).cannot("restore", &file)?;
        }
        let (generates, writes_resources) =
            if is_java { javac::keep_written_classes(&classes) } else { (false, false) };
        Ok(Compiled { compilation: compilation?, classes, generates, writes_resources })
    }

    fn compile(&mut self, unit: usize, request: &Request) -> Result<Compilation> {
        self.server(unit)?.compile(request)
    }

    pub fn new_folder(&mut self) -> Result<PathBuf> {
        self.folders += 1;
        let folder = self.built.home.join(format!("classes/{}", self.folders));
        // A kept build brings some of its own.
        if folder.exists() {
            return self.new_folder();
        }
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        Ok(folder)
    }
}
