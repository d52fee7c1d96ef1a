//! A private copy of the project, with room beside it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crate::process::Invocation;
use crate::sandbox::Sandbox;
use crate::{IoContext, Result};

#[derive(Clone, Debug)]
pub struct Workdir {
    /// Holds `project` and `temp`, and whatever else a back end keeps for this copy. The homes of one
    /// run have paths of one length.
    pub home: PathBuf,
    pub project: PathBuf,
    pub temp: PathBuf,
    /// The user's project. Nothing may write to it.
    pub origin: PathBuf,
    /// Decides what becomes of a trial's writes outside `home`.
    pub sandbox: Arc<Sandbox>,
}

impl Workdir {
    /// Replaces a file of the copy.
    ///
    /// Tools that compare lengths and whole seconds, as Python does for its bytecode, must notice
    /// every change. So each write gets a later second than the one before.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.write_dated(path, contents.as_ref(), |before| {
            static LAST: Mutex<SystemTime> = Mutex::new(SystemTime::UNIX_EPOCH);
            let mut last = LAST.lock().unwrap();
            *last = SystemTime::now().max(before.max(*last) + Duration::from_secs(1));
            *last
        })
    }

    /// `date` gives the file's new time, from its old one. Removing it first copes with a read-only file.
    pub fn write_dated(&self, path: &str, contents: &[u8], date: fn(SystemTime) -> SystemTime) -> Result<()> {
        let file = self.project.join(path);
        let replace = || {
            let before = file.metadata()?;
            std::fs::remove_file(&file)?;
            std::fs::write(&file, contents)?;
            std::fs::File::open(&file)?.set_modified(date(before.modified()?))?;
            std::fs::set_permissions(&file, before.permissions())
        };
        replace().cannot("write", &file)
    }

    /// `invocation` as a trial: in this copy's sandbox, and with its temporary folder.
    pub fn confine(&self, mut invocation: Invocation) -> Invocation {
        invocation.sandbox = Some(Arc::clone(&self.sandbox));
        invocation.envs([("TMPDIR".to_owned(), self.temp.to_string_lossy().into_owned())])
    }
}
