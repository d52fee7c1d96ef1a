//! Putting our classes where the build put its own: in class folders, and in the jars made of them.
//! Tests that start a process, or open a jar, then meet the same code as all others.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mutandis_core::backend::Workdir;
use mutandis_core::{IoContext, Result, SourceFile};
use serde::{Deserialize, Serialize};

use crate::build::unit::Unit;

/// For some units, a folder of classes that go on top of the build's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overlay(pub BTreeMap<usize, PathBuf>);

/// Every class folder and jar of the built copy, with the units whose classes it holds.
pub struct Outputs {
    built: PathBuf,
    holders: BTreeMap<PathBuf, Vec<usize>>,
}

/// Dropping this puts back what was there before.
pub struct Installation(Vec<(PathBuf, PathBuf)>);

impl Outputs {
    pub fn of(units: &[Unit], built: &Workdir) -> Result<Self> {
        let mut holders: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
        let mut samples = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            holders.entry(unit.output.clone()).or_default().push(index);
            let classes = files(&unit.output)
                .cannot("read", &unit.output)?
                .into_iter()
                .filter(|(name, _)| is_unique_class(name));
            samples.push(classes.map(|(name, bytes)| (name, crc32fast::hash(&bytes))).collect::<Vec<_>>());
        }
        let class_names: HashSet<&str> = samples.iter().flatten().map(|(name, _)| name.as_str()).collect();
        let entries = units.iter().flat_map(|unit| walkdir::WalkDir::new(&unit.build_folder)).flatten();
        for jar in entries.filter(|entry| {
            entry.path().extension().is_some_and(|extension| extension == "jar" || extension == "war")
        }) {
            let Some(mut archive) =
                File::open(jar.path()).ok().and_then(|file| zip::ZipArchive::new(file).ok())
            else {
                continue;
            };
            let mut holds = |(name, crc): &(String, u32)| {
                archive
                    .index_for_name(name)
                    .is_some_and(|at| archive.by_index_raw(at).is_ok_and(|entry| entry.crc32() == *crc))
            };
            let held: Vec<usize> =
                (0..units.len()).filter(|&unit| samples[unit].iter().any(&mut holds)).collect();
            let is_class = |entry: &str| {
                class_names.contains(entry.split_once("-INF/classes/").map_or(entry, |(_, name)| name))
            };
            if held.is_empty() && archive.file_names().any(is_class) {
                return Err(mutandis_core::Error::unsupported(format!(
                    "the build repackages its classes in {}",
                    jar.file_name().display()
                )));
            }
            holders.insert(jar.into_path(), held);
        }
        if let Some(outside) = holders.keys().find(|holder| !holder.starts_with(&built.project)) {
            return Err(mutandis_core::Error::unsupported(format!(
                "the build writes classes outside the project, to {}",
                outside.display()
            )));
        }
        Ok(Self { built: built.project.clone(), holders })
    }

    pub fn is_in_a_jar(&self, unit: usize) -> bool {
        self.holders.iter().any(|(holder, units)| holder.is_file() && units.contains(&unit))
    }

    /// Makes `workdir` hold the build's classes with `overlay` on top, wherever it held `replaced`.
    pub fn install(&self, workdir: &Workdir, overlay: &Overlay, replaced: &Overlay) -> Result<Installation> {
        let mut installation = Installation(Vec::new());
        let shelf = tempfile::tempdir_in(&workdir.home).cannot("create a folder in", &workdir.home)?.keep();
        for (plain, units) in &self.holders {
            if !units.iter().any(|unit| overlay.0.contains_key(unit) || replaced.0.contains_key(unit))
                || !plain.exists()
            {
                continue;
            }
            let target = workdir.project.join(plain.strip_prefix(&self.built).cannot("place", plain)?);
            let aside = shelf.join(installation.0.len().to_string());
            fs::rename(&target, &aside).cannot("move", &target)?;
            installation.0.push((aside.clone(), target.clone()));
            // The build's own test run works in the built copy itself.
            let plain = if *plain == target { &aside } else { plain };
            let mut layers = units.iter().filter_map(|unit| overlay.0.get(unit));
            if plain.is_dir() {
                copy_into(plain, &target)?;
                layers.try_for_each(|layer| copy_into(layer, &target))?;
            } else {
                patch_jar(plain, &target, layers).cannot("write", &target)?;
            }
        }
        Ok(installation)
    }
}

/// The jar of any library may have a `module-info.class` too.
fn is_unique_class(name: &str) -> bool {
    name.ends_with(".class") && !name.ends_with("module-info.class")
}

impl Installation {
    /// Puts edited sources into the copy, for tests that read them.
    pub fn of_sources(workdir: &Workdir, edited: &[SourceFile]) -> Result<Self> {
        let mut installation = Self(Vec::new());
        for (index, source) in edited.iter().enumerate() {
            let (aside, target) =
                (workdir.home.join(format!("source-{index}")), workdir.project.join(&source.path));
            fs::rename(&target, &aside).cannot("move", &target)?;
            installation.0.push((aside, target.clone()));
            fs::write(&target, source.encode(&source.text)).cannot("write", &target)?;
        }
        Ok(installation)
    }

    pub fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        for (aside, target) in &self.0 {
            let _ = fs::remove_dir_all(target);
            let _ = fs::rename(aside, target);
        }
    }
}

fn patch_jar<'a>(plain: &Path, target: &Path, layers: impl Iterator<Item = &'a PathBuf>) -> io::Result<()> {
    let mut new = BTreeMap::new();
    for layer in layers {
        new.extend(files(layer)?);
    }
    let mut source = zip::ZipArchive::new(File::open(plain)?)?;
    let mut jar = zip::ZipWriter::new(io::BufWriter::new(File::create(target)?));
    for index in 0..source.len() {
        let entry = source.by_index_raw(index)?;
        if !new.contains_key(entry.name()) {
            jar.raw_copy_file(entry)?;
        }
    }
    for (name, bytes) in new {
        jar.start_file(name, zip::write::SimpleFileOptions::default())?;
        jar.write_all(&bytes)?;
    }
    jar.finish()?.flush()
}

/// The files under `folder`, by their relative names. A missing folder has none.
pub fn files(folder: &Path) -> io::Result<Vec<(String, Vec<u8>)>> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned();
    entries.map(|entry| Ok((name(entry.path()), fs::read(entry.path())?))).collect()
}

pub fn copy_into(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry.cannot("read", from)?;
        let target = to.join(entry.path().strip_prefix(from).cannot("copy", from)?);
        let copied = if entry.file_type().is_dir() {
            fs::create_dir_all(&target)
        } else {
            fs::copy(entry.path(), &target).map(drop)
        };
        copied.cannot("write", &target)?;
    }
    Ok(())
}
