//! `literal` and `elvis-literal`: a number, character, boolean or string takes another value.

use mutandis_core::{Operator, Strength};

use crate::kotlin::candidate::{Candidate, Shape};
use crate::kotlin::flow::{establishes_facts, facts};
use crate::kotlin::index::Index;
use crate::kotlin::outline::{property_of, runs_code_before};
use crate::kotlin::syntax::Node;

pub fn propose(node: Node, _: &Index) -> Option<Vec<Candidate>> {
    let parent = node.parent().filter(|parent| node.is_literal() && !parent.is_literal())?;
    let text = node.text();
    let values = match node.kind() {
        "boolean_literal" if !steers_the_compiler(parent) => {
            vec![if text == "true" { "false" } else { "true" }.to_owned()]
        }
        "string_literal" if text.trim_matches('"').is_empty() => vec!["\"mutandis\"".to_owned()],
        "string_literal" if text.starts_with('"') && !establishes_facts(node) => vec!["\"\"".to_owned()],
        "character_literal" => vec![other_character(text)],
        "real_literal" => other_reals(text)?,
        "integer_literal" | "hex_literal" | "bin_literal" | "long_literal" | "unsigned_literal" => {
            other_integers(text)?
        }
        _ => return None,
    };
    let is_fallback = parent.is("elvis_expression") && parent.last_child() == Some(node);
    let operator = if is_fallback { Operator::ElvisLiteral } else { Operator::Literal };
    let strengths = [Strength::Default, Strength::Stronger];
    Some(
        values
            .iter()
            .zip(strengths)
            .map(|(value, strength)| Candidate::new(operator, node, node, [value.as_str()]).only_in(strength))
            .map(|candidate| keep_zero_unwritten(node, candidate))
            .collect(),
    )
}

/// Kotlin writes no code for `var n = 0`, so a value that earlier initialisers gave `n` survives.
/// A switch in place of the zero would overwrite it.
fn keep_zero_unwritten(literal: Node, candidate: Candidate) -> Candidate {
    let is_zero = ["false", "'\\u0000'"].contains(&literal.text())
        || literal.text().chars().all(|letter| "0._xbfFLuU".contains(letter));
    let is_variable =
        |property: &Node| property.find("binding_pattern_kind").is_some_and(|kind| kind.text() == "var");
    let Some(property) = literal.parent().filter(|parent| {
        is_zero && is_variable(parent) && parent.is("property_declaration") && !parent.parent_is("statements")
    }) else {
        return candidate;
    };
    let Some(owner) = property.parent().filter(|&owner| runs_code_before(owner, property.start())) else {
        return candidate;
    };
    let accessors =
        owner.children().chain(property.children()).filter(|member| member.is_any(&["getter", "setter"]));
    let runs_own_code = accessors
        .filter(|accessor| accessor.find("function_body").is_some())
        .any(|accessor| property_of(accessor) == Some(property));
    let is_plain = !owner.is("source_file")
        && !runs_own_code
        && !property.has_modifier("open")
        && !property.has_modifier("override");
    match property.name().filter(|_| is_plain) {
        Some(name) => {
            let end = owner
                .children()
                .rfind(|&member| {
                    member.is_any(&["getter", "setter"]) && property_of(member) == Some(property)
                })
                .unwrap_or(property)
                .end();
            Candidate { host: property.start()..end, ..candidate.shaped(Shape::Reassigned(name.to_owned())) }
        }
        None => candidate.shaped(Shape::Unswitchable),
    }
}

/// `while (true)` never ends, `true ->` makes a `when` exhaustive, and `x?.ok == true` casts `x`.
fn steers_the_compiler(parent: Node) -> bool {
    parent.is_any(&["while_statement", "do_while_statement", "when_condition"])
        || (parent.is("equality_expression") && facts(parent).any())
}

fn other_character(literal: &str) -> String {
    match literal.as_bytes() {
        [b'\'', letter @ (b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Y'), b'\''] => {
            format!("'{}'", char::from(letter + 1))
        }
        _ => "'x'".to_owned(),
    }
}

fn other_reals(literal: &str) -> Option<Vec<String>> {
    let digits = literal.trim_end_matches(['f', 'F']);
    let value: f64 = digits.replace('_', "").parse().ok()?;
    let others = if value < 1e6 { [value + 1.0, 0.0] } else { [0.0, 1.0] };
    let spell = |other: &f64| format!("{:?}{}", (other * 1e6).round() / 1e6, &literal[digits.len()..]);
    Some(others.iter().filter(|&&other| other != value).map(spell).collect())
}

/// One more and one less, as far as each keeps the literal's type.
fn other_integers(literal: &str) -> Option<Vec<String>> {
    let digits = literal.trim_end_matches(['L', 'u', 'U']);
    let suffix = &literal[digits.len()..];
    let bare = digits.replace('_', "").to_lowercase();
    let radix = if bare.starts_with("0x") {
        16
    } else if bare.starts_with("0b") {
        2
    } else {
        10
    };
    let value = u64::from_str_radix(if radix == 10 { &bare } else { &bare[2..] }, radix).ok()?;
    let is_edge =
        |bits: &u32| value == (1 << bits) - 1 || (suffix.is_empty() && *bits != 31 && value == 1 << bits);
    let edges: &[u32] = if suffix.contains(['u', 'U']) { &[8, 16, 32] } else { &[7, 15, 31, 63] };
    let more = value.checked_add(1).filter(|_| !edges.iter().any(is_edge));
    let less = value.checked_sub(1).filter(|_| value != 1 << 31);
    let spell = |other: u64| match radix {
        16 => format!("0x{other:X}{suffix}"),
        2 => format!("0b{other:b}{suffix}"),
        _ => format!("{other}{suffix}"),
    };
    Some(more.into_iter().chain(less).map(spell).collect())
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn each_literal_keeps_its_type() {
        assert_in_body(
            "g(1_000L)\ng(0x1F)\ng(7u)\ng(0.5f)\ng('a')\ng('\\n')\ng(true)\ng(\"$a\")\ng(\"\")",
            "literal",
            &[
                "g(1001L)",
                "g(0x20)",
                "g(8u)",
                "g(1.5f)",
                "g('b')",
                "g('x')",
                "g(false)",
                "g(\"\")",
                "g(\"mutandis\")",
            ],
        );
    }

    #[test]
    fn the_largest_value_of_a_type_goes_down() {
        assert_in_body("g(127)\ng(2147483647)", "literal", &["g(126)", "g(2147483646)"]);
    }

    #[test]
    fn a_fallback_has_an_operator_of_its_own() {
        assert_in_body("g(x ?: 0, 5)", "elvis-literal", &["g(x ?: 1, 5)"]);
    }

    #[test]
    fn literals_that_the_compiler_reads_are_left_alone() {
        assert_in_body("@Suppress(\"x\") val x = a\nwhile (true) { g() }", "literal", &[]);
    }
}
