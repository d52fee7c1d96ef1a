//! Parsing a file, with its blank space changed where that gets the grammar past a known fault.

use std::sync::LazyLock;

use mutandis_core::pattern;

use super::soundness::joined_statement;
use super::syntax::{LANGUAGE, TooDeep, Tree};

static LAST_BRACES: LazyLock<regex::Regex> =
    LazyLock::new(|| pattern(r"(?m)^((?:[^/\n]|/[^/\n])*?)((?: +\}[;,]?)+\r?)$"));

impl<'s> Tree<'s> {
    pub fn parse(text: &'s str) -> Result<Self, TooDeep> {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&LANGUAGE).expect("the grammar suits this tree-sitter");
        let mut parse = |text: &str| parser.parse(text, None).expect("parsing is never cancelled");
        let (mut read, mut parsed) = (text.to_owned(), parse(text));
        if parsed.root_node().has_error() {
            // The grammar stumbles over `class A { class B { val x = 1 } }`, but not with line breaks.
            let spread = LAST_BRACES.replace_all(text, |found: &regex::Captures| {
                format!("{}{}", &found[1], found[2].replace(' ', "\n"))
            });
            if let Some(better) = Some(parse(&spread)).filter(|own| !own.root_node().has_error()) {
                (read, parsed) = (spread.into_owned(), better);
            }
        }
        let tree = Self::of(text, &parsed)?;
        let starts = tree.root().descendants().filter_map(joined_statement).map(|second| second.start());
        let indented: Vec<usize> = starts.filter(|&start| text[..start].ends_with([' ', '\t'])).collect();
        if indented.is_empty() {
            return Ok(tree);
        }
        indented.into_iter().for_each(|start| read.replace_range(start - 1..start, ";"));
        let parted = parse(&read);
        if parted.root_node().has_error() { Ok(tree) } else { Self::of(text, &parted) }
    }
}

#[cfg(test)]
mod tests {
    use crate::kotlin::testing::assert_in_body;

    #[test]
    fn a_line_that_starts_with_a_bracket_or_a_sign_is_a_statement_of_its_own() {
        assert_in_body("  val x = g(a) // note\n  (a + b).let(::g)", "arithmetic", &["(a - b).let(::g)"]);
        assert_in_body("  run {\n\tval x = a\r\n\t-b\n  }", "arithmetic", &[]);
        assert_in_body("  g(a\n  - b)", "arithmetic", &["+ b)"]);
    }
}
