//! Edits that leave a program's results as they are.

use std::sync::LazyLock;

use regex::Regex;

use super::{Context, NAME, pattern};
use crate::collector::Proposal;

static LEFT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\bif\s*\(\s*({NAME})\s*$")));
/// The right side, a body that is one assignment, and whether an `else` follows.
static RIGHT: LazyLock<Regex> = LazyLock::new(|| {
    let (assignment, space) = (format!(r"({NAME})\s*=\s*({NAME})"), r"(?:\s|//.*|/\*(?s:.*?)\*/)*");
    pattern(&format!(r"^\s*({NAME})\s*\)\s*(?:\{{\s*{assignment};?\s*\}}|{assignment};){space}(else\b)?"))
});
static IS_THIS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(this\s*===?\s*\w+|\w+\s*===?\s*this)$"));
static RETURNS_TRUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*\)\s*\{?\s*return true\b"));

pub fn covers(proposal: &Proposal, (before, original, after): Context) -> bool {
    match (original, proposal.replacement.as_str()) {
        ("<", "<=") | ("<=", "<") | (">", ">=") | (">=", ">") => is_a_clamp(before, after),
        // An object must equal itself without the shortcut too.
        (_, "false") => {
            proposal.function.ends_with(".equals")
                && IS_THIS.is_match(original)
                && RETURNS_TRUE.is_match(after)
        }
        _ => false,
    }
}

/// As in `if (a > b) a = b;`, where the assignment does nothing once the two are equal.
fn is_a_clamp(before: &str, after: &str) -> bool {
    let Some((left, right)) = LEFT.captures(before).zip(RIGHT.captures(after)) else { return false };
    let parts: Vec<&str> = right.iter().skip(1).flatten().map(|part| part.as_str()).collect();
    let (left, right) = (&left[1], parts[0]);
    parts[1..] == [left, right] || parts[1..] == [right, left]
}
