//! A fast session that weaves more mutants than it judges, since a kept build has them woven already.

use std::collections::HashMap;

use mutandis_core::Result;

use crate::reach::Reach;
use crate::{Job, Judgements, Session, fast};

struct Widened<'s> {
    session: &'s mut dyn Session,
    /// For each mutant of the job, its index among the session's.
    indices: &'s [usize],
}

pub fn with_session<T>(job: Job, work: &mut dyn FnMut(&mut dyn Session) -> Result<T>) -> Result<T> {
    let kept = job.backend.kept_mutants();
    let by_id: HashMap<_, _> = kept.iter().zip(0..).map(|(mutant, at)| (&mutant.id, at)).collect();
    let indices: Option<Vec<usize>> =
        job.mutants.iter().map(|mutant| by_id.get(&mutant.id).copied()).collect();
    match indices.filter(|indices| !indices.is_empty()) {
        None => fast::with_session(job, work),
        Some(indices) => fast::with_session(Job { mutants: &Vec::from_iter(&kept), ..job }, &mut |session| {
            work(&mut Widened { session, indices: &indices })
        }),
    }
}

impl Session for Widened<'_> {
    fn judge(&mut self, chosen: &[usize], flaky_tests: &[String]) -> Result<Judgements> {
        self.session.judge(&Vec::from_iter(chosen.iter().map(|&at| self.indices[at])), flaky_tests)
    }

    fn reach(&self) -> Option<Reach> {
        self.session.reach()
    }
}
