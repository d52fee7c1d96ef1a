//! What the indentation of code shows about its declarations, in all five languages.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use mutandis_core::pattern;
use mutandis_core::words::{indent, is_in_a_word};
use regex::Regex;

/// A new test usually brings imports, which change no other test.
pub fn matters(line: &str) -> bool {
    let line = line.trim_start_matches('\u{feff}').trim();
    !line.is_empty()
        && !["import ", "from ", "#include", "# ", "//", "/*", "* ", "*/"]
            .iter()
            .any(|start| line.starts_with(start))
}

/// Whether a line starts in the first column whatever it is nested in, as a directive or a label does in C.
fn is_flush(line: &str) -> bool {
    static FLUSH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(#[a-z]|\w+:\s*$)"));
    FLUSH.is_match(line) && !["try:", "else:", "finally:", "except:"].contains(&line.trim_end())
}

/// The lines, from 1, of the declaration whose name is on `line`.
pub fn extent(text: &[&str], line: usize) -> RangeInclusive<usize> {
    let depth = text.get(line - 1).map_or(0, |own| indent(own));
    let is_inside = |own: &str| {
        own.trim().is_empty()
            || is_flush(own)
            || indent(own) > depth
            || indent(own) == depth && own.trim_start().starts_with([')', ']', '{', '}'])
    };
    let after = text.iter().skip(line).take_while(|own| is_inside(own)).count();
    let (mut first, mut above) = (line, line - 1);
    // An annotation may take several lines, of which only the first is known by its look.
    while let Some(own) =
        above.checked_sub(1).and_then(|at| text.get(at)).filter(|own| !own.trim().is_empty())
    {
        if indent(own) == depth && own.trim_start().starts_with('@') {
            first = above;
        } else if !is_inside(own) || indent(own) == depth && own.trim() == "}" {
            break;
        }
        above -= 1;
    }
    first..=line + after
}

/// The name of the function that `line` starts, if it looks like the start of one. A call may look so too.
pub fn function_started_by(line: &str) -> Option<&str> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^=(]*?(\w*)>?\s*\("));
    static NO_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^[^(]*\b((class|object|interface)\s|(record|enum|struct)\s+\w+\s*[(<:{])|^\s*[@#]|^\s*[\w.]+\(|",
            r"^[\s}]*(if|elif|else|while|for|switch|when|catch|return|throw|raise|assert|yield|await|with|new)\b"
        ))
    });
    let name = HEAD.captures(line).filter(|_| !NO_FUNCTION.is_match(line))?.get(1)?.as_str();
    Some(name).filter(|name| !name.is_empty() || line.contains('>'))
}

/// The line that starts the outermost function around `line`, which may be that line itself. Both count from 0.
pub fn function_around(text: &[&str], line: usize) -> Option<usize> {
    let mut depth = usize::MAX;
    let is_code = |&at: &usize| {
        matters(text[at]) && !is_flush(text[at]) && !text[at].trim_start().starts_with(['{', ')', '#'])
    };
    let enclosing = (0..=line).rev().filter(is_code).filter(|&at| {
        let encloses = indent(text[at]) < depth;
        depth = depth.min(indent(text[at]));
        encloses
    });
    // In C, a function's name may start a line, with its type on the one above.
    let has_a_body = |at: usize| {
        text.get(at + 1).is_some_and(|next| next.starts_with('{')) || text[at].trim_end().ends_with(") {")
    };
    let is_bare = |at: usize| {
        indent(text[at]) == 0
            && text[at].split_once('(').is_some_and(|(name, _)| name.trim_end().chars().all(is_in_a_word))
            && has_a_body(at)
    };
    enclosing.filter(|&at| function_started_by(text[at]).is_some() || is_bare(at)).last()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_declaration_runs_from_its_annotations_to_its_end() {
        let java = "class T {\n  @Test\n  void a() {\n    f();\n  }\n  @Test\n  @Tag(\n    1\n  )\n  void b()\n  {\n  }\n  int c;\n}";
        let java: Vec<&str> = java.lines().collect();
        assert_eq!([3, 10].map(|line| extent(&java, line)), [2..=5, 6..=12]);
        let python: Vec<&str> = "@mark\ndef a():\n    f()\n\ndef b():\n    g()\nX = 1".lines().collect();
        assert_eq!([2, 5].map(|line| extent(&python, line)), [1..=4, 5..=6]);
    }

    #[test]
    fn a_line_that_ends_in_a_star_is_in_a_function() {
        for text in [
            "ON = True\nCASES = dict(\n    a=1,\n)\nclass A(B):\n    ON = f(1)\n    def f( *\n        a, *\n    ): *\n        return 1 *",
            "class A {\n  static final boolean ON = true;\n  int f() { *\n    if (a) { *\n      g(); *",
            "enum E {\n  A(1),\n  B(2);\n}\n#define ON(a) 1\nint f(void) *\n{ *\n\treturn 1; *",
            "struct node {\n  int a;\n};\nstruct node *find(int a) { *\n#ifdef A *\n  f(); *\nout: *\n  g(); *",
            "static int\nf(void) *\n{ *\n  g(); *",
            "def record(a): *\n    g() *",
            "data class A(\n    val on: Boolean = true,\n) {\n    fun f() = 1 *",
        ] {
            let lines: Vec<&str> = text.lines().collect();
            let code: Vec<&str> = lines.iter().map(|line| line.trim_end_matches(" *")).collect();
            for (at, line) in lines.iter().enumerate() {
                assert_eq!(function_around(&code, at).is_some(), line.ends_with('*'), "{line}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_declaration_holds_its_own_line_and_stays_in_its_file(
            lines in prop::collection::vec("[ \t\u{a0}]{0,2}[@})é]{0,2}", 1..12),
            at: prop::sample::Index,
        ) {
            let (text, line) = (Vec::from_iter(lines.iter().map(String::as_str)), at.index(lines.len()) + 1);
            let found = extent(&text, line);
            prop_assert!(found.contains(&line) && *found.start() >= 1 && *found.end() <= text.len());
        }
    }
}
