//! Writing a file so that the last one stays whole until the new one is complete.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{IoContext, Result};

/// The complete new contents of a file, which are not yet in its place.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    /// If `path` is a link, the draft is for the file that it leads to. It gets that file's permissions.
    pub fn write(path: &Path, contents: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<Self> {
        let target = path.canonicalize().unwrap_or(path.to_owned());
        let write = || {
            let folder = target.parent().unwrap_or(path);
            std::fs::create_dir_all(folder)?;
            let file = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
            let mut to = BufWriter::new(file.as_file());
            contents(&mut to).and_then(|()| to.flush())?;
            drop(to);
            if let Ok(before) = target.metadata() {
                file.as_file().set_permissions(before.permissions())?;
                file.as_file().sync_all()?;
            }
            std::io::Result::Ok(file)
        };
        Ok(Self { file: write().cannot("write", path)?, target })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Replaces the file in one step.
    pub fn put_in_place(self) -> Result<()> {
        self.file.persist(&self.target).map(drop).cannot("write", &self.target)
    }
}
