//! The audiences of the whole suite, from those that `Audiences.java` has found in each fork.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use mutandis_core::worker::{Audience, Pass};

use crate::build::description::Record;

#[derive(Default)]
pub struct Audiences {
    /// For each mutant, the positions in the cold pass of the tests that use what it changes.
    users: BTreeMap<usize, BTreeSet<usize>>,
    /// The mutants that some fork has found no audience for.
    without: HashSet<usize>,
    /// How many forks have told of their audiences.
    forks: usize,
}

pub fn numbers(text: &str) -> impl Iterator<Item = usize> {
    text.split(' ').flat_map(str::parse)
}

impl Audiences {
    /// `first` is the position of the fork's first test.
    pub fn add_fork(&mut self, summary: &Record, first: usize) {
        let Ok(without) = summary.one("without") else { return };
        self.forks += 1;
        self.without.extend(numbers(without));
        for (mutants, tests) in summary.all("audience").filter_map(|line| line.split_once(':')) {
            let tests: Vec<usize> = numbers(tests).map(|at| first + at).collect();
            numbers(mutants).for_each(|mutant| self.users.entry(mutant).or_default().extend(&tests));
        }
    }

    /// There are none unless each of the build's `forks` has told of its own.
    pub fn finish(mut self, forks: usize, cold: &Pass) -> Vec<Audience> {
        self.users.retain(|mutant, _| self.forks == forks && !self.without.contains(mutant));
        for (position, test) in cold.tests.iter().enumerate() {
            for (mutant, _) in &test.hits {
                self.users.get_mut(mutant).map(|tests| tests.insert(position));
            }
        }
        let mut by_tests: BTreeMap<BTreeSet<usize>, Vec<usize>> = BTreeMap::new();
        self.users.into_iter().for_each(|(mutant, tests)| by_tests.entry(tests).or_default().push(mutant));
        let keys = |tests: BTreeSet<usize>| tests.into_iter().map(|at| cold.tests[at].key.clone()).collect();
        by_tests.into_iter().map(|(tests, mutants)| Audience { mutants, tests: keys(tests) }).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use mutandis_core::worker::{TestKey, TracedTest};

    use super::*;

    fn joined(forks: usize, summaries: &[&[(&str, &str)]]) -> Vec<(Vec<usize>, String)> {
        let test = |name: &str, hits| TracedTest::new(TestKey(name.into()), Duration::ZERO, hits);
        let tests = vec![test("a", vec![]), test("b", vec![]), test("c", vec![(7, 1)]), test("d", vec![])];
        let mut audiences = Audiences::default();
        for (fork, lines) in summaries.iter().enumerate() {
            let summary = Record(lines.iter().map(|&(key, value)| (key.into(), value.into())).collect());
            audiences.add_fork(&summary, 2 * fork);
        }
        let all = audiences.finish(forks, &Pass { tests, ..Pass::default() }).into_iter();
        all.map(|found| (found.mutants, found.tests.into_iter().map(|key| key.0).collect())).collect()
    }

    #[test]
    fn an_audience_has_the_users_in_every_fork_and_the_tests_that_reach_the_site() {
        let first = [("audience", "7 8 9:0"), ("without", "")];
        let second = [("audience", "8:1"), ("without", "9")];
        assert_eq!(joined(2, &[&first, &second]), [(vec![7], "ac".into()), (vec![8], "ad".into())]);
    }

    #[test]
    fn a_fork_that_tells_nothing_may_use_any_class() {
        assert_eq!(joined(2, &[&[("audience", "7:0"), ("without", "")], &[]]), []);
    }
}
