//! Mutant ids, which hold no position and so survive edits elsewhere in the file.

use std::collections::HashMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DIGITS: usize = 12;
pub const SHORT_LENGTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct MutantId(String);

impl MutantId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn prefix(&self, length: usize) -> &str {
        self.0.get(..length).unwrap_or(&self.0)
    }
}

impl fmt::Display for MutantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The shortest prefix length, of at least eight characters, that tells all of `ids` apart.
pub fn short_length<'a>(ids: impl IntoIterator<Item = &'a MutantId>) -> usize {
    let mut ids: Vec<&str> = ids.into_iter().map(MutantId::as_str).collect();
    ids.sort_unstable();
    let shared = |pair: &[&str]| pair[0].bytes().zip(pair[1].bytes()).take_while(|(a, b)| a == b).count();
    ids.windows(2).map(|pair| shared(pair) + 1).fold(SHORT_LENGTH, usize::max)
}

/// Gives ids to the mutants of one file, which must arrive in source order.
pub struct IdMint<'a> {
    file: &'a str,
    repeats: HashMap<blake3::Hash, u32>,
}

impl<'a> IdMint<'a> {
    pub fn new(file: &'a str) -> Self {
        Self { file, repeats: HashMap::new() }
    }

    /// Layout is left out of the hash, so formatting and line endings do not change an id.
    /// Equal changes to equal sites in one declaration are told apart by their order.
    pub fn mint(&mut self, declaration: &str, site: &str, change: &[&str]) -> MutantId {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.file.as_bytes());
        for part in [declaration, site].iter().chain(change) {
            hasher.update(&[0]);
            for word in part.split_whitespace() {
                hasher.update(word.as_bytes());
            }
        }
        let repeat = self.repeats.entry(hasher.finalize()).or_default();
        hasher.update(&[0]).update(&repeat.to_le_bytes());
        *repeat += 1;
        MutantId(format!("m{}", &hasher.finalize().to_hex()[..DIGITS]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_does_not_change_an_id() {
        let id = |site| IdMint::new("A.kt").mint("f", site, &["+", "-"]);
        assert_eq!(id("a + b"), id("a +\r\n\tb"));
        assert_ne!(id("a + b"), id("a + c"));
    }

    #[test]
    fn repeated_sites_get_different_ids() {
        let mut mint = IdMint::new("A.kt");
        assert_ne!(mint.mint("f", "1", &["2"]), mint.mint("f", "1", &["2"]));
    }

    #[test]
    fn short_ids_grow_until_they_are_unique() {
        let ids = ["m123456789abc", "m123456780abc", "mf23456789abc"].map(|id| MutantId(id.into()));
        assert_eq!(short_length(&ids), 10);
        assert_eq!(short_length(&ids[1..]), 8);
    }
}
