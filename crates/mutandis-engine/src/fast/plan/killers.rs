//! The order in which a search tries the tests: likely killers first, then the cheapest.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use mutandis_core::Mutant;

use super::coverage::Coverage;

/// How many of the nearest catches on each side of a mutant suggest a killer for it.
const NEIGHBOURS: usize = 64;

#[derive(Default)]
pub struct Killers {
    /// For each file, the test that has last caught a mutant at each offset.
    by_file: HashMap<String, BTreeMap<usize, usize>>,
    /// For each mutant, the test that caught it in an earlier run.
    earlier: HashMap<usize, usize>,
    /// For a mutant that any test may notice, sites in the code that uses its value.
    users: HashMap<usize, Vec<usize>>,
}

impl Killers {
    pub fn record(&mut self, mutant: &Mutant, test: usize) {
        self.by_file.entry(mutant.file.clone()).or_default().insert(mutant.start, test);
    }

    pub fn record_earlier(&mut self, mutant: usize, test: usize) {
        self.earlier.insert(mutant, test);
    }

    pub fn record_users(&mut self, mutant: usize, sites: Vec<usize>) {
        self.users.insert(mutant, sites);
    }

    pub fn sort(&self, mutant: &Mutant, index: usize, coverage: &Coverage, tests: &mut [usize]) {
        let mut distances: HashMap<usize, usize> =
            self.earlier.get(&index).map(|&test| (test, 0)).into_iter().collect();
        if let Some(catches) = self.by_file.get(&mutant.file) {
            let before = catches.range(..mutant.start).rev().take(NEIGHBOURS);
            for (offset, &test) in before.chain(catches.range(mutant.start..).take(NEIGHBOURS)) {
                let distance = distances.entry(test).or_insert(usize::MAX);
                *distance = (1 + offset.abs_diff(mutant.start)).min(*distance);
            }
        }
        let subject = Path::new(&mutant.file).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let users = self.users.get(&index).into_iter().flatten();
        let using: HashSet<usize> = users
            .flat_map(|&site| coverage.covering(site))
            .chain(self.earlier.get(&index))
            .copied()
            .collect();
        tests.sort_by_cached_key(|test| {
            let is_changing = coverage.changing(index).binary_search(test).is_ok();
            let known = &coverage.tests[*test];
            let distance = distances.get(test).copied().unwrap_or(usize::MAX);
            (!using.contains(test), distance, !is_changing, !known.key.0.contains(subject), known.duration)
        });
    }
}
