//! What a baseline shows about each mutant's tests, in a form that a later run can compare with its own.

use mutandis_core::backend::{Placement, Program};

use super::coverage::Coverage;
use crate::reuse::Digest;

/// Gives the digest for a mutant's index. It covers the list of tests, those that reach the site, and how often they do.
pub fn of_baseline(coverage: &Coverage, program: &dyn Program, mutants: usize) -> impl Fn(usize) -> Digest {
    let keys: Vec<u128> = coverage.tests.iter().map(|(key, _)| Digest::of(key).number()).collect();
    let mut reaches_any = vec![false; keys.len()];
    (0..mutants).flat_map(|mutant| coverage.covering(mutant)).for_each(|&test| reaches_any[test] = true);
    let all = keys.iter().fold(0, |sum, key| sum ^ key);
    let reaching =
        keys.iter().zip(reaches_any).filter(|(_, reaches)| *reaches).fold(0, |sum, (key, _)| sum ^ key);
    move |mutant| {
        let covering = coverage.covering(mutant).iter().fold(0, |sum, &test| sum ^ keys[test]);
        // Any test may notice such a mutant, so it matters whether any is now skipped.
        let is_everywhere = coverage.is_sticky(mutant)
            || coverage.is_read(mutant)
            || program.placement(mutant) != Placement::Woven;
        Digest::of(&(all, covering, coverage.hits(mutant), is_everywhere.then_some(reaching)))
    }
}
