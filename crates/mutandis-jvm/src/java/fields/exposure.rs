//! What may read a field, apart from the Java code that is woven: tests, other languages, resources, and reflection.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use mutandis_core::pattern;
use regex::Regex;

use crate::declaration::words;

/// Compiled code, prose and pictures name no field to any effect.
const SILENT: &[&str] =
    &["class", "jar", "war", "zip", "gz", "png", "jpg", "gif", "pdf", "md", "adoc", "rst", "apt"];
const LARGEST_FILE: u64 = 5 << 20;

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'.]([\w$]+)["']"#));
/// A class object that is passed on. It has the first group if a logger, an assertion or a mock takes it.
static CLASS_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"((?:Logger|getLog|assert\w+|[iI]nstanceOf|mock|spy)\(\s*|expected\s*=\s*)?([\w$]+)(?:\.class|::class(?:\.java)?)\s*(?:[^.\w\s]|$)",
    )
});
/// Code that lists fields, or finds one by a name that it computes. The first group is the class, where that is written.
static LISTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:([\w$]+)(?:\.class|::class\.java)\s*\.\s*)?\b(?:",
        r"(?:getDeclaredFields|declaredFields)\b",
        r#"|(?:getDeclaredField|read(?:Declared)?StaticField|findStaticGetter|findStaticVarHandle)\((?:[^"()]*[()]|[^()]*\+)"#,
        r"|getAllFields|getAllFieldsList|doWithFields|doWithLocalFields|staticProperties|declaredMembers",
        r#"|(getFields\(\)|(?:java|javaClass)\.fields\b|getField\((?:[^"()]*[()]|[^()]*\+)))"#,
    ))
});

pub struct Exposure<'a> {
    project: &'a Path,
    /// The paths of the Java files that are woven.
    woven: HashSet<&'a str>,
    /// The fields that may be asked about.
    names: HashSet<&'a str>,
    /// Only a run with mutants in fields needs the project to be read.
    survey: OnceLock<Survey>,
}

#[derive(Default)]
struct Survey {
    /// The names of fields among the words of the files that are not woven.
    words: HashSet<String>,
    /// Those that may name a private field: all of a file that is not Java or Kotlin, and the quoted ones of any.
    loose_words: HashSet<String>,
    /// The classes whose class objects some code takes, and might give to a library.
    handed_on: HashSet<String>,
    /// The classes whose fields some code lists.
    listed: HashSet<String>,
    lists_any: bool,
    lists_public: bool,
}

impl<'a> Exposure<'a> {
    pub fn new(project: &'a Path, woven: HashSet<&'a str>, names: HashSet<&'a str>) -> Self {
        Self { project, woven, names, survey: OnceLock::new() }
    }

    /// `owner` is the simple name of the field's class.
    pub fn may_read(&self, owner: &str, field: &str, is_private: bool) -> bool {
        let survey = self.survey.get_or_init(|| self.survey());
        let is_in_sight =
            || survey.lists_public || survey.words.contains(field) || survey.handed_on.contains(owner);
        survey.lists_any
            || survey.listed.contains(owner)
            || survey.loose_words.contains(field)
            || !is_private && is_in_sight()
            // The words of a file end at a dollar, and its encoding is not known here.
            || field.contains(|letter: char| letter == '$' || !letter.is_ascii())
    }

    fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        let entries = walkdir::WalkDir::new(self.project).follow_links(true).into_iter();
        for file in entries.filter_entry(|entry| entry.file_name() != ".git").flatten() {
            let extension =
                file.path().extension().and_then(|extension| extension.to_str()).unwrap_or_default();
            if file.metadata().is_ok_and(|file| file.is_file() && file.len() < LARGEST_FILE)
                && !SILENT.contains(&extension)
            {
                let bytes = std::fs::read(file.path()).unwrap_or_default();
                let path = file.path().strip_prefix(self.project).unwrap_or(file.path()).to_string_lossy();
                if !bytes[..bytes.len().min(1024)].contains(&0) {
                    survey.add(
                        &String::from_utf8_lossy(&bytes),
                        extension,
                        self.woven.contains(&*path),
                        &self.names,
                    );
                }
            }
        }
        survey
    }
}

impl Survey {
    fn add(&mut self, text: &str, extension: &str, is_woven: bool, names: &HashSet<&str>) {
        let all = || words(text).into_iter().filter(|word| names.contains(word)).map(str::to_owned);
        if !["java", "kt"].contains(&extension) {
            self.loose_words.extend(all());
        } else if !is_woven {
            self.words.extend(all());
        }
        if !["java", "kt", "groovy", "scala", "kts", "gradle", "clj"].contains(&extension) {
            return;
        }
        self.loose_words.extend(QUOTED.captures_iter(text).map(|found| found[1].to_owned()));
        let literals = CLASS_LITERAL.captures_iter(text).filter(|found| found.get(1).is_none());
        self.handed_on.extend(literals.map(|found| found[2].to_owned()));
        for found in LISTING.captures_iter(text) {
            match (found.get(1), found.get(2)) {
                // A class lists the public fields that it inherits too.
                (_, Some(_)) => self.lists_public = true,
                (Some(class), None) => drop(self.listed.insert(class.as_str().to_owned())),
                (None, None) => self.lists_any = true,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a private and a public `Cart.LIMIT` are exposed by one other file.
    fn exposed(name: &str, text: &str) -> [bool; 2] {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(name), text).unwrap();
        let exposure = Exposure::new(root.path(), HashSet::from(["Woven.java"]), HashSet::from(["LIMIT"]));
        [true, false].map(|is_private| exposure.may_read("Cart", "LIMIT", is_private))
    }

    #[test]
    fn code_that_is_not_woven_can_name_only_what_it_sees() {
        assert_eq!(
            exposed("Woven.java", "f(Cart.LIMIT); getLogger(Cart.class); Cart.class.getName()"),
            [false, false]
        );
        assert_eq!(exposed("README.md", "LIMIT"), [false, false]);
        assert_eq!(exposed("CartTest.java", "f(Cart.LIMIT)"), [false, true]);
        assert_eq!(exposed("CartSpec.groovy", "Cart.LIMIT"), [true, true]);
        assert_eq!(exposed("beans.xml", "<constant field='Cart.LIMIT'/>"), [true, true]);
    }

    #[test]
    fn reflection_exposes_the_fields_that_it_may_find() {
        assert_eq!(exposed("Woven.java", "type.getDeclaredField(\"LIMIT\")"), [true, true]);
        assert_eq!(exposed("T.java", "type.getDeclaredField(\"other\")"), [false, false]);
        assert_eq!(exposed("T.java", "type.getDeclaredField(name)"), [true, true]);
        assert_eq!(exposed("T.java", "type.getDeclaredField(\"LI\" + rest)"), [true, true]);
        assert_eq!(exposed("T.java", "Other.class.getDeclaredFields()"), [false, false]);
        assert_eq!(exposed("T.kt", "Cart::class.java.declaredFields"), [true, true]);
        assert_eq!(exposed("T.java", "cart.getClass().getDeclaredFields()"), [true, true]);
        assert_eq!(exposed("T.java", "Other.class.getFields()"), [false, true]);
        assert_eq!(exposed("Woven.java", "new Constants(Cart.class)"), [false, true]);
    }
}
