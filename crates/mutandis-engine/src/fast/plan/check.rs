//! Showing that a miss needs no run of the whole suite.
//!
//! Each test in which the mutant changes a value runs from the state in which the suite starts it. If all pass, and each
//! leaves just what it leaves without the mutant, then every other test runs as it did in the baseline. A mutant that needs
//! loading is checked in the same way, in one trial of its audience.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::footprint::Footprint;
use mutandis_core::worker::{Isolation, Left, Ran};

use super::facts::Facts;
use super::request::{Patience, Request, Start};
use super::search::SEARCH_SHARE;

/// About what one more trial costs, apart from its tests.
pub const TRIAL_OVERHEAD: Duration = Duration::from_millis(5);

pub struct Check {
    mutant: usize,
    /// Where its steps run: in the warm process, or with newly loaded code.
    isolation: Isolation,
    /// Each is a run of tests from one depth. The first is the next to run.
    steps: VecDeque<Vec<usize>>,
    /// What the mutated step has left, while its control runs.
    in_doubt: Option<Vec<(usize, Left)>>,
    /// Whether the only step has the likeliest killer first, which it may if none of its tests is a leaver.
    is_reordered: bool,
    /// Whether it stops short of the last test that can notice the mutant.
    is_partial: bool,
    pub hits: u64,
    /// The functions that its result rests on so far, if they are known.
    pub entered: Option<Footprint>,
    /// Whether it has let pass what one of the suite's last tests has left.
    pub is_uncompared_at_the_end: bool,
}

pub enum Checked {
    Unfinished,
    LeavesNothing,
    MayLeaveState,
}

impl Check {
    /// There is none if some test's changes cannot be compared, or if the whole suite would be quicker.
    pub fn new(mutant: usize, facts: &Facts) -> Option<Self> {
        match facts.needs_loading(mutant) {
            true => Self::of(mutant, facts.coverage.audience(mutant)?, Isolation::Reloaded, facts),
            false => Self::of(mutant, facts.coverage.changing(mutant), Isolation::Warm, facts),
        }
    }

    /// It shows only that `test` starts from its usual state under the mutant.
    pub fn before(test: usize, mutant: usize, facts: &Facts) -> Option<Self> {
        let changing = facts.coverage.changing(mutant);
        let earlier = &changing[..changing.partition_point(|&other| other < test)];
        let check =
            Self::of(mutant, earlier, Isolation::Warm, facts).filter(|_| !facts.needs_loading(mutant));
        check.map(|check| Self { is_partial: true, ..check })
    }

    /// About how long its steps take, without the leavers that lead up to them.
    pub fn time(&self, facts: &Facts) -> Duration {
        self.steps.iter().map(|step| facts.coverage.time(step) + TRIAL_OVERHEAD).sum()
    }

    fn of(mutant: usize, changing: &[usize], isolation: Isolation, facts: &Facts) -> Option<Self> {
        let coverage = facts.coverage;
        let needed = &coverage.leavers[..coverage.depth(*changing.last()?)];
        if needed.iter().any(|&leaver| facts.is_left_out(leaver)) {
            return None;
        }
        let mut steps: VecDeque<Vec<usize>> = VecDeque::new();
        for &test in changing {
            let is_unknown = coverage.tests[test].left == Left::Unknown
                || matches!(facts.learnt.usual_left.get(&(test, isolation)), Some((Left::Unknown, _)));
            if !facts.learnt.trust.runs_apart(test) || is_unknown && !reaches_the_end(changing, test, facts) {
                return None;
            }
            // It is quicker to run through a few leavers than to start another trial, if they can be undone.
            let between = |last: usize| &coverage.leavers[coverage.depth(last + 1)..coverage.depth(test)];
            let is_near = |step: &&mut Vec<usize>| {
                let between = between(step[step.len() - 1]);
                coverage.time(between) <= TRIAL_OVERHEAD
                    && between.iter().all(|&leaver| coverage.tests[leaver].left != Left::Unknown)
            };
            match steps.back_mut().filter(is_near) {
                Some(step) => step.extend(between(step[step.len() - 1]).iter().chain([&test])),
                None => steps.push_back(vec![test]),
            }
        }
        let is_quicker = if isolation == Isolation::Warm {
            TRIAL_OVERHEAD * (steps.len() as u32 - 1) < facts.suite_time()
        } else {
            let tests: BTreeSet<usize> = needed.iter().chain(changing).copied().collect();
            steps = [Vec::from_iter(tests)].into();
            coverage.time(&steps[0]) <= facts.suite_time() / SEARCH_SHARE
        };
        let (is_reordered, is_partial) = (false, false);
        is_quicker.then_some(Self {
            mutant,
            isolation,
            steps,
            in_doubt: None,
            is_reordered,
            is_partial,
            hits: 0,
            entered: Some(Footprint::default()),
            is_uncompared_at_the_end: false,
        })
    }

    /// The check as a mutant's first trial, if one step from the suite's beginning can serve as its search too.
    pub fn into_search(mut self, facts: &Facts) -> Option<Self> {
        let [step] = self.steps.make_contiguous() else { return None };
        let leaves_nothing = |&test: &usize| facts.coverage.tests[test].left == Left::Nothing;
        if facts.coverage.depth(step[0]) > 0 || step.len() > 1 && !step.iter().all(leaves_nothing) {
            return None;
        }
        *step = facts.likeliest_first(self.mutant, step.iter().copied(), Start::Anywhere);
        Some(Self { is_reordered: self.steps[0].len() > 1, ..self })
    }

    pub fn is_control_next(&self) -> bool {
        self.in_doubt.is_some()
    }

    pub fn request(&self, facts: &Facts) -> Request {
        let tests = self.steps[0].clone();
        let start = match self.isolation {
            Isolation::Warm => Start::Exactly(facts.coverage.depth(tests[0])),
            _ => Start::Loading,
        };
        let is_plain = facts.placements[self.mutant] != Placement::Woven;
        let request = Request { is_plain, ..Request::new(vec![self.mutant], start, tests) };
        if self.is_control_next() {
            request.control()
        } else {
            Request { patience: Patience::Little, ..request }
        }
    }

    /// For a step or a control that has passed.
    pub fn record_pass(&mut self, ran: &Ran, hits: u64, facts: &mut Facts) -> Checked {
        self.hits += hits;
        self.entered = Footprint::joined(self.entered.as_ref(), ran.entered.as_ref());
        let (coverage, step) = (facts.coverage, &self.steps[0]);
        let is_out_of_place = match self.isolation {
            Isolation::Warm => ran.setting.isolation != Isolation::Warm && coverage.depth(step[0]) > 0,
            _ => !ran.state.is_compared,
        };
        if !ran.state.is_exact || is_out_of_place {
            return Checked::MayLeaveState;
        }
        let changing = facts.noticing(self.mutant);
        let left_by = |&test: &usize| {
            let found = ran.state.left.iter().find(|(key, _)| *key == coverage.tests[test].key);
            (test, found.map_or(Left::Nothing, |&(_, left)| left))
        };
        let matters = |test: &&usize| {
            changing.binary_search(test).is_ok()
                && (self.is_reordered || self.is_partial || !reaches_the_end(changing, **test, facts))
        };
        let mut left: Vec<(usize, Left)> = step.iter().filter(matters).map(left_by).collect();
        let has_left_something = |test: &usize| left_by(test).1 != Left::Nothing || coverage.is_leaver(*test);
        let is_uncompared = |test: &&usize| changing.binary_search(test).is_ok() && !matters(test);
        let is_uncompared_at_the_end = step.iter().filter(is_uncompared).any(has_left_something);
        let is_control = self.is_control_next();
        if let Some(mutated) = self.in_doubt.take() {
            // A leaver that leaves nothing here has met a warm cache, which hides what the mutant would put there.
            let is_hidden =
                |&(test, left): &(usize, Left)| left == Left::Nothing && coverage.tests[test].left != left;
            let usual = left.iter().map(|usual| {
                let left = if is_hidden(usual) { Left::Unknown } else { usual.1 };
                ((usual.0, self.isolation), (left, ran.entered.clone()))
            });
            facts.learnt.usual_left.extend(usual);
            left = mutated;
        }
        self.is_uncompared_at_the_end |= is_uncompared_at_the_end;
        let control_of = |test: usize| facts.learnt.usual_left.get(&(test, self.isolation));
        let is_usual = |&(test, left): &(usize, Left)| match left {
            Left::Nothing => coverage.tests[test].left == Left::Nothing,
            Left::Digest(_) => control_of(test).is_some_and(|(usual, _)| *usual == left),
            Left::Unknown => false,
        };
        if left.iter().all(is_usual) {
            let controls = left
                .iter()
                .filter(|(_, left)| *left != Left::Nothing)
                .filter_map(|&(test, _)| control_of(test));
            for (_, entered) in controls {
                self.entered = Footprint::joined(self.entered.as_ref(), entered.as_ref());
            }
            self.steps.pop_front();
            return if self.steps.is_empty() { Checked::LeavesNothing } else { Checked::Unfinished };
        }
        let may_be_usual = |pair: &(usize, Left)| is_usual(pair) || matches!(pair.1, Left::Digest(_));
        if is_control || self.is_reordered || !left.iter().all(may_be_usual) {
            return Checked::MayLeaveState;
        }
        self.in_doubt = Some(left);
        Checked::Unfinished
    }
}

/// Whether every test after `test` is among `changing`. They then run in its step, so what it leaves needs no comparing.
fn reaches_the_end(changing: &[usize], test: usize, facts: &Facts) -> bool {
    let later = changing.len() - changing.partition_point(|&other| other <= test);
    later == facts.coverage.tests.len() - test - 1 && facts.gaps() == 0
}
