//! The system calls that can change a file, and which file a stopped call means.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::c_long;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Create,
    CreateOrEdit,
    Edit,
    Remove,
    /// The old name of something that is renamed.
    MoveAway,
    /// The new name.
    Replace,
    /// The mode, the owner, the times or an extended attribute.
    Attributes,
}

pub struct Write {
    /// It is absolute, and leads through no link.
    pub path: PathBuf,
    pub change: Change,
}

/// Which of a call's arguments, by their numbers, name the file.
#[derive(Clone, Copy)]
pub enum Name {
    Path(usize),
    /// A folder's descriptor, and then a path from that folder.
    At(usize),
    Descriptor,
    /// A socket's address.
    Address,
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// The change is to a link itself, if the name is one.
    OnEntry(Name, Change),
    /// The change is to what a link leads to.
    OnTarget(Name, Change),
    /// The same, unless the argument with this number holds `AT_SYMLINK_NOFOLLOW`.
    ByFlags(Name, usize),
    /// The argument with this number holds the flags of `open`.
    Open(Name, usize),
    /// `openat2`, whose third argument points to those flags.
    OpenHow,
    Rename(Name, Name),
    /// A second name for a file, through which the file could then be changed unseen.
    Link(Name, Name),
}

/// The flags of `open` that can change a file.
pub const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// It has the same number on every architecture.
const SYS_FCHMODAT2: c_long = 452;
const LONGEST_PATH: usize = 4096;
const MOST_LINKS: usize = 40;

pub fn all() -> impl Iterator<Item = (c_long, Effect)> {
    use Change::*;
    use Effect::*;
    use Name::*;
    let everywhere = [
        (libc::SYS_openat, Open(At(0), 2)),
        (libc::SYS_openat2, OpenHow),
        (libc::SYS_truncate, OnTarget(Path(0), Edit)),
        (libc::SYS_mkdirat, OnEntry(At(0), Create)),
        (libc::SYS_mknodat, OnEntry(At(0), Create)),
        (libc::SYS_symlinkat, OnEntry(At(1), Create)),
        (libc::SYS_linkat, Link(At(0), At(2))),
        (libc::SYS_bind, OnEntry(Address, Create)),
        (libc::SYS_unlinkat, OnEntry(At(0), Remove)),
        (libc::SYS_renameat2, Rename(At(0), At(2))),
        (libc::SYS_fchmod, OnTarget(Descriptor, Attributes)),
        (libc::SYS_fchmodat, OnTarget(At(0), Attributes)),
        (SYS_FCHMODAT2, ByFlags(At(0), 3)),
        (libc::SYS_fchown, OnTarget(Descriptor, Attributes)),
        (libc::SYS_fchownat, ByFlags(At(0), 4)),
        (libc::SYS_utimensat, ByFlags(At(0), 3)),
        (libc::SYS_setxattr, OnTarget(Path(0), Attributes)),
        (libc::SYS_lsetxattr, OnEntry(Path(0), Attributes)),
        (libc::SYS_fsetxattr, OnTarget(Descriptor, Attributes)),
        (libc::SYS_removexattr, OnTarget(Path(0), Attributes)),
        (libc::SYS_lremovexattr, OnEntry(Path(0), Attributes)),
        (libc::SYS_fremovexattr, OnTarget(Descriptor, Attributes)),
    ];
    #[cfg(target_arch = "x86_64")]
    let older = [
        (libc::SYS_open, Open(Path(0), 1)),
        (libc::SYS_creat, OnTarget(Path(0), CreateOrEdit)),
        (libc::SYS_mkdir, OnEntry(Path(0), Create)),
        (libc::SYS_mknod, OnEntry(Path(0), Create)),
        (libc::SYS_symlink, OnEntry(Path(1), Create)),
        (libc::SYS_link, Link(Path(0), Path(1))),
        (libc::SYS_unlink, OnEntry(Path(0), Remove)),
        (libc::SYS_rmdir, OnEntry(Path(0), Remove)),
        (libc::SYS_rename, Rename(Path(0), Path(1))),
        (libc::SYS_renameat, Rename(At(0), At(2))),
        (libc::SYS_chmod, OnTarget(Path(0), Attributes)),
        (libc::SYS_chown, OnTarget(Path(0), Attributes)),
        (libc::SYS_lchown, OnEntry(Path(0), Attributes)),
        (libc::SYS_utime, OnTarget(Path(0), Attributes)),
        (libc::SYS_utimes, OnTarget(Path(0), Attributes)),
        (libc::SYS_futimesat, OnTarget(At(0), Attributes)),
    ];
    // This is `renameat` on 64-bit Arm, for which `libc` has no name.
    #[cfg(not(target_arch = "x86_64"))]
    let older = [(38, Rename(At(0), At(2)))];
    everywhere.into_iter().chain(older)
}

/// Devices and the kernel's settings are none of the user's files. `/dev/stdout` and `/proc/self` would also lead to
/// our own process, and not to the one that named them.
pub fn is_the_kernels(path: &Path) -> bool {
    ["/proc", "/sys", "/dev"].iter().any(|folder| path.starts_with(folder)) && !path.starts_with("/dev/shm")
}

/// A system call that the filter has stopped.
pub struct Call {
    pub thread: u32,
    /// It is of another architecture, as those of a 32-bit program are.
    pub is_foreign: bool,
    pub number: c_long,
    pub arguments: [u64; 6],
}

impl Call {
    /// A name that leads nowhere gives no write, since the call will fail by itself.
    pub fn writes(&self) -> Vec<Write> {
        let write = |name, change, follows| Some(Write { path: resolve(self.path(name)?, follows)?, change });
        let open = |name, flags: i32| {
            let change = match (flags & libc::O_CREAT != 0, flags & libc::O_EXCL != 0) {
                (true, true) => Change::Create,
                (true, false) => Change::CreateOrEdit,
                (false, _) => Change::Edit,
            };
            let follows = flags & libc::O_NOFOLLOW == 0 && change != Change::Create;
            (flags & WRITING != 0).then(|| write(name, change, follows)).flatten()
        };
        let Some(effect) = self.effect() else { return Vec::new() };
        Vec::from_iter(match effect {
            Effect::OnEntry(name, change) => write(name, change, false),
            Effect::OnTarget(name, change) => write(name, change, true),
            Effect::ByFlags(name, at) => {
                write(name, Change::Attributes, self.arguments[at] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0)
            }
            Effect::Open(name, at) => open(name, self.arguments[at] as i32),
            Effect::OpenHow => {
                let flags = self.memory(self.arguments[2], 8).and_then(|bytes| bytes.try_into().ok());
                flags.and_then(|flags| open(Name::At(0), u64::from_ne_bytes(flags) as i32))
            }
            Effect::Link(old, new) => {
                return write(old, Change::Attributes, true)
                    .into_iter()
                    .chain(write(new, Change::Create, false))
                    .collect();
            }
            Effect::Rename(old, new) => {
                let both = write(old, Change::MoveAway, false).zip(write(new, Change::Replace, false));
                return both.map_or(Vec::new(), |(old, new)| vec![old, new]);
            }
        })
    }

    /// The old and the new name, as the thread gave them, if the call is a rename.
    pub fn renamed(&self) -> Option<[PathBuf; 2]> {
        let Effect::Rename(old, new) = self.effect()? else { return None };
        Some([self.path(old)?, self.path(new)?])
    }

    /// The file that a call's address names, as the thread sees it.
    pub fn socket_path(&self) -> Option<PathBuf> {
        let path = self.path(Name::Address)?;
        Some(Path::new(&format!("/proc/{}/root", self.thread)).join(path.strip_prefix("/").ok()?))
    }

    fn effect(&self) -> Option<Effect> {
        all().find(|(number, _)| *number == self.number).map(|(_, effect)| effect)
    }

    /// Gives fewer bytes where the thread's memory ends.
    fn memory(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let read =
            File::open(format!("/proc/{}/mem", self.thread)).ok()?.read_at(&mut bytes, address).ok()?;
        bytes.truncate(read);
        Some(bytes)
    }

    fn path(&self, name: Name) -> Option<PathBuf> {
        let text = |at: usize| match self.arguments[at] {
            0 => Some(Vec::new()),
            address => self.memory(address, LONGEST_PATH),
        };
        let (folder, bytes) = match name {
            Name::Path(at) => (libc::AT_FDCWD, text(at)?),
            Name::At(at) => (self.arguments[at] as i32, text(at + 1)?),
            Name::Descriptor => (self.arguments[0] as i32, Vec::new()),
            Name::Address => {
                let address =
                    self.memory(self.arguments[1], (self.arguments[2] as usize).min(LONGEST_PATH))?;
                let path = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes())?;
                (
                    libc::AT_FDCWD,
                    Some(path).filter(|path| path.first().is_some_and(|&first| first != 0))?.to_vec(),
                )
            }
        };
        let path = Path::new(OsStr::from_bytes(bytes.split(|&byte| byte == 0).next()?));
        let link = |name: &Path| Path::new("/proc").join(self.thread.to_string()).join(name).read_link().ok();
        // The C library changes a mode through the name of a descriptor, where the kernel has no call for it.
        if let Ok(descriptor) = path.strip_prefix("/proc/self/fd") {
            return link(&Path::new("fd").join(descriptor));
        }
        match folder {
            _ if path.is_absolute() => Some(path.to_owned()),
            libc::AT_FDCWD => Some(link("cwd".as_ref())?.join(path)).filter(|_| path != Path::new("")),
            _ => Some(link(format!("fd/{folder}").as_ref())?.join(path).components().collect()),
        }
    }
}

/// Takes the links out of a path whose last part need not exist. `follows` says whether that part is followed too.
fn resolve(mut path: PathBuf, follows: bool) -> Option<PathBuf> {
    for _ in 0..MOST_LINKS {
        // The descriptor of a pipe has a name that is no path.
        if !path.is_absolute() || is_the_kernels(&path) {
            return None;
        }
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return path.canonicalize().ok();
        };
        let folder = folder.canonicalize().ok()?;
        match folder.join(name).read_link() {
            Ok(target) if follows => path = folder.join(target),
            _ => return Some(folder.join(name)),
        }
    }
    None
}
