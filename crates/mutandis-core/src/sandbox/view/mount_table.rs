//! What the kernel says is mounted, and which sockets are in the file system.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Writable,
    ReadOnly,
    /// Looking inside would make the kernel mount something, perhaps from another machine.
    Automatic,
}

pub struct MountTable(BTreeMap<PathBuf, Kind>);

impl MountTable {
    /// `text` is in the format of `/proc/self/mountinfo`, where a later line covers an earlier one for the same path.
    pub fn parse(text: &[u8]) -> Self {
        let mount = |line: &[u8]| {
            let fields: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
            let file_system = fields.iter().skip_while(|field| **field != b"-").nth(1)?;
            let kind = match *file_system {
                b"autofs" => Kind::Automatic,
                _ if fields.get(5)?.starts_with(b"ro") => Kind::ReadOnly,
                _ => Kind::Writable,
            };
            Some((unescape(fields.get(4)?), kind))
        };
        Self(text.split(|&byte| byte == b'\n').filter_map(mount).collect())
    }

    pub fn kind_at(&self, path: &Path) -> Option<Kind> {
        self.0.get(path).copied()
    }

    /// The mount points below `folder` that have no other between them and it.
    pub fn just_below(&self, folder: &Path) -> Vec<PathBuf> {
        let after = self.0.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        let mut points: Vec<PathBuf> =
            after.map(|(point, _)| point.clone()).take_while(|point| point.starts_with(folder)).collect();
        points.dedup_by(|later, earlier| later.starts_with(earlier));
        points
    }
}

/// The kernel writes a space, a tab, a line break and a backslash as a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |byte: u8, digit| byte << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

/// The Unix sockets that servers listen on, such as a database's. One that is seen through an overlay leads nowhere.
pub fn sockets() -> Vec<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let path = |line: &[u8]| {
        let path = OsString::from_vec(line[line.windows(2).position(|pair| pair == b" /")? + 1..].to_vec());
        Path::new(&path).canonicalize().ok()
    };
    let mut paths: Vec<PathBuf> = table.split(|&byte| byte == b'\n').filter_map(path).collect();
    paths.sort();
    paths.dedup();
    paths.retain(|path| path.metadata().is_ok_and(|metadata| metadata.file_type().is_socket()));
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_nearest_mounts_are_just_below_a_folder() {
        let table = MountTable::parse(
            b"1 0 8:1 / / rw - ext4 /dev/a rw\n\
              2 1 8:2 / /media/my\\040disk rw shared:1 - vfat /dev/b rw\n\
              3 2 8:3 / /media/my\\040disk/inner rw - tmpfs none rw\n\
              4 1 8:4 / /media/my ro,nodev - squashfs /dev/c ro\n\
              5 1 8:5 / /media2 rw - autofs map rw\n",
        );
        assert_eq!(table.just_below("/media".as_ref()), ["/media/my", "/media/my disk"].map(PathBuf::from));
        assert_eq!(
            ["/", "/media/my", "/media2", "/media"].map(|path| table.kind_at(path.as_ref())),
            [Some(Kind::Writable), Some(Kind::ReadOnly), Some(Kind::Automatic), None]
        );
    }
}
