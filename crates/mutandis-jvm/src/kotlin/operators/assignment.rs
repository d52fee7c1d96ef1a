//! `assignment`: a compound assignment takes another sign, or loses it.

use mutandis_core::{Operator, Strength};

use super::arithmetic::replacements;
use crate::kotlin::candidate::{Candidate, Shape};
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::types::{Type, declaration_of, type_of};

pub fn propose(node: Node, index: &Index) -> Option<Vec<Candidate>> {
    let (target, token, value) = node.is("assignment").then(|| node.operands())??;
    let types = (type_of(target, index), type_of(value, index));
    let numbers = types == (Type::Number, Type::Number);
    let mut signs: Vec<(String, Strength)> = Vec::new();
    match token.text().trim_end_matches('=') {
        "" if numbers && holds_a_value(target) => signs.push(("+=".into(), Strength::Stronger)),
        "" => {}
        _ if types.0 == Type::Text => {
            signs.push(("=".into(), if types.1 == Type::Text { Strength::Default } else { Strength::All }))
        }
        sign => {
            signs.extend(
                replacements(sign, &types, index)
                    .into_iter()
                    .map(|(new, strength)| (format!("{new}="), strength)),
            );
            signs.extend(numbers.then(|| ("=".into(), Strength::Stronger)));
        }
    }
    let mutate = |(sign, strength): (String, Strength)| {
        Candidate::swap(Operator::Assignment, node, token, &sign).only_in(strength).shaped(Shape::Statement)
    };
    Some(signs.into_iter().map(mutate).collect())
}

fn holds_a_value(target: Node) -> bool {
    let declaration = target.child(0).filter(|_| target.children().len() == 1).and_then(declaration_of);
    declaration.is_some_and(|declaration| {
        declaration.after("=").is_some()
            && !declaration.declared_type().is_some_and(|written| written.is("nullable_type"))
    })
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_compound_assignment_is_reversed_and_appended_text_replaces() {
        assert_in_body(
            "var x = a\nx += b\nx /= b\nx = b\nvar t = s\nt += s",
            "assignment",
            &["x -= b", "x *= b", "t = s"],
        );
    }

    #[test]
    fn only_a_variable_with_a_value_can_be_added_to() {
        assert_in_body("var x = a\nval y: Int\nx = b\ny = b", "assignment:stronger", &["x += b"]);
    }
}
