//! Making every compiler that a build starts go through the wrapper.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mutandis_core::cache::made_once;
use mutandis_core::lines::Lines;
use mutandis_core::process::gist;
use mutandis_core::{Error, IoContext, Result, Selection};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

/// AddressSanitizer refuses to start unless the name of the first library holds that of its own. An option
/// could allow it too, but a test may set `ASAN_OPTIONS` itself, and Meson sets it only if it is not set.
const HOOK: &str = "mutandis-hook-before-libasan.so";
const OBSERVER: &str = "mutandis-observer.so";
const TWINS: &str = "mutandis-twins.so";
const FOR_TESTS: &str = "mutandis-tests.so";
const LIBRARIES: [(&str, &str); 4] = [
    (FOR_TESTS, include_str!("../../agent/pause.c")),
    (HOOK, include_str!("../../agent/hook.c")),
    (OBSERVER, include_str!("../../agent/observer.c")),
    (TWINS, include_str!("../../agent/twins.c")),
];
/// `agent/hook.c` starts the program that this names.
pub const WRAPPER: &str = "MUTANDIS_WRAPPER";
/// Names the folder that holds the settings, and takes the records.
pub const FOLDER: &str = "MUTANDIS_WRAPPER_FOLDER";
pub const SETTINGS: &str = "settings";

#[derive(Serialize, Deserialize)]
pub enum Settings {
    /// Only switch warnings off, and note any failure.
    Plain,
    Read(Reading),
}

#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub root: PathBuf,
    pub libclang: PathBuf,
    pub selection: Selection,
    pub purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
pub enum Purpose {
    /// Find the mutants of `files`, which each have the name of their encoding. With a switch, also weave
    /// them for the fast engine, or those in focus. `twins` is the library for the compilers.
    Run { files: BTreeMap<String, String>, focus: Option<Lines>, switch: Option<PathBuf>, twins: PathBuf },
    /// Weave for `mut-run`.
    Standalone,
}

pub struct Hook {
    /// It holds the libraries.
    folder: PathBuf,
    _link_folder: Option<TempDir>,
}

impl Hook {
    pub fn prepare(cache: &Path) -> Result<Self> {
        if !cfg!(all(target_os = "linux", target_pointer_width = "64")) {
            return Err(Error::input("C and C++ are supported on 64-bit Linux only"));
        }
        let recipe = LIBRARIES.map(|(name, source)| [name, source].concat()).concat();
        let folder = made_once(cache, &recipe, |folder| {
            LIBRARIES.iter().try_for_each(|library| compile(folder, library))
        })?;
        if !folder.to_string_lossy().contains([' ', ':']) {
            return Ok(Self { folder, _link_folder: None });
        }
        // LD_PRELOAD has no way to escape those.
        let outer = tempfile::tempdir_in("/tmp").cannot("create a folder in", "/tmp".as_ref())?;
        let link = outer.path().join("libraries");
        std::os::unix::fs::symlink(folder, &link).cannot("create", &link)?;
        Ok(Self { folder: link, _link_folder: Some(outer) })
    }

    pub fn observer(&self) -> PathBuf {
        self.folder.join(OBSERVER)
    }

    pub fn for_tests(&self) -> PathBuf {
        self.folder.join(FOR_TESTS)
    }

    pub fn twins(&self) -> PathBuf {
        self.folder.join(TWINS)
    }

    /// The variables for a build whose wrapper uses `folder`.
    pub fn environment(&self, folder: &Path, settings: &Settings) -> Result<Vec<(String, String)>> {
        let file = folder.join(SETTINGS);
        let text = serde_json::to_vec(settings).cannot("write", &file)?;
        fs::create_dir_all(folder).and_then(|()| fs::write(&file, text)).cannot("write", &file)?;
        let wrapper = std::env::current_exe().cannot("find", "its own executable".as_ref())?;
        Ok(vec![
            preloading(&self.folder.join(HOOK)),
            (WRAPPER.into(), wrapper.to_string_lossy().into_owned()),
            (FOLDER.into(), folder.to_string_lossy().into_owned()),
            ("CCACHE_DISABLE".into(), "1".into()),
        ])
    }
}

/// The variable that preloads `library` after those of this process. It always has a colon before it.
pub fn preloading(library: &Path) -> (String, String) {
    (
        "LD_PRELOAD".into(),
        format!("{}:{}", std::env::var("LD_PRELOAD").unwrap_or_default(), library.display()),
    )
}

/// A build's variables, with `library` preloaded after the others.
pub fn also_preloading(mut environment: Vec<(String, String)>, library: &Path) -> Vec<(String, String)> {
    let lists = environment.iter_mut().filter(|(name, _)| name == "LD_PRELOAD");
    lists.for_each(|(_, list)| *list += &format!(":{}", library.display()));
    environment
}

fn compile(folder: &Path, &(library, source): &(&str, &str)) -> Result<()> {
    let compiler = ["cc", "gcc", "clang"].into_iter().find_map(|name| which::which(name).ok());
    let compiler = compiler
        .ok_or_else(|| Error::input("there is no C compiler on PATH").help("install gcc or clang"))?;
    let file = Path::new(library).with_extension("c");
    fs::write(folder.join(&file), source).cannot("write to", folder)?;
    let mut command = Command::new(&compiler);
    let output = command
        .args(["-shared", "-fPIC", "-O1", "-std=gnu99", "-o", library])
        .arg(file)
        .arg("-ldl")
        .current_dir(folder)
        .env_remove(WRAPPER)
        .output()
        .cannot("start", &compiler)?;
    let failure = || {
        Error::input(format!(
            "{} does not work: {}",
            compiler.display(),
            gist(&String::from_utf8_lossy(&output.stderr))
        ))
    };
    output.status.success().then_some(()).ok_or_else(failure)
}
