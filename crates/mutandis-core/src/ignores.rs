//! The mutants that the user has chosen to ignore, and which of them still exist.

use std::collections::HashMap;
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::MutantId;
use crate::id::SHORT_LENGTH;

pub const FILE: &str = ".mutandis/ignores.toml";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ignore {
    /// Or a start of it, as long as those that a run prints.
    pub id: String,
    pub reason: String,
    /// These two only remind a reader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<String>,
}

#[derive(Debug, Default)]
pub struct Ignores {
    entries: Vec<Ignore>,
    by_id: HashMap<String, usize>,
    /// For each entry, the mutants that it has matched.
    matched: Mutex<HashMap<usize, Vec<MutantId>>>,
}

impl Ignores {
    pub fn new(entries: Vec<Ignore>) -> Self {
        let by_id = entries.iter().enumerate().map(|(index, entry)| (entry.id.clone(), index)).collect();
        Self { entries, by_id, matched: Mutex::default() }
    }

    /// Also notes that the mutant exists.
    pub fn reason_for(&self, id: &MutantId) -> Option<&str> {
        let starts =
            (SHORT_LENGTH..=id.as_str().len()).filter_map(|length| self.by_id.get(id.prefix(length)));
        let mut reason = None;
        for &index in starts {
            let mut matched = self.matched.lock().unwrap();
            let ids = matched.entry(index).or_default();
            ids.extend((!ids.contains(id)).then(|| id.clone()));
            reason = Some(self.entries[index].reason.as_str());
        }
        reason
    }

    /// Each entry, with the mutants that it has matched so far.
    pub fn matches(&self) -> impl Iterator<Item = (&Ignore, Vec<MutantId>)> {
        let of = |entry: &Ignore| self.matched.lock().unwrap().get(&self.by_id[&entry.id]).cloned();
        self.entries.iter().map(move |entry| (entry, of(entry).unwrap_or_default()))
    }
}
