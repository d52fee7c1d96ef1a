//! Tests that are written in files which look like production code. `load_tests` or an import brings them in,
//! so only the runner's own collection can tell.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mutandis_core::backend::{Findings, Workdir};
use mutandis_core::process::{Channel, Received};
use mutandis_core::source::Skipped;
use mutandis_core::{Mutant, Result, pattern};
use regex::Regex;

use crate::environment::Environment;

const SLOWEST_COLLECTION: Duration = Duration::from_secs(600);

static TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bdef (test|runTest)|TestCase\b[^\n]*:"));

/// Most projects have no such source, and are spared the collection.
pub fn may_define_tests(text: &str) -> bool {
    TEST.is_match(text)
}

/// By file, the dotted names of the functions that the runner collects.
pub struct Definitions(HashMap<String, HashSet<String>>);

impl Definitions {
    /// If the collection fails, there are none. The baseline then says why.
    pub fn collect(environment: &Environment, workdir: &Workdir) -> Result<Self> {
        let mut channel = Channel::open(&workdir.confine(environment.command("definitions")))?;
        let (mut by_file, deadline) = (HashMap::<_, HashSet<_>>::new(), Instant::now() + SLOWEST_COLLECTION);
        while let Received::Message(fields) = channel.receive(Some(deadline))? {
            if let [path, name] = &fields[..]
                && let Ok(file) = Path::new(path).strip_prefix(&workdir.project)
            {
                by_file.entry(file.to_string_lossy().into_owned()).or_default().insert(name.clone());
            }
        }
        Ok(Self(by_file))
    }

    /// A file with a class of tests is a test file. Any other loses only its tests, as does every file of a project
    /// that `has_tests_inline`. Elsewhere the user may not expect either, and is told.
    pub fn leave_out(&self, findings: &mut Findings, has_tests_inline: bool) {
        let outermost = |name: &str| name.split('.').next().unwrap_or_default().to_owned();
        let mut files: Vec<_> = self.0.iter().collect();
        files.sort_by_key(|&(file, _)| file);
        for (file, names) in files {
            let tests: HashSet<String> = names.iter().map(|name| outermost(name)).collect();
            let is_a_test_file = !has_tests_inline && names.iter().any(|name| name.contains('.'));
            let is_left_out = |mutant: &mut Mutant| {
                mutant.file == *file && (is_a_test_file || tests.contains(&outermost(&mutant.function)))
            };
            let lines: Vec<usize> =
                findings.mutants.extract_if(.., is_left_out).map(|mutant| mutant.line).collect();
            if let Some((&first, &last)) = lines.first().zip(lines.last()).filter(|_| !has_tests_inline) {
                let lines = (!is_a_test_file).then_some((first, last));
                findings
                    .skipped
                    .push(Skipped { lines, ..Skipped::file(file, "it holds tests that the suite runs") });
            }
        }
    }
}
