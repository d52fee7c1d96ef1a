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

const SOURCE: &str = include_str!("../../agent/hook.c");
const LIBRARY: &str = "mutandis-hook.so";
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
    /// them for the fast engine, or those in focus.
    Run { files: BTreeMap<String, String>, focus: Option<Lines>, switch: Option<PathBuf> },
    /// Weave for `mut-run`.
    Standalone,
}

pub struct Hook {
    library: PathBuf,
    _link_folder: Option<TempDir>,
}

impl Hook {
    pub fn prepare(cache: &Path) -> Result<Self> {
        if !cfg!(all(target_os = "linux", target_pointer_width = "64")) {
            return Err(Error::input("C and C++ are supported on 64-bit Linux only"));
        }
        let library = made_once(cache, SOURCE, compile)?.join(LIBRARY);
        if !library.to_string_lossy().contains([' ', ':']) {
            return Ok(Self { library, _link_folder: None });
        }
        // LD_PRELOAD has no way to escape those.
        let folder = tempfile::tempdir_in("/tmp").cannot("create a folder in", "/tmp".as_ref())?;
        let link = folder.path().join(LIBRARY);
        std::os::unix::fs::symlink(library, &link).cannot("create", &link)?;
        Ok(Self { library: link, _link_folder: Some(folder) })
    }

    /// The variables for a build whose wrapper uses `folder`.
    pub fn environment(&self, folder: &Path, settings: &Settings) -> Result<Vec<(String, String)>> {
        let file = folder.join(SETTINGS);
        let text = serde_json::to_vec(settings).cannot("write", &file)?;
        fs::create_dir_all(folder).and_then(|()| fs::write(&file, text)).cannot("write", &file)?;
        let wrapper = std::env::current_exe().cannot("find", "its own executable".as_ref())?;
        let added = |name: &str, value: &str| {
            let before = std::env::var(name).map(|own| own + ":").unwrap_or_default();
            (name.to_owned(), before + value)
        };
        Ok(vec![
            added("LD_PRELOAD", &self.library.to_string_lossy()),
            added("ASAN_OPTIONS", "verify_asan_link_order=0"),
            (WRAPPER.into(), wrapper.to_string_lossy().into_owned()),
            (FOLDER.into(), folder.to_string_lossy().into_owned()),
            ("CCACHE_DISABLE".into(), "1".into()),
        ])
    }
}

fn compile(folder: &Path) -> Result<()> {
    let compiler = ["cc", "gcc", "clang"].into_iter().find_map(|name| which::which(name).ok());
    let compiler = compiler
        .ok_or_else(|| Error::input("there is no C compiler on PATH").help("install gcc or clang"))?;
    fs::write(folder.join("hook.c"), SOURCE).cannot("write to", folder)?;
    let mut command = Command::new(&compiler);
    let arguments = ["-shared", "-fPIC", "-O1", "-o", LIBRARY, "hook.c"];
    let output = command
        .args(arguments)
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
