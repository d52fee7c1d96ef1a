//! `unary-replacement`: `++` and `--` trade places, and a leading `+` becomes `-`.

use mutandis_core::Operator;

use crate::kotlin::candidate::Candidate;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;
use crate::kotlin::types::{Type, type_of};

pub fn propose(node: Node, index: &Index) -> Option<Vec<Candidate>> {
    let token = match node.kind() {
        "prefix_expression" => node.child(0)?,
        "postfix_expression" => node.child(1)?,
        _ => return None,
    };
    let new = match token.text() {
        "++" => "--",
        "--" => "++",
        "+" if type_of(node, index) == Type::Number => "-",
        _ => return None,
    };
    Some(vec![Candidate::swap(Operator::UnaryReplacement, node, token, new)])
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn steps_are_reversed_and_a_builders_plus_is_left_alone() {
        assert_in_body("g(i++)\ng(--i)\ng(+a)\ng(+s)", "unary-replacement", &["g(i--)", "g(++i)", "g(-a)"]);
    }
}
