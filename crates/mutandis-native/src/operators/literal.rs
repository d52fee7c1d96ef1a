//! `literal`: a number, a character, a truth value or a string becomes another of the same type.

use clang_sys::*;
use mutandis_core::{Operator, Strength};

use crate::candidate::Candidate;
use crate::clang::Class;
use crate::syntax::{FUNCTIONS, Node};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let (text, holder) = (node.word(0), node.enclosed().parent()?);
    let changes = match node.kind() {
        CXCursor_IntegerLiteral if text == "0" && may_be_null(node, holder) => return None,
        CXCursor_IntegerLiteral => integers(text)?,
        CXCursor_FloatingLiteral => vec![(next_float(text)?, Strength::Default)],
        CXCursor_CharacterLiteral => vec![(next_character(text)?, Strength::Default)],
        CXCursor_CXXBoolLiteralExpr => vec![((text == "false").to_string(), Strength::Default)],
        // Elsewhere the string is an array, whose length is part of its type.
        CXCursor_StringLiteral if text.starts_with('"') && node.enclosed().class() == Class::Pointer => {
            let new = if node.tokens().len() == 1 && text == "\"\"" { "\"mutandis\"" } else { "\"\"" };
            let changed = Candidate::new(Operator::Literal, node, node.tokens(), new);
            return changed.filter(|changed| changed.original().contains('"')).map(|changed| vec![changed]);
        }
        _ => return None,
    };
    // The compiler's own functions may need constants.
    if holder.callee().is_some_and(|callee| callee.starts_with("__builtin_") && !callee.contains("_mem")) {
        return None;
    }
    let change = |(new, strength): (String, _)| {
        Some(Candidate::token(Operator::Literal, node, node.start(), &new)?.only_in(strength))
    };
    changes.into_iter().map(change).collect()
}

/// Only a zero that is spelled out is a null pointer.
fn may_be_null(node: Node, holder: Node) -> bool {
    let is_pointer = |node: Node| matches!(node.class(), Class::Pointer | Class::Unknown);
    // A template's tree shows no conversions.
    let target = match holder.operands() {
        Some((left, "=" | "==" | "!=", _)) => left.cursor().own_type(),
        _ if holder.kind() == CXCursor_VarDecl => holder.cursor().own_type(),
        _ if holder.kind() == CXCursor_ReturnStmt => {
            holder.outward().find(|outer| outer.is(FUNCTIONS)).unwrap_or(holder).cursor().result_type()
        }
        _ => node.cursor().own_type(),
    };
    is_pointer(node.enclosed())
        || target.class() == Class::Pointer
        || holder.kind() == CXCursor_InitListExpr
        || holder.is(&[CXCursor_CStyleCastExpr, CXCursor_CXXStaticCastExpr, CXCursor_CXXFunctionalCastExpr])
            && is_pointer(holder)
        || holder.is(&[CXCursor_CallExpr, CXCursor_UnexposedExpr]) && holder.class() == Class::Unknown
        // As in `(a <=> b) < 0`.
        || holder.kind() == CXCursor_CallExpr && holder.cursor().name().contains("_unspec")
}

/// One more, and one less. The largest value of a type only gets less, so that it still fits.
fn integers(text: &str) -> Option<Vec<(String, Strength)>> {
    let plain = text.replace('\'', "");
    let (number, suffix) = plain.split_at(plain.trim_end_matches(['u', 'U', 'l', 'L', 'z', 'Z']).len());
    let (start, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (2, 16),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', _, ..] => (1, 8),
        _ => (0, 10),
    };
    let (prefix, digits) = number.split_at(start);
    let (value, width) = (u64::from_str_radix(digits, radix).ok()?, digits.len());
    let spelled = |value: u64| match radix {
        16 if digits.contains(char::is_lowercase) => format!("{prefix}{value:0width$x}{suffix}"),
        16 => format!("{prefix}{value:0width$X}{suffix}"),
        8 => format!("{prefix}{value:o}{suffix}"),
        2 => format!("{prefix}{value:0width$b}{suffix}"),
        _ => format!("{value}{suffix}"),
    };
    let is_largest =
        |value: u64| [7, 8, 15, 16, 31, 32, 63, 64].iter().any(|bits| value == u64::MAX >> (64 - bits));
    if is_largest(value) {
        return Some(vec![(spelled(value - 1), Strength::Default)]);
    }
    let less = value.checked_sub(1).filter(|&less| less < u64::from(u16::MAX) || !is_largest(less));
    let less = less.map(|less| (spelled(less), Strength::Stronger));
    Some([(spelled(value + 1), Strength::Default)].into_iter().chain(less).collect())
}

fn next_float(text: &str) -> Option<String> {
    let (number, suffix) = text.split_at(text.trim_end_matches(['f', 'F', 'l', 'L']).len());
    let value: f64 = number.replace('\'', "").parse().ok()?;
    // Adding one to a large number would not change it.
    Some(format!("{:?}{suffix}", if value < 1e6 { value + 1.0 } else { value / 2.0 }))
}

fn next_character(text: &str) -> Option<String> {
    let (prefix, inner) = text.strip_suffix('\'')?.split_once('\'')?;
    let next = match inner.as_bytes() {
        [b'&' | b'[' | b'~'] | [b'\\', ..] => b'x',
        [letter] => letter + 1,
        _ => return None,
    };
    Some(format!("{prefix}'{}'", char::from(next)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_its_base_its_suffix_and_its_type() {
        let first = |text| integers(text).unwrap().remove(0).0;
        let changed = ["0", "07", "0x0fUL", "0xFF", "2147483647", "1'000", "0b01"].map(first);
        assert_eq!(changed, ["1", "010", "0x10UL", "0xFE", "2147483646", "1001", "0b10"]);
        assert_eq!(integers("2147483648").unwrap().len(), 1);
        assert_eq!(["1.f", ".5", "1e300"].map(|text| next_float(text).unwrap()), ["2.0f", "1.5", "5e299"]);
    }
}
