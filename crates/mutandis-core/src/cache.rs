//! Folders that outlive a run, such as an agent that is compiled on first use.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{IoContext, Result};

/// The folder for `recipe`, which `make` fills if no run has yet. No run sees it half made.
pub fn made_once(cache: &Path, recipe: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let agents = cache.join("agents");
    let folder = agents.join(&blake3::hash(recipe.as_bytes()).to_hex()[..20]);
    if !folder.is_dir() {
        fs::create_dir_all(&agents).cannot("create", &agents)?;
        let draft = tempfile::tempdir_in(&agents).cannot("create a folder in", &agents)?;
        make(draft.path())?;
        // Another run may have won the race, with the same result.
        fs::rename(draft.path(), &folder)
            .or_else(|cause| folder.is_dir().then_some(()).ok_or(cause))
            .cannot("create", &folder)?;
    }
    Ok(folder)
}
