//! `literal`: a number, a character, a boolean or a string becomes another.

use mutandis_core::{Operator, Strength};

use crate::java::candidate::Candidate;
use crate::java::syntax::Node;

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let value = node.name();
    let change = |new: &str| Candidate::expression(Operator::Literal, node, new);
    let new = match node.kind() {
        "BOOLEAN_LITERAL" => (value == "false").to_string(),
        "STRING_LITERAL" => if value == "\"\"" { "\"mutandis\"" } else { "\"\"" }.to_owned(),
        "CHAR_LITERAL" => character(value.parse::<u16>().ok()?.wrapping_add(1)),
        kind if node.is_literal() => {
            let numbers = [1, -1].into_iter().filter_map(|step| number(kind, value, step));
            let fitted = numbers.map(|new| {
                if new.starts_with('-') && !node.text().starts_with('-') { format!("({new})") } else { new }
            });
            let strengths = [Strength::Default, Strength::Stronger];
            return Some(
                fitted.zip(strengths).map(|(new, strength)| change(&new).only_in(strength)).collect(),
            );
        }
        _ => return None,
    };
    Some(vec![change(&new)])
}

/// Nothing, if the type cannot hold the result or cannot tell it from the value.
fn number(kind: &str, value: &str, step: i8) -> Option<String> {
    match kind {
        "INT_LITERAL" => Some(value.parse::<i32>().ok()?.checked_add(step.into())?.to_string()),
        "LONG_LITERAL" => Some(format!("{}L", value.parse::<i64>().ok()?.checked_add(step.into())?)),
        "FLOAT_LITERAL" => {
            let old: f32 = value.parse().ok()?;
            Some(old + f32::from(step)).filter(|&new| new != old).map(|new| format!("{new:?}f"))
        }
        "DOUBLE_LITERAL" => {
            let old: f64 = value.parse().ok()?;
            Some(old + f64::from(step)).filter(|&new| new != old).map(|new| format!("{new:?}"))
        }
        _ => None,
    }
}

/// A `\u` escape is read before the quotes are, so it cannot stand for a line break or a quote.
fn character(code: u16) -> String {
    match u8::try_from(code) {
        Ok(letter @ (b'\'' | b'\\')) => format!("'\\{}'", letter as char),
        Ok(letter @ b' '..=b'~') => format!("'{}'", letter as char),
        Ok(control @ ..b' ') => format!("'\\{control:o}'"),
        _ => format!("'\\u{code:04x}'"),
    }
}
