//! The process that makes a view: it enters new namespaces, mounts a new root there, and waits until it is let go.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, Mode, OFlags, access};
use rustix::mount::{self, MountFlags, MountPropagationFlags as Propagation, UnmountFlags};
use rustix::process::{getegid, geteuid, pivot_root};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::mount_table::{self, Kind, MountTable};
use super::undo::{REAL, UPPER};

/// The executable acts as a maker when it is started under this name.
pub const NAME: &str = "view-maker";
/// Among its arguments, the writable folders come before this word, and the read-only paths inside them after it.
pub const READ_ONLY: &str = "--read-only";
pub const READY: &str = "ready";
/// The kernel's own file systems, which hold none of the user's files.
const KERNELS: [&str; 3] = ["/proc", "/sys", "/dev"];
/// A machine that needs more than this is better served by the guard.
const MOST_LAYERS: usize = 1000;

/// It returns unless this process was started as a maker.
pub fn take_over_if_asked() {
    let mut arguments = std::env::args_os().map(PathBuf::from);
    if arguments.next().is_none_or(|name| name != Path::new(NAME)) {
        return;
    }
    let [folder, project, copies] = [(); 3].map(|()| arguments.next().unwrap_or_default());
    let writable = arguments.by_ref().take_while(|word| word != Path::new(READ_ONLY)).collect();
    match make(&folder, project, &copies, writable, arguments.collect()) {
        Ok(()) => println!("{READY}"),
        Err(cause) => println!("{cause}"),
    }
    let _ = io::stdin().read(&mut [0]);
    std::process::exit(0);
}

fn make(
    folder: &Path,
    project: PathBuf,
    copies: &Path,
    mut writable: Vec<PathBuf>,
    read_only: Vec<PathBuf>,
) -> io::Result<()> {
    let usual = ["/tmp", "/var/tmp", "/run/lock"].map(PathBuf::from).into_iter().chain([project]);
    let usual =
        usual.chain(std::env::home_dir()).chain(std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from));
    enter_namespaces()?;
    let mut maker = Maker {
        mounts: MountTable::parse(&fs::read("/proc/self/mountinfo")?),
        usual: usual.flat_map(fs::canonicalize).collect(),
        root: folder.join("root"),
        layers: 0,
    };
    std::env::set_current_dir(folder)?;
    // The new root lies inside the tree that it shows. No mount of a folder above it may take it along.
    mount::mount_bind(folder, folder)?;
    mount::mount_change(folder, Propagation::UNBINDABLE)?;
    fs::create_dir(&maker.root)?;

    maker.place("/".as_ref())?;
    maker.place("/dev/shm".as_ref())?;
    // A server may close its socket meanwhile.
    mount_table::sockets().iter().for_each(|socket| drop(maker.bind(socket)));
    writable.sort();
    let (own, others): (Vec<_>, Vec<_>) = writable.iter().partition(|path| path.starts_with(copies));
    others.into_iter().try_for_each(|path| maker.bind(path))?;
    read_only.iter().try_for_each(|path| maker.bind_read_only(path))?;
    maker.bind_read_only(copies)?;
    own.into_iter().try_for_each(|path| maker.bind(path))?;

    std::env::set_current_dir(&maker.root)?;
    pivot_root(".", ".")?;
    Ok(mount::unmount(".", UnmountFlags::DETACH)?)
}

/// A process that may mount needs no user namespace, in which other users' files would seem to have no owner.
fn enter_namespaces() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: neither call unshares the table of descriptors.
    if unsafe { unshare_unsafe(UnshareFlags::NEWNS) }.is_err() {
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS) }?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    Ok(mount::mount_change("/", Propagation::DOWNSTREAM | Propagation::REC)?)
}

struct Maker {
    mounts: MountTable,
    /// Folders that tests often write in. In a user namespace, an overlay cannot copy a folder that belongs to another
    /// user, such as `/var/tmp`, so each layer starts with those that lead to these.
    usual: Vec<PathBuf>,
    root: PathBuf,
    layers: usize,
}

impl Maker {
    fn target(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Makes the view show `path`, so that no write in the view reaches the real one.
    fn place(&mut self, path: &Path) -> io::Result<()> {
        let (kind, below) = (self.mounts.kind_at(path), self.mounts.just_below(path));
        if KERNELS.iter().any(|folder| path == Path::new(folder)) {
            return self.bind(path);
        }
        let is_shut = kind == Some(Kind::Automatic) || kind == Some(Kind::ReadOnly) && below.is_empty();
        if !is_shut && path.is_dir() && access(path, Access::EXEC_OK).is_ok() {
            if self.overlay(path)? {
                return below.iter().try_for_each(|point| self.place(point));
            }
            if !below.is_empty() {
                return self.rebuild(path);
            }
            // Some file systems, such as FAT, cannot be under an overlay. They are shown read-only.
            if self.usual.iter().any(|folder| folder.starts_with(path)) {
                return Err(io::Error::other(format!("cannot mount an overlay on {}", path.display())));
            }
        }
        // What has gone, or is hidden from this user, needs no place.
        self.bind_read_only(path).or_else(|cause| if path.exists() { Err(cause) } else { Ok(()) })
    }

    /// Gives the new layer's folder, relative to the current one.
    fn new_layer(&mut self, path: &Path) -> io::Result<PathBuf> {
        if self.layers == MOST_LAYERS {
            return Err(io::Error::other("too many folders have mounts inside them"));
        }
        let layer = PathBuf::from(self.layers.to_string());
        self.layers += 1;
        fs::create_dir_all(layer.join(UPPER))?;
        symlink(path, layer.join(REAL))?;
        Ok(layer)
    }

    /// Returns false if the kernel declines, as it does in a user namespace for a folder with mounts inside it.
    fn overlay(&mut self, path: &Path) -> io::Result<bool> {
        let layer = self.new_layer(path)?;
        let (upper, work) = (layer.join(UPPER), layer.join("work"));
        fs::create_dir(&work)?;
        let inner = self.usual.iter().flat_map(|folder| folder.strip_prefix(path));
        let mut folders: Vec<&Path> = inner.flat_map(Path::ancestors).chain([Path::new("")]).collect();
        folders.iter().try_for_each(|folder| fs::create_dir_all(upper.join(folder)))?;
        folders.sort_by(|first, second| second.cmp(first));
        folders.iter().try_for_each(|folder| imitate(&path.join(folder), &upper.join(folder)))?;

        // A descriptor spares us from escaping the path. `volatile` spares the disk a flush when the view ends.
        let lower = File::from(rustix::fs::open(path, OFlags::PATH, Mode::empty())?);
        let options = format!(
            "lowerdir=/proc/self/fd/{},upperdir={},workdir={},userxattr,volatile",
            lower.as_raw_fd(),
            upper.display(),
            work.display()
        );
        let options = std::ffi::CString::new(options)?;
        let is_mounted =
            mount::mount("overlay", self.target(path), "overlay", MountFlags::empty(), &*options).is_ok();
        if !is_mounted {
            self.layers -= 1;
            crate::sandbox::remove_tree(&layer)?;
        }
        Ok(is_mounted)
    }

    /// Puts a private folder in the place of `path`, and then places each of its entries.
    fn rebuild(&mut self, path: &Path) -> io::Result<()> {
        let upper = self.new_layer(path)?.join(UPPER);
        mount::mount_bind(&upper, self.target(path))?;
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let (real, stand_in) = (entry.path(), upper.join(entry.file_name()));
            if let Ok(target) = real.read_link() {
                symlink(target, stand_in)?;
                continue;
            }
            match entry.file_type()?.is_dir() {
                true => fs::create_dir(stand_in)?,
                false => fs::write(stand_in, "")?,
            }
            self.place(&real)?;
        }
        imitate(path, &upper)
    }

    fn bind(&self, path: &Path) -> io::Result<()> {
        Ok(mount::mount_bind_recursive(path, self.target(path))?)
    }

    fn bind_read_only(&self, path: &Path) -> io::Result<()> {
        self.bind(path)?;
        let target = std::ffi::CString::new(self.target(path).as_os_str().as_bytes())?;
        // This is the kernel's `mount_attr`: the flags to set, those to clear, and two fields that we leave alone.
        let attributes: [u64; 4] = [mount::MountAttrFlags::MOUNT_ATTR_RDONLY.bits().into(), 0, 0, 0];
        let flags = libc::AT_RECURSIVE | libc::AT_NO_AUTOMOUNT;
        // SAFETY: both pointers are to live values, and the size is that of the second.
        let status = unsafe {
            let size = size_of_val(&attributes);
            libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, target.as_ptr(), flags, &attributes, size)
        };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

/// Gives our `folder` the owner and mode of the `real` one. Where it must stay ours, it lets us write only if the real one does.
fn imitate(real: &Path, folder: &Path) -> io::Result<()> {
    let metadata = real.metadata()?;
    let _ = chown(folder, Some(metadata.uid()), Some(metadata.gid()));
    let withheld = if access(real, Access::WRITE_OK).is_ok() { 0 } else { 0o222 };
    fs::set_permissions(folder, fs::Permissions::from_mode(metadata.mode() & !withheld))
}
