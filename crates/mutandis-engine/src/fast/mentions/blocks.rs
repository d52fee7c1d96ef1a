//! Cutting a file of any language into its functions and its other declarations, by their indentation.

use std::ops::Range;
use std::sync::LazyLock;

use mutandis_core::pattern;
use mutandis_core::words::indent;
use regex::Regex;

use super::writes::assigned;

/// The head of a class or a like block, whose members are blocks of their own.
static CONTAINER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[\w\s]*\b(?:class|enum|interface|namespace|object|record)\b\s*(\w*)[^=]*$|^\s*(?:if|elif|else|try|except|extern)\b",
    )
});
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:def|fun)\b[^(=]*?(\w+)\s*\(|^\s*\w[\w\s<>\[\],.*&:?]*[\s*&:](\w+)\s*\([^;]*(?:\{.*)?$")
});
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:assert|elif|except|for|from|if|while|with)\b|\b(?:class|interface|object|record)\s+\w+\s*[(<:]",
    )
});
/// What a statement that assigns nothing is known by: the name that it imports as, or that it calls.
static SUBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bas (\w+)|^\s*(\w+)\("));

#[derive(Debug)]
pub struct Block {
    /// With those of its decorators.
    pub lines: Range<usize>,
    /// What it declares or assigns.
    pub names: Vec<String>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// It runs as its file or its class loads.
    Statement,
    /// It may be a part of a function, as what follows a label or an `#endif` is.
    Unknown,
}

fn captured<'t>(pattern: &Regex, line: &'t str) -> Option<Option<&'t str>> {
    pattern.captures(line).map(|found| found.iter().skip(1).flatten().next().map(|name| name.as_str()))
}

/// The name of the class or the like block that starts on this line.
pub fn class_of(line: &str) -> Option<&str> {
    captured(&CONTAINER, line)?.filter(|name| !name.is_empty())
}

/// The lines of a file, with a blank one for each that starts inside a string of several lines.
pub fn without_long_strings<'t>(lines: &[&'t str]) -> Vec<&'t str> {
    static QUOTES: LazyLock<Regex> = LazyLock::new(|| pattern(r#""""|'''"#));
    let mut open: Option<&str> = None;
    let blanked = |&line: &&'t str| {
        let shown = if open.is_some() { "" } else { line };
        for quotes in QUOTES.find_iter(line).map(|found| found.as_str()) {
            open = open.map_or(Some(quotes), |open| Some(open).filter(|&open| open != quotes));
        }
        shown
    };
    lines.iter().map(blanked).collect()
}

/// The blocks cover all lines, in order.
pub fn blocks(lines: &[&str]) -> Vec<Block> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let end_of = |head: usize| {
            let goes_on = |line: &&&str| {
                line.trim().is_empty()
                    || indent(line) > indent(lines[head]) && !lines[head].trim().is_empty()
                    || line.trim_start().starts_with([')', ']', '{', '}'])
            };
            head + 1 + lines[head + 1..].iter().take_while(goes_on).count()
        };
        let mut head = start;
        let is_a_decorator =
            |line: &str| line.trim_start().starts_with('@') && !line.trim_end().ends_with([';', '{', '}']);
        while is_a_decorator(lines[head]) && end_of(head) < lines.len() {
            head = end_of(head);
        }
        let line = lines[head].trim_start().trim_start_matches('@');
        let function = captured(&FUNCTION, line).filter(|_| !KEYWORD.is_match(line));
        let (end, names, kind) = match (captured(&CONTAINER, line), function) {
            (_, Some(name)) => (end_of(head), Vec::from_iter(name.map(String::from)), Kind::Function),
            (Some(name), None) => (head + 1, Vec::from_iter(name.map(String::from)), Kind::Statement),
            (None, None) => {
                let all = &lines[head..end_of(head)];
                let mut names =
                    Vec::from_iter(all.iter().flat_map(|line| assigned(line)).map(|write| write.name));
                if names.is_empty() {
                    names.extend(all.iter().flat_map(|line| captured(&SUBJECT, line)?.map(String::from)));
                }
                let has_a_body = assigned(all[0]).is_empty()
                    && all.iter().any(|line| line.trim_end().ends_with([';', '{']));
                (end_of(head), names, if has_a_body { Kind::Unknown } else { Kind::Statement })
            }
        };
        blocks.push(Block { lines: start..end, names, kind });
        start = end;
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(text: &str) -> String {
        let described = blocks(&without_long_strings(&Vec::from_iter(text.lines())))
            .into_iter()
            .filter(|block| !block.names.is_empty());
        let describe = |Block { lines, names, kind }: Block| {
            let sign = ["()", "", "?"][kind as usize];
            format!("{}{} {lines:?}", names.join("+"), sign)
        };
        Vec::from_iter(described.map(describe)).join(", ")
    }

    #[test]
    fn no_part_of_a_function_passes_for_a_statement() {
        let c =
            "static enum status init(void) {\n  a = 1;\n#endif\n  b = 2;\n}\nreset(void)\n{\n  c = 3;\n}\n";
        assert_eq!(outline(c), "init() 0..2, b? 2..5, c? 5..9");
        assert_eq!(
            outline("def record(x):\n  a = 1\ndata class A(val b: Int) {\n  init {\n    c = 1\n  }\n"),
            "record() 0..2, A 2..3, c? 3..6"
        );
    }

    #[test]
    fn a_block_has_its_decorators_and_a_class_has_its_members_apart() {
        let python = "from a import b as c\nT = {\n  1: f(2),\n}\n\n@cached(\n  3\n)\ndef f(x=1):\n  y = 2\nclass A(B):\n  N: int = 1\n  def g(self): pass\nregister(A)\n";
        assert_eq!(
            outline(python),
            "c 0..1, T 1..5, f() 5..10, A 10..11, N 11..12, g() 12..13, register 13..14"
        );
        assert_eq!(
            outline("def f():\n  '''See\nx = 1\n  '''\n  y = 2\nZ: A[\n  B\n] = 3\n"),
            "f() 0..5, Z 5..8"
        );
        let java = "public final class A {\n  static final int[] T = make(1);\n  static {\n    U = 2;\n  }\n  @Test\n  void adds()\n  {\n    x = 1;\n  }\n  @Test void more() { f(); }\n}\n";
        assert_eq!(outline(java), "A 0..1, T 1..2, U? 2..5, adds() 5..10, more() 10..12");
        assert_eq!(
            outline("static char *name(void) {\n  return a;\n}\nfun <T> T.twice() = 2\n"),
            "name() 0..3, twice() 3..4"
        );
    }
}
