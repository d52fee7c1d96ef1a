//! What the names in the code say about a mutant that runs at load time, which the trace cannot follow into the tests.
//!
//! The tests that use its value are the likeliest to catch it. And a test that sets its variable to the usual value leaves
//! nothing, so a proof would pass over that test, though it undoes the mutant. No comparison of state can see such a write.

mod blocks;
mod writes;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use mutandis_core::backend::Runtime;
use mutandis_core::{Mutant, SourceFile};

use self::blocks::{Block, blocks};
use self::writes::{Use, makes_a_container, use_of, variables};
use super::plan::coverage::Coverage;
use super::plan::facts::Mentions;
use crate::Job;

/// Those of each of `mutants`.
pub fn find(
    job: Job,
    root: &Path,
    mutants: &[usize],
    coverage: &Coverage,
    runtime: Runtime,
) -> HashMap<usize, Mentions> {
    let is_code =
        |path: &str| !mutants.is_empty() && (job.backend.is_source(path) || job.backend.is_test(path));
    let paths = job.workspace.inventory().files(root, is_code, |folder| job.backend.is_build_output(folder));
    let known: HashSet<&String> = job.sources.iter().map(|source| &source.path).collect();
    let others = Vec::from_iter(
        paths.iter().filter(|path| !known.contains(path)).flat_map(|path| job.backend.read(root, path)),
    );
    let files = job.sources.iter().filter(|_| !mutants.is_empty()).chain(&others);
    let names = coverage.tests.iter().map(|test| (runtime.name)(&test.key));
    let code = Code::new(files, job.mutants, coverage, names);
    let (mut users, mut writers) = (HashMap::new(), HashMap::new());
    let of_mutant = |&mutant: &usize| {
        let (file, line) =
            (*code.indices.get(job.mutants[mutant].file.as_str())?, job.mutants[mutant].line - 1);
        let block = code.block_at(file, line)?;
        let is_only_loaded = coverage.covering(mutant).is_empty() || coverage.hits(mutant) == 1;
        let variables = if is_only_loaded { variables(&code.lines[file], line) } else { Vec::new() };
        let users = users.entry((block, variables.clone())).or_insert_with(|| code.users(block, &variables));
        let writers = writers
            .entry((file, variables))
            .or_insert_with_key(|(_, variables)| code.writers(file, variables));
        Some((mutant, Mentions { users: Arc::clone(users), writers: writers.clone() }))
    };
    mutants.iter().filter_map(of_mutant).collect()
}

struct Code<'c> {
    /// By the index of each file.
    lines: Vec<Vec<&'c str>>,
    indices: HashMap<&'c str, usize>,
    /// Each with the index of its file.
    blocks: Vec<(usize, Block)>,
    /// The blocks that have each word.
    by_word: HashMap<&'c str, Vec<usize>>,
    /// The sites in each block.
    sites: HashMap<usize, Vec<usize>>,
    /// The tests, by the name of their function.
    tests: HashMap<String, Vec<usize>>,
    coverage: &'c Coverage,
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

fn is_a_comment(line: &str) -> bool {
    ["# ", "//", "/*", "* "].iter().any(|start| line.trim_start().starts_with(start))
}

impl<'c> Code<'c> {
    fn new(
        files: impl Iterator<Item = &'c SourceFile>,
        mutants: &[&Mutant],
        coverage: &'c Coverage,
        test_names: impl Iterator<Item = String>,
    ) -> Self {
        let (lines, indices, all, by_word, sites, tests) = Default::default();
        let mut code = Self { lines, indices, blocks: all, by_word, sites, tests, coverage };
        for (file, source) in files.enumerate() {
            let lines = Vec::from_iter(source.text.lines());
            for block in blocks(&lines) {
                for word in lines[block.lines.clone()]
                    .iter()
                    .filter(|line| !is_a_comment(line))
                    .flat_map(|line| words(line))
                {
                    let mentioning = code.by_word.entry(word).or_default();
                    mentioning
                        .extend((mentioning.last() != Some(&code.blocks.len())).then_some(code.blocks.len()));
                }
                code.blocks.push((file, block));
            }
            code.indices.insert(&source.path, file);
            code.lines.push(lines);
        }
        for (site, mutant) in mutants.iter().enumerate() {
            let block =
                code.indices.get(mutant.file.as_str()).and_then(|&file| code.block_at(file, mutant.line - 1));
            block.into_iter().for_each(|block| code.sites.entry(block).or_default().push(site));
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

    /// The tests that run a function, if it is a test's or has sites that tell.
    fn running(&self, function: usize) -> Option<Vec<usize>> {
        let named = self.tests.get(self.blocks[function].1.names.first()?);
        let sites = self.sites.get(&function);
        let covering = sites.into_iter().flatten().flat_map(|&site| self.coverage.covering(site));
        named.or(sites).map(|_| covering.chain(named.into_iter().flatten()).copied().collect())
    }

    fn mentioning(&self, name: &str) -> impl Iterator<Item = usize> {
        self.by_word.get(name).into_iter().flatten().copied()
    }

    /// The tests that run the block, or a function which names it, its variables, or anything that is made from those.
    fn users(&self, block: usize, variables: &[(usize, String)]) -> Arc<[usize]> {
        let mut names =
            Vec::from_iter(self.blocks[block].1.names.iter().chain(variables.iter().map(|(_, name)| name)));
        let (mut seen, mut tests) =
            (HashSet::from([block]), BTreeSet::from_iter(self.running(block).unwrap_or_default()));
        while let Some(name) = names.pop() {
            for other in self.mentioning(name).filter(|&other| seen.insert(other)) {
                match &self.blocks[other].1 {
                    Block { is_function: true, .. } => tests.extend(self.running(other).unwrap_or_default()),
                    Block { names: made, .. } => names.extend(made),
                }
            }
        }
        tests.into_iter().collect()
    }

    /// The tests that may write these variables of a file, or none if the code that may is not known to belong to any.
    fn writers(&self, home: usize, variables: &[(usize, String)]) -> Option<Arc<[usize]>> {
        let first_use = |(line, name): &(usize, String)| {
            (name.clone(), home, *line, makes_a_container(self.lines[home][*line]))
        };
        let mut pending = Vec::from_iter(variables.iter().map(first_use));
        let (mut aliases, mut tests) = (HashSet::new(), BTreeSet::new());
        while let Some((name, home, first, is_container)) = pending.pop() {
            for at in self.mentioning(&name) {
                let (file, block) = &self.blocks[at];
                let lines = block
                    .lines
                    .clone()
                    .filter(|&line| (*file, line) != (home, first))
                    .map(|line| self.lines[*file][line]);
                let uses = lines.filter(|line| line.contains(&name) && !is_a_comment(line));
                match uses.map(|line| use_of(line, &name, is_container, *file == home)).max() {
                    None | Some(Use::Reads) => {}
                    Some(_) if block.is_function => tests.extend(self.running(at)?),
                    // A proof may not load that file.
                    Some(Use::Writes) if *file != home => return None,
                    Some(_) if aliases.insert(at) => {
                        let others = block.names.iter().filter(|alias| is_container && **alias != name);
                        pending.extend(others.map(|alias| (alias.clone(), *file, block.lines.start, true)));
                    }
                    Some(_) => {}
                }
            }
        }
        Some(tests.into_iter().collect())
    }
}
