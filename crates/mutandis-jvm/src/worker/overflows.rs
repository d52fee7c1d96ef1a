//! Telling whether a failure may come from a stack overflow, which the larger frames of woven code could have caused.

use std::sync::LazyLock;

use mutandis_core::pattern;
use mutandis_core::worker::{Failure, Outcome};
use regex::Regex;

use super::keys;
use crate::compile::reach::File;

/// A handler for the error, by its name or as one of the virtual machine's, in Java or Kotlin.
static HANDLER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bcatch\s*\([^)]*\b(?:StackOverflow|VirtualMachine)Error\b"));

/// The agent's `StackGauge` ends a failure's output with one of these. It watches only the thread that runs the suite.
const DEEP: &str = "The stack may have overflowed.";
const UNSEEN: &str = "The project's code ran in another thread too.";

/// The code that expects an overflow in any thread, so that a test may fail without naming it.
pub struct Handlers {
    is_in_production: bool,
    /// The names of the classes in the other files that have one.
    classes: Vec<String>,
}

impl Handlers {
    pub fn among(files: &[File], is_production: impl Fn(&File) -> bool) -> Self {
        static CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:class|object)\s+(\w+)"));
        let catching = Vec::from_iter(files.iter().filter(|file| HANDLER.is_match(&file.text)));
        let classes =
            catching.iter().flat_map(|file| CLASS.captures_iter(&file.text)).map(|found| found[1].to_owned());
        Self { classes: classes.collect(), is_in_production: catching.into_iter().any(is_production) }
    }

    /// Whether the outcome is a failure that names an overflow, or whose test may have caught one.
    pub fn may_hide_one(&self, outcome: &Outcome) -> bool {
        let Outcome::Failed(Failure { key, output, .. }) = outcome else { return false };
        let name = key.as_ref().map(|key| keys::readable(keys::split_key(key).1)).unwrap_or_default();
        let has_a_handler = |word: &str| self.classes.iter().any(|class| class == word);
        overflows(outcome)
            || output.ends_with(DEEP)
            || self.is_in_production && output.ends_with(UNSEEN)
            || mutandis_core::words::words(&name).any(has_a_handler)
    }
}

/// A class whose initialiser has once overflowed the stack only repeats that error.
pub fn overflows(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Failed(Failure { output, .. })
        if output.contains("StackOverflowError") && !output.contains("NoClassDefFoundError"))
}
