//! The planner's last part: giving the survivors their runs of the whole suite, alone or shared.

use std::collections::HashMap;
use std::time::Duration;

use super::case::Case;
use super::shared_run::{SharedResult, SharedRun};
use super::{Planner, Task, Worker, groups};

/// Survivors meet the whole suite one by one if that takes no longer than this.
const AFFORDABLE: Duration = Duration::from_secs(5);

impl Planner<'_, '_> {
    pub(super) fn is_affordable(&self, survivors: usize) -> bool {
        self.facts.suite_time().mul_f64(survivors as f64 / self.busy_workers as f64) <= AFFORDABLE
    }

    /// Shared runs are planned once no quick trial can add another survivor, and again when all have run.
    pub(super) fn next_shared_run(&mut self) -> Option<Task> {
        let may_change_the_plan = |worker: &Worker| match &worker.task {
            Some(Task::Case(mutant)) => !self.cases[mutant].0.is_in_its_last_round(),
            task => matches!(task, Some(Task::Shared(_))),
        };
        // Until a worker has passed the suite, a failure there may be its own, and only a proof finds that out.
        let is_untried = self.facts.leave_out.is_some() && !self.facts.learnt.trust.suite_has_passed;
        self.shared_runs.retain_mut(|members| {
            members.retain(|mutant| self.survivors.contains_key(mutant));
            !members.is_empty()
        });
        let members = if let Some(members) = self.shared_runs.pop_front() {
            members
        } else if is_untried || self.is_affordable(self.survivors.len()) {
            vec![*self.survivors.keys().next()?]
        } else if self.workers.iter().any(may_change_the_plan) {
            return None;
        } else {
            self.shared_runs = groups::plan(&self.survivors, self.facts).into();
            self.shared_runs.pop_front()?
        };
        let [mutant] = members[..] else {
            let untried =
                members.iter().copied().filter(|mutant| !self.survivors[mutant].has_passed()).collect();
            return Some(Task::Shared(SharedRun::new(members, untried, &self.late_killers, self.facts)));
        };
        self.survivors.remove(&mutant);
        self.case_of(mutant).prove_in_the_suite();
        self.expect(mutant);
        Some(Task::Case(mutant))
    }

    fn case_of(&mut self, mutant: usize) -> &mut Case {
        &mut self.cases.get_mut(&mutant).expect("a survivor has a case").0
    }

    pub(super) fn end_shared_run(&mut self, members: &[usize], result: SharedResult) {
        let mut leaving = Vec::new();
        match result {
            SharedResult::Passed(hits) => {
                let hits: HashMap<usize, u64> = hits.into_iter().collect();
                for &mutant in members {
                    let Some(survivor) = self.survivors.get_mut(&mutant) else { continue };
                    let is_usual =
                        |count: &u64| [survivor.hits, self.facts.coverage.hits(mutant)].contains(count);
                    if !hits.get(&mutant).is_some_and(is_usual) {
                        survivor.miscounted_in(members.len());
                    } else if survivor.passed_in(mutant, members) {
                        leaving.push((mutant, None));
                    }
                }
            }
            SharedResult::Failed(blamed) if blamed.is_empty() => {
                let disturbed = self.survivors.iter_mut().filter(|(mutant, _)| members.contains(mutant));
                disturbed.for_each(|(_, survivor)| survivor.disturbed_in(members.len()));
            }
            SharedResult::Failed(blamed) => {
                self.late_killers
                    .extend(blamed.iter().flat_map(|(request, ran)| self.facts.culprits(request, ran)));
                leaving.extend(blamed.into_iter().map(|trial| (trial.0.mutants[0], Some(trial))));
                self.shared_runs.push_back(members.to_vec());
            }
        }
        for (mutant, failure) in leaving {
            if self.survivors.remove(&mutant).is_some() {
                let case = &mut self.cases.get_mut(&mutant).expect("a survivor has a case").0;
                let progress = match failure {
                    Some((request, ran)) => case.blame(&request, ran, self.facts),
                    None => case.confirm(self.facts),
                };
                self.place(mutant, progress, None);
            }
        }
    }
}
