//! Some lines of some files, such as those that a branch has changed.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

/// By path. Lines count from 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lines(pub BTreeMap<String, Vec<Range<usize>>>);

impl Lines {
    pub fn touch(&self, file: &str, lines: RangeInclusive<usize>) -> bool {
        let overlaps = |own: &Range<usize>| own.start <= *lines.end() && *lines.start() < own.end;
        self.0.get(file).is_some_and(|own| own.iter().any(overlaps))
    }
}
