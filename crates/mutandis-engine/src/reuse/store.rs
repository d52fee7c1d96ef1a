//! The SQLite file that keeps verdicts between runs. All that it holds can be made again.
//!
//! Secrets are masked on the way in, and put back on the way out.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use mutandis_core::footprint::Footprint;
use mutandis_core::observer::Observer;
use mutandis_core::ownership::OwnedFiles;
use mutandis_core::worker::TestKey;
use mutandis_core::{IoContext, Judgement, MutantId, Result, secrets};
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Digest, Grounds};

const VERSION: i64 = 2;
/// What no run has written for this many seconds is dropped.
const OLDEST: i64 = 90 * 24 * 3600;
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS verdicts (id TEXT PRIMARY KEY, caught_by TEXT, entry TEXT, entered BLOB, time INTEGER);
    CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT, time INTEGER);
    CREATE TABLE IF NOT EXISTS files (stamp TEXT PRIMARY KEY, digest TEXT, time INTEGER);";

pub struct Store {
    path: PathBuf,
    connection: Arc<Mutex<Connection>>,
    /// It comes before each id, and before the name of each note.
    section: &'static str,
}

/// A verdict, with what it rests on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Absent if the build does not compile the mutant's file.
    pub judgement: Option<Judgement>,
    pub grounds: Grounds<TestKey>,
    /// Of everything that could change a verdict.
    pub whole: Digest,
    /// Of the same, less the tests that the grounds leave out, and the bodies of functions that are not in `entered`.
    pub part: Digest,
    pub entered: Option<Footprint>,
    /// Of what `whole` overlooks, as it was when the unmutated tests last ran.
    pub overlooked: Digest,
    /// Of what that run showed about the mutant's tests.
    pub baseline: Digest,
}

impl Store {
    pub const FILE: &str = "verdicts.sqlite";
    pub const SET_ASIDE: &str = "verdicts.sqlite.damaged";
    const JOURNAL: &str = "verdicts.sqlite-wal";
    pub const FILES: [&str; 3] = [Self::FILE, Self::JOURNAL, Self::SET_ASIDE];

    /// No other process may have the one in `folder` open.
    pub fn open(folder: &Path, observer: &dyn Observer) -> Result<Self> {
        let (path, files) = (folder.join(Self::FILE), OwnedFiles::of(folder));
        if is_a_database(&path) || path.is_symlink() {
            files.require(&path)?;
        }
        let open = || Connection::open(&path).and_then(prepared);
        let is_the_machines = |cause: &rusqlite::Error| {
            use ErrorCode::*;
            matches!(cause.sqlite_error_code(), Some(DiskFull | SystemIoFailure | DatabaseBusy | OutOfMemory))
        };
        let connection = match open() {
            Err(cause) if path.exists() && !is_the_machines(&cause) => {
                let aside = files.free_path(&folder.join(Self::SET_ASIDE));
                std::fs::rename(&path, &aside).cannot("set aside", &path)?;
                files.adopt([aside.clone()])?;
                let _ = std::fs::remove_file(folder.join(Self::JOURNAL));
                observer.note(&format!(
                    "the store of verdicts is damaged ({cause}), so it is set aside as {} and built again",
                    aside.display()
                ));
                open()
            }
            opened => opened,
        };
        Ok(Self::of(connection.cannot("open", &path)?, path))
    }

    /// A killed run leaves a journal, which is ours if its store is.
    pub fn remove_journal(folder: &Path) {
        let path = folder.join(Self::FILE);
        if path.is_file() && OwnedFiles::of(folder).may_replace(&path) {
            let _ = std::fs::remove_file(folder.join(Self::JOURNAL));
        }
    }

    pub fn in_memory() -> Result<Self> {
        let path = PathBuf::from("a store in memory");
        let connection = Connection::open_in_memory().and_then(prepared).cannot("open", &path)?;
        Ok(Self::of(connection, path))
    }

    fn of(connection: Connection, path: PathBuf) -> Self {
        Self { connection: Arc::new(Mutex::new(connection)), path, section: "" }
    }

    /// The part of the file for a merge base, whose verdicts must not take the place of the project's.
    pub fn of_the_merge_base(&self) -> Self {
        Self { path: self.path.clone(), connection: Arc::clone(&self.connection), section: "base " }
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.section)
    }

    fn with<T>(&self, action: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        action(&mut self.connection.lock().unwrap()).cannot("use", &self.path)
    }

    pub fn entry(&self, id: &MutantId) -> Result<Option<Entry>> {
        let row: Option<(String, Option<Vec<u8>>)> = self.with(|store| {
            let mut query = store.prepare_cached("SELECT entry, entered FROM verdicts WHERE id = ?")?;
            query.query_row([self.key(id.as_str())], |row| row.try_into()).optional()
        })?;
        Ok(row.and_then(|(text, entered)| {
            Some(Entry { entered: entered.and_then(Footprint::from_bytes), ..decoded(&text)? })
        }))
    }

    pub fn keep(&self, id: &MutantId, mut entry: Entry) -> Result<()> {
        let (entered, text) = (entry.entered.take(), encoded(&entry).cannot("use", &self.path)?);
        let mut caught_by = entry.judgement.and_then(|judgement| judgement.caught_by);
        secrets::mask_names(&mut caught_by);
        self.with(|store| {
            store
                .prepare_cached("REPLACE INTO verdicts VALUES (?, ?, ?, ?, unixepoch())")?
                .execute(params![
                    self.key(id.as_str()),
                    caught_by,
                    text,
                    entered.as_ref().map(Footprint::as_bytes)
                ])
                .map(drop)
        })
    }

    pub fn forget_catches_of(&self, test: &str) -> Result<()> {
        let mut test = test.to_owned();
        secrets::mask_names([&mut test]);
        self.with(|store| store.execute("DELETE FROM verdicts WHERE caught_by = ?", [test]).map(drop))
    }

    pub fn forget(&self, id: &MutantId) -> Result<()> {
        self.with(|store| {
            store.execute("DELETE FROM verdicts WHERE id = ?", [self.key(id.as_str())]).map(drop)
        })
    }

    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let text: Option<String> = self.with(|store| {
            store
                .query_row("SELECT value FROM notes WHERE name = ?", [self.key(name)], |row| row.get(0))
                .optional()
        })?;
        Ok(text.and_then(|text| decoded(&text)))
    }

    pub fn set_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let text = encoded(value).cannot("use", &self.path)?;
        self.with(|store| {
            store.execute("REPLACE INTO notes VALUES (?, ?, unixepoch())", [self.key(name), text]).map(drop)
        })
    }

    /// Drops all but the newest few of the notes whose names have this start.
    pub fn thin_notes(&self, start: &str, most: usize) -> Result<()> {
        let old = "SELECT rowid FROM notes WHERE instr(name, ?) = 1 ORDER BY rowid DESC LIMIT -1 OFFSET ?";
        self.with(|store| {
            store
                .execute(&format!("DELETE FROM notes WHERE rowid IN ({old})"), params![self.key(start), most])
                .map(drop)
        })
    }

    /// The digest of the file that had this stamp.
    pub fn file(&self, stamp: &str) -> Result<Option<Digest>> {
        self.with(|store| {
            let mut query = store.prepare_cached("SELECT digest FROM files WHERE stamp = ?")?;
            query.query_row([stamp], |row| row.get(0).map(Digest)).optional()
        })
    }

    pub fn keep_files(&self, files: &[(String, Digest)]) -> Result<()> {
        self.with(|store| {
            let all = store.transaction()?;
            for (stamp, digest) in files {
                all.prepare_cached("REPLACE INTO files VALUES (?, ?, unixepoch())")?
                    .execute([stamp, &digest.0])?;
            }
            all.commit()
        })
    }
}

fn encoded(value: &impl Serialize) -> serde_json::Result<String> {
    let text = serde_json::to_string(value)?;
    // A tree of values is large, and most texts need none.
    if secrets::masked(&text) == text && !text.contains('\\') {
        return Ok(text);
    }
    let mut tree = serde_json::from_str(&text)?;
    secrets::mask_json(&mut tree);
    Ok(tree.to_string())
}

fn decoded<T: DeserializeOwned>(text: &str) -> Option<T> {
    if !secrets::has_a_label(text) {
        return serde_json::from_str(text).ok();
    }
    let mut tree = serde_json::from_str(text).ok()?;
    secrets::reveal_json(&mut tree);
    serde_json::from_value(tree).ok()
}

fn is_a_database(path: &Path) -> bool {
    let mut start = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"SQLite format 3\0"
}

/// An exclusive lock lets the write-ahead log do without shared memory, which network file systems lack.
fn prepared(store: Connection) -> rusqlite::Result<Connection> {
    store.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;",
    )?;
    let health: String = store.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if health != "ok" {
        return Err(rusqlite::Error::SqliteFailure(
            rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT),
            Some(health),
        ));
    }
    // Verdicts hold only for the executable that gave them, so another format's are of no use.
    // The first format held secrets, which must not stay in free pages.
    if store.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0))? != VERSION {
        store.execute_batch(
            "DROP TABLE IF EXISTS verdicts; DROP TABLE IF EXISTS notes; DROP TABLE IF EXISTS files; VACUUM;",
        )?;
        store.pragma_update(None, "user_version", VERSION)?;
    }
    store.execute_batch(TABLES)?;
    // Each new checkout has new stamps, so those go sooner.
    for (table, age) in [("verdicts", OLDEST), ("notes", OLDEST), ("files", OLDEST / 30)] {
        store.execute(&format!("DELETE FROM {table} WHERE time < unixepoch() - {age}"), [])?;
    }
    Ok(store)
}
