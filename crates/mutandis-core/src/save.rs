//! Writing a file so that the last one stays whole until the new one is complete.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use mutandis_core::{IoContext, Result};

/// It keeps the permissions of the file that it replaces.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let save = || {
        let draft = tempfile::Builder::new()
            .make_in(path.parent().unwrap_or(path), |draft| File::create_new(draft))?;
        let mut to = BufWriter::new(draft.as_file());
        write(&mut to).and_then(|()| to.flush())?;
        drop(to);
        path.metadata()
            .into_iter()
            .try_for_each(|before| draft.as_file().set_permissions(before.permissions()))?;
        draft.as_file().sync_all()?;
        std::io::Result::Ok(draft.persist(path)?)
    };
    save().map(drop).cannot("write", path)
}
