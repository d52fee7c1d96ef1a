//! What the names in the code say about a mutant that runs at load time, which the trace cannot follow into the tests.
//!
//! The tests that use its value are the likeliest to catch it. And a test that sets its variable to the usual value leaves
//! nothing, so a proof would pass over that test, though it undoes the mutant. No comparison of state can see such a write.

mod blocks;
mod callers;
mod entries;
mod reflection;
mod writes;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use mutandis_core::backend::Program;
use mutandis_core::words::words;
use mutandis_core::{Mutant, SourceFile};

use self::blocks::{Block, Kind, blocks, class_of, without_long_strings};
use self::writes::{Use, has_only_locals, makes_a_container, reflective_writes, use_of, variables};
use super::plan::coverage::Coverage;
use super::plan::facts::Mentions;
use crate::Job;

/// Those of each of `mutants`.
pub fn find(
    job: Job,
    root: &Path,
    mutants: &[usize],
    coverage: &Coverage,
    program: &dyn Program,
) -> HashMap<usize, Mentions> {
    let is_code =
        |path: &str| !mutants.is_empty() && (job.backend.is_source(path) || job.backend.is_test(path));
    let paths = job.workspace.inventory().files(root, is_code, |folder| job.backend.is_build_output(folder));
    let known: HashSet<&String> = job.sources.iter().map(|source| &source.path).collect();
    let others = Vec::from_iter(
        paths.iter().filter(|path| !known.contains(path)).flat_map(|path| job.backend.read(root, path)),
    );
    let files = job.sources.iter().filter(|_| !mutants.is_empty()).chain(&others);
    let names = coverage.tests.iter().map(|test| (program.runtime().name)(&test.key));
    let mut code = Code::new(files, job.mutants, coverage, names);
    code.add_entries(job, coverage, program);
    let (mut users, mut writers) = (HashMap::new(), HashMap::new());
    let mut of_mutant = |mutant: usize| {
        let (file, line) =
            (*code.indices.get(job.mutants[mutant].file.as_str())?, job.mutants[mutant].line - 1);
        let block = code.block_at(file, line)?;
        let is_only_loaded = coverage.covering(mutant).is_empty() || coverage.hits(mutant) == 1;
        let variables = if is_only_loaded { variables(&code.lines[file], line) } else { Vec::new() };
        let names = code.blocks[block].1.names.iter().chain(variables.iter().map(|(_, name)| name));
        let users =
            users.entry(BTreeSet::from_iter(names.cloned())).or_insert_with_key(|names| code.users(names));
        let variables =
            variables.into_iter().map(|(line, name)| (name, makes_a_container(code.lines[file][line])));
        let writers =
            writers.entry((file, Vec::from_iter(variables))).or_insert_with_key(|(_, variables)| {
                let each =
                    variables.iter().map(|(name, is_container)| code.writers(name, file, *is_container));
                let each = each.chain((!variables.is_empty()).then(|| code.writers_by_reflection(file)));
                let all: BTreeSet<usize> = each.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
                Some(Arc::from_iter(all))
            });
        Some(Mentions { users: Arc::clone(users), writers: writers.clone() })
    };
    mutants.iter().map(|&mutant| (mutant, of_mutant(mutant).unwrap_or_default())).collect()
}

#[derive(Default)]
struct Code<'c> {
    /// By the index of each file. Of long strings, only the examples that doctest runs are left.
    lines: Vec<Vec<&'c str>>,
    indices: HashMap<&'c str, usize>,
    /// Each with the index of its file.
    blocks: Vec<(usize, Block)>,
    /// The names by which other code may get hold of each file's variables: those of its module and its classes.
    owners: Vec<Vec<String>>,
    /// Each block that may write by reflection, with the line that does.
    reflective: Vec<(usize, usize)>,
    /// The blocks that have each word.
    by_word: HashMap<&'c str, Vec<usize>>,
    /// The tests that reach a site on each line that has one, by file and line.
    reaching: BTreeMap<(usize, usize), BTreeSet<usize>>,
    /// For a function that has no sites, by its block, the tests that enter it.
    entering: HashMap<usize, &'c [usize]>,
    /// The tests, by the name of their function.
    tests: HashMap<String, Vec<usize>>,
}

fn is_a_comment(line: &str) -> bool {
    ["# ", "#: ", "//", "/*", "* ", "\"\"\""].iter().any(|start| line.trim_start().starts_with(start))
}

impl<'c> Code<'c> {
    fn new(
        files: impl Iterator<Item = &'c SourceFile>,
        mutants: &[&Mutant],
        coverage: &Coverage,
        test_names: impl Iterator<Item = String>,
    ) -> Self {
        let mut code = Self::default();
        for (file, source) in files.enumerate() {
            let raw = Vec::from_iter(source.lines());
            let code_only = without_long_strings(&raw);
            for block in blocks(&code_only) {
                for word in raw[block.lines.clone()]
                    .iter()
                    .filter(|line| !is_a_comment(line))
                    .flat_map(|line| words(line))
                {
                    let mentioning = code.by_word.entry(word).or_default();
                    mentioning
                        .extend((mentioning.last() != Some(&code.blocks.len())).then_some(code.blocks.len()));
                }
                let writes = reflective_writes(&code_only[block.lines.clone()]);
                code.reflective
                    .extend(writes.into_iter().map(|at| (code.blocks.len(), block.lines.start + at)));
                code.blocks.push((file, block));
            }
            let module = source.path.rsplit(['/', '.']).skip(1).find(|&part| part != "__init__");
            let classes = code_only.iter().flat_map(|line| class_of(line));
            code.owners.push(module.into_iter().chain(classes).map(String::from).collect());
            code.indices.insert(&source.path, file);
            let is_an_example = |line: &str| line.trim_start().starts_with(">>> ");
            code.lines.push(
                raw.iter()
                    .zip(code_only)
                    .map(|(&raw, code)| if is_an_example(raw) { raw } else { code })
                    .collect(),
            );
        }
        for (site, mutant) in mutants.iter().enumerate() {
            if let Some(&file) = code.indices.get(mutant.file.as_str()) {
                code.reaching.entry((file, mutant.line - 1)).or_default().extend(coverage.covering(site));
            }
        }
        for (test, name) in test_names.enumerate() {
            let function = words(name.split(['[', '(']).next().unwrap_or_default()).next_back();
            code.tests.entry(function.unwrap_or_default().into()).or_default().push(test);
        }
        code
    }

    fn block_at(&self, file: usize, line: usize) -> Option<usize> {
        let at = self.blocks.partition_point(|(other, block)| (*other, block.lines.end) <= (file, line));
        self.blocks.get(at).is_some_and(|(other, _)| *other == file).then_some(at)
    }

    /// The tests whose function the block is.
    fn tests_in(&self, block: &Block) -> Option<&Vec<usize>> {
        self.tests.get(block.names.first().filter(|_| block.kind == Kind::Function)?)
    }

    /// The tests that seem to run the block.
    fn running(&self, block: usize) -> impl Iterator<Item = &usize> {
        let (entering, (file, block)) = (self.entering.get(&block).copied(), &self.blocks[block]);
        let lines = self.reaching.range((*file, block.lines.start)..(*file, block.lines.end));
        let most = lines.map(|(_, tests)| tests).max_by_key(|tests| tests.len());
        let named = self.tests_in(block).into_iter().flatten();
        most.into_iter().flatten().chain(entering.into_iter().flatten()).chain(named)
    }

    /// The tests that may run a line of a block, if the trace shows them.
    fn tests_at(&self, block: usize, line: usize) -> Option<Vec<usize>> {
        let reaching = self.reaching.get(&(self.blocks[block].0, line));
        reaching
            .map(|tests| tests.iter().copied().collect())
            .or_else(|| Some(self.entering.get(&block)?.to_vec()))
    }

    fn mentioning(&self, name: &str) -> impl Iterator<Item = usize> {
        self.by_word.get(name).into_iter().flatten().copied()
    }

    /// The tests that run code which has one of these names, or that of anything which is made from them.
    fn users(&self, names: &BTreeSet<String>) -> Arc<[usize]> {
        let (mut pending, mut known) = (Vec::from_iter(names), BTreeSet::from_iter(names));
        let (mut seen, mut tests) = (HashSet::new(), BTreeSet::new());
        while let Some(name) = pending.pop() {
            for at in self.mentioning(name).filter(|&at| seen.insert(at)) {
                let block = &self.blocks[at].1;
                tests.extend(self.running(at));
                pending.extend(
                    block.names.iter().filter(|made| block.kind != Kind::Function && known.insert(made)),
                );
            }
        }
        tests.into_iter().collect()
    }

    /// The tests that may write a variable of the file `home`, or none if code that may is not known to belong to any.
    fn writers(&self, name: &str, home: usize, is_container: bool) -> Option<BTreeSet<usize>> {
        let (mut pending, mut aliases, mut tests) =
            (vec![(name, home)], HashSet::from([name]), BTreeSet::new());
        while let Some((name, home)) = pending.pop() {
            for (at, (file, block)) in self.mentioning(name).map(|at| (at, &self.blocks[at])) {
                let is_in_scope = *file == home && !has_only_locals(&self.lines[*file][block.lines.clone()]);
                let mut may_write = false;
                for (line, text) in block.lines.clone().map(|line| (line, self.lines[*file][line])) {
                    let is_named = text.contains(name) && !is_a_comment(text);
                    let used =
                        if is_named { use_of(text, name, is_container, is_in_scope) } else { Use::Reads };
                    let known = (used != Use::Reads).then(|| self.tests_at(at, line)).flatten();
                    match (used, block.kind) {
                        (Use::Reads, _) => continue,
                        // A proof may not load that file.
                        (Use::Writes, Kind::Statement) if *file != home => return None,
                        (Use::HandsOn, Kind::Statement) if is_container => {
                            let new = block.names.iter().filter(|alias| aliases.insert(alias));
                            pending.extend(new.map(|alias| (alias.as_str(), *file)));
                        }
                        (_, Kind::Function | Kind::Unknown) if known.is_none() => {
                            tests.extend(self.tests_in(block)?)
                        }
                        _ => {}
                    }
                    tests.extend(known.into_iter().flatten());
                    may_write = true;
                }
                if may_write && block.kind == Kind::Function {
                    tests.extend(self.callers(at, home)?);
                }
            }
        }
        Some(tests)
    }
}
