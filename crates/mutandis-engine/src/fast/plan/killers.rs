//! The order in which a search tries the tests: likely killers first, then the cheapest.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use mutandis_core::Mutant;

use super::facts::Facts;

/// How many of the nearest catches on each side of a mutant suggest a killer for it.
const NEIGHBOURS: usize = 64;
/// So many of their killers are likely even if they do not seem to use its value.
const NEAREST: usize = 2;

#[derive(Default)]
pub struct Killers {
    /// For each file, the test that has last caught a mutant at each offset.
    by_file: HashMap<String, BTreeMap<usize, usize>>,
    /// For each mutant, the test that caught it in an earlier run.
    earlier: HashMap<usize, usize>,
}

impl Killers {
    pub fn record(&mut self, mutant: &Mutant, test: usize) {
        self.by_file.entry(mutant.file.clone()).or_default().insert(mutant.start, test);
    }

    pub fn record_earlier(&mut self, mutant: usize, test: usize) {
        self.earlier.insert(mutant, test);
    }

    /// For each test that has caught a neighbour, how far away that was.
    fn distances(&self, index: usize, mutant: &Mutant) -> HashMap<usize, usize> {
        let mut distances: HashMap<usize, usize> =
            self.earlier.get(&index).map(|&test| (test, 0)).into_iter().collect();
        if let Some(catches) = self.by_file.get(&mutant.file) {
            let before = catches.range(..mutant.start).rev().take(NEIGHBOURS);
            for (offset, &test) in before.chain(catches.range(mutant.start..).take(NEIGHBOURS)) {
                let distance = distances.entry(test).or_insert(usize::MAX);
                *distance = (1 + offset.abs_diff(mutant.start)).min(*distance);
            }
        }
        distances
    }

    /// The tests that there is some reason to try for a mutant that any test may notice.
    pub fn likely(&self, mutant: usize, facts: &Facts) -> HashSet<usize> {
        let mut near = Vec::from_iter(self.distances(mutant, facts.mutants[mutant]));
        near.sort_unstable_by_key(|&(test, distance)| (distance, test));
        let known = facts.users(mutant).iter().chain(facts.coverage.changing(mutant));
        near.iter().take(NEAREST).map(|(test, _)| test).chain(known).copied().collect()
    }

    /// Another case of a test that has caught a neighbour comes next after that test.
    pub fn sort(&self, mutant: usize, facts: &Facts, tests: &mut [usize]) {
        let (coverage, distances) = (facts.coverage, self.distances(mutant, facts.mutants[mutant]));
        let families: HashSet<&str> = distances.keys().map(|&test| facts.family(test)).collect();
        let subject = Path::new(&facts.mutants[mutant].file).file_stem().and_then(|stem| stem.to_str());
        tests.sort_by_cached_key(|test| {
            let is_changing = coverage.changing(mutant).binary_search(test).is_ok();
            let known = &coverage.tests[*test];
            let distance = distances.get(test).copied().unwrap_or(usize::MAX);
            let is_named_alike = known.key.0.contains(subject.unwrap_or_default());
            (distance, !is_changing, !families.contains(facts.family(*test)), !is_named_alike, known.duration)
        });
    }
}
