//! A declaration, and how far a change to it can reach.

use std::collections::HashSet;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Nothing outside the declaration is compiled differently when its body changes.
    Contained,
    /// Its type is inferred from its body.
    Inferred,
    /// Its body is copied into its users: it is inline or a constant.
    Copied,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub range: Range<usize>,
    pub reach: Reach,
    /// Code can use it without writing its name.
    pub is_operator: bool,
    pub is_private: bool,
}

/// Every word of `text`, comments and strings included: more than it names, never fewer.
pub fn words(text: &str) -> HashSet<&str> {
    mutandis_core::words::words(text).collect()
}

impl Declaration {
    pub fn may_be_used_by(&self, words: &HashSet<&str>) -> bool {
        self.is_operator || self::words(&self.name).is_subset(words)
    }
}
