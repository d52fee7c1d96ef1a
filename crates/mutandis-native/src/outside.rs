//! What a build takes from outside its project: tools, headers and libraries.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use mutandis_core::backend::Toolchain;
use mutandis_core::{IoContext, Result};

use crate::wrapper::command::CommandLine;
use crate::wrapper::hook::Reading;

/// In the wrapper's folder: paths, each with a zero byte after it.
pub const FILE: &str = "outside";
const TOOLS: &[&str] =
    &["cc", "c++", "gcc", "g++", "clang", "clang++", "ld", "make", "cmake", "meson", "ninja"];

pub fn toolchain() -> Toolchain {
    // The loader's list changes when a library is added, which a build's checks may then find.
    let libraries = fs::read("/etc/ld.so.cache").unwrap_or_default();
    Toolchain {
        description: blake3::hash(&libraries).to_string(),
        paths: TOOLS.iter().flat_map(which::which).collect(),
    }
}

/// The compiler, and any file that it may link.
pub fn of_command(program: &OsStr, line: &CommandLine) -> Vec<PathBuf> {
    let triple = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let usual = ["/usr/local/lib", "/usr/local/lib64", &triple, "/usr/lib64", "/usr/lib"].map(PathBuf::from);
    let chosen = ["LIBRARY_PATH", "LD_LIBRARY_PATH"].iter().flat_map(std::env::var_os).collect::<Vec<_>>();
    let folders: Vec<_> =
        line.values("-L").chain(chosen.iter().flat_map(std::env::split_paths)).chain(usual).collect();
    let names =
        line.values("-l").flat_map(|name| ["so", "a"].map(|end| format!("lib{}.{end}", name.display())));
    let libraries = names.flat_map(|name| folders.iter().map(move |folder| folder.join(&name)));
    let files = line.values("/").map(|rest| Path::new("/").join(rest));
    which::which(program).into_iter().chain(files).chain(libraries).collect()
}

pub fn note(folder: &Path, reading: &Reading, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    // A copy is two folders below its home, which holds its temporary files too.
    let home = reading.root.ancestors().nth(2).unwrap_or(&reading.root);
    let outside = paths
        .into_iter()
        .flat_map(std::path::absolute)
        .filter(|path| !path.starts_with(home) && path.is_file());
    let bytes: Vec<u8> = outside.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
    let file = folder.join(FILE);
    File::options()
        .append(true)
        .create(true)
        .open(&file)
        .and_then(|mut open| open.write_all(&bytes))
        .cannot("write", &file)
}

pub fn noted(folder: &Path) -> Vec<PathBuf> {
    let bytes = fs::read(folder.join(FILE)).unwrap_or_default();
    let paths: BTreeSet<&[u8]> = bytes.split(|&byte| byte == 0).filter(|path| !path.is_empty()).collect();
    paths.into_iter().map(|path| OsStr::from_bytes(path).into()).collect()
}
