//! `literal`: a number, string, boolean or `None` takes another value.

use mutandis_core::{Operator, Strength};

use crate::candidate::Candidate;
use crate::syntax::{Site, parts};

pub fn propose(site: Site) -> Option<Vec<Candidate>> {
    let values = match site.kind() {
        "true" => vec!["False".to_owned()],
        "false" => vec!["True".to_owned()],
        // Against `is`, the relational operator makes the same change.
        "none" if !site.parent_is(&["comparison_operator"]) => vec!["0".to_owned()],
        "integer" | "float" => other_numbers(site.text())?,
        "string" => vec![other_string(site)?],
        _ => return None,
    };
    let strengths = [Strength::Default, Strength::Stronger];
    Some(
        values
            .iter()
            .zip(strengths)
            .map(|(value, strength)| {
                Candidate::new(Operator::Literal, site, site.node, value).only_in(strength)
            })
            .collect(),
    )
}

fn other_numbers(literal: &str) -> Option<Vec<String>> {
    let bare = literal.replace('_', "").to_lowercase();
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| bare.starts_with(prefix));
    let whole = radix.map_or_else(|| bare.parse(), |(_, radix)| u128::from_str_radix(&bare[2..], radix));
    if let Ok(value) = whole {
        return Some(
            [value.checked_add(1), value.checked_sub(1)]
                .into_iter()
                .flatten()
                .map(|other| other.to_string())
                .collect(),
        );
    }
    let digits = bare.trim_end_matches('j');
    let value: f64 = digits.parse().ok()?;
    let others = if value < 1e6 { [value + 1.0, 0.0] } else { [0.0, 1.0] };
    Some(
        others
            .iter()
            .filter(|&&other| other != value)
            .map(|other| format!("{:?}{}", (other * 1e6).round() / 1e6, &bare[digits.len()..]))
            .collect(),
    )
}

/// It keeps its prefix and quotes, which matter inside an f-string.
fn other_string(site: Site) -> Option<String> {
    let parts = parts(site.node);
    let content = if parts.len() > 2 { "" } else { "mutandis" };
    Some(
        [site.text_of(*parts.first()?), content, site.text_of(*parts.last()?).trim_start_matches('\\')]
            .concat(),
    )
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_mutants;

    #[test]
    fn each_literal_keeps_its_kind() {
        assert_mutants(
            "a = 0x1F\nb = 1_0.5j\nc = rb'x'\nd = ''\ne = True\nf = None\n",
            "literal",
            &["a = 32", "b = 11.5j", "c = rb''", "d = 'mutandis'", "e = False", "f = 0"],
        );
    }

    #[test]
    fn docstrings_annotations_and_code_for_type_checkers_are_left_alone() {
        let text = "'doc'\n__all__ = ['f']\nif TYPE_CHECKING:\n  x = 1\nelse:\n  x = 2\ndef f(a: 'A' = 3) -> Literal[4]:\n  'doc'\n";
        assert_mutants(text, "default", &["x = 3", "def f(a: 'A' = 4) -> Literal[4]:"]);
    }
}
