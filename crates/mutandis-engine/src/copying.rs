//! Copying a project's tree, so that nothing that runs in the copy reaches the user's files through it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use mutandis_core::process::check_interrupt;
use mutandis_core::sandbox::copy_file;
use mutandis_core::{IoContext, Result};
use walkdir::WalkDir;

const MOST_BYTES: u64 = 256 << 20;
const MOST_ENTRIES: usize = 20_000;

/// Picks the folders and files that no copy needs.
pub type LeaveOut<'a> = &'a dyn Fn(&Path) -> bool;

pub(crate) fn copy_tree(from: &Path, to: &Path, leave_out: LeaveOut) -> Result<()> {
    let mut trees = vec![(from.to_owned(), to.to_owned())];
    let mut done = 0;
    while let Some((from, to)) = trees.get(done).cloned() {
        let mut walk = WalkDir::new(&from).into_iter();
        while let Some(entry) = walk.next() {
            check_interrupt()?;
            // What the user cannot read, such as a container's volume, their tests cannot read either.
            if entry.as_ref().err().and_then(walkdir::Error::io_error).is_some_and(is_refused) {
                continue;
            }
            let entry = entry.cannot("read", &from)?;
            let (source, kind) = (entry.path(), entry.file_type());
            let target = to.join(source.strip_prefix(&from).cannot("copy", source)?);
            if entry.depth() > 0 && leave_out(source) {
                kind.is_dir().then(|| walk.skip_current_dir());
                // No build makes installed packages again, and a test may need them. The sandbox keeps them as they are.
                if source.ends_with("node_modules") {
                    std::os::unix::fs::symlink(source, &target).cannot("create", &target)?;
                }
            } else if kind.is_dir() && source.ends_with(".git/objects") {
                walk.skip_current_dir();
                borrow_git_objects(source, &target).cannot("create", &target)?;
            } else if kind.is_dir() {
                fs::create_dir_all(&target).cannot("create", &target)?;
            } else if kind.is_symlink() {
                copy_link(source, &target, &mut trees, leave_out).cannot("copy", source)?;
            } else if kind.is_file() {
                let is_unreadable = || File::open(source).is_err_and(|cause| is_refused(&cause));
                copy_file(source, &target)
                    .or_else(|cause| if is_unreadable() { Ok(()) } else { Err(cause) })
                    .cannot("copy", source)?;
            }
        }
        done += 1;
    }
    Ok(())
}

fn is_refused(cause: &std::io::Error) -> bool {
    cause.kind() == ErrorKind::PermissionDenied
}

/// Builds that ask git for a version need its history, which git can read from the original.
fn borrow_git_objects(objects: &Path, target: &Path) -> std::io::Result<()> {
    fs::create_dir_all(target.join("info"))?;
    fs::write(target.join("info/alternates"), objects.as_os_str().as_encoded_bytes())
}

/// `trees` are the folders to copy, each with its copy. A link into one of them points into that copy. Any other
/// folder joins them, since a build may write in it, unless it is large or holds one of them.
fn copy_link(
    link: &Path,
    target: &Path,
    trees: &mut Vec<(PathBuf, PathBuf)>,
    leave_out: LeaveOut,
) -> std::io::Result<()> {
    let Ok(real) = link.canonicalize() else { return std::os::unix::fs::symlink(link.read_link()?, target) };
    let inside = trees.iter().find_map(|(from, to)| Some(to.join(real.strip_prefix(from).ok()?)));
    let holds_a_tree = trees.iter().any(|(from, to)| from.starts_with(&real) || to.starts_with(&real));
    if inside.is_none() && real.is_dir() && !holds_a_tree && !is_large(&real, leave_out) {
        trees.push((real, target.to_owned()));
        return Ok(());
    }
    std::os::unix::fs::symlink(inside.unwrap_or(real), target)
}

fn is_large(folder: &Path, leave_out: LeaveOut) -> bool {
    let is_copied = |own: &walkdir::DirEntry| {
        !(own.file_type().is_dir() && (own.file_name() == ".git" || leave_out(own.path())))
    };
    let mut bytes = 0;
    WalkDir::new(folder).into_iter().filter_entry(is_copied).flatten().enumerate().any(|(count, entry)| {
        bytes += entry.metadata().map_or(0, |own| own.len());
        count >= MOST_ENTRIES || bytes > MOST_BYTES
    })
}

/// The folders that are hidden or that git ignores, and that make each copy slow.
pub fn large_ignored_folders(root: &Path, leave_out: LeaveOut) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(root).require_git(false).parents(false).git_global(false).build();
    let folders = walk.flatten().filter(|own| own.file_type().is_some_and(|kind| kind.is_dir()));
    let kept: HashSet<PathBuf> = folders.map(ignore::DirEntry::into_path).collect();
    let is_copied = |folder: &&PathBuf| !folder.ancestors().take_while(|own| *own != root).any(leave_out);
    let entries = kept.iter().filter(is_copied).flat_map(fs::read_dir).flatten().flatten();
    let inner = entries.filter(|own| own.file_type().is_ok_and(|kind| kind.is_dir())).map(|own| own.path());
    let mut large: Vec<PathBuf> =
        inner.filter(|own| !kept.contains(own) && is_large(own, leave_out)).collect();
    large.sort();
    large
}
