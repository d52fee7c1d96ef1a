//! Text that is written for a person who meets an error, or asks for help.

use std::sync::LazyLock;

use regex::Regex;

use super::{Context, pattern};
use crate::Operator;
use crate::collector::Proposal;
use crate::selection::Variety;

static COMPLAINS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|\.)([A-Z]\w*(Exception|Error|Warning)|Exception|p?error|warn|(\w+_)?(set|report|raise)_(\w+_)?error)$",
    )
});
/// These take what they check first.
static CHECKS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|\.)((require|check)(NotNull|NonNull|Argument|State)|assert)$"));
static FORMATS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|\.)(format|formatted|_|gettext)$"));
static IN_A_COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\bthrow\s[^;{}(]*\(\s*$|\bassert\s.*[,:]\s*$|\b(require|check)\(.*\)\s*\{\s*$"#)
});
static HELPS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(help|description|epilog)\s*=\s*$"));
static ASSIGNS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+)\s*=\s*$"));
static THROWS_NEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^;?\s*(raise|throw)\s[^(\n]*\((\w+)[,)]"));
static CHECKS_FOR_NULL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|\.)(requireNon|checkNot|non|not)Null$"));
static OF_AN_EXCEPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(Exception|Error)\.\w*[mM]essage$"));

pub fn covers(proposal: &Proposal, variety: Variety, (before, original, after): Context) -> bool {
    let (calls, tight) = (&proposal.calls, before.trim_end());
    if proposal.operator == Operator::CallResult {
        // `raise None` raises a `TypeError` too.
        return original.starts_with("TypeError(") && tight.ends_with("raise");
    }
    let is_compared = ["==", "!=", " in"].iter().any(|sign| tight.ends_with(sign))
        || ["==", "!=", "in "].iter().any(|sign| after.trim_start().starts_with(sign));
    if variety != Variety::Text || is_compared {
        return false;
    }
    // One word may be a code or a key that callers rely on, unless it names what is null.
    if original.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() < 2 {
        return tight.ends_with(',') && calls.first().is_some_and(|call| CHECKS_FOR_NULL.is_match(call));
    }
    let complains =
        |call: &String| COMPLAINS.is_match(call) || CHECKS.is_match(call) && tight.ends_with([',', '{']);
    let parses = |call: &String| {
        ["add_argument", "add_parser", "ArgumentParser"].iter().any(|name| call.ends_with(name))
    };
    let is_thrown = |(assigned, thrown): (regex::Captures, regex::Captures)| assigned[1] == thrown[2];
    calls.iter().find(|call| !FORMATS.is_match(call)).is_some_and(complains)
        || IN_A_COMPLAINT.is_match(before)
        || OF_AN_EXCEPTION.is_match(&proposal.function)
        || HELPS.is_match(before) && calls.first().is_some_and(parses)
        || ASSIGNS.captures(before).zip(THROWS_NEXT.captures(after)).is_some_and(is_thrown)
}
