//! Counting the hits of sites, and those of them that would change no value.

use std::collections::BTreeMap;

use mutandis_core::worker::{Hits, TracedTest};

use crate::switch::MOST_HITS;

/// For each site that was reached, its hits and whether any of them would change a value. Reading a source is a hit of a
/// site after those of the mutants.
#[derive(Clone, Default)]
pub struct Reached(pub BTreeMap<usize, (u64, bool)>);

impl Reached {
    pub fn add(&mut self, other: &Self) {
        for (&site, &(hits, changes)) in &other.0 {
            let sum = self.0.entry(site).or_default();
            *sum = (sum.0 + hits, sum.1 || changes);
        }
    }

    /// All hits, and those of the sites that never change a value.
    pub fn hits(&self) -> (Hits, Hits) {
        let hits = self.0.iter().map(|(&site, &(hits, _))| (site, hits.clamp(1, MOST_HITS)));
        (hits.clone().collect(), hits.filter(|(site, _)| !self.0[site].1).collect())
    }
}

/// Counts are capped, and cases are counted apart from their program, so those of the tests do not add up to `totals`. But
/// every change belongs to some test, so whatever the tests' changes leave of a total is unchanged.
pub fn unchanged_among(totals: &Hits, tests: &[TracedTest]) -> Hits {
    let mut changes = BTreeMap::<usize, u64>::new();
    for test in tests {
        test.hits.iter().for_each(|&(site, hits)| *changes.entry(site).or_default() += hits);
        test.unchanged.iter().for_each(|&(site, hits)| *changes.entry(site).or_default() -= hits);
    }
    let rest = |&(site, total): &(usize, u64)| Some((site, total.checked_sub(*changes.get(&site)?)?));
    totals.iter().filter_map(rest).filter(|&(_, count)| count > 0).collect()
}
