//! Learning from the kernel which files of a copy a trial has touched, so that none need be looked at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub struct Watch {
    kernel: inotify::Inotify,
    folders: std::collections::HashMap<inotify::WatchDescriptor, PathBuf>,
}

#[cfg(target_os = "linux")]
impl Watch {
    /// `folders` are relative to `root`. There is none if the kernel's limits leave no room.
    pub fn of<'f>(root: &Path, folders: impl Iterator<Item = &'f PathBuf>) -> Option<Self> {
        use inotify::WatchMask as Mask;
        // A write through a mapping shows only as the close of its file.
        let changes =
            Mask::MODIFY | Mask::CLOSE_WRITE | Mask::ATTRIB | Mask::CREATE | Mask::DELETE | Mask::MOVE;
        let kernel = inotify::Inotify::init().ok()?;
        let add = |folder: &PathBuf| {
            Some((kernel.watches().add(root.join(folder), changes | Mask::MOVE_SELF).ok()?, folder.clone()))
        };
        Some(Self { folders: folders.map(add).collect::<Option<_>>()?, kernel })
    }

    /// The paths since the last call. Absent once events are lost, or a folder is no longer the one that is watched.
    pub fn touched(&mut self) -> Option<BTreeSet<PathBuf>> {
        use inotify::EventMask as Mask;
        let (mut buffer, mut touched) = ([0; 16 << 10], BTreeSet::new());
        loop {
            let events = match self.kernel.read_events(&mut buffer) {
                Err(cause) if cause.kind() == std::io::ErrorKind::WouldBlock => return Some(touched),
                events => events.ok()?,
            };
            for event in events {
                let is_lost = event.mask.intersects(Mask::Q_OVERFLOW | Mask::IGNORED | Mask::MOVE_SELF);
                let folder = self.folders.get(&event.wd).filter(|_| !is_lost)?;
                touched.extend(event.name.map(|name| folder.join(name)));
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub struct Watch;

#[cfg(not(target_os = "linux"))]
impl Watch {
    pub fn of<'f>(_: &Path, _: impl Iterator<Item = &'f PathBuf>) -> Option<Self> {
        None
    }

    pub fn touched(&mut self) -> Option<BTreeSet<PathBuf>> {
        None
    }
}
