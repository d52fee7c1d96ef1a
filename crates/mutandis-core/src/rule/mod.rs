//! The named rules: kinds of mutants that say nothing about the tests.

mod loop_step;
mod messages;
mod no_change;

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::collector::Proposal;
use crate::pattern;
use crate::selection::Variety;
use crate::{Error, Operator, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// Only a back end can recognise this one.
    Logging,
    Messages,
    HashCodes,
    Capacity,
    OutOfMemory,
    Metadata,
    NoChange,
    LoopStep,
}

/// A variable, or a field of one.
const NAME: &str = r"\w+(?:(?:\.|->)\w+)*";

/// Some of the text before an edit, what it replaces, and the rest of the file.
type Context<'t> = (&'t str, &'t str, &'t str);

/// An odd factor, as in `31 * hash + next`.
static MIXES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(\d+[1379]|prime)L?\s*\*|\*\s*(\d+[1379]|prime)L?\b"));
static SIZED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(java\.\w+\.)?(Array(List|Deque)|(Linked|Identity|Weak|Concurrent)?Hash(Map|Set)|String(Builder|Buffer|Writer)|ByteArrayOutputStream)$",
    )
});
static ALLOCATES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"([\w.>-]+)\s*=[^;=]*\b\w*(?i:(m|c|re|aligned_)alloc|strn?dup)\s*\([^;]*;\s*if\s*\(\s*$")
});
/// The start of a line that credits a Python module, or declares a type variable.
static DESCRIBES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|\n)(__(author|maintainer|email|contact|credits|copyright|licen[cs]e|description|summary|url|status)\w*__\s*=|\w+\s*=\s*(\w+\.)?(TypeVar|ParamSpec|TypeVarTuple)\()[^\n]*$",
    )
});

impl Rule {
    pub const ALL: &[Self] = &[
        Self::Logging,
        Self::Messages,
        Self::HashCodes,
        Self::Capacity,
        Self::OutOfMemory,
        Self::Metadata,
        Self::NoChange,
        Self::LoopStep,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Logging => "logging",
            Self::Messages => "messages",
            Self::HashCodes => "hash-codes",
            Self::Capacity => "capacity",
            Self::OutOfMemory => "out-of-memory",
            Self::Metadata => "metadata",
            Self::NoChange => "no-change",
            Self::LoopStep => "loop-step",
        }
    }

    /// Reads rule names, of which `none` stands for no rule.
    pub(crate) fn parse(names: &[String]) -> Result<Vec<Self>> {
        let known: Vec<&str> = Self::ALL.iter().map(|rule| rule.name()).chain(["none"]).collect();
        let named = |name: &String| {
            let rule = Self::ALL.iter().find(|rule| rule.name() == name);
            rule.copied().ok_or_else(|| Error::unknown_name("skip rule", name, &known))
        };
        names.iter().filter(|name| *name != "none").map(named).collect()
    }

    /// `text` is that of the proposal's file.
    pub(crate) fn covers(self, proposal: &Proposal, variety: Variety, text: &str) -> bool {
        let Proposal { operator, edit, calls, replacement, .. } = proposal;
        let (original, before) = (
            &text[edit.clone()],
            &text[text.floor_char_boundary(edit.start.saturating_sub(200))..edit.start],
        );
        let after = &text[edit.end..];
        match self {
            Self::Logging => proposal.rule == Some(self),
            Self::Metadata => {
                proposal.function.is_empty()
                    && DESCRIBES.is_match(
                        &[before, original.split_inclusive('(').next().unwrap_or_default()].concat(),
                    )
            }
            Self::Messages => messages::covers(proposal, variety, (before, original, after)),
            Self::NoChange => no_change::covers(proposal, (before, original, after)),
            Self::LoopStep => loop_step::covers(proposal, text, (before, original, after)),
            // Equal values still get equal hashes after these.
            Self::HashCodes => {
                let start = text[..edit.start].rfind('\n').map_or(0, |at| at + 1);
                let line = text[start..].lines().next().unwrap_or_default();
                let is_in_a_factor = |found: regex::Match| found.range().contains(&(edit.start - start));
                matches!(proposal.function.rsplit('.').next(), Some("hashCode" | "__hash__"))
                    && match operator {
                        Operator::ReturnValue => replacement == "0",
                        Operator::Literal => MIXES.find_iter(line).any(is_in_a_factor),
                        Operator::Arithmetic => MIXES.find_iter(line).any(|found| {
                            is_in_a_factor(found)
                                || text
                                    .get(start + found.end()..edit.start)
                                    .is_some_and(|own| !own.contains(['(', '[', ';']))
                        }),
                        _ => false,
                    }
            }
            // These constructors also take contents, which a `+` may join.
            Self::Capacity => {
                let is_the_argument =
                    || before.trim_end().ends_with('(') && after.trim_start().starts_with([')', ',']);
                calls.first().is_some_and(|call| SIZED.is_match(call))
                    && (variety == Variety::Number && is_the_argument()
                        || ["*", "/", "<<"].contains(&original))
            }
            Self::OutOfMemory => {
                let checks = |name: &str| {
                    let condition: String = original.split_whitespace().collect();
                    let nulls = ["NULL", "nullptr", "0"]
                        .iter()
                        .flat_map(|null| [format!("{name}=={null}"), format!("{null}=={name}")]);
                    nulls.chain([format!("!{name}")]).any(|own| own == condition)
                };
                *operator == Operator::Condition
                    && ["0", "false"].contains(&replacement.as_str())
                    && ALLOCATES.captures(before).is_some_and(|found| checks(&found[1]))
            }
        }
    }
}
