//! Undoing what trials wrote to a view, while its processes keep running.
//!
//! A layer's upper folder holds just the entries that were written, so it shows cheaply what to undo. The kernel does
//! not allow changes to that folder while it is mounted, so each entry is put back through the view itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use crate::sandbox::{ToolFiles, copy_file, remove_tree};

/// In a layer's folder: what was written, and a link to the folder that the layer covers.
pub const UPPER: &str = "upper";
pub const REAL: &str = "real";

/// How much one undo may copy. Past that, a new view and new processes are cheaper.
pub struct Allowance {
    entries: u64,
    bytes: u64,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { entries: 2000, bytes: 256 << 20 }
    }
}

impl Allowance {
    fn spend(&mut self, bytes: u64) -> io::Result<()> {
        let left = self.entries.checked_sub(1).zip(self.bytes.checked_sub(bytes));
        (self.entries, self.bytes) = left.ok_or(ErrorKind::QuotaExceeded)?;
        Ok(())
    }
}

/// It changes whenever the entry does. A folder's entries have stamps of their own.
#[derive(PartialEq, Eq)]
enum Stamp {
    /// An opaque folder was made in the view, and hides all that the real one holds.
    Folder {
        mode: u32,
        is_opaque: bool,
    },
    Other {
        inode: u64,
        length: u64,
        times: [i64; 4],
    },
}

pub struct Layer {
    real: PathBuf,
    upper: PathBuf,
    /// The entries of `upper` that show nothing but what is real, by their paths from there.
    settled: BTreeMap<PathBuf, Stamp>,
}

impl Layer {
    pub fn all_in(folder: &Path) -> io::Result<Vec<Self>> {
        let layers =
            (0..).map(|number: usize| folder.join(number.to_string())).take_while(|layer| layer.exists());
        let open = |layer: PathBuf| {
            let mut layer = Self {
                real: layer.join(REAL).read_link()?,
                upper: layer.join(UPPER),
                settled: BTreeMap::new(),
            };
            layer.settled = layer.survey("".as_ref(), &ToolFiles::default());
            Ok(layer)
        };
        layers.map(open).collect()
    }

    /// `root` leads to the view's `/`.
    pub fn undo(&mut self, root: &Path, tool_files: &ToolFiles, allowance: &mut Allowance) -> io::Result<()> {
        let mut now = self.survey("".as_ref(), tool_files);
        if now == self.settled {
            return Ok(());
        }
        let folders: BTreeSet<PathBuf> =
            self.changed(&now).iter().filter_map(|path| path.parent()).map(Path::to_owned).collect();
        let beside = folders.iter().flat_map(|folder| self.entries(folder));
        for scratch in beside.filter(|path| tool_files.is_scratch(&self.real.join(path))) {
            now.extend(self.survey(&scratch, &ToolFiles::default()));
        }
        // A folder comes before its entries, so no path below leads through a link that a trial has made.
        for path in self.changed(&now) {
            let real = self.real.join(path);
            let seen = root.join(real.strip_prefix("/").unwrap_or(&real));
            let is_merged = matches!(now.get(path), Some(Stamp::Folder { is_opaque: false, .. }));
            if !seen.ancestors().skip(1).take_while(|folder| *folder != root).any(Path::is_symlink) {
                put_back(&real, &seen, is_merged, allowance)?;
            }
        }
        self.settled = self.survey("".as_ref(), tool_files);
        Ok(())
    }

    pub fn written(&self, tool_files: &ToolFiles) -> Vec<PathBuf> {
        let now = self.survey("".as_ref(), tool_files);
        // The kernel makes a folder here whenever anything below it is written, and that may be only scratch.
        let is_only_passed = |path: &&PathBuf| {
            matches!(now.get(*path), Some(Stamp::Folder { is_opaque: false, .. }))
                && self.real.join(path).is_dir()
        };
        self.changed(&now)
            .into_iter()
            .filter(|path| !is_only_passed(path))
            .map(|path| self.real.join(path))
            .collect()
    }

    fn changed<'s>(&'s self, now: &'s BTreeMap<PathBuf, Stamp>) -> BTreeSet<&'s PathBuf> {
        now.keys()
            .chain(self.settled.keys())
            .filter(|path| now.get(*path) != self.settled.get(*path))
            .collect()
    }

    fn entries(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.upper.join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .map(move |entry| folder.join(entry.file_name()))
    }

    /// The entries of `upper` at and under `top`, less the tools' scratch.
    fn survey(&self, top: &Path, tool_files: &ToolFiles) -> BTreeMap<PathBuf, Stamp> {
        let (mut stamps, mut pending) = (BTreeMap::new(), vec![top.to_owned()]);
        while let Some(path) = pending.pop() {
            let entry = self.upper.join(&path);
            let Ok(metadata) = entry.symlink_metadata() else { continue };
            if metadata.is_dir() {
                pending.extend(
                    self.entries(&path).filter(|inner| !tool_files.is_scratch(&self.real.join(inner))),
                );
            }
            stamps.insert(path, stamp(&entry, &metadata));
        }
        stamps
    }
}

fn stamp(path: &Path, metadata: &Metadata) -> Stamp {
    if metadata.is_dir() {
        let is_opaque = rustix::fs::lgetxattr(path, "user.overlay.opaque", &mut [0; 8]).is_ok();
        return Stamp::Folder { mode: metadata.mode(), is_opaque };
    }
    let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
    Stamp::Other { inode: metadata.ino(), length: metadata.len(), times }
}

/// Makes `seen`, which is in the view, like `real`. A folder that `is_merged` with the real one shows its entries already.
fn put_back(real: &Path, seen: &Path, is_merged: bool, allowance: &mut Allowance) -> io::Result<()> {
    let (wanted, found) = (real.symlink_metadata().ok(), seen.symlink_metadata().ok());
    let are_folders = [&wanted, &found].iter().all(|entry| entry.as_ref().is_some_and(Metadata::is_dir));
    if found.is_some() && !are_folders {
        remove_tree(seen)?;
    }
    let Some(wanted) = wanted else { return Ok(()) };
    allowance.spend(wanted.len())?;
    if wanted.is_symlink() {
        return symlink(real.read_link()?, seen);
    } else if wanted.is_file() {
        return copy_file(real, seen);
    } else if !wanted.is_dir() {
        return Err(ErrorKind::Unsupported.into());
    }
    if !are_folders {
        fs::create_dir(seen)?;
    }
    if found.is_none_or(|found| found.mode() != wanted.mode()) {
        fs::set_permissions(seen, wanted.permissions())?;
    }
    if are_folders && is_merged {
        return Ok(());
    }
    for entry in fs::read_dir(real)? {
        let name = entry?.file_name();
        if seen.join(&name).symlink_metadata().is_err() {
            put_back(&real.join(&name), &seen.join(&name), false, allowance)?;
        }
    }
    Ok(())
}
