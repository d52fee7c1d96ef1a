//! A private, copy-on-write view of the whole file system, made of overlay mounts in a mount namespace.
//!
//! A short-lived process of our own, the maker, sets the namespace up. Open descriptors then keep it alive, and each
//! program of the copy joins it. The view's writes are kept in layers, which are folders beside the copy.

mod maker;
mod mount_table;
mod undo;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

pub use self::maker::take_over_if_asked;
use self::undo::Layer;
use super::{Places, ToolFiles, remove_tree};
use crate::{Error, IoContext, Result};

pub struct Namespaces {
    /// Absent if we had the privilege to mount without a user namespace.
    pub user: Option<File>,
    pub mounts: File,
}

pub struct View {
    namespaces: Arc<Namespaces>,
    /// The view's `/`, through which this process can change the view without joining it.
    root: File,
    layers: Vec<Layer>,
    /// Holds the layers.
    folder: PathBuf,
}

impl View {
    /// Writes to `home`, to the allowed folders and to the tools' shared ones go to the real file system.
    pub fn make(places: &Places, home: &Path, tool_files: &ToolFiles) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("view-").tempdir_in(&places.copies);
        let folder = folder.cannot("create a folder in", &places.copies)?.keep();
        let made = Self::make_in(&folder, places, home, tool_files);
        made.inspect_err(|_| drop(remove_tree(&folder)))
    }

    fn make_in(folder: &Path, places: &Places, home: &Path, tool_files: &ToolFiles) -> Result<Self> {
        let mut maker = Command::new("/proc/self/exe")
            .arg0(maker::NAME)
            .args([folder, &places.project, &places.copies, home])
            .args(places.allowed.iter().chain(&tool_files.shared))
            .arg(maker::READ_ONLY)
            .args(&tool_files.settings)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .cannot("make a view for", home)?;
        let mut answer = String::new();
        let _ = BufReader::new(maker.stdout.take().expect("it is piped")).read_line(&mut answer);
        let open = |name: &str| File::open(format!("/proc/{}/{name}", maker.id()));
        let opened = (|| {
            let user = open("ns/user")?;
            let is_ours = user.metadata()?.ino() == std::fs::metadata("/proc/self/ns/user")?.ino();
            let namespaces = Namespaces { user: (!is_ours).then_some(user), mounts: open("ns/mnt")? };
            std::io::Result::Ok((Arc::new(namespaces), open("root")?, Layer::all_in(folder)?))
        })();
        // Waiting closes its input, which ends it.
        let _ = maker.wait();
        if answer.trim_end() != maker::READY {
            return Err(Error::internal(format!(
                "cannot make a view of the file system: {}",
                answer.trim_end()
            )));
        }
        let (namespaces, root, layers) = opened.cannot("open the view for", home)?;
        Ok(Self { namespaces, root, layers, folder: folder.to_owned() })
    }

    pub fn namespaces(&self) -> Arc<Namespaces> {
        Arc::clone(&self.namespaces)
    }

    pub fn written(&self, tool_files: &ToolFiles) -> Vec<PathBuf> {
        self.layers.iter().flat_map(|layer| layer.written(tool_files)).collect()
    }

    /// Makes the view show the real file system again. It fails if that would take much copying.
    pub fn undo(&mut self, tool_files: &ToolFiles) -> std::io::Result<()> {
        let root = PathBuf::from(format!("/proc/self/fd/{}", self.root.as_raw_fd()));
        let mut allowance = undo::Allowance::default();
        self.layers.iter_mut().try_for_each(|layer| layer.undo(&root, tool_files, &mut allowance))
    }
}

impl Drop for View {
    fn drop(&mut self) {
        let _ = remove_tree(&self.folder);
    }
}

/// Moves this process, which must have one thread, into a view. It stays in the folder of the same name.
pub fn join(namespaces: &Namespaces) -> std::io::Result<()> {
    let folder = std::env::current_dir()?;
    if let Some(user) = &namespaces.user {
        move_into_link_name_space(user.as_fd(), Some(LinkNameSpaceType::User))?;
    }
    move_into_link_name_space(namespaces.mounts.as_fd(), Some(LinkNameSpaceType::Mount))?;
    std::env::set_current_dir(folder)
}

/// The error in `output`, if there is one, that a view can give where the real file system would not.
///
/// A view cannot rename or link from one of its mounts to another. It cannot change what belongs to
/// another user or group, and it shows some files as mounts of their own, which are read-only and cannot be removed.
pub fn limit_named_in(output: &str) -> Option<&'static str> {
    ["cross-device link", "Value too large for defined data type", "Read-only file system", "resource busy"]
        .into_iter()
        .find(|sign| output.contains(sign))
}
