//! Noticing a rename that works on the real file system and fails in a view.
//!
//! Code often catches that failure and copies instead, so the output of the tests need not show it.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, ResolveFlags, StatxFlags, openat2, statx};

/// Whether that is so for a rename by `thread`, which is in a view. `is_real` picks the paths that are the real ones there too.
pub fn fails_only_in_the_view(thread: u32, [old, new]: &[&Path; 2], is_real: impl Fn(&Path) -> bool) -> bool {
    let Ok(root) = File::open(format!("/proc/{thread}/root")) else { return false };
    let mount = |path: &Path| {
        let folder = openat2(
            &root,
            path.parent()?,
            OFlags::PATH | OFlags::CLOEXEC,
            Mode::empty(),
            ResolveFlags::IN_ROOT,
        );
        Some(statx(folder.ok()?, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID).ok()?.stx_mnt_id)
    };
    let device =
        |path: &Path| path.ancestors().skip(1).find_map(|folder| Some(folder.metadata().ok()?.dev()));
    let crosses_mounts = mount(old).zip(mount(new)).is_some_and(|(from, to)| from != to);
    let moves_a_real_folder = !is_real(old) && old.symlink_metadata().is_ok_and(|entry| entry.is_dir());
    (crosses_mounts || moves_a_real_folder) && device(old) == device(new)
}
