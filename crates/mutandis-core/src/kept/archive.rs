//! The file that holds a kept build. It is a zip archive, whose checksums show any damage.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::DirEntry;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::shelf;
use crate::process::check_interrupt;
use crate::sandbox::remove_tree;
use crate::secrets;

/// The archive's first entry has the manifest, and each item with its path. The contents of the files follow in that order.
pub struct Archive {
    zip: ZipArchive<BufReader<File>>,
    items: Vec<(PathBuf, Item)>,
}

/// A zip archive's own times are too coarse for a build.
#[derive(Serialize, Deserialize)]
enum Item {
    Folder,
    Link(PathBuf),
    File { mode: u32, time: SystemTime },
}

impl Archive {
    /// `entries` are under `top`, each after its folder. It fails if they are too large, or if anything holds a secret.
    pub fn write(file: &Path, manifest: &impl Serialize, top: &Path, entries: &[DirEntry]) -> io::Result<()> {
        let (mut items, mut bytes) = (Vec::new(), 0);
        for entry in entries {
            let (path, metadata) = (entry.path(), entry.metadata()?);
            let item = match () {
                () if metadata.is_dir() => Item::Folder,
                () if metadata.is_symlink() => Item::Link(path.read_link()?),
                () if metadata.is_file() => Item::File { mode: metadata.mode(), time: metadata.modified()? },
                () => continue,
            };
            items.push((path.strip_prefix(top).map_err(io::Error::other)?, item));
            bytes += metadata.len();
        }
        if bytes > shelf::LARGEST_BUILD {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let files = items.iter().filter(|(_, item)| matches!(item, Item::File { .. }));
        let first = serde_json::to_vec(&(manifest, &items)).map_err(io::Error::from);
        let mut zip = ZipWriter::new(BufWriter::new(File::create(file)?));
        for (number, contents) in
            [first].into_iter().chain(files.map(|(path, _)| fs::read(top.join(path)))).enumerate()
        {
            let contents = contents?;
            if secrets::are_in(&contents) || check_interrupt().is_err() {
                return Err(io::ErrorKind::InvalidData.into());
            }
            zip.start_file(number.to_string(), SimpleFileOptions::default())?;
            zip.write_all(&contents)?;
        }
        zip.finish()?.flush()
    }

    pub fn open<Manifest: DeserializeOwned>(file: &Path) -> io::Result<(Self, Manifest)> {
        let mut zip = ZipArchive::new(BufReader::new(File::open(file)?))?;
        let (manifest, items) = serde_json::from_str(&io::read_to_string(zip.by_name("0")?)?)?;
        Ok((Self { zip, items }, manifest))
    }

    pub fn unpack(&mut self, top: &Path) -> io::Result<()> {
        let mut number = 0;
        for (path, item) in &self.items {
            let path = top.join(path);
            // Nothing is written through a link that is in the way.
            let _ = remove_tree(&path);
            fs::create_dir_all(path.parent().unwrap_or(top))?;
            match item {
                Item::Folder => fs::create_dir(path)?,
                Item::Link(target) => std::os::unix::fs::symlink(target, path)?,
                Item::File { mode, time } => {
                    number += 1;
                    let mut file = BufWriter::with_capacity(1 << 18, File::create_new(path)?);
                    io::copy(&mut self.zip.by_name(&number.to_string())?, &mut file)?;
                    let file = file.into_inner()?;
                    file.set_permissions(PermissionsExt::from_mode(*mode))?;
                    file.set_modified(*time)?;
                }
            }
        }
        Ok(())
    }
}
