//! `first-last`: a search starts from the other end.

use mutandis_core::Operator;

use super::functional::renamed;
use crate::kotlin::candidate::Candidate;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;

const PAIRS: &[[&str; 2]] = &[
    ["first", "last"],
    ["firstOrNull", "lastOrNull"],
    ["find", "findLast"],
    ["indexOfFirst", "indexOfLast"],
];

pub fn propose(node: Node, index: &Index) -> Option<Vec<Candidate>> {
    let call = node.call().filter(|call| call.arguments.is_empty() && !node.is_callee())?;
    let name = call.name.text();
    let other = PAIRS.iter().find(|pair| pair.contains(&name))?.iter().find(|other| **other != name)?;
    let needs_lambda = name.starts_with("find") || name.starts_with("index");
    Some(vec![
        renamed(Operator::FirstLast, node, other, index)
            .filter(|_| call.lambda.is_some() || !needs_lambda)?,
    ])
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn collection_searches_are_reversed_and_a_regex_search_is_not() {
        assert_in_body(
            "g(xs.first())\ng(xs.findLast { it })\ng(regex.find(s))\ng(pair.first)",
            "first-last",
            &["g(xs.last())", "g(xs.find { it })"],
        );
    }
}
