//! Changing a copy's sources for the length of one trial.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use mutandis_core::backend::Workdir;
use mutandis_core::{IoContext, Result, SourceFile};

/// Dropping this puts the sources back, with their times, so that their bytecode is valid again.
pub struct Edited<'a> {
    workdir: &'a Workdir,
    originals: Vec<(&'a SourceFile, PathBuf, SystemTime)>,
}

impl<'a> Edited<'a> {
    pub fn new(workdir: &'a Workdir) -> Self {
        Self { workdir, originals: Vec::new() }
    }

    pub fn write(&mut self, source: &'a SourceFile, text: &str) -> Result<()> {
        let path = self.workdir.project.join(&source.path);
        let modified = fs::metadata(&path).and_then(|metadata| metadata.modified()).cannot("read", &path)?;
        self.originals.push((source, path, modified));
        self.workdir.write(&source.path, source.encode(text))
    }
}

impl Drop for Edited<'_> {
    fn drop(&mut self) {
        for (source, path, modified) in &self.originals {
            let _ = self.workdir.write(&source.path, source.encode(&source.text));
            let _ = File::open(path).and_then(|file| file.set_modified(*modified));
        }
    }
}
