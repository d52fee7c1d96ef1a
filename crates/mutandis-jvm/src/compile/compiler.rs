//! Compiling a unit, or some of its files, with edits that never stay in the copy.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::backend::Workdir;
use mutandis_core::process::gist;
use mutandis_core::{Error, IoContext, Result, SourceFile};
use regex::Regex;

use super::overlay::{self, Overlay};
use super::server::{Compilation, Server};
use crate::agent;
use crate::build::description::{Unit, is_kotlin};

/// A file with one of these compiles differently apart from the rest of its unit.
static NEEDS_ITS_UNIT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(sealed|expect|actual|JvmMultifileClass)\b").expect("a valid pattern"));

pub struct Compiler {
    pub units: Vec<Unit>,
    pub built: Workdir,
    cache: PathBuf,
    server: Option<Server>,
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

pub struct Compiled {
    pub compilation: Compilation,
    pub classes: PathBuf,
}

impl Compiler {
    pub fn new(units: Vec<Unit>, built: &Workdir, cache: &Path) -> Self {
        Self { units, built: built.clone(), cache: cache.to_owned(), server: None, folders: 0 }
    }

    /// The unit that compiles the file at `path`, relative to the root, as production code.
    pub fn unit_of(&self, path: &str) -> Option<usize> {
        let file = self.built.project.join(path);
        self.units.iter().position(|unit| !unit.is_test && unit.sources.contains(&file))
    }

    /// Compiles the classes that woven code calls, with the language settings of `unit`.
    pub fn runtime(&mut self, unit: usize) -> Result<PathBuf> {
        let (folder, classes) = (self.new_folder()?, self.new_folder()?);
        let source = folder.join("Pin.kt");
        fs::write(&source, agent::PIN).cannot("write", &source)?;
        let own = &self.units[unit];
        let mut arguments =
            ["-no-stdlib", "-no-reflect", "-nowarn", "-module-name", "mutandis", "-jvm-target", "1.8"]
                .map(String::from)
                .to_vec();
        arguments.extend(
            own.options
                .windows(2)
                .filter(|pair| pair[0] == "-language-version" || pair[0] == "-api-version")
                .flatten()
                .cloned(),
        );
        let library = own.class_path.iter().filter(|entry| {
            entry.file_name().is_some_and(|name| name.to_string_lossy().starts_with("kotlin-stdlib"))
        });
        arguments.extend([
            "-classpath".into(),
            agent::class_path(library),
            "-d".into(),
            text(&classes),
            text(&source),
        ]);
        let switch = agent::compiled(&self.cache, &own.java_home, agent::SWITCH, &[])?;
        let compilation = self.server(unit)?.compile(&arguments)?;
        if !compilation.succeeded {
            return Err(Error::unsupported(format!(
                "its Kotlin helper does not compile here: {}",
                gist(&compilation.output)
            )));
        }
        let _ = fs::remove_dir_all(classes.join("META-INF"));
        overlay::copy_into(&switch, &classes)?;
        Ok(classes)
    }

    pub fn whole(&mut self, unit: usize, changes: Changes) -> Result<Compiled> {
        self.run(unit, None, changes)
    }

    /// Compiles `files` against the unit's other classes if that works, and else the whole unit.
    /// So a failure is always that of the whole unit.
    pub fn part(&mut self, unit: usize, files: &BTreeSet<PathBuf>, changes: Changes) -> Result<Compiled> {
        let stands_alone =
            |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| !NEEDS_ITS_UNIT.is_match(&text));
        let is_all = self.units[unit]
            .sources
            .iter()
            .filter(|source| is_kotlin(source))
            .all(|source| files.contains(source));
        if !is_all && files.iter().all(stands_alone) {
            let compiled = self.run(unit, Some(files), changes)?;
            if compiled.compilation.succeeded {
                // The module's index would list only these files.
                let _ = fs::remove_dir_all(compiled.classes.join("META-INF"));
                return Ok(compiled);
            }
        }
        self.whole(unit, changes)
    }

    fn run(&mut self, unit: usize, only: Option<&BTreeSet<PathBuf>>, changes: Changes) -> Result<Compiled> {
        let classes = self.new_folder()?;
        let arguments = self.arguments(unit, only, changes, &classes);
        let mut originals = Vec::new();
        for edit in changes.edits {
            let (file, aside) = (
                self.built.project.join(&edit.path),
                self.built.home.join(format!("aside-{}", originals.len())),
            );
            fs::rename(&file, &aside).and_then(|()| fs::write(&file, &edit.text)).cannot("write", &file)?;
            originals.push((aside, file));
        }
        let compilation = self.server(unit).and_then(|server| server.compile(&arguments));
        for (aside, file) in originals {
            fs::rename(aside, &file).cannot("restore", &file)?;
        }
        Ok(Compiled { compilation: compilation?, classes })
    }

    fn arguments(
        &self,
        index: usize,
        only: Option<&BTreeSet<PathBuf>>,
        changes: Changes,
        classes: &Path,
    ) -> Vec<String> {
        let unit = &self.units[index];
        let is_compiled =
            |source: &Path| !is_kotlin(source) || only.is_none_or(|files| files.contains(source));
        let (mut arguments, mut friends) = (Vec::new(), Vec::new());
        for option in &unit.options {
            match option.split_once('=') {
                Some(("-Xfriend-paths", paths)) => friends.extend(paths.split(',').map(PathBuf::from)),
                Some((name @ ("-Xfragment-sources" | "-Xcommon-sources"), entries)) => {
                    let kept = entries
                        .split(',')
                        .filter(|entry| is_compiled(Path::new(&entry[entry.find('/').unwrap_or(0)..])));
                    arguments.extend(kept.map(|entry| format!("{name}={entry}")));
                }
                _ => arguments.push(option.clone()),
            }
        }
        let mut class_path: Vec<&Path> = changes.runtime.into_iter().collect();
        for (&earlier, folder) in
            changes.upstream.iter().flat_map(|overlay| &overlay.0).filter(|&(&earlier, _)| earlier < index)
        {
            let earlier = &self.units[earlier];
            if unit.depends_on(earlier) {
                class_path.push(folder);
                friends.extend(
                    friends
                        .iter()
                        .any(|friend| friend.starts_with(&earlier.build_folder))
                        .then(|| folder.clone()),
                );
            }
        }
        if only.is_some() {
            class_path.push(&unit.output);
            friends.push(unit.output.clone());
        }
        // Maven lists a unit's own output, which was empty when the build compiled it.
        class_path.extend(
            unit.class_path
                .iter()
                .map(PathBuf::as_path)
                .filter(|entry| *entry != unit.output || self.shares_output(index)),
        );
        arguments.extend(friends.iter().map(|friend| format!("-Xfriend-paths={}", friend.display())));
        arguments.extend([
            "-nowarn".into(),
            "-classpath".into(),
            agent::class_path(class_path),
            "-d".into(),
            text(classes),
        ]);
        arguments.extend(unit.sources.iter().filter(|source| is_compiled(source)).map(|source| text(source)));
        arguments
    }

    fn shares_output(&self, unit: usize) -> bool {
        self.units[..unit].iter().any(|earlier| earlier.output == self.units[unit].output)
    }

    fn server(&mut self, unit: usize) -> Result<&mut Server> {
        let unit = &self.units[unit];
        let server =
            match self.server.take().filter(|server| server.is_alive() && server.compiler == unit.compiler) {
                Some(server) => server,
                None => Server::start(unit, &self.cache, &self.built.temp)?,
            };
        Ok(self.server.insert(server))
    }

    fn new_folder(&mut self) -> Result<PathBuf> {
        self.folders += 1;
        let folder = self.built.home.join(format!("classes/{}", self.folders));
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        Ok(folder)
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
