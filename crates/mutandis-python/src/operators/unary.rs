//! `unary-removal` and `unary-replacement`: `not`, `-` and `~` go, and `+` becomes `-`.

use mutandis_core::Operator;
use mutandis_core::mutant::excerpt;

use crate::candidate::Candidate;
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let value =
        ["not_operator", "unary_operator"].contains(&site.kind()).then(|| site.field("argument"))??;
    let token = site.node.child(0)?;
    if token.kind() == "+" {
        return Some(vec![Candidate::new(Operator::UnaryReplacement, site, token, "-")]);
    }
    let removal =
        Candidate::spanning(Operator::UnaryRemoval, site, token.start_byte()..value.start_byte(), "");
    Some(vec![removal.says(format!("{} becomes {}", excerpt(site.text()), excerpt(site.text_of(value))))])
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn what_is_left_does_not_fuse_with_a_keyword() {
        assert_mutants("def f():\n  x = not a\n  return-a\n", "unary-removal", &["x = a", "return a"]);
        assert_mutants("x = +a\n", "unary-replacement", &["x = -a"]);
    }
}
