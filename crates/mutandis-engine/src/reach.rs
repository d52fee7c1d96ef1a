//! Which mutants each test reaches, in a form that is small enough to store.

use std::ops::Range;

use mutandis_core::MutantId;
use mutandis_core::worker::TestKey;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Reach {
    /// Those of one file are next to each other.
    pub mutants: Vec<MutantId>,
    /// Each file, with the index of its first mutant.
    pub files: Vec<(String, usize)>,
    /// Mutants that a test may notice without reaching them, such as constants.
    pub lasting: Vec<usize>,
    pub tests: Vec<(TestKey, Vec<(usize, usize)>)>,
}

impl Reach {
    /// `mutant` must be later than any that the test has so far.
    pub fn add(&mut self, test: usize, mutant: usize) {
        let runs = &mut self.tests[test].1;
        match runs.last_mut().filter(|(_, end)| *end == mutant) {
            Some((_, end)) => *end += 1,
            None => runs.push((mutant, mutant + 1)),
        }
    }

    /// Those that the chosen tests reach, each with its file. `with_lasting` adds the lasting ones of the same files.
    pub fn of(
        &self,
        is_chosen: impl Fn(&TestKey) -> bool,
        with_lasting: bool,
    ) -> impl Iterator<Item = (&String, &MutantId)> {
        let mut is_reached = vec![false; self.mutants.len()];
        let runs = self.tests.iter().filter(|(key, _)| is_chosen(key)).flat_map(|(_, runs)| runs);
        runs.for_each(|&(start, end)| is_reached[start..end].fill(true));
        let shares_a_file =
            |&&mutant: &&usize| with_lasting && is_reached[self.file_of(mutant).1].contains(&true);
        let lasting: Vec<usize> = self.lasting.iter().filter(shares_a_file).copied().collect();
        lasting.into_iter().for_each(|mutant| is_reached[mutant] = true);
        (0..is_reached.len())
            .filter(move |&at| is_reached[at])
            .map(|at| (self.file_of(at).0, &self.mutants[at]))
    }

    /// How many tests reach each mutant.
    pub fn test_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.mutants.len()];
        let runs = self.tests.iter().flat_map(|(_, runs)| runs);
        runs.for_each(|&(start, end)| counts[start..end].iter_mut().for_each(|count| *count += 1));
        counts
    }

    /// How many tests reach any mutant of a file.
    pub fn tests_of_file(&self, path: &str) -> usize {
        let first = self.files.iter().find(|(file, _)| file == path).map(|&(_, first)| first);
        let mutants = first.map_or(0..0, |first| self.file_of(first).1);
        let reaches = |&(start, end): &(usize, usize)| start < mutants.end && mutants.start < end;
        self.tests.iter().filter(|(_, runs)| runs.iter().any(reaches)).count()
    }

    pub fn file_of(&self, mutant: usize) -> (&String, Range<usize>) {
        let next = self.files.partition_point(|&(_, start)| start <= mutant);
        let (file, start) = &self.files[next - 1];
        (file, *start..self.files.get(next).map_or(self.mutants.len(), |own| own.1))
    }
}
