//! The least of a file that compiles a mutant as the whole file would. It is quick to compile.

use std::ops::{Range, RangeInclusive};

use crate::syntax::{Site, with_line_feeds};

#[derive(Clone, Debug)]
pub struct Snippet {
    /// The `__future__` imports, and the heads of the classes around the body. Private names are
    /// mangled with a class's name, and `super()` needs its cell.
    heads: Vec<Head>,
    /// The outermost function around the site, or else its top-level statement.
    body: Range<usize>,
    /// The lines of each function around the site, outermost first.
    pub functions: Vec<RangeInclusive<usize>>,
    /// The body is a lambda of the module's own, which counts as a function.
    is_lambda: bool,
}

#[derive(Clone, Debug)]
enum Head {
    Import(Range<usize>),
    /// Where the statement starts, and the class's name. Other blocks have none.
    Block(usize, Option<Range<usize>>),
}

impl Snippet {
    pub fn around(site: Site, futures: &[Range<usize>]) -> Self {
        let lambda = lone_lambda(site);
        let functions: Vec<Site> = site.functions().into_iter().map(Site::decorated).chain(lambda).collect();
        let top = site.outward().find(|outer| outer.parent_is(&["module"])).unwrap_or(site);
        let body = functions.first().copied().unwrap_or(top);
        let owners = body.outward().filter(|outer| outer.kind() == "block").filter_map(Site::parent);
        let mut heads: Vec<Head> = owners
            .filter(|_| lambda.is_none())
            .map(|owner| {
                Head::Block(owner.node.start_byte(), owner.field("name").map(|name| name.byte_range()))
            })
            .collect();
        heads.extend(futures.iter().rev().cloned().map(Head::Import));
        heads.reverse();
        let lines =
            |function: &Site| function.node.start_position().row + 1..=function.node.end_position().row + 1;
        Self {
            heads,
            body: body.node.byte_range(),
            functions: functions.iter().map(lines).collect(),
            is_lambda: lambda.is_some(),
        }
    }

    /// The first lines of the functions, as the agent wants them.
    pub fn lines(&self) -> String {
        let starts = self.functions.iter().map(|lines| lines.start().to_string());
        Vec::from_iter(starts.chain(self.is_lambda.then(|| "lambda".into()))).join(" ")
    }

    /// The snippet of `file`, with everything on its own line. `edit` is inside the body.
    pub fn render(&self, file: &str, edit: Option<(&Range<usize>, &str)>) -> String {
        let (file, mut text) = (&*with_line_feeds(file), String::new());
        let mut put = |at: usize, code: &str| {
            let missing = file[..at].matches('\n').count().saturating_sub(text.matches('\n').count());
            let line = &file[file[..at].rfind('\n').map_or(0, |end| end + 1)..at];
            text.extend([
                "\n".repeat(missing).as_str(),
                if line.trim().is_empty() && !self.is_lambda { line } else { "" },
                code,
                "\n",
            ]);
        };
        for head in &self.heads {
            match head {
                Head::Import(range) => put(range.start, &file[range.clone()]),
                Head::Block(at, Some(name)) => put(*at, &format!("class {}:", &file[name.clone()])),
                Head::Block(at, None) => put(*at, "if 1:"),
            }
        }
        let body = &self.body;
        let (edit, new) = edit.map_or((body.end..body.end, ""), |(edit, new)| (edit.clone(), new));
        let [open, close] = if self.is_lambda { ["(", ")"] } else { ["", ""] };
        put(
            body.start,
            &[open, &file[body.start..edit.start], new, &file[edit.end.min(body.end)..body.end], close]
                .concat(),
        );
        text
    }
}

/// The lambda in whose body the site is, if that has no scope but the module's around it. The agent finds a lambda by its
/// first line, so no other may share its lines.
fn lone_lambda(site: Site) -> Option<Site> {
    let lambda =
        site.outward().find(|outer| outer.parent_is(&["lambda"]) && outer.is_field("body"))?.parent()?;
    let is_a_scope = |outer: Site| {
        ["_definition", "_comprehension", "generator_expression", "lambda"]
            .iter()
            .any(|end| outer.kind().ends_with(end))
    };
    let (before, after) = (&site.file[..lambda.node.start_byte()], &site.file[lambda.node.end_byte()..]);
    let lines = [before.rsplit(['\n', '\r']).next()?, lambda.text(), after.split(['\n', '\r']).next()?];
    (lines.concat().matches("lambda").count() == 1 && !lambda.outward().skip(1).any(is_a_scope))
        .then_some(lambda)
}

#[cfg(test)]
mod tests {
    use crate::testing::found;

    #[test]
    fn a_method_keeps_its_lines_its_class_and_the_future() {
        let file = "from __future__ import annotations\nx = y\nclass A(B):\n  def g(): pass\n  if z:\n    @wraps\n    def f(a):\n      return a + a\n";
        let (_, place) = &found(file, "arithmetic").mutants[0];
        let expected = "from __future__ import annotations\n\nclass A:\n\n  if 1:\n    @wraps\n    def f(a):\n      return a - a\n";
        assert_eq!(place.snippet.render(file, Some((&place.edit, "-"))), expected);
        assert_eq!(place.snippet.lines(), "6");
    }

    #[test]
    fn a_lambda_is_a_function_if_it_has_its_lines_to_itself_and_no_scope_around_it() {
        let file = "a = {\n  1: lambda x: x\n    + x,\n  2: (lambda x: x + x, lambda: 0)}\nb = [lambda: y + y for y in c]\n";
        let places = Vec::from_iter(found(file, "arithmetic").mutants.into_iter().map(|(_, place)| place));
        assert_eq!(Vec::from_iter(places.iter().map(|place| place.snippet.lines())), ["2 lambda", "", ""]);
        assert_eq!(
            places[0].snippet.render(file, Some((&places[0].edit, "-"))),
            "\n(lambda x: x\n    - x)\n"
        );
    }
}
