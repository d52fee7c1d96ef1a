//! One run of the whole suite with several survivors on, and the search by halves for the cause if it fails.

use std::collections::BTreeSet;

use mutandis_core::worker::{Hits, Outcome, Ran};

use super::facts::Facts;
use super::request::{Reply, Request, Start};
use super::search::SEARCH_SHARE;

pub struct SharedRun {
    pub members: Vec<usize>,
    /// The tests that are searched, with the leavers before them.
    tests: Vec<usize>,
    /// The parts of `members` that are still to be tried on those tests. The last is next.
    parts: Vec<Vec<usize>>,
    /// Each mutant that fails them by itself, with its trial.
    blamed: Vec<(Request, Ran)>,
    has_run_the_suite: bool,
}

pub enum SharedResult {
    Passed(Hits),
    Failed(Vec<(Request, Ran)>),
}

impl SharedRun {
    /// A test that has caught one survivor often catches more, so those `killers` run first if they are quick. They
    /// meet only the `untried` members, which have not yet passed the suite.
    pub fn new(members: Vec<usize>, untried: Vec<usize>, killers: &BTreeSet<usize>, facts: &Facts) -> Self {
        let tests = facts.leading_up_to(
            0,
            &Vec::from_iter(
                killers.iter().copied().filter(|&test| !facts.learnt.trust.has_failed_a_control(test)),
            ),
        );
        let is_quick = facts.coverage.time(&tests) <= facts.coverage.time(&facts.coverage.all) / SEARCH_SHARE;
        let parts = Vec::from_iter((is_quick && !tests.is_empty() && !untried.is_empty()).then_some(untried));
        Self { members, tests, parts, blamed: Vec::new(), has_run_the_suite: false }
    }

    pub fn request(&self) -> Request {
        match self.parts.last() {
            Some(part) => Request::new(part.clone(), Start::Loading, self.tests.clone()),
            None => Request::new(self.members.clone(), Start::Suite, Vec::new()),
        }
    }

    /// Gives nothing while it needs another trial.
    pub fn record(&mut self, request: &Request, reply: Reply, facts: &Facts) -> Option<SharedResult> {
        let part = self.parts.pop();
        self.has_run_the_suite |= part.is_none();
        match (reply, part) {
            (Reply::Ran(Ran { outcome: Outcome::Passed(hits), .. }), None) => {
                return Some(SharedResult::Passed(hits));
            }
            (Reply::Ran(ran), None) => {
                let culprits = facts.culprits(request, &ran);
                if culprits.iter().any(|&test| !facts.learnt.trust.has_failed_a_control(test))
                    && is_telling(&ran)
                {
                    self.tests = facts.leading_up_to(0, &culprits);
                    self.split(self.members.clone());
                }
            }
            (Reply::Ran(ran), Some(part)) if is_telling(&ran) && part.len() == 1 => {
                self.blamed.push((request.clone(), ran))
            }
            (Reply::Ran(ran), Some(part)) if is_telling(&ran) => self.split(part),
            _ => {}
        }
        let is_over = self.parts.is_empty() && (self.has_run_the_suite || !self.blamed.is_empty());
        is_over.then(|| SharedResult::Failed(std::mem::take(&mut self.blamed)))
    }

    fn split(&mut self, mut part: Vec<usize>) {
        self.parts.extend([part.split_off(part.len() / 2), part]);
    }
}

fn is_telling(ran: &Ran) -> bool {
    ran.outcome.failure().is_some_and(|failure| !failure.is_contention())
}
