//! Which stretches of a source are keywords, strings and so on.

use std::collections::HashMap;

use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent};

/// The names that the grammars' queries use, each with its class in the page's style sheet.
const CLASSES: &[(&str, char)] = &[
    ("keyword", 'k'),
    ("conditional", 'k'),
    ("repeat", 'k'),
    ("include", 'k'),
    ("exception", 'k'),
    ("string", 's'),
    ("character", 's'),
    ("comment", 'c'),
    ("number", 'n'),
    ("float", 'n'),
    ("boolean", 'n'),
    ("constant", 'n'),
    ("function", 'f'),
    ("attribute", 'f'),
    ("type", 't'),
    ("constructor", 't'),
    // These stand within stretches of the others.
    ("embedded", PLAIN),
    ("variable", PLAIN),
    ("property", PLAIN),
    ("operator", PLAIN),
    ("punctuation", PLAIN),
];
const PLAIN: char = 'p';

#[derive(Default)]
pub struct Highlighter {
    languages: HashMap<&'static str, Option<HighlightConfiguration>>,
    inner: tree_sitter_highlight::Highlighter,
}

impl Highlighter {
    /// Each stretch as its class and its length in UTF-16 units, such as `k3p1f5`. What follows the last is plain.
    pub fn classes(&mut self, language: &'static str, text: &str) -> String {
        let Some(queries) = self.languages.entry(language).or_insert_with(|| queries(language)) else {
            return String::new();
        };
        let (mut open, mut stretches) = (Vec::new(), Vec::<(char, usize)>::new());
        for event in self
            .inner
            .highlight(queries, text.as_bytes(), None, None, |_| None)
            .into_iter()
            .flatten()
            .map_while(Result::ok)
        {
            match event {
                HighlightEvent::HighlightStart(own) => open.push(CLASSES[own.0].1),
                HighlightEvent::HighlightEnd => drop(open.pop()),
                HighlightEvent::Source { start, end } => {
                    let class = open.last().copied().unwrap_or(PLAIN);
                    let length = text.get(start..end).unwrap_or_default().encode_utf16().count();
                    match stretches.last_mut().filter(|last| last.0 == class) {
                        Some(last) => last.1 += length,
                        None => stretches.push((class, length)),
                    }
                }
            }
        }
        stretches.into_iter().map(|(class, length)| format!("{class}{length}")).collect()
    }
}

fn queries(language: &str) -> Option<HighlightConfiguration> {
    let (grammar, query) = match language {
        "python" => (tree_sitter_python::LANGUAGE, tree_sitter_python::HIGHLIGHTS_QUERY.into()),
        "kotlin" => (tree_sitter_kotlin_sg::LANGUAGE, tree_sitter_kotlin_sg::HIGHLIGHTS_QUERY.into()),
        "java" => (tree_sitter_java::LANGUAGE, tree_sitter_java::HIGHLIGHTS_QUERY.into()),
        "c" => (tree_sitter_c::LANGUAGE, tree_sitter_c::HIGHLIGHT_QUERY.into()),
        _ => (
            tree_sitter_cpp::LANGUAGE,
            [tree_sitter_c::HIGHLIGHT_QUERY, tree_sitter_cpp::HIGHLIGHT_QUERY].concat(),
        ),
    };
    let mut queries = HighlightConfiguration::new(grammar.into(), language, &query, "", "").ok()?;
    queries.configure(&CLASSES.iter().map(|own| own.0).collect::<Vec<_>>());
    Some(queries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_its_comments_keywords_and_strings_marked_in_utf_16() {
        let samples = [
            ("python", "# 😀!\ndef f(): return 'é'"),
            ("kotlin", "//😀!\nfun f() = \"é\""),
            ("java", "//😀!\nfor (;;) f(\"é\");"),
            ("c", "//😀!\nfor (;;) f(\"é\");"),
            ("cpp", "//😀!\nnew A(\"é\");"),
        ];
        for (language, text) in samples {
            let classes = Highlighter::default().classes(language, text);
            assert!(classes.starts_with("c5p1k3") && classes.contains("s3"), "{language}: {classes}");
        }
    }
}
