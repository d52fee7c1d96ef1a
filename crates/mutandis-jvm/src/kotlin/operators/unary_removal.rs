//! `unary-removal`: a leading `!` or `-` goes.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::kotlin::candidate::Candidate;
use crate::kotlin::flow::facts;
use crate::kotlin::index::Index;
use crate::kotlin::syntax::Node;

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let (token, value) = node.is("prefix_expression").then(|| node.child(0).zip(node.child(1)))??;
    let removable = match token.text() {
        "!" => !facts(node).any(),
        // The lowest value of each integer type has no positive twin.
        "-" => !["0", "0L", "128", "32768", "2147483648"].contains(&value.text().replace('_', "").as_str()),
        _ => false,
    };
    let gap = if node.file_text()[..node.start()].ends_with(char::is_alphanumeric) { " " } else { "" };
    let says = format!("{} becomes {}", excerpt(node.text()), excerpt(value.text()));
    removable.then(|| vec![Candidate::new(Operator::UnaryRemoval, node, token, [gap]).says(says)])
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_negation_is_removed_unless_a_smart_cast_needs_it() {
        assert_in_body(
            "g(!x)\ng(-a)\ng(+a)\nif (!n.isNullOrEmpty()) g(n.length)",
            "unary-removal",
            &["g(x)", "g(a)"],
        );
    }
}
