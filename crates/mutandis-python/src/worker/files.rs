//! Changing a copy's sources for the length of one trial.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use mutandis_core::backend::Workdir;
use mutandis_core::{IoContext, Result, SourceFile};

use crate::environment::MARKED;

/// Dropping this puts the sources back, with their times, so that their bytecode is valid again.
pub struct Edited<'a> {
    workdir: &'a Workdir,
    originals: Vec<(&'a SourceFile, PathBuf, SystemTime)>,
    twins: Vec<PathBuf>,
}

impl<'a> Edited<'a> {
    pub fn new(workdir: &'a Workdir) -> Self {
        Self { workdir, originals: Vec::new(), twins: Vec::new() }
    }

    pub fn write(&mut self, source: &'a SourceFile, text: &str) -> Result<()> {
        let path = self.workdir.project.join(&source.path);
        let modified = fs::metadata(&path).and_then(|metadata| metadata.modified()).cannot("read", &path)?;
        self.originals.push((source, path, modified));
        self.workdir.write(&source.path, source.encode(text))
    }

    /// Gives a source that was just written its marked twin.
    pub fn add_twin(&mut self, source: &SourceFile, text: &str) -> Result<()> {
        write_twin(self.workdir, source, text).map(|twin| self.twins.push(twin))
    }
}

/// `marks.py` looks for it by the time of the file as it is now.
pub fn write_twin(workdir: &Workdir, source: &SourceFile, text: &str) -> Result<PathBuf> {
    let (path, folder) = (workdir.project.join(&source.path), workdir.home.join(MARKED).join(&source.path));
    let modified = fs::metadata(&path).and_then(|metadata| metadata.modified()).cannot("read", &path)?;
    let twin = folder.join(format!(
        "{}.py",
        modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos()
    ));
    fs::create_dir_all(folder).and_then(|()| fs::write(&twin, source.encode(text))).cannot("write", &twin)?;
    Ok(twin)
}

impl Drop for Edited<'_> {
    fn drop(&mut self) {
        for twin in &self.twins {
            let start = format!("{}.", twin.file_stem().unwrap_or_default().display());
            let compiled = fs::read_dir(twin.with_file_name("__pycache__")).into_iter().flatten().flatten();
            let compiled = compiled.filter(|own| own.file_name().to_string_lossy().starts_with(&start));
            compiled.map(|own| own.path()).chain([twin.clone()]).for_each(|file| drop(fs::remove_file(file)));
        }
        for (source, path, modified) in &self.originals {
            let _ = self.workdir.write(&source.path, source.encode(&source.text));
            let _ = File::open(path).and_then(|file| file.set_modified(*modified));
        }
    }
}
