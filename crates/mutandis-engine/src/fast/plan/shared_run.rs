//! One run of the whole suite with several survivors on, and the search by halves for the cause if it fails.

use mutandis_core::worker::{Hits, Outcome, Ran};

use super::facts::Facts;
use super::request::{Reply, Request, Start};

pub struct SharedRun {
    pub members: Vec<usize>,
    /// The failed test with the leavers before it. It is empty until the suite has failed.
    tests: Vec<usize>,
    /// The parts of `members` that are still to be tried on those tests. The last is next.
    parts: Vec<Vec<usize>>,
    /// Each mutant that fails them by itself, with its trial.
    blamed: Vec<(Request, Ran)>,
}

pub enum SharedResult {
    Passed(Hits),
    Failed(Vec<(Request, Ran)>),
}

impl SharedRun {
    pub fn new(members: Vec<usize>) -> Self {
        Self { members, tests: Vec::new(), parts: Vec::new(), blamed: Vec::new() }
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
                    self.parts.push(self.members.clone());
                }
            }
            (Reply::Ran(ran), Some(part)) if is_telling(&ran) && part.len() == 1 => {
                self.blamed.push((request.clone(), ran))
            }
            (Reply::Ran(ran), Some(mut part)) if is_telling(&ran) => {
                self.parts.extend([part.split_off(part.len() / 2), part])
            }
            _ => {}
        }
        self.parts.is_empty().then(|| SharedResult::Failed(std::mem::take(&mut self.blamed)))
    }
}

fn is_telling(ran: &Ran) -> bool {
    ran.outcome.failure().is_some_and(|failure| !failure.is_contention())
}
