//! `arithmetic`, `bitwise` and `assignment`: a sign becomes another.

use mutandis_core::Operator;
use mutandis_core::Strength::{self, All, Default, Stronger};
use mutandis_core::operator::{binding, other_signs};

use crate::candidate::{Candidate, regrouped};
use crate::syntax::Site;

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let token = ["binary_operator", "augmented_assignment"]
        .contains(&site.kind())
        .then(|| site.field("operator"))??;
    let sign = site.text_of(token).trim_end_matches('=');
    let is_text = ["left", "right"]
        .iter()
        .filter_map(|side| site.field(side))
        .any(|side| side.kind().ends_with("string"));
    if site.kind() == "augmented_assignment" {
        let signs = replacements(sign)
            .into_iter()
            .filter(|_| !is_text)
            .map(|(new, strength)| (format!("{new}="), strength));
        let signs = signs.chain([("=".to_owned(), if is_text { Default } else { Stronger })]);
        return Some(
            signs
                .map(|(new, strength)| {
                    Candidate::new(Operator::Assignment, site, token, &new).only_in(strength)
                })
                .collect(),
        );
    }
    let operator =
        if ["<<", ">>", "&", "|", "^"].contains(&sign) { Operator::Bitwise } else { Operator::Arithmetic };
    let mutate = |&(new, strength): &(&str, Strength)| {
        let candidate = if binding(new) == binding(sign) {
            Candidate::new(operator, site, token, new)
        } else {
            regrouped(operator, site, new)?
        };
        Some(candidate.only_in(strength))
    };
    (!is_text).then(|| replacements(sign).iter().filter_map(mutate).collect())
}

fn replacements(sign: &str) -> Vec<(&'static str, Strength)> {
    match sign {
        "/" | "%" => vec![("*", Default), ("//", Stronger), ("+", All), ("-", All)],
        "//" => vec![("*", Default), ("/", Stronger), ("%", All)],
        "**" => vec![("*", Default), ("+", Stronger)],
        _ => other_signs(sign).1,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn a_sign_that_binds_differently_keeps_the_grouping() {
        assert_mutants("x = a / b ** c\n", "arithmetic", &["x = a * b ** c", "x = a / (b * c)"]);
        assert_mutants("x = a | b | c\n", "bitwise", &["x = (a | b) & c", "x = (a & b) | c"]);
    }

    #[test]
    fn text_is_not_arithmetic_and_appended_text_replaces() {
        assert_mutants("x = 'a%s' % b + c\nx += 'a'\nx += b\n", "assignment", &["x = 'a'", "x -= b"]);
        assert_mutants("x = 'a%s' % b\ny: A | B = c\n", "arithmetic", &[]);
    }
}
