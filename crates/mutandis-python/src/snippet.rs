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
}

#[derive(Clone, Debug)]
enum Head {
    Import(Range<usize>),
    /// Where the statement starts, and the class's name. Other blocks have none.
    Block(usize, Option<Range<usize>>),
}

impl Snippet {
    pub fn around(site: Site, futures: &[Range<usize>]) -> Self {
        let functions: Vec<Site> = site.functions().into_iter().map(Site::decorated).collect();
        let top = site.outward().find(|outer| outer.parent_is(&["module"])).unwrap_or(site);
        let body = functions.first().copied().unwrap_or(top);
        let owners = body.outward().filter(|outer| outer.kind() == "block").filter_map(Site::parent);
        let mut heads: Vec<Head> = owners
            .map(|owner| {
                Head::Block(owner.node.start_byte(), owner.field("name").map(|name| name.byte_range()))
            })
            .collect();
        heads.extend(futures.iter().rev().cloned().map(Head::Import));
        heads.reverse();
        let lines =
            |function: &Site| function.node.start_position().row + 1..=function.node.end_position().row + 1;
        Self { heads, body: body.node.byte_range(), functions: functions.iter().map(lines).collect() }
    }

    /// The first lines of the functions, as the agent wants them.
    pub fn lines(&self) -> String {
        self.functions.iter().map(|lines| lines.start().to_string()).collect::<Vec<_>>().join(" ")
    }

    /// The snippet of `file`, with everything on its own line. `edit` is inside the body.
    pub fn render(&self, file: &str, edit: Option<(&Range<usize>, &str)>) -> String {
        let (file, mut text) = (&*with_line_feeds(file), String::new());
        let mut put = |at: usize, code: &str| {
            let missing = file[..at].matches('\n').count().saturating_sub(text.matches('\n').count());
            let line = &file[file[..at].rfind('\n').map_or(0, |end| end + 1)..at];
            text.extend([
                "\n".repeat(missing).as_str(),
                if line.trim().is_empty() { line } else { "" },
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
        match edit {
            Some((edit, new)) => put(
                body.start,
                &[&file[body.start..edit.start], new, &file[edit.end.min(body.end)..body.end]].concat(),
            ),
            None => put(body.start, &file[body.clone()]),
        }
        text
    }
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
}
