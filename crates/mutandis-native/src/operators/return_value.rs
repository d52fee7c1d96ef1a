//! `return-value`: a function returns `true`, `false`, `0` or null.

use clang_sys::*;
use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use super::condition::truth;
use crate::candidate::{Candidate, Shape};
use crate::clang::Class;
use crate::same_value::Same;
use crate::syntax::{FUNCTIONS, Node};

pub fn propose(node: Node) -> Option<Vec<Candidate>> {
    let value = node.children().next().filter(|_| node.kind() == CXCursor_ReturnStmt)?;
    let function =
        node.outward().find(|outer| outer.is(FUNCTIONS)).filter(|own| own.kind() != CXCursor_LambdaExpr)?;
    let unit = node.tree.unit;
    let head = function.start()..function.children().next_back()?.start();
    let has = |word| head.clone().any(|token| unit.spelling(token) == word);
    let mut constant = value.bare();
    while constant.kind() == CXCursor_CStyleCastExpr {
        constant = constant.children().next_back()?.bare();
    }
    let is_literal =
        constant.is(&[CXCursor_IntegerLiteral, CXCursor_FloatingLiteral, CXCursor_CXXBoolLiteralExpr]);
    // The type is deduced from the value, or `literal` has a better change.
    if has("auto") && !has("->") || is_literal && node.tree.origins.is_written(constant.start()) {
        return None;
    }
    let known = match constant.kind() {
        CXCursor_CXXNullPtrLiteralExpr | CXCursor_GNUNullExpr => Some(false),
        CXCursor_DeclRefExpr => constant.cursor().referenced()?.enumerator_value().map(|value| value != 0),
        _ if is_literal => Some(
            constant.word(0) == "true" || constant.word(0).contains(|digit| ('1'..='9').contains(&digit)),
        ),
        _ => None,
    };
    let values = match (function.cursor().result_type().class(), known) {
        (Class::Boolean, None) => vec![(truth(node, false), "false"), (truth(node, true), "true")],
        (Class::Boolean, Some(known)) => vec![(truth(node, !known), if known { "false" } else { "true" })],
        (Class::Integer | Class::Float, Some(false)) => vec![("1", "1")],
        (Class::Integer | Class::Float, _) => vec![("0", "0")],
        (Class::Pointer, None | Some(true)) => vec![("0", "null")],
        _ => return None,
    };
    let change = |(new, name): (&str, &str)| {
        let changed = Candidate::new(Operator::ReturnValue, node, value.tokens(), new)?;
        let description = format!("{name} is returned instead of {}", excerpt(changed.original()));
        let same = if name == "1" { Same::Never } else { Same::WhenTruthIs(value, name == "true") };
        Some(changed.same(same).shaped(Shape::Statement).says(description))
    };
    values.into_iter().map(change).collect()
}
