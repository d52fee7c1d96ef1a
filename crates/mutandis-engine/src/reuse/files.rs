//! Hashing files by their contents, so that a new checkout in another place is the same project.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use mutandis_core::Result;
use mutandis_core::process::check_interrupt;
use regex::bytes::Regex;

use super::{Digest, Store};

/// These are Mutandis's own, or count in another way.
const NEVER_READ: &[&str] = &[".git", ".hg", ".svn", ".mutandis", "mutandis.toml"];
static START_OF_A_REPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\{\s*"schema":\s*\d+,\s*"summary":\s*\{\s*"caught":"#).expect("a valid pattern")
});
/// Up to this length a file is searched for the project's path.
const SHORT: u64 = 1 << 16;
/// A file may change again within one tick of its file system's clock, and keep its stamp.
const SETTLED_SECONDS: i64 = 2;

pub struct Hasher<'a> {
    store: &'a Store,
    root: Regex,
    /// Where standard output and standard error go.
    own_output: Vec<(u64, u64)>,
}

impl<'a> Hasher<'a> {
    pub fn new(store: &'a Store, root: &Path) -> Self {
        let streams = ["/dev/fd/1", "/dev/fd/2"].iter().flat_map(std::fs::metadata);
        Self {
            store,
            root: Regex::new(&regex::escape(&root.to_string_lossy())).expect("an escaped pattern"),
            own_output: streams.map(|own| (own.dev(), own.ino())).collect(),
        }
    }

    /// `text` without the project's place.
    pub fn placeless(&self, text: &[u8]) -> Digest {
        blake3::hash(&self.root.replace_all(text, &b"."[..])).into()
    }

    /// Every file and folder at or under `top`, by its path from there. `leave_out` also learns
    /// whether a path is a folder.
    pub fn tree(
        &self,
        top: &Path,
        leave_out: &dyn Fn(&Path, bool) -> bool,
    ) -> Result<BTreeMap<String, Digest>> {
        let is_read = |entry: &walkdir::DirEntry| {
            let is_left_out = || entry.depth() > 0 && leave_out(entry.path(), entry.file_type().is_dir());
            NEVER_READ.iter().all(|name| entry.file_name() != *name) && !is_left_out()
        };
        let (mut digests, mut new) = (BTreeMap::new(), Vec::new());
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        for entry in walkdir::WalkDir::new(top).follow_links(true).into_iter().filter_entry(is_read).flatten()
        {
            check_interrupt()?;
            let Ok(metadata) = entry.metadata() else { continue };
            let digest = match metadata.is_file() {
                _ if self.own_output.contains(&(metadata.dev(), metadata.ino())) => continue,
                false => Digest::default(),
                true => {
                    let stamp = stamp(entry.path(), &metadata);
                    let known = self.store.file(&stamp)?;
                    let is_new = known.is_none() && metadata.ctime() + SETTLED_SECONDS < now;
                    let digest = known.unwrap_or_else(|| self.contents(entry.path(), &metadata));
                    new.extend(is_new.then(|| (stamp, digest.clone())));
                    if digest == Digest::default() {
                        continue;
                    }
                    digest
                }
            };
            digests
                .insert(entry.path().strip_prefix(top).unwrap_or(top).to_string_lossy().into_owned(), digest);
        }
        if !new.is_empty() {
            self.store.keep_files(&new)?;
        }
        Ok(digests)
    }

    /// Files and folders outside the project. `what` has a digest of them all. For messages, `what: NAME` has one of each
    /// file, and of each thing at the top of a folder.
    pub fn all(
        &self,
        what: &str,
        paths: &[PathBuf],
        leave_out: &dyn Fn(&Path, bool) -> bool,
    ) -> Result<BTreeMap<String, Digest>> {
        let mut groups: BTreeMap<String, Vec<Digest>> = BTreeMap::from([(what.to_owned(), Vec::new())]);
        for path in paths {
            let (name, tree) =
                (path.file_name().unwrap_or_default().to_string_lossy(), self.tree(path, leave_out)?);
            groups
                .entry(what.to_owned())
                .or_default()
                .extend((!tree.is_empty()).then(|| Digest::of(&(&name, &tree))));
            for (inner, digest) in tree.into_iter().filter(|(_, digest)| *digest != Digest::default()) {
                let top = inner.split('/').find(|top| !top.is_empty()).unwrap_or(&name);
                groups.entry(format!("{what}: {top}")).or_default().push(digest);
            }
        }
        Ok(groups.into_iter().map(|(name, digests)| (name, Digest::of(&digests))).collect())
    }

    /// It is empty for a report of ours, which is no part of the project.
    fn contents(&self, path: &Path, metadata: &Metadata) -> Digest {
        let read = || {
            let (mut file, mut start) = (File::open(path)?, Vec::new());
            (&mut file).take(SHORT).read_to_end(&mut start)?;
            if START_OF_A_REPORT.is_match(&start) {
                return Ok(Digest::default());
            }
            let mut hasher = blake3::Hasher::new();
            hasher
                .update(self.placeless(&start).0.as_bytes())
                .update(&[u8::from(metadata.mode() & 0o100 != 0)]);
            std::io::Result::Ok(hasher.update_reader(file)?.finalize().into())
        };
        read().unwrap_or_else(|_| Digest("unreadable".into()))
    }
}

fn stamp(path: &Path, own: &Metadata) -> String {
    let numbers =
        (own.dev(), own.ino(), own.len(), own.mtime(), own.mtime_nsec(), own.ctime(), own.ctime_nsec());
    Digest::of(&(path.to_string_lossy(), numbers)).0
}
