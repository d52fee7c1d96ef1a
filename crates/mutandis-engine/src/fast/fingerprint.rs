//! What a baseline shows about the tests that a verdict rests on, in a form that a later run can compare with its own.

use std::collections::{BTreeSet, HashMap, HashSet};

use mutandis_core::backend::{Placement, Program};
use mutandis_core::worker::{Left, TestKey};

use super::plan::coverage::Coverage;
use super::plan::facts::Facts;
use crate::reuse::verdict_cache::Context;
use crate::reuse::{Digest, Grounds, in_order};

pub struct Fingerprints {
    /// For each test, the key by which the store knows it.
    keys: Vec<TestKey>,
    indices: HashMap<TestKey, usize>,
    /// For each test, a hash of its key, of its code, and of the kind of state that it leaves.
    tests: Vec<u128>,
    /// For each test, the first of the group that it runs in, and a hash of that whole group.
    groups: Vec<(usize, u128)>,
    /// For each depth, a hash of the leavers that make its state.
    depths: Vec<u128>,
    /// It stays the same while tests are only added.
    epoch: Digest,
    /// Hashes of all tests, and of those that reach any site.
    all: u128,
    reaching: u128,
}

impl Fingerprints {
    /// `code` has a hash for each test.
    pub fn of(program: &dyn Program, coverage: &Coverage, code: &[u128], epoch: Digest) -> Self {
        let traced: Vec<&TestKey> = coverage.tests.iter().map(|test| &test.key).collect();
        let is_unique =
            HashSet::<_>::from_iter(traced.iter().map(|key| program.lasting_key(key))).len() == traced.len();
        let stored = |&key: &&TestKey| {
            if is_unique { TestKey(program.lasting_key(key).to_owned()) } else { key.clone() }
        };
        let keys: Vec<TestKey> = traced.iter().map(stored).collect();
        let hash = |at: usize| {
            let left = (coverage.is_leaver(at), coverage.tests[at].left == Left::Unknown);
            Digest::of(&(&keys[at], code[at], left)).number()
        };
        let tests: Vec<u128> = (0..keys.len()).map(hash).collect();
        let mut groups: Vec<(usize, u128)> = tests.iter().copied().enumerate().collect();
        for group in program.groups(&traced) {
            let members: BTreeSet<usize> = group.iter().filter_map(|key| coverage.index(key)).collect();
            let whole = in_order(members.iter().map(|&test| tests[test]));
            members
                .iter()
                .for_each(|&test| groups[test] = (members.first().map_or(test, |&first| first), whole));
        }
        let mut depths = vec![0];
        coverage
            .leavers
            .iter()
            .for_each(|&leaver| depths.push(in_order([depths[depths.len() - 1], groups[leaver].1])));
        let sum_of = |must_reach: bool| {
            let chosen = keys.iter().zip(&coverage.tests).filter(|(_, test)| test.hits > 0 || !must_reach);
            chosen.fold(0, |sum, (key, _)| sum ^ Digest::of(key).number())
        };
        let (all, reaching, indices) = (sum_of(false), sum_of(true), keys.iter().cloned().zip(0..).collect());
        Self { keys, indices, tests, groups, depths, epoch, all, reaching }
    }

    pub fn key(&self, test: usize) -> TestKey {
        self.keys[test].clone()
    }

    pub fn index(&self, key: &TestKey) -> Option<usize> {
        self.indices.get(key).copied()
    }

    fn of_tests<'t>(&self, tests: impl IntoIterator<Item = &'t usize>) -> u128 {
        in_order(tests.into_iter().map(|&test| self.tests[test]))
    }

    /// The same with the whole group of each.
    fn of_groups<'t>(&self, tests: impl IntoIterator<Item = &'t usize>) -> u128 {
        in_order(tests.into_iter().flat_map(|&test| [self.tests[test], self.groups[test].1]))
    }

    /// `has_run` says whether the mutant's site is known to have run.
    pub fn context(&self, mutant: usize, grounds: &Grounds<usize>, has_run: bool, facts: &Facts) -> Context {
        let (coverage, is_woven) = (facts.coverage, facts.placements[mutant] == Placement::Woven);
        let kind = (is_woven, coverage.runs_once(mutant), coverage.is_read(mutant));
        let is_replayed = facts.gap_for(mutant, false).is_none();
        let hits_of = |tests: &[usize]| in_order(tests.iter().map(|&test| coverage.tests[test].hits.into()));
        let (tests, baseline) = match *grounds {
            Grounds::Trace => {
                let shown = (
                    facts.is_uncovered(mutant),
                    coverage.hits(mutant) == 0,
                    coverage.changes_a_value(mutant),
                );
                (is_replayed.then(|| Digest::of(&(kind, shown, has_run))), Digest::of(&(shown, has_run)))
            }
            Grounds::Failure { killer, first, is_the_tests_own } => {
                let failure = self.of_failure(mutant, killer, first, facts);
                // A test that uses a constant may not compile with its mutant.
                let users = (!is_woven).then(|| self.of_groups(facts.noticing(mutant)));
                let epoch = (!is_the_tests_own).then_some(&self.epoch);
                let baseline = match killer.filter(|&killer| coverage.tests[killer].hits > 0) {
                    Some(killer) => Digest::of(&hits_of(&[killer])),
                    None => self.of_baseline(mutant, facts),
                };
                (Some(Digest::of(&(kind, failure, users, epoch))), baseline)
            }
            Grounds::Check { .. } | Grounds::Covering => {
                let tests = facts.noticing(mutant);
                let state = self.depths[tests.last().map_or(0, |&last| coverage.depth(last))];
                // One comparison may have served for tests that follow each other.
                let rows: Vec<usize> =
                    tests.chunk_by(|test, next| test + 1 == *next).map(<[_]>::len).collect();
                let is_at_the_end = (tests.last() == coverage.all.last(), facts.gaps());
                let end =
                    (*grounds == Grounds::Check { is_uncompared_at_the_end: true }).then_some(is_at_the_end);
                let checked = (self.of_groups(tests), state, rows, end);
                (is_replayed.then(|| Digest::of(&(kind, checked, has_run))), Digest::of(&hits_of(tests)))
            }
            Grounds::Suite => (None, self.of_baseline(mutant, facts)),
        };
        Context { tests, baseline: Some(baseline) }
    }

    /// A catch holds only while its proof would run the same tests: the leavers before its killer, the tests that may undo
    /// the mutant, and all from `first` on. The same of those leavers must meet the mutant.
    fn of_failure(
        &self,
        mutant: usize,
        killer: Option<usize>,
        first: Option<usize>,
        facts: &Facts,
    ) -> Digest {
        let coverage = facts.coverage;
        let is_before = |test: &&usize| killer.is_none_or(|killer| **test <= killer);
        let matters = |test: &&usize| Some(**test) == killer || coverage.is_leaver(**test);
        let meeting = self.of_tests(coverage.changing(mutant).iter().filter(is_before).filter(matters));
        let state = self.depths[killer.map_or(coverage.leavers.len(), |killer| coverage.depth(killer))];
        let start = first.zip(killer).map_or(0, |(first, killer)| first.min(self.groups[killer].0));
        let run = killer.map(|killer| self.of_tests(&coverage.all[start..=killer]));
        let writers = facts.writers(mutant).unwrap_or(&coverage.all).iter().filter(is_before);
        Digest::of(&(state, meeting, self.of_tests(writers), run))
    }

    /// It covers the list of tests, those that reach the site, and how often they do.
    fn of_baseline(&self, mutant: usize, facts: &Facts) -> Digest {
        let coverage = facts.coverage;
        let tests = [coverage.covering(mutant), coverage.changing(mutant)].map(|tests| self.of_tests(tests));
        // Any test may notice such a mutant, so it matters whether any is now skipped.
        let reaching = facts.may_affect_any_test(mutant).then_some(self.reaching);
        Digest::of(&(self.all, tests, coverage.hits(mutant), reaching))
    }
}
