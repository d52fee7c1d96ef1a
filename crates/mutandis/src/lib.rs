//! What the executables share.

pub mod status;

use std::path::PathBuf;

use mutandis_core::{Error, Result};

pub fn cache() -> Result<PathBuf> {
    let chosen = std::env::var_os("MUTANDIS_CACHE").and_then(|folder| std::path::absolute(folder).ok());
    chosen.or_else(|| Some(dirs::cache_dir()?.join("mutandis"))).ok_or_else(|| {
        Error::input("there is no cache directory").help("set MUTANDIS_CACHE to a folder outside the project")
    })
}
