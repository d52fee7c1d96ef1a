//! Which functions a trial entered. A catch holds for as long as none of those changes.
//!
//! Each function's body has one of a fixed number of slots, so a footprint is small in any project.
//! Functions that share a slot only cause a few more trials.

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub const SLOTS: usize = 4096;

/// The slot of the body with this index in the file at `path`.
pub fn slot(path: &str, index: usize) -> usize {
    let hash = blake3::hash(path.as_bytes());
    (usize::from(u16::from_le_bytes([hash.as_bytes()[0], hash.as_bytes()[1]])) + index) % SLOTS
}

/// Code that can change a test's result only by running. The text of its file alone decides where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    pub range: Range<usize>,
    /// Whether this program notes every entry. If not, any trial may have run it.
    pub is_marked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<usize>", into = "Vec<usize>")]
pub struct Footprint(Vec<u8>);

impl Default for Footprint {
    fn default() -> Self {
        Self(vec![0; SLOTS / 8])
    }
}

impl Footprint {
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        (bytes.len() == SLOTS / 8).then_some(Self(bytes))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn holds(&self, slot: usize) -> bool {
        self.0[slot / 8] & 1 << (slot % 8) != 0
    }

    /// It is unknown if either part is.
    pub fn joined(first: Option<&Self>, second: Option<&Self>) -> Option<Self> {
        Some(Self(first?.0.iter().zip(&second?.0).map(|(first, second)| first | second).collect()))
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        let used = self.0.iter().enumerate().filter(|(_, bits)| **bits != 0);
        used.flat_map(|(at, _)| at * 8..at * 8 + 8).filter(|&slot| self.holds(slot))
    }
}

impl Extend<usize> for Footprint {
    fn extend<T: IntoIterator<Item = usize>>(&mut self, slots: T) {
        slots.into_iter().map(|slot| slot % SLOTS).for_each(|slot| self.0[slot / 8] |= 1 << (slot % 8));
    }
}

impl FromIterator<usize> for Footprint {
    fn from_iter<T: IntoIterator<Item = usize>>(slots: T) -> Self {
        let mut footprint = Self::default();
        footprint.extend(slots);
        footprint
    }
}

impl From<Vec<usize>> for Footprint {
    fn from(slots: Vec<usize>) -> Self {
        slots.into_iter().collect()
    }
}

impl From<Footprint> for Vec<usize> {
    fn from(footprint: Footprint) -> Self {
        footprint.slots().collect()
    }
}
