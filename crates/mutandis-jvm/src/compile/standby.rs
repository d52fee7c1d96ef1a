//! A Kotlin compiler that is started before any run needs it. Loading one takes far longer than compiling a test.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread::JoinHandle;

use mutandis_core::{IoContext, Result};
use tempfile::TempDir;

use super::kotlinc;
use super::server::Server;
use crate::agent;
use crate::build::unit::Unit;
use crate::language::Language;

static STARTING: Mutex<Option<JoinHandle<Result<Server>>>> = Mutex::new(None);

/// The compiler's working folder, which lasts as long as this does.
pub struct Standby {
    _folder: TempDir,
}

impl Standby {
    /// Starts the compiler of the first of `units` that is in Kotlin, if there is one.
    pub(crate) fn start(units: Vec<Unit>, cache: PathBuf) -> Option<Self> {
        let unit = units.into_iter().find(|unit| unit.language == Language::Kotlin)?;
        let folder = tempfile::tempdir().ok()?;
        let path = folder.path().to_owned();
        *STARTING.lock().unwrap() = Some(std::thread::spawn(move || warmed_up(&unit, &cache, &path)));
        Some(Self { _folder: folder })
    }
}

fn warmed_up(unit: &Unit, cache: &Path, folder: &Path) -> Result<Server> {
    let mut server = Server::start(unit.language, &unit.java_home, &unit.compiler, cache, folder)?;
    let source = folder.join("Pin.kt");
    std::fs::write(&source, agent::PIN).cannot("write", &source)?;
    server.compile(&kotlinc::helper(unit, &source, &folder.join("classes"))).map(|_| server)
}

/// The compiler, once it is ready, if it is the one that `unit` needs.
pub fn take(unit: &Unit) -> Option<Server> {
    let starting = STARTING.lock().unwrap().take_if(|_| unit.language == Language::Kotlin)?;
    starting.join().ok()?.ok().filter(|server| server.serves(unit))
}
