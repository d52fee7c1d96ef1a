//! The tests that run a function in a file without mutants. It has no sites, so only its mark shows them.

use std::collections::HashSet;
use std::sync::LazyLock;

use mutandis_core::backend::Program;
use mutandis_core::footprint::slot;
use mutandis_core::pattern;
use regex::Regex;

use super::Code;
use super::blocks::Kind;
use crate::Job;
use crate::fast::plan::coverage::Coverage;

/// Code that may run later, for a test that never enters the function around it.
static DEFERRED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:async|await|def|lambda)\b|\(.*\bfor\b"));

impl<'c> Code<'c> {
    /// The sources must be the first of the files.
    pub fn add_entries(&mut self, job: Job, coverage: &'c Coverage, program: &dyn Program) {
        let Some(entering) = &coverage.entering else { return };
        let mutated: HashSet<&String> = job.mutants.iter().map(|mutant| &mutant.file).collect();
        let sources = job.sources.iter().enumerate().take(self.lines.len());
        for (file, source) in sources.filter(|(_, source)| !mutated.contains(&source.path)) {
            for (index, body) in program.bodies(file).into_iter().enumerate() {
                let lines = source.lines_of(&body.range);
                let [first, last] = [lines.start(), lines.end()].map(|line| self.block_at(file, line - 1));
                let block = first.filter(|&at| first == last && self.blocks[at].1.kind == Kind::Function);
                if body.is_marked && !DEFERRED.is_match(&source.text[body.range]) {
                    self.entering.extend(block.map(|at| (at, &entering[slot(&source.path, index)][..])));
                }
            }
        }
    }
}
