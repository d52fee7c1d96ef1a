//! Edits that only break a loop's own step or its only exit. A test that comes to the loop's end notices them, so they
//! say nothing about the tests, and each may cost the whole time limit.

use std::sync::LazyLock;

use regex::Regex;

use super::{Context, NAME, Rule, pattern};
use crate::Operator;
use crate::collector::Proposal;

/// What comes after `while`, up to the end of that line or the start of the body. A `for` counts if it has no step, or no
/// condition.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^while\b\s*([^{;\r\n]*)|^do\b(?s:.*)\bwhile\b\s*(.*)|^for\s*\([^;]*;\s*([^;]*;)\s*\)|^for\s*\([^;]*;\s*(;)",
    )
});
static ALWAYS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(;|\(?\s*(true|True|1)\s*[):])"));
/// A whole statement that counts by one.
static STEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^\s*(?:(?:\+\+|--)({NAME})|({NAME})\s*(?:\+\+|--|[+-]=\s*1))\s*$")));
static EXIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(break|return|throw|raise|goto|yield)\b"));
static THEN_EXITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*[):]\s*\{?\s*(break|return)\b"));
static HAS_NEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^\(?\s*({NAME})\.hasNext\(\)\s*[);]")));
/// A condition that is one variable, or its negation.
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^\(?\s*(?:!|not\s)?\s*({NAME})\s*[):]\s*(#.*)?$")));
/// The start of a call that only asks for a size, and the start of any other effect.
static SIZE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(len\s*\(|(?i:size|length|(is)?empty|isNotEmpty)\s*\(\s*\))"));
static EFFECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w\])]\s*\(|\+\+|--|[^=!<>]=[^=]|<<|>>|\bawait\b"));
static WAITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)sleep|wait|yield|park|delay"));
/// What may stand around the only statement of a body: comments, and assertions that call and change nothing.
static NO_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([\s{};]|(//|#).*|(?i:\w*assert\w*)\s*\(([\w\s.!<>&|]|->|[=!<>]=)*\))*$"));

/// `text` is that of the proposal's file.
pub fn covers(proposal: &Proposal, text: &str, (before, original, after): Context) -> bool {
    let Some(whole) = proposal.inner_loop.clone().and_then(|range| text.get(range)) else { return false };
    // Only a back end knows the types that make a condition always true.
    if proposal.rule == Some(Rule::LoopStep) {
        return !EXIT.is_match(whole);
    }
    let found = CONDITION.captures(whole).and_then(|found| found.iter().skip(1).flatten().next());
    let Some((condition, body_start)) = found.map(|found| (found.as_str(), found.end())) else {
        return false;
    };
    // The first part of a `for` runs only once.
    let repeated = if whole.starts_with("for") { &whole[body_start..] } else { whole };
    let uses = |code: &str, name: &str, how: &str| {
        pattern(&how.replace("NAME", &format!(r"\b{}\b", regex::escape(name)))).find_iter(code).count()
    };
    let writes =
        |code: &str, name: &str| uses(code, name, r"(\+\+|--|&)NAME|NAME\s*(\+\+|--|[-+*/|&^]?=[^=])");
    let flag = FLAG.captures(condition).and_then(|found| found.get(1)).map(|name| name.as_str());
    let has_one_exit = || ALWAYS.is_match(condition) && EXIT.find_iter(whole).count() == 1;
    match (proposal.operator, proposal.replacement.as_str()) {
        (Operator::UnaryReplacement, _) | (Operator::Assignment, "+=" | "-=") => {
            let ends = [';', '{', '}', '#', '\r', '\n'];
            let start = before.rsplit(ends).next().unwrap_or_default();
            let rest = after.split(ends).next().unwrap_or_default().split("//").next().unwrap_or_default();
            let statement = [start, original, rest].concat();
            let counter = STEP.captures(&statement).and_then(|found| found.get(1).or(found.get(2)));
            counter.is_some_and(|name| uses(condition, name.as_str(), "NAME") > 0)
        }
        (Operator::Condition, "false" | "False" | "0") => has_one_exit() && THEN_EXITS.is_match(after),
        (Operator::LoopControl, "continue") => has_one_exit(),
        // Its first value is the only other one that a flag may get, or other code could end the loop.
        (Operator::Literal, _) => flag.is_some_and(|flag| {
            let sets_it = uses(before, flag, r"(^|[^.>])NAME\s*=\s*$") == 1;
            let is_boolean = original.eq_ignore_ascii_case("true") || original.eq_ignore_ascii_case("false");
            // These can only keep the loop going.
            let prolonging = if original.eq_ignore_ascii_case("false") {
                r"NAME\s*(\|=|=\s*[tT]rue\b)"
            } else {
                r"NAME\s*(&=|=\s*[fF]alse\b)"
            };
            let is_negated = condition.trim_start_matches(['(', ' ']).split(flag).next() != Some("");
            let others = if is_negated == original.eq_ignore_ascii_case("true") {
                uses(whole, flag, prolonging)
            } else {
                0
            };
            sets_it
                && is_boolean
                && writes(whole, flag) == 1 + others
                && writes(text, flag) <= 2 + others
                && !EXIT.is_match(whole)
        }),
        (Operator::CallRemoval, _) => {
            let start = proposal.inner_loop.as_ref().map_or(0, |range| range.start);
            let around = [body_start..proposal.edit.start - start, proposal.edit.end - start..whole.len()];
            let is_the_body =
                around.into_iter().all(|part| whole.get(part).is_some_and(|code| NO_CODE.is_match(code)));
            // Another thread may end a loop that only waits, or set a flag that the body does not name.
            let is_the_step = is_the_body
                && !WAITS.is_match(original)
                && !ALWAYS.is_match(condition)
                && !EFFECT.is_match(&SIZE.replace_all(condition, ""))
                && flag.is_none_or(|flag| uses(original, flag, "NAME") > 0);
            let takes_the_next = HAS_NEXT.captures(condition).is_some_and(|iterator| {
                let iterator = &iterator[1];
                uses(original, iterator, r"NAME\.next\(\)") == 1
                    && uses(repeated, iterator, "NAME") == uses(repeated, iterator, r"NAME\.hasNext\(\)") + 1
            });
            is_the_step || takes_the_next && !EXIT.is_match(whole)
        }
        _ => false,
    }
}
