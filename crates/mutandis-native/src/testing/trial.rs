//! A trial: switching its mutants on, comparing what each batch leaves behind, and undoing that.
//!
//! The files of a framework's program count as left by its last case.

use std::time::Duration;

use mutandis_core::footprint::Footprint;
use mutandis_core::uses::Use;
use mutandis_core::worker::{
    Compiled, Hits, Isolation, Left, Outcome, Purpose, Ran, Setting, State, TestKey, Trial,
};
use mutandis_core::{Error, Result};

use super::batches::{Batch, parts};
use super::command::Attempt;
use super::state::Mark;
use super::worker::NativeWorker;
use crate::record;
use crate::switch::Mode;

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
            // That changes only its speed, unless the switch is not just what the edit does.
            let has_ended = ran.outcome.has_passed() || ran.outcome.failure().is_some();
            if hits.is_empty()
                || self.plain.is_whole()
                || has_ended && self.program.states[mutant] == record::State::Woven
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
        self.test_reads.take();
        let outcome = self.run_batches(&mut attempt, &start, &mut state);
        let is_new = |read: &Use| !self.program.learnt.read().unwrap().read_tests.contains(read);
        state.has_strayed = self.test_reads.take().iter().any(is_new);
        let take_hits = |&site: &usize| Ok((site, self.with_switch(|switch| switch.take_hits(site))?));
        let mut hits: Hits = trial.mutants.iter().map(take_hits).collect::<Result<_>>()?;
        hits.retain(|&(_, count)| count > 0);
        self.with_switch(|switch| switch.turn(trial.mutants, Mode::Off))?;
        let (outcome, before) = (outcome?, self.entered_before.take());
        let entered = (outcome.is_some() || trial.purpose != Purpose::Search)
            .then(|| self.with_switch(|switch| switch.entered()));
        let entered =
            entered.transpose()?.map(|now| Footprint::joined(Some(&now), before.as_ref()).unwrap_or(now));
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
        state.is_compared =
            trial.purpose == Purpose::Check && trial.isolation != Isolation::Fresh && !self.plan.needs_whole;
        self.state.take_unseen_use();
        if !state.is_compared {
            return self.run_all(attempt, &batches);
        }
        let mut before = start.clone();
        for (number, batch) in batches.iter().enumerate() {
            if let Some(outcome) = self.run_batch(attempt, batch)? {
                return Ok(Some(outcome));
            }
            // No test of the suite meets what its last one leaves. Here another may follow, so that is undone.
            if matches!(batch, Batch::Whole(index, _) if index + 1 == self.plan.tests.len()) {
                state.is_exact &=
                    number + 1 == batches.len() || self.go_back_to(&before)? && !self.state.take_unseen_use();
                continue;
            }
            let after = self.mark()?;
            let is_unknown = self.state.take_unseen_use() | self.runner()?.has_leftovers();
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
                let is_last = |case: &str| test.cases.last().is_some_and(|last| last.name == case);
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
}
