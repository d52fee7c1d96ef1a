//! A trial: the commands that it takes, what each leaves behind, and undoing that.
//!
//! The cases of a framework's program share its memory, which cannot be compared. So only a search runs cases apart. A
//! check of any case runs the whole program, as the suite does, and the program's files count as left by its last case.

use std::sync::Arc;
use std::time::Duration;

use mutandis_core::worker::{
    Compiled, Failure, Hits, Isolation, Left, Outcome, Purpose, Ran, Setting, State, TestKey, Tests, Trial,
};
use mutandis_core::{Error, Result};

use super::command::Attempt;
use super::ending::Ending;
use super::keys;
use super::state::Mark;
use super::worker::NativeWorker;
use crate::build::tool::Failed;
use crate::switch::Mode;

/// The likeliest cases each get a process, so that a catch does not wait for the rest.
const CASES_ALONE: usize = 3;
const CASES_TOGETHER: usize = 200;
/// With more tests than this that only the tool can run, one run of the tool is quicker than one for each.
const MOST_BY_THE_TOOL: usize = 3;
/// A check that would run for longer than this, and for so many times as long as its cases, first tries those alone.
const LONG_CHECK: Duration = Duration::from_millis(250);
const LONG_CHECK_FACTOR: u32 = 4;

/// The index of a test, and perhaps one of its cases.
type Part<'k> = (usize, Option<&'k str>);

/// What one process is to run.
enum Batch<'k> {
    /// All of a test, for the sake of these cases.
    Whole(usize, Vec<&'k str>),
    Cases(usize, Vec<&'k str>),
    ByTheTool(Vec<usize>),
}

impl NativeWorker<'_> {
    /// Builds only the programs that the trial starts, where that is possible.
    pub(super) fn try_out_plain(&mut self, trial: &Trial, mutant: usize) -> Result<Ran> {
        let program = |batch: &Batch| match batch {
            Batch::Whole(index, _) | Batch::Cases(index, _) => {
                self.plan.test(*index).start.as_ref().map(|start| start.folder.join(&start.program))
            }
            Batch::ByTheTool(_) => None,
        };
        let mut programs: Option<Vec<_>> = self.batches(trial).iter().map(program).collect();
        loop {
            if self.plain.build(mutant, programs.take(), &mut self.state.files)? != Compiled::Ready {
                return Err(Error::unsupported("its change needs a full build"));
            }
            self.show(&self.plain.changes().clone())?;
            let ran = self.try_out_counting(trial, true);
            self.show(&Default::default())?;
            let (ran, hits) = ran?;
            if ran.outcome.failure().is_some() && self.plain.take_compile_failure() {
                return Err(Error::unsupported("its tests do not compile"));
            }
            // The mutant is switched on as well. If its site has run, the tests have started a program that is still woven.
            if hits.is_empty()
                || self.plain.is_whole()
                || ran.outcome.has_passed()
                || ran.outcome.failure().is_some()
            {
                return Ok(Ran { entered: None, ..ran });
            }
        }
    }

    pub(super) fn try_out(&mut self, trial: &Trial) -> Result<Ran> {
        self.try_out_counting(trial, false).map(|(ran, _)| ran)
    }

    /// Also gives the hits of a trial that does not pass.
    fn try_out_counting(&mut self, trial: &Trial, is_plain: bool) -> Result<(Ran, Hits)> {
        let (start, had_leftovers) = (self.mark()?, self.runner()?.has_leftovers());
        let is_pristine = start.inside.is_empty() && start.outside.is_empty() && !had_leftovers;
        // A test command may compile what the edit has made out of date.
        let clock =
            trial.clock + if is_plain { self.program.built.time_to_compile_tests() } else { Duration::ZERO };
        let mut attempt = Attempt { trial, is_plain, is_pristine, clock, begun: Vec::new() };
        self.with_switch(|switch| {
            switch.turn(trial.mutants, Mode::On).and_then(|()| switch.forget_entries())
        })?;
        let mut state = State::default();
        let outcome = self.run_batches(&mut attempt, &start, &mut state);
        let take_hits = |&site: &usize| Ok((site, self.with_switch(|switch| switch.take_hits(site))?));
        let mut hits: Hits = trial.mutants.iter().map(take_hits).collect::<Result<_>>()?;
        hits.retain(|&(_, count)| count > 0);
        self.with_switch(|switch| switch.turn(trial.mutants, Mode::Off))?;
        let (outcome, before) = (outcome?, self.entered_before.take());
        let entered = (outcome.is_some() || trial.purpose == Purpose::Prepare)
            .then(|| self.with_switch(|switch| switch.entered()));
        let entered = entered
            .transpose()?
            .map(|now| now.slots().chain(before.iter().flat_map(|before| before.slots())).collect());
        // A process that an earlier test has left running may have changed in any way.
        state.is_undone = trial.purpose != Purpose::Prepare && !had_leftovers && self.go_back_to(&start)?;
        let outcome = outcome.unwrap_or_else(|| Outcome::Passed(hits.clone()));
        Ok((
            Ran { outcome, tests: attempt.begun, setting: Setting::of(trial.isolation), state, entered },
            hits,
        ))
    }

    /// Gives the outcome, unless all tests pass.
    fn run_batches(
        &mut self,
        attempt: &mut Attempt,
        start: &Mark,
        state: &mut State,
    ) -> Result<Option<Outcome>> {
        let (trial, batches) = (attempt.trial, self.batches(attempt.trial));
        if let Some(search) = self.search_before(attempt, &batches) {
            let (is_pristine, outcome) = (attempt.is_pristine, self.run_all(attempt, &search)?);
            // A miss then shares its runs of the whole suite with others.
            if outcome.as_ref().is_none_or(|outcome| outcome.failure().is_none())
                || !self.go_back_to(start)?
            {
                return Ok(outcome);
            }
            (attempt.is_pristine, attempt.clock, attempt.begun) = (is_pristine, trial.clock, Vec::new());
        }
        state.is_exact = trial.purpose != Purpose::Search;
        if trial.purpose != Purpose::Check || trial.isolation != Isolation::Warm || self.plan.needs_whole {
            return self.run_all(attempt, &batches);
        }
        self.state.take_unseen_use(&self.switch);
        let mut before = start.clone();
        for (number, batch) in batches.iter().enumerate() {
            if let Some(outcome) = self.run_batch(attempt, batch)? {
                return Ok(Some(outcome));
            }
            // No test of the suite meets what its last one leaves. Here another may follow, so that is undone.
            if matches!(batch, Batch::Whole(index, _) if index + 1 == self.plan.tests.len()) {
                state.is_exact &= number + 1 == batches.len()
                    || self.go_back_to(&before)? && !self.state.take_unseen_use(&self.switch);
                continue;
            }
            let after = self.mark()?;
            let is_unknown = self.state.take_unseen_use(&self.switch) | self.runner()?.has_leftovers();
            let left = if is_unknown { Left::Unknown } else { self.state.left_between(&before, &after) };
            state
                .left
                .extend(self.left_by(batch, left).into_iter().filter(|&(_, left)| left != Left::Nothing));
            before = after;
        }
        Ok(None)
    }

    /// Shares out what a batch has left. The planner expects nothing of any case but a program's last, so for the others
    /// the comparison with the trace is made here.
    fn left_by(&self, batch: &Batch, left: Left) -> Vec<(TestKey, Left)> {
        match batch {
            Batch::Whole(index, cases) if !cases.is_empty() => {
                let test = self.plan.test(*index);
                let of_another =
                    if left == test.left && left != Left::Unknown { Left::Nothing } else { Left::Unknown };
                let is_last = |case: &str| test.cases.last().is_some_and(|(last, _)| last == case);
                cases
                    .iter()
                    .map(|&case| {
                        (self.key((*index, Some(case))), if is_last(case) { left } else { of_another })
                    })
                    .collect()
            }
            Batch::ByTheTool(indices) if indices.len() > 1 && left != Left::Nothing => {
                indices.iter().map(|&index| (self.key((index, None)), Left::Unknown)).collect()
            }
            _ => parts(batch).into_iter().map(|part| (self.key(part), left)).collect(),
        }
    }

    /// The search that comes before a mutant's first check, if the check would run far more than its tests.
    fn search_before<'t>(&self, attempt: &Attempt<'t>, batches: &[Batch]) -> Option<Vec<Batch<'t>>> {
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

    fn key(&self, (index, case): Part) -> TestKey {
        TestKey(keys::key(index, &self.plan.test(index).name, case))
    }

    fn batches<'t>(&self, trial: &Trial<'t>) -> Vec<Batch<'t>> {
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

    fn run_all(&mut self, attempt: &mut Attempt, batches: &[Batch]) -> Result<Option<Outcome>> {
        batches.iter().find_map(|batch| self.run_batch(attempt, batch).transpose()).transpose()
    }

    /// Gives the outcome that ends the trial, if the batch does not pass.
    fn run_batch(&mut self, attempt: &mut Attempt, batch: &Batch) -> Result<Option<Outcome>> {
        let (trial, plan, asked) = (attempt.trial, Arc::clone(&self.plan), parts(batch));
        let is_asked = |failed: &&Failed| {
            asked.iter().any(|&(_, case)| case.is_none_or(|case| case == failed.failure.name))
        };
        let ending = match batch {
            Batch::Cases(index, cases) => self.run_test(attempt, *index, cases, true)?,
            Batch::ByTheTool(indices) => self.run_by_the_tool(attempt, indices)?,
            Batch::Whole(index, cases) => {
                // A proof is about its own cases, so it goes on past the failure of another.
                let is_a_proof = !cases.is_empty() && !trial.is_impatient && !trial.mutants.is_empty();
                let before = is_a_proof.then(|| self.state.files.changes().clone());
                let ending = self.run_test(attempt, *index, &[], true)?;
                let failures = attempt.failures(&ending);
                match before.filter(|_| !failures.is_empty() && !failures.iter().any(is_asked)) {
                    Some(before) => {
                        attempt.clock = trial.clock;
                        let again =
                            self.show(&before).and_then(|()| self.run_test(attempt, *index, &[], false))?;
                        if attempt.failures(&again).is_empty() { ending } else { again }
                    }
                    None => ending,
                }
            }
        };
        let indices = if asked[0].0 == plan.tests.len() {
            Vec::from_iter(0..plan.tests.len())
        } else {
            asked.iter().map(|part| part.0).collect()
        };
        // The part of the suite to name for a test and one of its cases, which may be unknown.
        let part_for = |test: Option<&str>, case: Option<&str>| {
            let named =
                indices.iter().copied().find(|&index| test.is_none_or(|test| plan.test(index).name == test));
            let Some(index) = named else { return self.key(asked[0]) };
            let cases = || plan.test(index).cases.iter().map(|(case, _)| case.as_str());
            let first_asked = asked.iter().find(|part| part.0 == index).and_then(|part| part.1);
            self.key((index, cases().find(|&known| Some(known) == case).or(first_asked).or(cases().next())))
        };
        let failures = attempt.failures(&ending);
        if let Some(Failed { test, failure, .. }) =
            failures.iter().copied().find(is_asked).or(failures.first().copied())
        {
            let key = part_for(Some(test), Some(&failure.name));
            attempt.begun.push(key.clone());
            return Ok(Some(Outcome::Failed(Failure { key: Some(key), ..failure.clone() })));
        }
        if let Ending::Stopped(outcome, case) = ending {
            let is_one_test = indices.iter().all(|&index| index == indices[0]);
            attempt.begun.extend(if is_one_test {
                vec![part_for(None, case.as_deref())]
            } else {
                asked.iter().map(|&part| self.key(part)).collect()
            });
            return Ok(Some(outcome));
        }
        if let Batch::Cases(..) = batch {
            attempt.begun.extend(asked.iter().map(|&part| self.key(part)));
            return Ok(None);
        }
        let mut passed = indices;
        passed.dedup();
        passed.extend((asked[0].0 == plan.tests.len()).then_some(plan.tests.len()));
        self.prepared.extend(passed.iter().filter(|_| trial.purpose == Purpose::Prepare));
        attempt.begun.extend(passed.into_iter().flat_map(|index| plan.keys_of(index)));
        Ok(None)
    }
}

/// The tests and cases for whose sake a batch runs.
fn parts<'k>(batch: &Batch<'k>) -> Vec<Part<'k>> {
    match batch {
        Batch::Whole(index, cases) if cases.is_empty() => vec![(*index, None)],
        Batch::Whole(index, cases) | Batch::Cases(index, cases) => {
            cases.iter().map(|&case| (*index, Some(case))).collect()
        }
        Batch::ByTheTool(indices) => indices.iter().map(|&index| (index, None)).collect(),
    }
}
