//! What a baseline shows about the tests that a verdict rests on, in a form that a later run can compare with its own.

use mutandis_core::backend::Placement;
use mutandis_core::worker::Left;

use super::plan::coverage::Coverage;
use super::plan::facts::Facts;
use crate::reuse::verdict_cache::Context;
use crate::reuse::{Digest, Grounds, in_order};

pub struct Fingerprints {
    /// For each test, a hash of its key, of its code, and of the kind of state that it leaves.
    tests: Vec<u128>,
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
    pub fn of(coverage: &Coverage, code: &[u128], epoch: Digest) -> Self {
        let hash = |at: usize| {
            let test = &coverage.tests[at];
            Digest::of(&(&test.key, code[at], coverage.is_leaver(at), test.left == Left::Unknown)).number()
        };
        let (tests, mut depths) = (Vec::from_iter((0..code.len()).map(hash)), vec![0]);
        coverage.leavers.iter().for_each(|&leaver| depths.push(in_order([depths[depths.len() - 1], tests[leaver]])));
        let keys = || coverage.tests.iter().map(|test| (Digest::of(&test.key).number(), test.hits > 0));
        let [all, reaching] =
            [false, true].map(|must_reach| keys().filter(|key| key.1 || !must_reach).fold(0, |sum, key| sum ^ key.0));
        Self { tests, depths, epoch, all, reaching }
    }

    fn of_tests<'t>(&self, tests: impl IntoIterator<Item = &'t usize>) -> u128 {
        in_order(tests.into_iter().map(|&test| self.tests[test]))
    }

    /// `has_run` says whether the mutant's site is known to have run.
    pub fn context(&self, mutant: usize, grounds: &Grounds<usize>, has_run: bool, facts: &Facts) -> Context {
        let (coverage, is_woven) = (facts.coverage, facts.placements[mutant] == Placement::Woven);
        let kind = (is_woven, coverage.runs_once(mutant), coverage.is_read(mutant));
        let is_replayed = facts.gap_for(mutant, false).is_none();
        let hits_of = |tests: &[usize]| in_order(tests.iter().map(|&test| coverage.tests[test].hits.into()));
        let (tests, baseline) = match *grounds {
            Grounds::Trace => {
                let shown = (facts.is_uncovered(mutant), coverage.hits(mutant) == 0, coverage.changes_a_value(mutant));
                (is_replayed.then(|| Digest::of(&(kind, shown, has_run))), Digest::of(&(shown, has_run)))
            }
            Grounds::Failure { killer, first, is_the_tests_own } => {
                let failure = self.of_failure(mutant, killer, first, facts);
                // A test that uses a constant may not compile with its mutant.
                let users = (!is_woven).then(|| self.of_tests(facts.noticing(mutant)));
                let epoch = (!is_the_tests_own).then_some(&self.epoch);
                let baseline = match killer.filter(|&killer| coverage.tests[killer].hits > 0) {
                    Some(killer) => Digest::of(&hits_of(&[killer])),
                    None => self.of_baseline(mutant, facts),
                };
                (Some(Digest::of(&(kind, failure, users, epoch))), baseline)
            }
            Grounds::Check { is_uncompared_at_the_end } => {
                let tests = facts.noticing(mutant);
                let state = self.depths[tests.last().map_or(0, |&last| coverage.depth(last))];
                let at_the_end = tests.iter().rev().zip(coverage.all.iter().rev()).take_while(|(a, b)| a == b).count();
                let end = is_uncompared_at_the_end.then_some((at_the_end, facts.gaps()));
                let checked = (self.of_tests(tests), state, end);
                (is_replayed.then(|| Digest::of(&(kind, checked, has_run))), Digest::of(&hits_of(tests)))
            }
            Grounds::Suite | Grounds::Covering => (None, self.of_baseline(mutant, facts)),
        };
        Context { tests, baseline: Some(baseline) }
    }

    /// A catch holds only while its proof would run the same tests: the leavers before its killer, the tests that may undo
    /// the mutant, and all from `first` on. The same of those leavers must meet the mutant.
    fn of_failure(&self, mutant: usize, killer: Option<usize>, first: Option<usize>, facts: &Facts) -> Digest {
        let coverage = facts.coverage;
        let is_before = |test: &&usize| killer.is_none_or(|killer| **test <= killer);
        let matters = |test: &&usize| Some(**test) == killer || coverage.is_leaver(**test);
        let meeting = self.of_tests(coverage.changing(mutant).iter().filter(is_before).filter(matters));
        let state = self.depths[killer.map_or(coverage.leavers.len(), |killer| coverage.depth(killer))];
        let writers = facts.writers(mutant).unwrap_or(&coverage.all).iter().filter(is_before);
        let run = killer.map(|killer| self.of_tests(coverage.all.get(first.unwrap_or(0)..=killer).unwrap_or_default()));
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
