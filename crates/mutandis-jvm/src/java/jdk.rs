//! Choosing the JDK that reads the sources. Only the newest is sure to know all of their syntax.

use std::path::{Path, PathBuf};

use mutandis_core::{Error, Result};

const OLDEST: u32 = 17;
/// Folders of JDKs, from the root or from the home directory.
const SHELVES: &[&str] = &[
    "/usr/lib/jvm",
    "/opt/hostedtoolcache/Java_Temurin-Hotspot_jdk",
    "/Library/Java/JavaVirtualMachines",
    "Library/Java/JavaVirtualMachines",
    ".asdf/installs/java",
    ".gradle/jdks",
    ".jdks",
    ".sdkman/candidates/java",
];

pub fn newest() -> Result<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let shelved = SHELVES
        .iter()
        .flat_map(|shelf| walkdir::WalkDir::new(home.join(shelf)).max_depth(3).sort_by_file_name())
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let on_path = which::which("javac")
        .ok()
        .and_then(|javac| Some(javac.canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    // Of equals the last wins, so the user's own choices come last.
    let homes = shelved.chain(on_path).chain(std::env::var_os("JAVA_HOME").map(PathBuf::from));
    let versions =
        homes.filter_map(|home| Some((version(&home).filter(|&version| version >= OLDEST)?, home)));
    versions.max_by_key(|(version, _)| *version).map(|(_, home)| home).ok_or_else(|| {
        Error::input(format!("reading Java takes a JDK of version {OLDEST} or later, and there is none"))
            .help("install one, and put it on PATH or point JAVA_HOME at it")
    })
}

fn version(home: &Path) -> Option<u32> {
    let release =
        std::fs::read_to_string(home.join("release")).ok().filter(|_| home.join("bin/javac").is_file())?;
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
