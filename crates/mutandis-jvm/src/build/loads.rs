//! The project's own code that its build runs, as with a generator or an annotation processor.
//!
//! A mutant there can change what the build makes, so only a build can judge it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use mutandis_core::Result;
use mutandis_core::backend::Workdir;

use super::unit::Unit;
use crate::agent;
use crate::compile::overlay::Overlay;

const VARIABLE: &str = "JAVA_TOOL_OPTIONS";
const JAR: &str = "mutandis-loads.jar";
const MANIFEST: agent::Source = ("META-INF/MANIFEST.MF", "Premain-Class: mutandis.build.LoadWatcher\n");
/// `LoadWatcher` knows these two, in the copy's home.
const LIST: &str = "loaded-classes";
pub const WOVEN: &str = "woven-classes";

/// The options that put `LoadWatcher` into every JVM of one build.
pub struct Watch(String);

impl Watch {
    /// Any class loader then finds the classes in `runtime`.
    pub fn install(
        workdir: &Workdir,
        cache: &Path,
        java_home: &Path,
        runtime: Option<&Path>,
    ) -> Result<Self> {
        let jar = workdir.home.join(JAR);
        agent::pack(&agent::compiled(cache, java_home, agent::LOAD_WATCHER, &[])?, &[MANIFEST], &jar)?;
        let boot = runtime.map(|own| format!(" \"-Xbootclasspath/a:{}\"", own.display())).unwrap_or_default();
        Ok(Self(format!("{boot} \"-javaagent:{}\"", jar.display())))
    }

    pub fn variable(&self) -> (String, String) {
        (VARIABLE.to_owned(), std::env::var(VARIABLE).unwrap_or_default() + &self.0)
    }

    /// What the variable has gained. The build takes it out again before its tests.
    pub fn options(&self) -> &str {
        &self.0
    }

    /// Each JVM announces the options.
    pub fn hide_in(&self, output: &str) -> String {
        output.split_inclusive('\n').filter(|line| !line.contains(&self.0)).collect()
    }
}

/// The files of the production classes that a build has loaded.
#[derive(Default)]
pub struct Loaded(HashSet<PathBuf>);

impl Loaded {
    pub fn read(workdir: &Workdir, units: &[Unit]) -> Self {
        let list = std::fs::read_to_string(workdir.home.join(LIST)).unwrap_or_default();
        let is_production =
            |name: &&str| units.iter().any(|own| !own.is_test && own.output.join(name).is_file());
        Self(list.lines().filter(is_production).map(PathBuf::from).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_changed_by(&self, overlay: &Overlay) -> bool {
        overlay.0.values().any(|classes| self.0.iter().any(|name| classes.join(name).is_file()))
    }

    pub fn has_a_class_of(&self, package: &str) -> bool {
        self.0.iter().any(|name| name.parent() == Some(Path::new(&package.replace('.', "/"))))
    }
}
