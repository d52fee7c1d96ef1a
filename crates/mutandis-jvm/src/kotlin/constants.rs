//! Which `const val`s can become getters, so that their mutants can be woven.
//!
//! A getter is not a constant, so nothing that needs one may name it. Reading it also initialises
//! its owner, so that must have no effect, or have happened already.

use std::collections::HashSet;
use std::ops::Range;

use super::outline::runs_code_before;
use super::syntax::{Node, Tree};
use crate::declaration::words;

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub range: Range<usize>,
    pub modifier: Range<usize>,
    pub equals: usize,
    could_be_getter: bool,
}

/// The constants of one file, and the words of the places in it that need constants.
#[derive(Default)]
pub struct Survey {
    pub constants: Vec<Constant>,
    pub needed: HashSet<String>,
}

pub fn survey(text: &str) -> Survey {
    let own = |text| words(text).into_iter().map(str::to_owned);
    let Ok(tree) = Tree::parse(text) else {
        return Survey { constants: Vec::new(), needed: own(text).collect() };
    };
    let mut survey = Survey::default();
    for node in tree.root().descendants() {
        if node.is_faulty() && node.is("ERROR")
            || node.is_any(&["annotation", "file_annotation"])
            || node.has_modifier("annotation")
        {
            survey.needed.extend(own(node.text()));
        }
        // Reflection finds a field by its name.
        survey.needed.extend(node.is("string_literal").then(|| node.text().trim_matches('"').to_owned()));
        survey.constants.extend(constant(node));
    }
    survey
}

fn constant(node: Node) -> Option<Constant> {
    let modifier = node.modifier("const")?.range();
    let is_plain = node.find("modifiers")?.find("annotation").is_none() && !node.has_modifier("actual");
    let owner = node.parent()?;
    let in_enum = owner.ancestors().any(|outer| outer.is("enum_class_body"));
    let could_be_getter = is_plain
        && node.name() != Some("serialVersionUID")
        && !in_enum
        && (node.has_modifier("private") && !owner.is("source_file")
            || !runs_code_before(owner, owner.end()));
    Some(Constant {
        name: node.name()?.to_owned(),
        range: node.range(),
        modifier,
        equals: node.find("=")?.start(),
        could_be_getter,
    })
}

/// For each file, the constants that become getters. A file's text comes with whether it may be
/// rewritten; `needed` holds the words that other languages use.
pub fn getters(files: &[(&str, bool)], mut needed: HashSet<String>) -> Vec<Vec<Constant>> {
    let mut getters: Vec<Vec<Constant>> = Vec::new();
    for &(text, _) in files {
        let survey = survey(text);
        needed.extend(survey.needed);
        getters.push(survey.constants);
    }
    loop {
        let before = needed.len();
        for (constants, &(text, rewritable)) in getters.iter_mut().zip(files) {
            constants.retain(|constant| {
                let stays = !rewritable || !constant.could_be_getter || needed.contains(&constant.name);
                if stays {
                    needed.extend(
                        words(&text[constant.equals..constant.range.end]).into_iter().map(str::to_owned),
                    );
                }
                !stays
            });
        }
        if needed.len() == before {
            return getters;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(main: &str, test: &str) -> Vec<String> {
        getters(&[(main, true), (test, false)], HashSet::from(["JAVA".into()]))
            .concat()
            .into_iter()
            .map(|constant| constant.name)
            .collect()
    }

    #[test]
    fn a_constant_stays_if_anything_that_needs_one_leads_to_it() {
        let main =
            "const val A = 1\nconst val B = A + 1\nconst val C = 3\nconst val D = 4\nconst val JAVA = 5\n";
        assert_eq!(names(main, "@Size(B) class T\nconst val E = C\n"), ["D"]);
    }

    #[test]
    fn a_constant_stays_if_reading_it_would_run_an_initialiser() {
        assert_eq!(
            names("object O {\nconst val A = 1\nprivate const val B = 2\nval c = connect()\n}\n", ""),
            ["B"]
        );
    }

    #[test]
    fn a_constant_stays_if_reflection_may_read_it() {
        assert_eq!(
            names(
                "const val serialVersionUID = 1L\nconst val A = 1\nconst val B = 2\n",
                "val field = find(\"A\")\n"
            ),
            ["B"]
        );
    }
}
