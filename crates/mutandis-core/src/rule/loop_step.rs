//! Edits that only break a loop's own step or its only exit. Any test that runs the loop notices them, so they say
//! nothing about the tests, and each may cost the whole time limit.

use std::sync::LazyLock;

use regex::Regex;

use super::{Context, NAME, pattern};
use crate::Operator;
use crate::collector::Proposal;

/// What comes after `while`, up to the end of that line or the start of the body.
static CONDITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^while\b\s*([^{;\r\n]*)|^do\b(?s:.*)\bwhile\b\s*(.*)|^for\s*\([^;]*;\s*(;)"));
static ALWAYS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(;|\(?\s*(true|True|1)\s*[):])"));
/// A whole statement that counts by one.
static STEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^\s*(?:(?:\+\+|--)({NAME})|({NAME})\s*(?:\+\+|--|[+-]=\s*1))\s*$")));
static EXIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(break|return|throw|raise|goto|yield)\b"));
static THEN_EXITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*[):]\s*\{?\s*(break|return)\b"));
static HAS_NEXT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"^\(\s*({NAME})\.hasNext\(\)\s*\)")));

/// `text` is that of the proposal's file.
pub fn covers(proposal: &Proposal, text: &str, (before, original, after): Context) -> bool {
    let Some(whole) = proposal.inner_loop.clone().and_then(|range| text.get(range)) else { return false };
    let found = CONDITION.captures(whole).and_then(|found| found.iter().skip(1).flatten().next());
    let Some(condition) = found.map(|condition| condition.as_str()) else { return false };
    let has_one_exit = || ALWAYS.is_match(condition) && EXIT.find_iter(whole).count() == 1;
    match (proposal.operator, proposal.replacement.as_str()) {
        (Operator::UnaryReplacement, _) | (Operator::Assignment, "+=" | "-=") => {
            let ends = [';', '{', '}', '#', '\r', '\n'];
            let start = before.rsplit(ends).next().unwrap_or_default();
            let rest = after.split(ends).next().unwrap_or_default().split("//").next().unwrap_or_default();
            let statement = [start, original, rest].concat();
            let counter = STEP.captures(&statement).and_then(|found| found.get(1).or(found.get(2)));
            counter.is_some_and(|name| {
                pattern(&format!(r"\b{}\b", regex::escape(name.as_str()))).is_match(condition)
            })
        }
        (Operator::Condition, "false" | "False" | "0") => has_one_exit() && THEN_EXITS.is_match(after),
        (Operator::LoopControl, "continue") => has_one_exit(),
        (Operator::CallRemoval, _) => HAS_NEXT.captures(condition).is_some_and(|iterator| {
            let step = format!("{}.next()", &iterator[1]);
            original.trim_end_matches(';') == step && whole.matches(&step).count() == 1
        }),
        _ => false,
    }
}
