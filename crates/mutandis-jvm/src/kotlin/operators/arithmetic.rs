//! `arithmetic`: one of `+ - * / %` becomes another.

use mutandis_core::operator::other_arithmetic;
use mutandis_core::{Operator, Strength};

use crate::kotlin::candidate::{Candidate, Shape, in_place_of, operand};
use crate::kotlin::flow::establishes_facts;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::types::{Type, type_of};
use crate::kotlin::usage::is_made_of_integers;
use crate::sameness::{Sameness, Signs};

const SIGNS: [&str; 5] = ["+", "-", "*", "/", "%"];

pub fn propose(node: Node, index: &Index) -> Option<Vec<Candidate>> {
    let (left, token, right) = node.operands()?;
    let types = SIGNS.contains(&token.text()).then(|| (type_of(left, index), type_of(right, index)))?;
    let same_type =
        types.0 == Type::Number || types.0 == Type::Char || (types.1 == Type::Number && right.is_literal());
    let shape = if same_type || establishes_facts(node) { Shape::Expression } else { Shape::LooselyTyped };
    let mutate = |(sign, strength): (&str, Strength)| {
        let candidate = if is_additive(sign) == is_additive(token.text()) {
            Candidate::swap(Operator::Arithmetic, node, token, sign)
        } else {
            let pieces = [operand(left), vec![format!(" {sign} ").as_str().into()], operand(right)].concat();
            Candidate::new(Operator::Arithmetic, node, node, in_place_of(node, pieces))
                .says(format!("{} becomes {sign}", token.text()))
        };
        // A call around a literal would fix its type, and around another type's operand it would hide the expected one.
        let is_simple =
            |operand: Node| !is_made_of_integers(operand) && !operand.descendants().any(Node::is_binary);
        let is_comparable = types.0 == Type::Number && is_simple(left) && is_simple(right);
        let sameness = Signs::of(token.text(), sign)
            .filter(|_| is_comparable)
            .map(|signs| Sameness::Operands { first: left.range(), second: right.range(), signs });
        candidate.only_in(strength).shaped(shape.clone()).same_when(sameness)
    };
    Some(replacements(token.text(), &types, index).into_iter().map(mutate).collect())
}

fn is_additive(sign: &str) -> bool {
    sign == "+" || sign == "-"
}

/// The signs that can stand for `sign` between operands of these types.
pub fn replacements(sign: &str, types: &(Type, Type), index: &Index) -> Vec<(&'static str, Strength)> {
    let fits = |&(new, strength): &(&str, Strength)| match types {
        (Type::Text, _) | (_, Type::Text | Type::Char) => false,
        (Type::Number, _) => true,
        (Type::Named(name), _)
            if name.ends_with("Array") || name.ends_with("Map") || name == "StringBuilder" =>
        {
            false
        }
        (Type::Named(_), _) if index.declares_function(function_of(sign)) => {
            index.declares_function(function_of(new))
        }
        _ => strength == Strength::Default,
    };
    let mut others: Vec<_> = other_arithmetic(sign).into_iter().filter(fits).collect();
    others.sort_by_key(|(new, _)| SIGNS.iter().position(|own| own == new));
    others
}

fn function_of(sign: &str) -> &'static str {
    match sign {
        "+" => "plus",
        "-" => "minus",
        "*" => "times",
        "/" => "div",
        _ => "rem",
    }
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn each_sign_has_one_default_replacement() {
        assert_in_body("g(a + b, a % b)", "arithmetic", &["g(a - b, a % b)", "g(a + b, a * b)"]);
    }

    #[test]
    fn a_sign_that_binds_differently_brings_parentheses() {
        assert_in_body(
            "g(a - b * a)",
            "arithmetic:stronger",
            &["g(a * (b * a))", "g(a + b * a)", "g(a - (b + a))", "g(a - b / a)"],
        );
    }

    #[test]
    fn a_new_sign_does_not_fuse_with_the_next() {
        assert_in_body("g(a+-b)", "arithmetic", &["g(a- -b)"]);
    }

    #[test]
    fn text_and_the_distance_between_characters_are_not_arithmetic() {
        assert_in_body(
            "val t = s + a\ng(t + b, x + \"!\", c - '0', c + 1)",
            "arithmetic",
            &["g(t + b, x + \"!\", c - '0', c - 1)"],
        );
    }
}
