//! What the wrapper found in one unit, and what it made of each change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use mutandis_core::collector::Proposal;
use mutandis_core::source::Skipped;
use mutandis_core::{IoContext, Result, SourceFile};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::evidence::facts::Facts;
use crate::find::Change;
use crate::switch;

const EXTENSION: &str = "unit";
const LINK_EXTENSION: &str = "link";

/// A command that has linked objects. Its paths are absolute.
#[derive(Serialize, Deserialize)]
pub struct Link {
    pub output: PathBuf,
    pub inputs: Vec<PathBuf>,
}

impl Link {
    /// A path that is not UTF-8 cannot be saved, and no test is known by one.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let name = format!("{}.{LINK_EXTENSION}", switch::key(&[&self.output.to_string_lossy()]));
        serde_json::to_vec(self).map_or(Ok(()), |bytes| save(&folder.join(name), &bytes))
    }

    pub fn load_all(folder: &Path) -> Result<Vec<Self>> {
        load_all(folder, LINK_EXTENSION)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub id: u64,
    pub source: String,
    /// Its object, or its program if the same command links.
    pub output: String,
    /// It includes a test framework, perhaps through another header.
    pub has_a_framework: bool,
    /// The paths of the project's files that it is made of. Absent if that is not known.
    pub includes: Option<BTreeSet<String>>,
    /// Why it could not be woven.
    pub trouble: Option<String>,
    /// For each file, the bytes that the unit compiles. Absent if that is not known.
    pub seen: Option<BTreeMap<String, Vec<Range<usize>>>>,
    /// Those that the operators of the run make.
    pub changes: Vec<Noted>,
    /// For each file, the name under which all of its changes are saved. They are too many to hold at once.
    pub proposals: BTreeMap<String, u64>,
    /// For each file, the indices of the bodies that note each entry.
    pub marked: BTreeMap<String, BTreeSet<usize>>,
    pub skipped: Vec<Skipped>,
    /// Only a build that weaves nothing gathers these.
    pub facts: Facts,
}

#[derive(Serialize, Deserialize)]
pub struct Noted {
    /// The same in every unit.
    pub key: u64,
    pub state: State,
    pub last_uses: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum State {
    Woven,
    /// It is woven so that the trace sees its site. If that runs, only a build with its edit can judge it, for this reason.
    Watched(String),
    /// Only a build with its edit can judge it, for this reason.
    Alone(String),
    Unviable,
}

impl State {
    /// Whether it has a switch, which also shows that its edit compiles.
    pub fn has_a_switch(&self) -> bool {
        matches!(self, Self::Woven | Self::Watched(_))
    }
}

impl Noted {
    pub fn of(change: &Change, source: &SourceFile) -> Self {
        let proposal = &change.proposal;
        Self {
            key: key_of(source, proposal),
            state: State::Alone(change.flaw.unwrap_or("its unit cannot be woven").into()),
            last_uses: change.last_uses.clone(),
        }
    }
}

/// The same as that of the proposal's mutant.
pub fn key_of(source: &SourceFile, Proposal { edit, replacement, .. }: &Proposal) -> u64 {
    key(&source.path, &(source.disk_offset(edit.start)..source.disk_offset(edit.end)), replacement)
}

/// `edit` is on disk.
pub fn key(file: &str, edit: &Range<usize>, replacement: &str) -> u64 {
    switch::key(&[file, &format!("{edit:?}"), replacement])
}

fn save(file: &Path, bytes: &[u8]) -> Result<()> {
    let draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file)).cannot("write", file)?;
    fs::write(&draft, bytes).cannot("write", file)?;
    draft.persist(file).map(drop).cannot("write", file)
}

fn load<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(file).cannot("read", file)?).cannot("read", file)
}

fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(folder).cannot("list", folder)?.flatten().map(|entry| entry.path());
    Ok(files.filter(|file| file.extension().is_some_and(|end| end == extension)).collect())
}

fn load_all<T: DeserializeOwned>(folder: &Path, extension: &str) -> Result<Vec<T>> {
    files(folder, extension)?.iter().map(|file| load(file)).collect()
}

fn file_of_proposals(folder: &Path, name: u64) -> PathBuf {
    folder.join(format!("{name}.proposals"))
}

/// The files of `records`, of their proposals, and of all links.
pub fn files_in_use(folder: &Path, records: &[Record]) -> Result<Vec<PathBuf>> {
    let names: BTreeSet<u64> = records.iter().flat_map(|record| record.proposals.values().copied()).collect();
    let proposals = names.into_iter().map(|name| file_of_proposals(folder, name));
    Ok(files(folder, EXTENSION)?.into_iter().chain(files(folder, LINK_EXTENSION)?).chain(proposals).collect())
}

pub fn load_proposals(folder: &Path, name: u64) -> Result<Vec<Proposal>> {
    load(&file_of_proposals(folder, name))
}

impl Record {
    pub fn new(source: String, file: &Path, output: &Path) -> Self {
        let output = output.to_string_lossy().into_owned();
        Self {
            id: switch::key(&[&file.to_string_lossy(), &output]),
            source,
            output,
            has_a_framework: false,
            includes: None,
            trouble: None,
            seen: None,
            changes: Vec::new(),
            proposals: BTreeMap::new(),
            marked: BTreeMap::new(),
            skipped: Vec::new(),
            facts: Facts::default(),
        }
    }

    /// Errors that no switch explains may also be why an arm seemed not to compile.
    pub fn give_up(&mut self, reason: String) {
        let unviable = self.changes.iter_mut().filter(|change| change.state == State::Unviable);
        unviable.for_each(|change| change.state = State::Alone(reason.clone()));
        self.trouble = Some(reason);
    }

    /// Whether any of its code has a switch, or notes that it was entered.
    pub fn is_woven(&self) -> bool {
        !self.marked.is_empty() || self.changes.iter().any(|change| change.state.has_a_switch())
    }

    /// Whether the unit may hold any of the code in `part` of `file`.
    pub fn may_hold(&self, file: &str, part: &Range<usize>) -> bool {
        let holds = |seen: &Vec<Range<usize>>| {
            seen.get(seen.partition_point(|stretch| stretch.end <= part.start))
                .is_some_and(|next| next.start < part.end)
        };
        self.seen.as_ref().is_none_or(|seen| seen.get(file).is_some_and(holds))
    }

    /// A later compile of the same unit replaces it.
    pub fn save(&self, folder: &Path) -> Result<()> {
        save(&Self::file(folder, self.id), &serde_json::to_vec(self).cannot("write to", folder)?)
    }

    /// Units that read a header alike share its file.
    pub fn save_proposals(&mut self, folder: &Path, file: &str, proposals: &[&Proposal]) -> Result<()> {
        let text = serde_json::to_string(proposals).cannot("write to", folder)?;
        let name = switch::key(&[&text]);
        self.proposals.insert(file.to_owned(), name);
        save(&file_of_proposals(folder, name), text.as_bytes())
    }

    pub fn file(folder: &Path, id: u64) -> PathBuf {
        folder.join(format!("{id}.{EXTENSION}"))
    }

    pub fn load(folder: &Path, id: u64) -> Result<Self> {
        load(&Self::file(folder, id))
    }

    /// In the order of their sources.
    pub fn load_all(folder: &Path) -> Result<Vec<Self>> {
        let mut records: Vec<Self> = load_all(folder, EXTENSION)?;
        records.sort_by(|first, second| first.source.cmp(&second.source));
        Ok(records)
    }
}
