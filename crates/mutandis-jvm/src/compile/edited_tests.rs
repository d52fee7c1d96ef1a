//! Replacing the classes of edited tests in a built copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::{Error, IoContext, Result};

use super::compiler::{Changes, Compiler};
use super::overlay::Outputs;
use super::reach::{File, Sources};
use crate::declaration::words;
use crate::evidence::host::package_of;
use crate::java::lexing::bare_code;
use crate::language::Language;

/// By the index of their unit.
#[derive(Default)]
pub struct Recompiled(pub BTreeMap<usize, Part>);

pub struct Part {
    pub files: BTreeSet<PathBuf>,
    outermost: Classes,
    /// The names of all of their classes, as a JVM has them.
    pub names: Vec<String>,
}

/// Classes at the top of their files, each as its folder and its name.
#[derive(PartialEq, Eq)]
struct Classes(BTreeSet<(PathBuf, String)>);

fn class_files(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| {
        Some((entry.file_name().to_str()?.strip_suffix(".class")?.to_owned(), entry.path()))
    })
}

impl Classes {
    /// Those in `output` that were made from `files`. A class file has the name of its source, after that name's length.
    fn of(files: &[&File], output: &Path) -> Self {
        let mut by_folder: BTreeMap<PathBuf, Vec<Vec<u8>>> = BTreeMap::new();
        for file in files {
            let name = file.path.file_name().unwrap_or_default().as_encoded_bytes();
            let folder = package_of(&bare_code(&file.text)).replace('.', "/");
            by_folder
                .entry(folder.into())
                .or_default()
                .push([&(name.len() as u16).to_be_bytes(), name].concat());
        }
        let mut classes = BTreeSet::new();
        for (folder, sources) in by_folder {
            for (name, file) in class_files(&output.join(&folder)).filter(|(name, _)| !name.contains('$')) {
                let bytes = fs::read(file).unwrap_or_default();
                let is_its = sources.iter().any(|source| memchr::memmem::find(&bytes, source).is_some());
                classes.extend(is_its.then(|| (folder.clone(), name)));
            }
        }
        Self(classes)
    }

    /// The paths from `output` of their files, and of those of the classes inside them.
    fn files_in(&self, output: &Path) -> Vec<PathBuf> {
        let folders: BTreeSet<&PathBuf> = self.0.iter().map(|(folder, _)| folder).collect();
        let in_folder = |folder: &PathBuf| {
            let is_ours = |name: &String| {
                self.0.contains(&(folder.clone(), name.split('$').next().unwrap_or(name).to_owned()))
            };
            let names = class_files(&output.join(folder)).map(|(name, _)| name).filter(is_ours);
            Vec::from_iter(names.map(|name| folder.join(name + ".class")))
        };
        folders.into_iter().flat_map(in_folder).collect()
    }

    fn remove_from(&self, output: &Path) -> Result<()> {
        self.files_in(output)
            .iter()
            .try_for_each(|file| fs::remove_file(output.join(file)))
            .cannot("clear", output)
    }

    /// Whether a file other than `files` may use their code. A Kotlin function outside any class may be used by no name at all.
    fn may_be_used(&self, files: &[&File], sources: &Sources) -> bool {
        let names = || self.0.iter().map(|(_, name)| name.as_str());
        let is_declared = |name: &str| files.iter().any(|file| words(&file.text).contains(name));
        let names_any = |file: &File| {
            names().any(|name| file.text.contains(name)) && {
                let words = words(&file.text);
                names().any(|name| words.contains(name))
            }
        };
        let has_functions =
            !names().all(is_declared) || files.iter().any(|file| file.text.contains("JvmName"));
        files[0].language == Language::Kotlin && has_functions
            || sources
                .files
                .iter()
                .filter(|other| files.iter().all(|file| file.path != other.path))
                .any(names_any)
    }
}

impl Part {
    /// Takes the classes that its files had out of a folder of classes.
    pub fn remove_from(&self, classes: &Path) -> Result<()> {
        self.outermost.remove_from(classes)
    }
}

/// Compiles the `edited` files, or their whole unit if others may use them, into the build's own output.
pub fn compile(
    compiler: &mut Compiler,
    sources: &Sources,
    outputs: &Outputs,
    edited: &[PathBuf],
) -> Result<Recompiled> {
    let mut recompiled = Recompiled::default();
    for (index, unit) in compiler.units.clone().iter().enumerate() {
        let all = Vec::from_iter(sources.files.iter().filter(|file| file.unit == index));
        let mut files = Vec::from_iter(all.iter().copied().filter(|file| edited.contains(&file.path)));
        if files.is_empty() {
            continue;
        }
        let mut outermost = Classes::of(&files, &unit.output);
        let may_be_used = outermost.may_be_used(&files, sources);
        let mut others = compiler.units.iter().enumerate().filter(|&(at, _)| at != index);
        let is_needed =
            others.any(|(_, other)| other.depends_on(unit) || other.sources.contains(&files[0].path));
        if outputs.is_in_a_jar(index) || may_be_used && is_needed {
            return Err(Error::unsupported(format!(
                "the build makes more of {} than its classes",
                unit.name
            )));
        }
        if may_be_used {
            (outermost, files) = (Classes::of(&all, &unit.output), all);
        }
        outermost.remove_from(&unit.output)?;
        let paths = files.iter().map(|file| file.path.clone()).collect();
        let compiled = compiler.part(index, &paths, Changes::default())?;
        if !compiled.compilation.succeeded || compiled.generates || compiled.writes_resources {
            return Err(Error::unsupported("only the build can compile the edited tests"));
        }
        if outermost.0.is_empty() || Classes::of(&files, &compiled.classes) != outermost {
            return Err(Error::unsupported("the edited tests have other classes"));
        }
        let made = outermost.files_in(&compiled.classes);
        let place = |file: &PathBuf| fs::rename(compiled.classes.join(file), unit.output.join(file));
        made.iter().try_for_each(place).cannot("write to", &unit.output)?;
        let names =
            made.iter().map(|file| file.with_extension("").to_string_lossy().replace('/', ".")).collect();
        recompiled.0.insert(index, Part { files: paths, outermost, names });
    }
    Ok(recompiled)
}
