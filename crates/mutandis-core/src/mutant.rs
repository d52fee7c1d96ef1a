//! A mutant: one edit to one byte range of one file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{MutantId, Operator};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mutant {
    pub id: MutantId,
    /// Relative to the project root, with `/` between folders.
    pub file: String,
    pub line: usize,
    /// The enclosing declaration, such as `Price.total`. Empty at top level.
    pub function: String,
    pub operator: Operator,
    /// Byte offsets in the file as it is on disk.
    pub start: usize,
    pub end: usize,
    pub original: String,
    pub replacement: String,
    /// Completes the sentence "tests pass even when …".
    pub description: String,
    /// The comment or rule that keeps this mutant from being tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignored_by: Option<String>,
    /// The user's, for a mutant in the file of ignores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Mutant {
    /// Whether the change is to what the code does, so that its value says nothing about it.
    pub fn changes_an_effect(&self) -> bool {
        use Operator::*;
        match self.operator {
            UnaryReplacement => ["++", "--"].iter().any(|step| self.original.contains(step)),
            other => [CallRemoval, BranchRemoval, LabelRemoval, LoopControl, DecoratorRemoval, Exception]
                .contains(&other),
        }
    }
}

/// `code` on one line and cut to a length that fits in a sentence.
pub fn excerpt(code: &str) -> String {
    const LONGEST: usize = 48;
    let line = code.lines().map(str::trim).collect::<Vec<_>>().join(" ").replace(char::is_control, " ");
    match line.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}…", line[..cut].trim_end()),
        None => line,
    }
}
