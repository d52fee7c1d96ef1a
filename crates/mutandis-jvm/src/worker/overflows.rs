//! Telling whether a failure may come from a stack overflow, which the larger frames of woven code could have caused.

use std::sync::LazyLock;

use mutandis_core::footprint::{Body, SLOTS, slot};
use mutandis_core::worker::{Failure, Outcome};
use mutandis_core::{SourceFile, pattern};
use regex::Regex;

use super::keys;
use crate::compile::reach::File;
use crate::language::Language;

/// A handler for the error, by its name or as one of the virtual machine's, in Java or Kotlin.
static HANDLER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bcatch\s*\([^)]*\b(?:StackOverflow|VirtualMachine)Error\b"));

/// Java code that may hold a lambda or a class, which any thread can run. In Kotlin, any block may be a lambda.
static INNER_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"->|\b(class|record|enum|interface)\s|\bnew\b[^;]*\)\s*\{"));

/// The agent's `StackGauge` ends a failure's output with one of these. It watches only the thread that runs the suite.
const DEEP: &str = "The stack may have overflowed.";
const UNSEEN: &str = "Another thread may have caught an overflow.";

/// The code that expects an overflow in any thread, so that a test may fail without naming it.
pub struct Handlers {
    /// For each in production code, the path of its file. With it is the slot of its function, if only a thread that has entered
    /// that function can get to it.
    in_production: Vec<(String, Option<usize>)>,
    /// The names of the classes in the files that have one.
    classes: Vec<String>,
}

impl Handlers {
    /// `files` are all that the build compiles, and `bodies` are those of each of the production `sources`.
    pub fn among(files: &[File], sources: &[SourceFile], bodies: &[Vec<Body>]) -> Self {
        static CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:class|object)\s+(\w+)"));
        let catching = files.iter().filter(|file| HANDLER.is_match(&file.text));
        let classes =
            catching.flat_map(|file| CLASS.captures_iter(&file.text)).map(|found| found[1].to_owned());
        let mut in_production = Vec::new();
        for (source, bodies) in sources.iter().zip(bodies) {
            for found in HANDLER.find_iter(&source.text) {
                let holds_it = |body: &Body| {
                    let before = source.text.get(body.range.start..found.start());
                    body.is_marked
                        && found.start() < body.range.end
                        && before.is_some_and(|code| !INNER_CODE.is_match(code))
                };
                let body = bodies
                    .iter()
                    .position(holds_it)
                    .filter(|_| Language::of(&source.path) == Some(Language::Java));
                in_production.push((source.path.clone(), body.map(|index| slot(&source.path, index))));
            }
        }
        Self { classes: classes.collect(), in_production }
    }

    /// The slots whose entry may lead to a handler. The code of the `plain` file notes no entries.
    pub fn slots(&self, plain: Option<&str>) -> [u8; SLOTS] {
        let mut flags = [0; SLOTS];
        for (path, slot) in &self.in_production {
            match slot.filter(|_| plain != Some(path)) {
                Some(slot) => flags[slot] = 1,
                None => return [1; SLOTS],
            }
        }
        flags
    }

    /// Whether the outcome is a failure that names an overflow, or whose test may have caught one.
    pub fn may_hide_one(&self, outcome: &Outcome) -> bool {
        let Outcome::Failed(Failure { key, output, .. }) = outcome else { return false };
        let name = key.as_ref().map(|key| keys::readable(keys::split_key(key).1)).unwrap_or_default();
        let has_a_handler = |word: &str| self.classes.iter().any(|class| class == word);
        overflows(outcome)
            || output.ends_with(DEEP)
            || output.ends_with(UNSEEN)
            || mutandis_core::words::words(&name).any(has_a_handler)
    }
}

/// A class whose initialiser has once overflowed the stack only repeats that error.
pub fn overflows(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Failed(Failure { output, .. })
        if output.contains("StackOverflowError") && !output.contains("NoClassDefFoundError"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flagged(path: &str, code: &str, plain: Option<&str>) -> usize {
        let source = SourceFile::new(
            path,
            format!("{{ {code} try {{ f(); }} catch (StackOverflowError deep) {{ }} }}"),
        );
        let bodies = vec![Body { range: 0..source.text.len(), is_marked: true }];
        Handlers::among(&[], &[source], &[bodies]).slots(plain).iter().filter(|&&flag| flag != 0).count()
    }

    #[test]
    fn any_function_leads_to_a_handler_that_another_thread_can_reach_without_an_entry() {
        assert_eq!(flagged("A.java", "g(new B(1));", Some("B.java")), 1);
        for (path, code, plain) in [
            ("A.java", "run(() -> {", None),
            ("A.java", "new Thread() { public void run() {", None),
            ("A.java", "", Some("A.java")),
            ("A.kt", "", None),
        ] {
            assert_eq!(flagged(path, code, plain), SLOTS, "{path}: {code}");
        }
    }
}
