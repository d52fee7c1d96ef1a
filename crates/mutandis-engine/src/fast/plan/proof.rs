//! The one rule for deciding that a failure is the mutant's doing.
//!
//! From the state in which the suite starts a test, that test must fail twice with the mutant, and pass without it. Where
//! the worker cannot give that state exactly, the pass must come between two failures. Running out of the whole time limit
//! counts as both failures, and so does a crash of tests that were set aside, as when they fill the memory.

use mutandis_core::footprint::Footprint;
use mutandis_core::worker::{Failure, Hits, Isolation, Outcome, Ran, Unreplayed};

use super::facts::Facts;
use super::request::{Patience, Request, Start};
use crate::pool::Concurrency;

/// No proof needs this many trials unless the suite itself is unstable.
const MOST_TRIALS: usize = 20;

pub struct Proof {
    /// The mutated trial.
    request: Request,
    is_control_next: bool,
    /// A test that has failed once after many others, and is to fail again by itself if it can. That is tried only once.
    alone: Option<usize>,
    has_run_it_alone: bool,
    /// The name of the test that has failed, wherever it started, and how often it has.
    failed: Option<(String, usize)>,
    /// Whether nothing but the start can explain a pass after that failure.
    is_hint_clean: bool,
    /// The last failure from this proof's own start.
    last: Option<Ran>,
    control: Control,
    /// The name of the test that failed in the last control of the whole suite.
    failed_unmutated: Option<String>,
    entered: Option<Footprint>,
    trials: usize,
    /// How many groups of tests were left out of the suite when it last failed.
    gaps: usize,
    /// The test was seen to wait, so load is not what keeps it from ending.
    pub only_waits: bool,
    /// The tests have gone on for far longer than usual in an earlier trial of the mutant.
    pub was_set_aside: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Control {
    Missing,
    /// The tests have passed unmutated since they last failed.
    Passed,
    /// They have then failed again.
    Between,
}

pub enum Finding {
    /// The failure, or the lack of an end, is the mutant's doing. It rests on the functions that were entered.
    Noticed(Ran),
    Passed(Hits),
    /// The tests did not end soon, but might in time.
    Unfinished(Ran),
    /// Nothing can be shown from this start.
    Unproven(String),
}

impl Proof {
    pub fn new(request: Request) -> Self {
        Self {
            request: Request { is_a_proof: true, ..request },
            is_control_next: false,
            alone: None,
            has_run_it_alone: false,
            failed: None,
            is_hint_clean: false,
            last: None,
            control: Control::Missing,
            failed_unmutated: None,
            entered: Some(Footprint::default()),
            trials: 0,
            gaps: 0,
            only_waits: false,
            was_set_aside: false,
        }
    }

    /// A failure from another start counts as the first of the two.
    pub fn after(request: Request, hint: &Ran) -> Self {
        let failed = name_of(&hint.outcome).map(|name| (name.to_owned(), 1));
        Self { failed, is_hint_clean: hint.state.is_exact, ..Self::new(request) }
    }

    pub fn mutated(&self) -> &Request {
        &self.request
    }

    /// Whether the tests have failed from this proof's own start.
    pub fn has_failed(&self) -> bool {
        self.last.is_some()
    }

    pub fn request(&self) -> Request {
        let start = if self.is_whole() { Start::Loading } else { self.request.start };
        match self.alone {
            Some(test) => Request { start, tests: vec![test], ..self.request.clone() },
            None if self.is_control_next => self.request.control(),
            None => self.request.clone(),
        }
    }

    /// Gives nothing while it needs another trial.
    pub fn record(&mut self, ran: Ran, facts: &mut Facts) -> Option<Finding> {
        self.trials += 1;
        if std::mem::replace(&mut self.gaps, facts.gaps()) != facts.gaps() && self.is_whole() {
            (self.failed, self.last) = (None, None);
        }
        let is_out_of_place =
            ran.setting.isolation != Isolation::Warm && self.request.start.depth() > Some(0);
        let finding = match () {
            () if self.alone.take().is_some() => {
                let again = self.failed.as_mut().filter(|(name, _)| name_of(&ran.outcome) == Some(name));
                again.into_iter().for_each(|(_, failures)| *failures += 1);
                self.conclude(facts)
            }
            () if is_out_of_place => Some(Finding::Unproven("it cannot run in a warm process".into())),
            () if self.is_control_next => self.record_control(ran, facts),
            () => self.record_mutated(ran, facts),
        };
        finding.or_else(|| (self.trials >= MOST_TRIALS).then(unreliable))
    }

    /// A worker that has never passed the suite may only need to leave a test out, which a control shows.
    pub fn record_decline(&mut self, reason: String, facts: &Facts) -> Option<Finding> {
        if self.alone.take().is_some() {
            return None;
        }
        let is_untried = self.is_whole() && !facts.learnt.trust.suite_has_passed && facts.leave_out.is_some();
        let is_over = std::mem::replace(&mut self.is_control_next, true) || !is_untried;
        is_over.then_some(Finding::Unproven(reason))
    }

    /// Its next trial is a control of the whole suite, which it no longer needs if a worker has since passed that suite.
    pub fn reconsider(&mut self, facts: &Facts) -> Option<Finding> {
        let is_settled = facts.learnt.trust.suite_has_passed
            && self.last.is_some()
            && self.failed_unmutated.is_none()
            && self.gaps == facts.gaps();
        is_settled.then(|| self.conclude(facts)).flatten()
    }

    fn is_whole(&self) -> bool {
        self.request.start == Start::Suite
    }

    fn record_mutated(&mut self, ran: Ran, facts: &mut Facts) -> Option<Finding> {
        let (trust, is_alone) = (&mut facts.learnt.trust, self.request.concurrency == Concurrency::Alone);
        match &ran.outcome {
            Outcome::Passed(hits) => {
                match (&self.failed, self.last.as_ref().and_then(|last| last.outcome.failure())) {
                    (_, Some(failure)) => {
                        let test = failure.key.as_ref().and_then(|key| facts.coverage.index(key));
                        trust.saw_relapse(&failure.name, test)
                    }
                    (Some((name, _)), None) if self.is_hint_clean => trust.suspect(name),
                    _ => {}
                }
                return Some(Finding::Passed(hits.clone()));
            }
            Outcome::Crashed(failure) if trust.is_flaky(&failure.name) => return Some(unreliable()),
            Outcome::Failed(failure) if failure.is_contention() && !is_alone => return self.again_alone(),
            Outcome::Failed(_) | Outcome::Crashed(_) => {}
            _ if self.request.patience != Patience::Full => return Some(Finding::Unfinished(ran)),
            Outcome::OutOfTime { busy: false } if !is_alone && !self.only_waits => return self.again_alone(),
            Outcome::Looped | Outcome::Stalled | Outcome::OutOfTime { .. } => {}
        }
        let name = name_of(&ran.outcome).unwrap_or_default().to_owned();
        // Loading fails before the test of a hint can, and that hint still shows that the failure is no chance.
        let is_early =
            ran.outcome.failure().is_some_and(|failure| !(facts.runtime.is_the_tests_own)(failure));
        let is_the_same = |earlier: &str| earlier == name || is_early && self.last.is_none();
        let earlier = self.failed.take().filter(|(earlier, _)| is_the_same(earlier)).map(|(_, count)| count);
        self.control = match self.control {
            Control::Passed | Control::Between if earlier.is_some() => Control::Between,
            _ => Control::Missing,
        };
        let was_foreseen =
            self.only_waits || self.was_set_aside && matches!(ran.outcome, Outcome::Crashed(_));
        self.failed = Some((name, earlier.unwrap_or(usize::from(was_foreseen)) + 1));
        // Unless the start is exact, an earlier trial may have filled a cache that this one used.
        let before = if self.is_exact(&ran) { Some(Footprint::default()) } else { self.entered.take() };
        self.entered = Footprint::joined(before.as_ref(), ran.entered.as_ref());
        self.last = Some(ran);
        self.conclude(facts)
    }

    fn again_alone(&mut self) -> Option<Finding> {
        self.request.concurrency = Concurrency::Alone;
        None
    }

    fn is_exact(&self, ran: &Ran) -> bool {
        ran.state.is_exact || self.is_whole()
    }

    /// The tests that an earlier control must have run to serve for a failure of `test`. With newly loaded code, a test may
    /// need one that usually leaves nothing, such as the first to use a class. So only the very same list will do there.
    fn needing_a_control(&self, test: usize) -> Vec<usize> {
        if self.request.start == Start::Loading { self.request.tests.clone() } else { vec![test] }
    }

    fn record_control(&mut self, ran: Ran, facts: &mut Facts) -> Option<Finding> {
        if self.is_whole() {
            return self.record_suite_control(ran, facts);
        }
        let last = self.last.as_ref().expect("a listed control follows a failure");
        let (culprits, failed) = (facts.culprits(&self.request, last), facts.culprits(&self.request, &ran));
        let has_run = |&test: &usize| ran.tests.contains(&facts.coverage.tests[test].key);
        if !ran.outcome.has_passed() || !culprits.iter().all(has_run) {
            let tests = if ran.outcome.has_passed() { culprits } else { failed };
            tests.into_iter().for_each(|test| facts.learnt.trust.saw_control_fail(test));
            return Some(Finding::Unproven("its tests do not pass apart from their suite".into()));
        }
        // A worker may have had to run more tests than were asked for, and each has passed from the suite's state.
        let passed =
            ran.tests.iter().filter(|_| ran.state.is_exact).flat_map(|key| facts.coverage.index(key));
        let lists = if self.request.start == Start::Loading { 1 } else { usize::MAX };
        let exactly = passed.take(lists).map(|test| (self.needing_a_control(test), ran.setting)).collect();
        facts.learnt.trust.saw_control_pass(self.failed.as_ref().map_or("", |(name, _)| name), exactly);
        self.control = Control::Passed;
        self.conclude(facts)
    }

    /// A test that fails here with no other trial running is flaky. But if no worker has ever passed the suite, and it
    /// fails twice in a row, then it needs the build's own runner.
    fn record_suite_control(&mut self, ran: Ran, facts: &mut Facts) -> Option<Finding> {
        let earlier = self.failed_unmutated.take();
        if ran.outcome.has_passed() {
            earlier.iter().for_each(|name| facts.learnt.trust.saw_relapse(name, None));
            facts.learnt.trust.saw_unmutated_suite_pass();
            self.control = Control::Passed;
            return self.conclude(facts);
        }
        let failure = ran.outcome.failure().cloned().unwrap_or_else(|| {
            let key = ran.tests.last().cloned();
            Failure {
                name: key.as_ref().map_or("the suite".into(), facts.runtime.name),
                key,
                output: String::new(),
            }
        });
        let leave_out = facts.leave_out.filter(|_| !facts.learnt.trust.suite_has_passed);
        let is_alone = self.request.concurrency == Concurrency::Alone;
        if !is_alone || leave_out.is_some() && earlier.as_ref() != Some(&failure.name) {
            self.failed_unmutated = Some(failure.name);
            return self.again_alone();
        }
        if let Some(leave_out) = leave_out {
            let reason = format!("{} runs otherwise outside the build's own runner", failure.name);
            let tests = leave_out(&failure);
            let is_known = failure
                .key
                .and_then(|key| facts.coverage.index(&key))
                .is_some_and(|test| facts.is_left_out(test));
            if tests.is_empty() && !is_known {
                return Some(Finding::Unproven(reason));
            }
            facts.add_gap(Unreplayed { reason, tests, sites: Some(Vec::new()) });
            // Each test that is left out is progress, however many there are.
            self.trials = self.trials.saturating_sub(2 * usize::from(!is_known));
        } else if matches!(ran.outcome, Outcome::Failed(_)) {
            facts.learnt.trust.saw_flaky(&failure.name);
            self.is_control_next = false;
        } else {
            return Some(unreliable());
        }
        (self.failed, self.last, self.control) = (None, None, Control::Missing);
        None
    }

    /// Applies the rule, and picks the next trial if it is not yet met.
    fn conclude(&mut self, facts: &Facts) -> Option<Finding> {
        // Another worker may have found the test flaky since it failed here.
        if self.failed.take_if(|(name, _)| facts.learnt.trust.is_flaky(name)).is_some() {
            self.last = None;
        }
        let (Some(last), Some((name, failures))) = (&self.last, &self.failed) else {
            self.is_control_next = false;
            return None;
        };
        let (trust, is_exact) = (&facts.learnt.trust, self.is_exact(last));
        let test = facts.culprits(&self.request, last).pop();
        let has_passed_before = match self.is_whole() {
            true => trust.suite_has_passed,
            false => {
                is_exact
                    && test.is_some_and(|test| {
                        trust.has_passed_a_control(self.needing_a_control(test), last.setting)
                    })
            }
        };
        self.is_control_next =
            self.control == Control::Missing && !has_passed_before || !trust.is_cleared(name);
        let needed = match () {
            () if trust.is_suspect(name) => 3,
            () if is_exact && test.is_some_and(|test| trust.is_stable(name, test)) => 1,
            () => 2,
        };
        let has_failed_enough = last.outcome.failure().is_none()
            || *failures >= needed && (is_exact || self.control == Control::Between);
        if self.is_control_next || !has_failed_enough {
            let is_long = self.is_whole() || last.tests.len() > 1;
            let may_repeat =
                is_exact && needed == 2 && !self.is_control_next && self.request.patience != Patience::Full;
            self.alone = test.filter(|&test| {
                is_long && may_repeat && !self.has_run_it_alone && !trust.misleads(test, Start::Anywhere)
            });
            self.has_run_it_alone |= self.alone.is_some();
            return None;
        }
        self.last.take().map(|last| Finding::Noticed(Ran { entered: self.entered.take(), ..last }))
    }
}

fn name_of(outcome: &Outcome) -> Option<&str> {
    outcome.failure().map(|failure| failure.name.as_str())
}

fn unreliable() -> Finding {
    Finding::Unproven("the unmutated suite does not pass reliably".into())
}
