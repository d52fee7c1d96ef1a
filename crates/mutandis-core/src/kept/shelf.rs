//! The folder of kept builds, which has one for each project and language, and a limit to its size.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MOST_BYTES: u64 = 2 << 30;
pub(super) const LARGEST_BUILD: u64 = MOST_BYTES / 2;
const FOLDER: &str = "builds";
const EXTENSION: &str = "kept-build";

fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}

/// It is the same in every command for the project at `root`.
pub fn name_of(root: &Path) -> String {
    short_hash(root.as_os_str().as_encoded_bytes())
}

/// Where the back end with this name keeps its build of the project at `root`.
pub fn place(cache: &Path, root: &Path, backend: &str) -> PathBuf {
    cache.join(FOLDER).join(format!("{}-{}.{EXTENSION}", name_of(root), short_hash(backend.as_bytes())))
}

fn builds(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|end| end == EXTENSION))
}

/// Removes the builds of the project at `root`.
pub fn clear(cache: &Path, root: &Path) {
    let is_its = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&name_of(root)))
    };
    builds(&cache.join(FOLDER)).filter(is_its).for_each(|file| drop(fs::remove_file(file)));
}

pub(super) fn note_use(file: &Path) {
    let _ = File::open(file).and_then(|open| open.set_modified(SystemTime::now()));
}

/// Replaces the build at `place` in one step, so no command sees half of one.
pub(super) fn put(draft: &Path, place: &Path) -> io::Result<()> {
    let folder = place.parent().unwrap_or(place);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    fs::rename(draft, place)?;
    make_room(folder, MOST_BYTES);
    Ok(())
}

/// Removes the builds that were used longest ago, until the rest have at most `most` bytes.
fn make_room(folder: &Path, most: u64) {
    let measured = |file: PathBuf| {
        let metadata = file.metadata().ok()?;
        Some((Reverse(metadata.modified().ok()?), metadata.len(), file))
    };
    let (mut all, mut bytes) = (Vec::from_iter(builds(folder).filter_map(measured)), 0);
    all.sort();
    for (_, length, file) in all {
        bytes += length;
        if bytes > most {
            let _ = fs::remove_file(file);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_builds_that_were_used_longest_ago_go_first_and_no_other_file_does() {
        let cache = tempfile::tempdir().unwrap();
        let folder = cache.path().join(FOLDER);
        fs::create_dir(&folder).unwrap();
        let [a, b, c] = ["/a", "/b", "/c"].map(|root| place(cache.path(), root.as_ref(), "C"));
        let files = [a, b, c, folder.join("notes.txt")];
        for (seconds, path) in (0..).zip(&files) {
            fs::write(path, "12345").unwrap();
            File::open(path)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                .unwrap();
        }
        note_use(&files[0]);
        make_room(&folder, 10);
        assert_eq!(files.each_ref().map(|file| file.exists()), [true, false, true, true]);
        clear(cache.path(), "/c".as_ref());
        assert_eq!(files.each_ref().map(|file| file.exists()), [true, false, false, true]);
    }
}
