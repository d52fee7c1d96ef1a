//! `arithmetic`, `bitwise`, `relational`, `logical` and `assignment`: one sign becomes another.

use clang_sys::*;
use mutandis_core::Operator;
use mutandis_core::operator::{binding, other_signs};

use crate::candidate::{Candidate, Shape};
use crate::clang::Class;
use crate::same_value::Same;
use crate::syntax::Node;

/// From the loosest to the tightest.
const BINDINGS: &[&str] = &["||", "&&", "|", "^", "&", "==", "<=>", "<", "<<", "+", "*", ".*", "->*"];

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let (left, sign, right) = node.operands()?;
    let base = sign.strip_suffix('=').filter(|_| !matches!(sign, "==" | "!=" | "<=" | ">="));
    let (operator, others) = other_signs(base.unwrap_or(sign));
    let classes = [left.class(), right.class()];
    let is_overloaded = node.kind() == CXCursor_CallExpr
        || classes.iter().any(|class| matches!(class, Class::Unknown | Class::Other)) && node.tree.is_cpp;
    let is_text = |side: Node| {
        let name = side.cursor().own_type().name();
        side.bare().kind() == CXCursor_StringLiteral
            || ["string", "stream", "path"].iter().any(|part| name.contains(part))
    };
    let pointers = classes.map(|class| matches!(class, Class::Pointer | Class::Array));
    let fits = |new: &str| match (operator, new) {
        (Operator::Relational | Operator::Logical, _) => true,
        _ if is_overloaded && left.descendants().take(4).chain([right]).any(is_text) => false,
        // With a class on its left, a shift is most likely a stream's.
        (_, "<<" | ">>") => {
            !is_overloaded || left.descendants().take(4).all(|part| part.class() != Class::Other)
        }
        (_, "+" | "-") => !pointers[1],
        (_, "/" | "%") if right.bare().tokens().len() == 1 && right.bare().word(0) == "0" => false,
        (_, "%") if classes.contains(&Class::Float) => false,
        _ => pointers == [false; 2],
    };
    let change = |(new, strength): (&'static str, _)| {
        let candidate = match base {
            Some(_) => Candidate::token(Operator::Assignment, node, left.end(), &format!("{new}="))?,
            None => swap(operator, node, new)?,
        };
        let shape = if is_overloaded { Shape::Overloaded } else { Shape::Expression };
        let description = format!("{sign} becomes {new}{}", if base.is_some() { "=" } else { "" });
        // With the other truth, the mutant would evaluate an operand that the original passes over.
        let same = match operator {
            _ if is_overloaded || [left, right].into_iter().any(may_have_operators) => Same::Never,
            Operator::Logical => Same::WhenTruthIs(node, sign == "&&"),
            _ => Same::WithSign(new),
        };
        Some(candidate.only_in(strength).same(same).shaped(shape).says(description))
    };
    Some(others.into_iter().filter(|(new, _)| fits(new)).filter_map(change).collect())
}

/// In C++, an enumeration may have a function for the mutant's sign, though it has none for the original's.
fn may_have_operators(operand: Node) -> bool {
    operand.tree.is_cpp && operand.written().class() == Class::Enumeration
}

fn tightness(sign: &str) -> Option<usize> {
    BINDINGS.iter().position(|own| *own == binding(sign))
}

/// Adds parentheses where the new sign would otherwise take other operands.
fn swap<'t>(operator: Operator, node: Node<'t>, new: &str) -> Option<Candidate<'t>> {
    let (left, _, right) = node.operands()?;
    let own = tightness(new);
    let of = |other: Node| tightness(other.written().operands()?.1);
    let outer =
        node.converted().parent().and_then(|parent| Some((of(parent)?, parent.start() == node.start())));
    let needs = [
        outer.is_some_and(|(outer, is_left)| Some(outer) > own || Some(outer) == own && !is_left),
        of(left).is_some_and(|left| Some(left) < own),
        of(right).is_some_and(|right| Some(right) <= own),
    ];
    let plain = Candidate::token(operator, node, left.end(), new)?;
    if needs == [false; 3] {
        return Some(plain);
    }
    let (unit, origins) = (node.tree.unit, node.tree.origins);
    let whole = Candidate::new(operator, node, node.tokens(), "()")?;
    let text = &origins.files[whole.edit.file].source.text;
    let (first, second) = (origins.span(left.tokens())?.bytes, origins.span(right.tokens())?.bytes);
    if (first.start..second.end) != whole.edit.bytes {
        return None;
    }
    let grouped = |code: &str, is_needed: bool| if is_needed { format!("({code})") } else { code.to_owned() };
    let parts = [
        &grouped(&text[first.clone()], needs[1]),
        text.get(first.end..plain.edit.bytes.start)?,
        &plain.replacement,
        text.get(plain.edit.bytes.end..second.start)?,
        &grouped(&text[second], needs[2]),
    ];
    let (first, second) = (unit.joined(left.tokens()), unit.joined(right.tokens()));
    let breaks = unit.breaks_in(left.end()..right.start());
    let arm = [b"(", &first[..], b") ", new.as_bytes(), &breaks, b" (", &second, b")"].concat();
    Some(Candidate { replacement: grouped(&parts.concat(), needs[0]), arm, token: plain.token, ..whole })
}
