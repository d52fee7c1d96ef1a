//! Dividing a trial's tests into batches, each of which is one process.
//!
//! The cases of a framework's program share its memory, which cannot be compared. So only a search runs cases apart. A
//! check of any case runs the whole program, as the suite does.

use std::time::Duration;

use mutandis_core::worker::{Left, Purpose, TestKey, Tests, Trial};

use super::command::Attempt;
use super::keys;
use super::worker::NativeWorker;

/// The likeliest cases each get a process, so that a catch does not wait for the rest.
const CASES_ALONE: usize = 3;
const CASES_TOGETHER: usize = 200;
/// With more tests than this that only the tool can run, one run of the tool is quicker than one for each.
const MOST_BY_THE_TOOL: usize = 3;
/// A check that would run for longer than this, and for so many times as long as its cases, first tries those alone.
const LONG_CHECK: Duration = Duration::from_millis(250);
const LONG_CHECK_FACTOR: u32 = 4;

/// The index of a test, and perhaps one of its cases.
pub type Part<'k> = (usize, Option<&'k str>);

/// What one process is to run.
pub enum Batch<'k> {
    /// All of a test, for the sake of these cases.
    Whole(usize, Vec<&'k str>),
    Cases(usize, Vec<&'k str>),
    ByTheTool(Vec<usize>),
}

/// The tests and cases for whose sake a batch runs.
pub fn parts<'k>(batch: &Batch<'k>) -> Vec<Part<'k>> {
    match batch {
        Batch::Whole(index, cases) if cases.is_empty() => vec![(*index, None)],
        Batch::Whole(index, cases) | Batch::Cases(index, cases) => {
            cases.iter().map(|&case| (*index, Some(case))).collect()
        }
        Batch::ByTheTool(indices) => indices.iter().map(|&index| (index, None)).collect(),
    }
}

impl NativeWorker<'_> {
    /// The search that comes before a mutant's first check, if the check would run far more than its tests.
    pub(super) fn search_before<'t>(
        &self,
        attempt: &Attempt<'t>,
        batches: &[Batch],
    ) -> Option<Vec<Batch<'t>>> {
        let (trial, plan) = (attempt.trial, &self.plan);
        let Tests::Listed(listed) = trial.tests else { return None };
        let time_of = |(index, case): Part| {
            case.map_or(plan.test(index).duration, |case| plan.test(index).time_of(&[case]))
        };
        let of_a_batch = |batch: &Batch| match batch {
            Batch::Whole(index, _) => plan.test(*index).duration,
            _ => parts(batch).into_iter().map(time_of).sum(),
        };
        let (whole, listed) =
            (batches.iter().map(of_a_batch).sum::<Duration>(), listed.iter().map(|key| keys::parts(&key.0)));
        let is_first_check =
            trial.purpose == Purpose::Check && trial.is_impatient && !trial.mutants.is_empty();
        (is_first_check
            && whole > LONG_CHECK
            && whole > listed.clone().map(time_of).sum::<Duration>() * LONG_CHECK_FACTOR)
            .then(|| self.search(listed))
    }

    pub(super) fn key(&self, (index, case): Part) -> TestKey {
        TestKey(keys::key(index, &self.plan.test(index).name, case))
    }

    pub(super) fn batches<'t>(&self, trial: &Trial<'t>) -> Vec<Batch<'t>> {
        let (plan, whole) = (&self.plan, || vec![Batch::ByTheTool(vec![self.plan.tests.len()])]);
        let Tests::Listed(listed) = trial.tests else {
            let all = 0..plan.tests.len();
            let is_quicker = all.clone().filter(|&index| !self.can_replay(index)).count() > MOST_BY_THE_TOOL;
            return if plan.needs_whole || is_quicker {
                whole()
            } else {
                all.map(|index| Batch::Whole(index, Vec::new())).collect()
            };
        };
        let listed = listed.iter().map(|key| keys::parts(&key.0));
        match trial.purpose {
            Purpose::Search => return self.search(listed),
            _ if plan.needs_whole => return whole(),
            _ => {}
        }
        // A tool is slow to start, so it runs its tests together if their order is free.
        let is_order_free = listed.clone().all(|(index, _)| plan.test(index).left == Left::Nothing);
        let (mut batches, mut by_the_tool) = (Vec::new(), Vec::new());
        for (index, case) in listed {
            let earlier = batches.iter_mut().rev().find_map(|batch| match batch {
                Batch::Whole(test, cases) if *test == index => Some(cases),
                _ => None,
            });
            if let Some(cases) = earlier {
                cases.extend(case);
            } else if is_order_free
                && case.is_none()
                && !self.can_replay(index)
                && index + 1 < plan.tests.len()
                && !batches.is_empty()
            {
                by_the_tool.push(index);
            } else {
                batches.push(Batch::Whole(index, Vec::from_iter(case)));
            }
        }
        batches.extend((!by_the_tool.is_empty()).then_some(Batch::ByTheTool(by_the_tool)));
        batches
    }

    /// The tool runs the likeliest of its tests alone, and the others together at the end.
    fn search<'k>(&self, listed: impl Iterator<Item = Part<'k>>) -> Vec<Batch<'k>> {
        let (mut batches, mut by_the_tool, mut done) = (Vec::new(), Vec::new(), self.prepared.clone());
        for (index, case) in listed {
            // A test with a fixture would fail without it.
            let leavers = (0..index).filter(|&earlier| {
                self.plan.test(index).has_order && self.plan.test(earlier).left != Left::Nothing
            });
            batches.extend(
                leavers.filter(|&leaver| done.insert(leaver)).map(|leaver| Batch::Whole(leaver, Vec::new())),
            );
            let Some(case) = case else {
                let has_to_wait = !self.can_replay(index) && !self.plan.test(index).has_order;
                batches.extend(
                    (!has_to_wait || by_the_tool.is_empty()).then(|| Batch::Whole(index, Vec::new())),
                );
                by_the_tool.extend(has_to_wait.then_some(index));
                done.insert(index);
                continue;
            };
            let with_room = batches.iter_mut().skip(CASES_ALONE).find_map(|batch| match batch {
                Batch::Cases(test, cases) if *test == index && cases.len() < CASES_TOGETHER => Some(cases),
                _ => None,
            });
            match with_room {
                Some(cases) => cases.push(case),
                None => batches.push(Batch::Cases(index, vec![case])),
            }
        }
        batches.extend((by_the_tool.len() > 1).then(|| Batch::ByTheTool(by_the_tool.split_off(1))));
        batches
    }
}
