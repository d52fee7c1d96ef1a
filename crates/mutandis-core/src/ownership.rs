//! Telling the files that Mutandis wrote from the user's, so that only ours are replaced or deleted.
//!
//! Contents decide, and names do not. Some files start in a way that only Mutandis writes. For every other
//! file, the output folder has a record of the hash that it had when Mutandis wrote it.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::RegexSet;

use crate::save::Draft;
use crate::{Error, IoContext, Result};

pub const RECORD: &str = "mutandis-reports.txt";
const HEADING: &str =
    "# Mutandis wrote these files. It replaces or removes one only while it has this hash.\n";
/// Both are in bytes.
const LONGEST_SIGNATURE: u64 = 4096;
const LONG_RECORD: u64 = 4096;

static SIGNATURES: LazyLock<RegexSet> = LazyLock::new(|| {
    let starts = [
        // An empty file has nothing to lose.
        r"\z",
        r"# Mutandis wrote these files\.",
        r"<!doctype html>\n.*: [^<]* \xC2\xB7 Mutandis</title>\n<style>",
        // The report, Poodle's report with our indentation, the history, the sources and the evidence.
        r#"\{\s*"schema": ?\d+,\s*"summary": ?\{\s*"caught":"#,
        r#"\{\n  "mutant_trials": \["#,
        r#"\{"schema":\d+,"time":\d+,"score":"#,
        r#"\[(\]\z|\{"path":"[^\n]*?","encoding":"[\w-]+","text":")"#,
        r#"\{"m[0-9a-f]+":\["[0-9a-f]{64}",\{"#,
        // The log of trials.
        r"\d+\.\d{4}\t[a-z ]+\t[a-z ]*\t\d+\t[0-9a-fm ]*\n",
        // The store. After a killed first run, its tables are only in its journal.
        r"SQLite format 3\x00(.*CREATE TABLE verdicts \(id TEXT PRIMARY KEY, caught_by |.{92}\x00+\z)",
    ];
    RegexSet::new(starts.map(|start| format!(r"(?s-u)\A{start}"))).expect("valid patterns")
});

/// The files that belong to one output folder. Some, such as that of `--json`, may be outside it.
pub struct OwnedFiles {
    folder: PathBuf,
}

impl OwnedFiles {
    pub fn of(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    /// Whether nothing is at `path`, or else a file that Mutandis wrote or a link to one.
    pub fn may_replace(&self, path: &Path) -> bool {
        path.symlink_metadata().is_err() || self.holds(&LazyCell::new(|| self.recorded()), path)
    }

    pub fn require(&self, path: &Path) -> Result<()> {
        if self.may_replace(path) {
            return Ok(());
        }
        Err(Error::input(format!("{} is there already, and Mutandis did not write it", path.display()))
            .help("move it away, or choose another place with --output, --html or --json"))
    }

    /// The first of `a.log`, `a.1.log`, `a.2.log` and so on that may be replaced.
    pub fn free_path(&self, path: &Path) -> PathBuf {
        numbered(path).find(|path| self.may_replace(path)).expect("the numbers never end")
    }

    /// Replaces the file in one step, and refuses if it is the user's.
    pub fn save(
        &self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        self.require(path)?;
        let draft = Draft::write(path, contents)?;
        let _alone = self.lock();
        // The old line stays for now, so a kill at any moment leaves a file that is known to be ours.
        if !is_signed(draft.path()) {
            self.add_to_record(path, draft.path())?;
        }
        draft.put_in_place()
    }

    /// Records files that the caller knows to be ours. The record is there afterwards, even if they are not.
    pub fn adopt(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let _alone = self.lock();
        let mut lines = self.recorded();
        lines.extend(paths.into_iter().filter_map(|path| self.line(&path, &path)));
        self.write_record(lines)
    }

    /// Removes those of `paths` that are ours. A link is the user's, wherever it leads.
    pub fn remove(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let recorded = LazyCell::new(|| self.recorded());
        let mut ours = paths.into_iter().filter(|path| !path.is_symlink() && self.holds(&recorded, path));
        ours.try_for_each(|path| fs::remove_file(&path).cannot("remove", &path))
    }

    fn holds(&self, recorded: &impl Deref<Target = BTreeSet<String>>, path: &Path) -> bool {
        path.is_file()
            && (is_signed(path) || self.line(path, path).is_some_and(|line| recorded.contains(&line)))
    }

    fn name(&self, path: &Path) -> String {
        format!("  {:?}", path.strip_prefix(&self.folder).unwrap_or(path))
    }

    /// The record's line for `path`, if that had the bytes of the file at `contents`.
    fn line(&self, path: &Path, contents: &Path) -> Option<String> {
        let file = contents.is_file().then(|| File::open(contents))?.ok()?;
        Some(format!("{}{}", blake3::Hasher::new().update_reader(file).ok()?.finalize(), self.name(path)))
    }

    fn recorded(&self) -> BTreeSet<String> {
        let text = fs::read_to_string(self.folder.join(RECORD)).unwrap_or_default();
        text.strip_prefix(HEADING).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn add_to_record(&self, path: &Path, contents: &Path) -> Result<()> {
        let record = self.folder.join(RECORD);
        let line = self.line(path, contents).ok_or("its draft is gone").cannot("write", path)?;
        self.require(&record)?;
        // Appending keeps the cost of many new files linear.
        if !path.exists() && record.metadata().is_ok_and(|metadata| metadata.len() > LONG_RECORD) {
            let file = File::options().append(true).open(&record);
            return file
                .and_then(|mut file| file.write_all((line + "\n").as_bytes()))
                .cannot("write", &record);
        }
        let (mut lines, name) = (self.recorded(), self.name(path));
        lines.retain(|line| !line.ends_with(&name));
        lines.extend(self.line(path, path).into_iter().chain([line]));
        self.write_record(lines)
    }

    fn write_record(&self, lines: BTreeSet<String>) -> Result<()> {
        let text: String = lines.into_iter().map(|line| line + "\n").collect();
        Draft::write(&self.folder.join(RECORD), |to| write!(to, "{HEADING}{text}"))?.put_in_place()
    }

    /// Keeps other processes from the record, where the file system can lock a folder.
    fn lock(&self) -> Option<File> {
        File::open(&self.folder).ok().filter(|folder| folder.lock().is_ok())
    }
}

/// `a.log`, `a.1.log`, `a.2.log` and so on.
pub fn numbered(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let (first, ending) =
        (path.to_owned(), path.extension().unwrap_or_default().to_string_lossy().into_owned());
    (0..).map(move |number| match number {
        0 => first.clone(),
        _ => first.with_extension(format!("{number}.{ending}")),
    })
}

fn is_signed(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(LONGEST_SIGNATURE).read_to_end(&mut start)).is_ok()
        && SIGNATURES.is_match(&start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_many_files_is_ours_until_someone_else_changes_it() {
        let folder = tempfile::tempdir().unwrap();
        let files = OwnedFiles::of(folder.path());
        let paths: Vec<PathBuf> = numbered(&folder.path().join("logs/a.log")).take(100).collect();
        for text in ["first", "second"] {
            paths.iter().for_each(|path| files.save(path, |to| to.write_all(text.as_bytes())).unwrap());
        }
        fs::write(&paths[0], "mine").unwrap();
        assert!(files.save(&paths[0], |_| Ok(())).is_err());
        assert_eq!(files.free_path(&paths[0]), paths[1]);
        files.remove(paths.clone()).unwrap();
        assert!(paths.iter().filter(|path| path.exists()).eq([&paths[0]]));
    }
}
