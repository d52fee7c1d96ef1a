//! A Java file's members, found by their brackets. Tests need this too, and javac never reads those.

use std::ops::Range;
use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;

use super::lexing::bare_code;
use crate::declaration::{Declaration, Reach, words};

static TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[^.\w])(class|interface|enum|record)\s+\w"));
static SIMPLE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(boolean|byte|short|char|int|long|float|double|String)\s+([\w$]+\s*(\[\s*\]\s*)*,\s*)*[\w$]+\s*=",
    )
});
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w$]+)\s*=[^=]"));

pub fn declarations(text: &str) -> Vec<Declaration> {
    let mut found = Vec::new();
    let code = bare_code(text);
    // The bodies of types that are still to be read, and whether each is an interface's.
    let mut bodies = vec![(0..code.len(), false)];
    while let Some((body, in_interface)) = bodies.pop() {
        for (member, block) in members(&code, body) {
            match block.and_then(|open| Some((open, TYPE.captures(&code[member.start..open])?))) {
                Some((open, kind)) => bodies.push((open + 1..member.end - 1, &kind[1] == "interface")),
                None => found.extend(declared(&code, member, in_interface)),
            }
        }
    }
    found
}

/// Each with the start of the block that ends it, if one does.
fn members(code: &str, body: Range<usize>) -> Vec<(Range<usize>, Option<usize>)> {
    let mut members = Vec::new();
    let (mut start, mut depth, mut block, mut has_value) = (body.start, 0_usize, None, false);
    for (at, letter) in body.clone().zip(code[body].bytes()) {
        match letter {
            b'{' if depth == 0 && !has_value => (depth, block) = (1, Some(at)),
            b'{' | b'(' => depth += 1,
            b'}' | b')' => depth = depth.saturating_sub(1),
            b'=' => has_value |= depth == 0,
            _ => {}
        }
        if depth == 0 && (letter == b';' || letter == b'}' && block.is_some()) {
            members.push((start..at + 1, block.take()));
            (start, has_value) = (at + 1, false);
        }
    }
    members
}

fn declared(code: &str, range: Range<usize>, in_interface: bool) -> Vec<Declaration> {
    let text = &code[range.clone()];
    let field = SIMPLE_FIELD.find(text).filter(|_| text.ends_with(';'));
    let modifiers = words(&text[..field.map_or(0, |field| field.start())]);
    let is_private = modifiers.contains("private");
    let declaration = |name: &str, reach| Declaration {
        name: name.to_owned(),
        range: range.clone(),
        reach,
        is_operator: false,
        is_private,
    };
    match field.filter(|_| in_interface || modifiers.contains("final")) {
        Some(field) => ASSIGNED
            .captures_iter(&text[field.start()..])
            .map(|name| declaration(&name[1], Reach::Copied))
            .collect(),
        None => vec![declaration("", Reach::Contained)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_final_fields_of_simple_types_are_copied_into_their_users() {
        let text =
            "class A { @Of({B.class}) static final int BLANK, ONE = 1, TWO = ONE == 1 ? 2 : 3; int loose = 1;
            final int[] table = {1}; void f() { final int local = 1; } // final int NOTE = 1;
            private final String own = \"}\"; interface I { char C = ';'; } }";
        let all = declarations(text);
        let copied = all.iter().filter(|declared| declared.reach == Reach::Copied);
        let names: Vec<_> = copied.map(|declared| (declared.name.as_str(), declared.is_private)).collect();
        assert_eq!(names, [("ONE", false), ("TWO", false), ("own", true), ("C", false)]);
        assert!(
            all.iter()
                .any(|declared| text[declared.range.clone()].trim() == "void f() { final int local = 1; }")
        );
    }
}
