//! What a baseline shows about each mutant's tests, in a form that a later run can compare with its own.

use super::plan::coverage::Coverage;
use super::plan::facts::Facts;
use crate::reuse::Digest;

/// Gives the digest for a mutant's index. It covers the list of tests, those that reach the site, and how often they do.
pub fn of_baseline(facts: &Facts) -> impl Fn(usize) -> Digest {
    let coverage = facts.coverage;
    let keys: Vec<u128> = coverage.tests.iter().map(|test| Digest::of(&test.key).number()).collect();
    let mut reaches_any = vec![false; keys.len()];
    (0..facts.mutants.len())
        .flat_map(|mutant| coverage.covering(mutant))
        .for_each(|&test| reaches_any[test] = true);
    let all = keys.iter().fold(0, |sum, key| sum ^ key);
    let reaching =
        keys.iter().zip(reaches_any).filter(|(_, reaches)| *reaches).fold(0, |sum, (key, _)| sum ^ key);
    move |mutant| {
        let tests = [coverage.covering(mutant), coverage.changing(mutant)];
        let tests = tests.map(|tests| tests.iter().fold(0, |sum, &test| sum ^ keys[test]));
        // Any test may notice such a mutant, so it matters whether any is now skipped.
        Digest::of(&(
            all,
            tests,
            coverage.hits(mutant),
            facts.may_affect_any_test(mutant).then_some(reaching),
        ))
    }
}

/// For each depth, a digest of the leavers that make its state.
pub struct Depths(Vec<Digest>);

impl Depths {
    pub fn of(coverage: &Coverage) -> Self {
        let mut digests = vec![Digest::default()];
        for &leaver in &coverage.leavers {
            digests.push(Digest::of(&(digests.last(), &coverage.tests[leaver].key)));
        }
        Self(digests)
    }

    /// A catch holds only while the same tests leave state before its killer, and the same of them meet the mutant.
    pub fn context(&self, mutant: usize, killer: Option<usize>, facts: &Facts) -> Digest {
        let coverage = facts.coverage;
        let is_before = |test: &&usize| killer.is_none_or(|killer| **test <= killer);
        let matters = |test: &&usize| Some(**test) == killer || coverage.is_leaver(**test);
        let meeting = coverage.changing(mutant).iter().filter(is_before).filter(matters);
        let depth = killer.map_or(coverage.leavers.len(), |killer| coverage.depth(killer));
        let keys: Vec<_> = meeting.map(|&test| &coverage.tests[test].key).collect();
        Digest::of(&(&self.0[depth], keys, coverage.runs_once(mutant)))
    }
}
