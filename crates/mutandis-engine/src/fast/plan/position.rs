//! Bringing a worker to the start that a request asks for, with as little running as its state allows.

use std::collections::BTreeMap;
use std::time::Duration;

use mutandis_core::Result;
use mutandis_core::footprint::Footprint;
use mutandis_core::worker::{Compiled, Isolation, Outcome, Purpose, Ran, TestKey, Tests, Trial};

use super::coverage::Coverage;
use super::request::{Order, Patience, Reply, Start};
use crate::limits;
use crate::pool::Concurrency;

/// Trials after which a warm process is replaced, before whatever it leaks can matter.
const WARM_TRIALS: usize = 2000;
/// Where leavers that take this long are all that a rewind costs, no trial starts among another's leftovers.
const QUICK_PREPARATION: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reset {
    /// The copy's files are put back.
    Files,
    /// So is the warm process, if the worker can do that. Otherwise it ends.
    Rewind,
    /// The warm process ends in any case.
    Recycle,
}

/// The side of a worker that has processes and files.
pub trait Host {
    fn reset(&mut self, reset: Reset) -> Result<()>;
    fn compile(&mut self, mutant: usize) -> Result<Compiled>;
    fn run(&mut self, trial: &Trial, concurrency: Concurrency) -> Result<Ran>;
    /// Whether the host has had to end its warm process, before or after a trial, since the last call.
    fn take_restart(&mut self) -> bool;
}

/// What is known of one worker's warm process and files.
pub struct Position<'c> {
    coverage: &'c Coverage,
    rewinds_quickly: bool,
    /// How many of the suite's leavers have run there. It is absent if other tests have left anything.
    depth: Option<usize>,
    /// Whether it holds nothing else, such as what a trial at that depth has left.
    is_exact: bool,
    /// The functions that those leavers entered.
    entered: Option<Footprint>,
    /// Leavers that do not pass here, each with its failure's name, or none if it does not end. No later start is exact.
    failing: BTreeMap<usize, Option<String>>,
    /// The least depth at which the host cannot keep the warm process.
    out_of_reach: usize,
    trials: usize,
}

impl<'c> Position<'c> {
    pub fn new(coverage: &'c Coverage, rewinds_quickly: bool) -> Self {
        Self {
            coverage,
            rewinds_quickly,
            depth: None,
            is_exact: false,
            entered: None,
            failing: BTreeMap::new(),
            out_of_reach: usize::MAX,
            trials: 0,
        }
    }

    /// Gives the reply at once if the trial cannot run.
    pub fn prepare(&mut self, host: &mut dyn Host, order: &Order) -> Result<Option<Reply>> {
        let request = &order.request;
        if let (true, &[mutant]) = (request.is_plain, &request.mutants[..]) {
            self.depth.take_if(|depth| *depth > 0);
            match host.compile(mutant)? {
                Compiled::Ready => {}
                Compiled::Unviable => return Ok(Some(Reply::Unviable)),
                Compiled::NeedsFullBuild => return Ok(Some(Reply::NeedsBuild)),
            }
        }
        match request.start {
            Start::Suite => self.rewind(host, Reset::Recycle)?,
            _ if self.trials >= WARM_TRIALS => self.rewind(host, Reset::Recycle)?,
            Start::Loading => {
                host.reset(Reset::Files)?;
                self.depth.take_if(|depth| *depth > 0);
            }
            Start::Anywhere if self.rewinds_quickly && !self.is_clean() => {
                self.rewind(host, Reset::Rewind)?
            }
            _ => {}
        }
        self.trials += 1;
        let Some(depth) = request.start.depth() else { return Ok(None) };
        let leavers = &self.coverage.leavers[..depth];
        let can_be_exact =
            |position: &Self| position.failing.keys().next().is_none_or(|first| leavers.last() < Some(first));
        let must_be_exact = matches!(request.start, Start::Exactly(_));
        if depth < self.out_of_reach && (can_be_exact(self) || !must_be_exact) {
            let is_quick = self.rewinds_quickly && self.coverage.time(leavers) <= QUICK_PREPARATION;
            if self.depth.is_none_or(|now| now > depth) || !self.is_exact && (must_be_exact || is_quick) {
                self.rewind(host, Reset::Rewind)?;
            }
            self.advance(host, depth, order)?;
        }
        let is_elsewhere =
            self.depth != Some(depth) || must_be_exact && !(can_be_exact(self) && self.is_exact);
        Ok(is_elsewhere
            .then(|| Reply::Declined("an earlier test cannot be replayed apart from its suite".into())))
    }

    /// Call this after `prepare`.
    pub fn run(&mut self, host: &mut dyn Host, order: &Order) -> Result<Reply> {
        let request = &order.request;
        let keys = self.keys(&request.tests);
        let trial = Trial {
            mutants: &request.mutants,
            tests: if request.start == Start::Suite { Tests::Suite } else { Tests::Listed(&keys) },
            isolation: match request.start {
                Start::Suite => Isolation::Fresh,
                Start::Loading => Isolation::Reloaded,
                _ => Isolation::Warm,
            },
            purpose: if request.is_search { Purpose::Search } else { Purpose::Check },
            is_a_proof: request.is_a_proof,
            flaky: &order.flaky,
            clock: order.clock,
            is_impatient: request.patience == Patience::Little,
            most_iterations: (request.patience != Patience::Full)
                .then(|| limits::iterations(self.coverage.longest_loop)),
        };
        let ran = host.run(&trial, request.concurrency);
        let has_restarted = host.take_restart();
        let mut ran = ran.inspect_err(|_| self.depth = None)?;
        if has_restarted {
            self.depth = None;
            if request.start.depth() > Some(0) {
                return Ok(Reply::Declined("its trial needed a new process".into()));
            }
        }
        match request.start {
            // A search is exact only if its last test happened to start from the suite's state.
            _ if request.is_search => {
                let is_warm = request.start == Start::Anywhere;
                let begun: Vec<_> = ran.tests.iter().map(|test| self.coverage.index(test)).collect();
                let depth = if is_warm {
                    self.depth.filter(|_| self.is_exact)
                } else {
                    ran.state.is_exact.then_some(0)
                };
                let is_first_to_leave = ran.state.left.iter().all(|(test, _)| ran.tests.last() == Some(test));
                ran.state.is_exact = begun.split_last().is_some_and(|(last, earlier)| {
                    is_first_to_leave
                        && last.is_some_and(|last| depth == Some(self.coverage.depth(last)))
                        && earlier.iter().all(|test| test.is_some_and(|test| !self.coverage.is_leaver(test)))
                });
            }
            Start::Exactly(_) | Start::Roughly(_) => {
                ran.state.is_exact &= self.is_exact;
                ran.entered = Footprint::joined(self.entered.as_ref(), ran.entered.as_ref());
            }
            Start::Anywhere | Start::Loading | Start::Suite => {}
        }
        if request.mutants.is_empty() && !ran.outcome.has_passed() {
            // An earlier trial may have poisoned the process in some way that the worker cannot see.
            self.rewind(host, Reset::Recycle)?;
            ran.state.is_undone = false;
        } else if !ran.state.is_undone {
            self.is_exact = false;
            self.depth.take_if(|_| request.start.depth().is_none() || !has_ended(&ran));
        }
        Ok(Reply::Ran(ran))
    }

    fn is_clean(&self) -> bool {
        self.depth.is_some() && self.is_exact
    }

    fn keys(&self, tests: &[usize]) -> Vec<TestKey> {
        tests.iter().map(|&test| self.coverage.tests[test].key.clone()).collect()
    }

    fn rewind(&mut self, host: &mut dyn Host, reset: Reset) -> Result<()> {
        self.depth = None;
        host.reset(reset)?;
        (self.depth, self.is_exact, self.entered) = (Some(0), true, Some(Footprint::default()));
        self.trials *= usize::from(reset != Reset::Recycle);
        Ok(())
    }

    /// Runs the leavers up to `depth`, unmutated. One that fails is tried again alone in a new process, since another
    /// trial may be the cause.
    fn advance(&mut self, host: &mut dyn Host, depth: usize, order: &Order) -> Result<()> {
        let mut concurrency = Concurrency::Together;
        while let Some(now) = self.depth.filter(|&now| now < depth) {
            let leavers = &self.coverage.leavers[now..depth];
            let ends = |test: &usize| self.failing.get(test) != Some(&None);
            let tests: Vec<usize> = leavers.iter().copied().filter(ends).collect();
            self.is_exact &= leavers.iter().all(|test| !self.failing.contains_key(test));
            if tests.is_empty() {
                self.depth = Some(depth);
                break;
            }
            let tolerated: Vec<String> =
                self.failing.values().flatten().chain(&order.flaky).cloned().collect();
            let (keys, suite) = (self.keys(&tests), Trial::unmutated_suite(&tolerated, order.suite_clock));
            let trial = Trial {
                tests: Tests::Listed(&keys),
                isolation: Isolation::Warm,
                purpose: Purpose::Prepare,
                ..suite
            };
            self.depth = None;
            let ran = host.run(&trial, concurrency)?;
            if host.take_restart() {
                self.out_of_reach = if concurrency == Concurrency::Alone { depth } else { self.out_of_reach };
            } else if ran.outcome.has_passed() {
                (self.depth, self.is_exact) = (Some(depth), self.is_exact && ran.state.is_exact);
                self.entered = Footprint::joined(self.entered.as_ref(), ran.entered.as_ref());
                break;
            } else if concurrency == Concurrency::Alone {
                let key = ran.outcome.failure().and_then(|failure| failure.key.as_ref()).or(ran.tests.last());
                let failed = key.and_then(|key| self.coverage.index(key)).filter(|test| tests.contains(test));
                let failed = failed.unwrap_or(tests[0]);
                let can_tolerate = has_ended(&ran) && !self.failing.contains_key(&failed);
                self.failing.insert(
                    failed,
                    ran.outcome.failure().filter(|_| can_tolerate).map(|failure| failure.name.clone()),
                );
            }
            if depth < self.out_of_reach {
                concurrency = Concurrency::Alone;
                self.rewind(host, Reset::Recycle)?;
            }
        }
        Ok(())
    }
}

/// Whether the tests ended by themselves, so that the warm process still runs.
fn has_ended(ran: &Ran) -> bool {
    matches!(ran.outcome, Outcome::Passed(_) | Outcome::Failed(_))
}
