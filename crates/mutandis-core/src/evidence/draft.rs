//! A test that is still to be proven, and what all languages need to write one.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::words::words;
use crate::{Mutant, SourceFile};

/// Gives a file's text with the test in it, unless the text has no place for one.
pub type Placing = Box<dyn Fn(&str) -> Option<String>>;

#[derive(Serialize)]
pub struct Draft {
    /// One of the project's test files.
    pub file: String,
    pub name: String,
    pub code: String,
    /// The lines that the file lacks for it.
    pub imports: Vec<String>,
    #[serde(skip)]
    pub place: Placing,
}

impl fmt::Debug for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.code)
    }
}

/// Sorts test files: first those where a test of `mutant` belongs. `tests` name those that reach it.
pub fn rank(hosts: &mut [SourceFile], mutant: &Mutant, tests: &[String]) {
    let stem = |path: &str| Path::new(path).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let (subject, names) = (stem(&mutant.file), tests.join("\n").to_lowercase());
    hosts.sort_by_cached_key(|host| {
        let own = stem(&host.path);
        let topic = own.replace("tests", "").replace("test", "").trim_matches('_').to_owned();
        let mentions = |name: &str| words(&host.text).any(|word| word == name);
        let signs = [
            (topic == subject.trim_matches('_'), 8),
            (words(&names).any(|word| word == own), 4),
            (own.contains(&subject) || mutant.function.to_lowercase().starts_with(&topic), 3),
            (mutant.function.rsplit('.').next().is_some_and(mentions), 2),
            (mutant.function.split('.').next().is_some_and(mentions), 1),
        ];
        -signs.iter().filter(|sign| sign.0).map(|sign| sign.1).sum::<i32>()
    });
}

/// Such as `add`, `catches` and `m3f9a61c`. No other mutant's test has that name.
pub fn name_words(mutant: &Mutant) -> Vec<String> {
    let function = mutant.function.rsplit('.').next().unwrap_or_default();
    let words =
        function.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.chain(["catches", mutant.id.prefix(8)]).map(str::to_owned).collect()
}

/// A name like `wanted` that is not among `taken`, where it then goes.
pub fn fresh_name(wanted: &str, taken: &mut Vec<String>) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{number}"));
    let name = std::iter::once(wanted.to_owned()).chain(numbered).find(|name| !taken.contains(name));
    taken.extend(name.clone());
    name.unwrap_or_default()
}

/// One level of the indentation that `text` uses.
pub fn indentation(text: &str) -> &str {
    let opens =
        |line: &str| line.trim_end().ends_with(['{', ':']) && !line.starts_with([' ', '\t', '*', '/', '#']);
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let first =
        lines().zip(lines().skip(1)).find(|(outer, inner)| opens(outer) && inner.starts_with([' ', '\t']));
    first.map_or("    ", |(_, inner)| &inner[..inner.len() - inner.trim_start().len()])
}

pub fn indented(code: &str, indentation: &str) -> String {
    code.lines().map(|line| format!("{indentation}{line}\n")).collect()
}

/// `text` with each addition at its offset, in the line endings of `text`.
pub fn inserted(text: &str, mut additions: Vec<(usize, String)>) -> String {
    additions.sort_by_key(|&(at, _)| at);
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = text.to_owned();
    additions.iter().rev().for_each(|(at, code)| text.insert_str(*at, &code.replace('\n', ending)));
    text
}

/// Where the code of a file starts, after any byte order mark.
pub fn start_of(text: &str) -> usize {
    text.len() - text.trim_start_matches('\u{feff}').len()
}

/// `text` between quotes. `escape` writes what is not printable ASCII, and so suits any file's encoding.
pub fn quoted(text: &str, quote: char, escape: impl Fn(char) -> String) -> String {
    let spell = |letter: char| match letter {
        '\n' => r"\n".into(),
        '\r' => r"\r".into(),
        '\t' => r"\t".into(),
        _ if letter == quote || letter == '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ => escape(letter),
    };
    format!("{quote}{}{quote}", text.chars().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn additions_take_the_files_line_endings_and_keep_their_order() {
        let additions = vec![(3, "b\n".into()), (0, "0\n".into()), (3, "c\n".into())];
        assert_eq!(inserted("a\r\n", additions), "0\r\na\r\nb\r\nc\r\n");
    }

    #[test]
    fn indentation_is_that_of_the_first_block() {
        assert_eq!(indentation("/*\n * Terms:\n * none\n */\nclass A {\n\n\tint a;\n}"), "\t");
        assert_eq!(indentation("def a():\n  pass"), "  ");
    }
}
