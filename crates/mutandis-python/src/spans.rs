//! Where an expression really starts and ends. The grammar groups a few forms otherwise than Python does, and
//! brackets around such a node would break the code or change its meaning.

use std::ops::Range;

use crate::syntax::{Node, Site, parts};

/// Code that Python takes for one expression, and evaluates whenever it evaluates that at `site`.
pub fn enclosable(site: Site) -> Range<usize> {
    let whole = site.outward().find(|&outer| !is_misgrouped(outer)).unwrap_or(site);
    let span = whole.node.start_byte()..end_of(whole.node);
    if whole.kind() == "expression_list" { span } else { without_stars(site.file, span) }
}

/// In `[*a.b()]`, the grammar takes the star for a part of `a`, and so of all that starts with `a`.
pub fn without_stars(file: &str, span: Range<usize>) -> Range<usize> {
    span.end - file[span.clone()].trim_start_matches('*').len()..span.end
}

/// In `with a if b else c as d`, the grammar takes `as d` for a part of `c`.
pub fn end_of(expression: Node) -> usize {
    match (expression.kind(), &parts(expression)[..]) {
        ("as_pattern", [value, ..]) => end_of(*value),
        ("conditional_expression" | "lambda" | "named_expression", [.., last]) => end_of(*last),
        _ => expression.end_byte(),
    }
}

/// The grammar binds `^` more tightly than `&`, and `**` more tightly than `await`.
fn is_misgrouped(site: Site) -> bool {
    let outer =
        site.outer.last().map_or("", |&outer| if outer.kind() == "await" { "await" } else { sign_of(outer) });
    match (outer, sign_of(site.node)) {
        ("await", "**") | ("&", "^") => true,
        ("&", "&") => {
            site.outward().take_while(|outer| sign_of(outer.node) == "&").any(|and| and.text().contains('^'))
        }
        _ => false,
    }
}

fn sign_of(node: Node<'_>) -> &str {
    node.child_by_field_name("operator")
        .filter(|_| node.kind() == "binary_operator")
        .map_or("", |sign| sign.kind())
}

#[cfg(test)]
mod tests {
    use crate::candidate::Host;
    use crate::testing::found;

    #[track_caller]
    fn assert_hosts(statement: &str, operators: &str, expected: &[&str]) {
        let text = format!("async def f(a):\n    {statement}\n");
        let hosts = found(&text, operators).mutants.into_iter().map(|(_, place)| match place.host {
            Host::Expression(start, end) => &text[start..end],
            Host::Statement(_) => "",
        });
        assert_eq!(Vec::from_iter(hosts), expected);
    }

    #[test]
    fn a_star_stays_before_a_probe_unless_that_holds_the_whole_list() {
        assert_hosts("x = [*a.b(c)]", "call-result", &["a.b(c)"]);
        assert_hosts("x = (*a + b, c)", "arithmetic", &["a + b"]);
        assert_hosts("return *a, b", "return-value", &["*a, b"]);
    }

    #[test]
    fn a_probe_holds_the_whole_of_what_the_grammar_groups_wrongly() {
        assert_hosts("x = a ^ b & c & d", "bitwise", &["a ^ b & c & d"; 3]);
        assert_hosts("x = a & b & c", "bitwise", &["a & b & c", "a & b"]);
        assert_hosts("x = await a ** b", "arithmetic", &["await a ** b"]);
    }
}
