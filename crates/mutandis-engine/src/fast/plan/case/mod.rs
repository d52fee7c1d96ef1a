//! One mutant's way to its verdict. Every verdict of the fast engine comes from here.
//!
//! A mutant goes through rounds, from the quickest kind of trial to the slowest. A failure in any round leads to a
//! [`Proof`], and if that shows nothing, the mutant goes on to its next round.

mod results;

use std::collections::HashSet;
use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::footprint::Footprint;
use mutandis_core::report::Confirm;
use mutandis_core::worker::{Failure, Isolation, Outcome, Ran};
use mutandis_core::{Judgement, Tier, Verdict};

use super::check::{Check, TRIAL_OVERHEAD};
use super::facts::Facts;
use super::proof::Proof;
use super::request::{Patience, Request, Start};
use super::search::SEARCH_SHARE;
use crate::reuse::Grounds;

/// How many families of tests the first search with newly loaded code tries.
const LIKELIEST: usize = 4;

#[derive(Clone, Debug)]
pub enum Ending {
    /// With the functions that the grounds rest on, if those are known.
    Judged(Judgement, Grounds<usize>, Option<Footprint>),
    /// The reference engine must take the mutant, for this reason.
    Fallback(String),
}

pub enum Progress {
    /// The case has another request.
    Pending,
    /// Only the whole suite can tell, and the mutant may share those runs. Its site should then run this often.
    Survived(u64),
    Ended(Ending),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Round {
    /// A search among the tests in which the mutant changes a value.
    Warm,
    /// A search among a few families of tests, with the project's code loaded anew.
    Likeliest,
    Check,
    /// The rest of the last search, unless a check has taken its place.
    Rest,
    Suite,
}

enum Work {
    Search(Request),
    Check(Check),
    Approach(Box<Approach>),
    Prove(Box<Proof>),
}

/// A check of the mutant's tests before the one that has failed. If they leave what they always do, then the proof needs
/// none of the leavers between them, which can be most of a slow suite.
struct Approach {
    failed: usize,
    check: Check,
    short_proof: Proof,
    long_proof: Proof,
}

pub struct Case {
    mutant: usize,
    round: Round,
    /// It is absent before the first trial, and while the mutant waits for shared runs of the suite.
    work: Option<Work>,
    is_plain: bool,
    /// A trial of the mutant has filled the memory of a warm process, so its race may take gigabytes.
    pub fills_memory: bool,
    /// The site's hits in the warm searches that have passed, and in how many tests.
    searched: (u64, usize),
    /// The slow or unlikely tests that the last search has left for later.
    unsearched: Vec<usize>,
    /// Some trial has shown something that a shared run of the suite would be disturbed by.
    is_doubtful: bool,
    /// The first trial that did not end soon, with the tests that it had reached.
    set_aside: Option<(Vec<usize>, Outcome)>,
    /// What a search had not yet tried when it gave its last hint, and how many hints there have been.
    untried: Option<Request>,
    hints: usize,
    /// The functions that an approach has entered, on which the short proof after it rests too.
    approached: Option<Footprint>,
    /// The time that this round's trials have taken.
    spent: Duration,
}

impl Case {
    /// A mutant that a worker has once compiled on its own stays plain.
    pub fn new(mutant: usize, is_plain: bool) -> Self {
        let (round, spent) = (Round::Warm, Duration::ZERO);
        Self {
            mutant,
            round,
            work: None,
            is_plain,
            fills_memory: false,
            searched: (0, 0),
            unsearched: Vec::new(),
            is_doubtful: false,
            set_aside: None,
            untried: None,
            hints: 0,
            approached: Some(Footprint::default()),
            spent,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn is_in_its_last_round(&self) -> bool {
        self.round == Round::Suite
    }

    /// Whether all tests in which the mutant changes a value have run with it, and passed.
    pub fn has_passed_its_tests(&self, facts: &Facts) -> bool {
        !facts.needs_loading(self.mutant) && self.warm_hits(facts).is_some()
    }

    pub fn only_waits(&self) -> bool {
        matches!(&self.work, Some(Work::Prove(proof)) if proof.only_waits)
    }

    /// `is_at_the_beginning` says that the worker can start from the suite's first state at little cost.
    pub fn begin(&mut self, is_at_the_beginning: bool, facts: &Facts) -> Progress {
        let (mutant, coverage) = (self.mutant, facts.coverage);
        self.is_plain |= facts.placements[mutant] != Placement::Woven;
        if facts.is_uncovered(mutant) {
            return self.end_by_the_trace(Verdict::Uncovered, facts);
        }
        if self.is_plain {
            return self.enter(Round::Likeliest, facts);
        }
        if coverage.hits(mutant) == 0 {
            // A test reads its file, or only the warm pass reached it: through a cache that was full, or by chance.
            return self.prove_in_the_suite();
        }
        if !coverage.changes_a_value(mutant) && !coverage.is_read(mutant) {
            return self.end_by_the_trace(Verdict::Missed, facts);
        }
        let may_check = is_at_the_beginning && !coverage.is_read(mutant) && !facts.needs_loading(mutant);
        match may_check.then(|| Check::new(mutant, facts)?.into_search(facts)).flatten() {
            Some(check) => self.go_on(Work::Check(check)),
            None => self.enter(Round::Warm, facts),
        }
    }

    /// The traced run shows that no test can notice the mutant, so none runs.
    fn end_by_the_trace(&mut self, verdict: Verdict, facts: &Facts) -> Progress {
        self.end_unnoticed(verdict, Tier::Trace, Grounds::Trace, Some(Footprint::default()), facts)
    }

    pub fn request(&self, facts: &Facts) -> Request {
        match self.work.as_ref().expect("a pending case has work") {
            Work::Search(request) => request.clone(),
            Work::Check(check) => check.request(facts),
            Work::Approach(approach) => approach.check.request(facts),
            Work::Prove(proof) => proof.request(),
        }
    }

    /// A test has failed with this mutant alone, while a shared run of the suite was searched for the cause.
    pub fn blame(&mut self, request: &Request, ran: Ran, facts: &mut Facts) -> Progress {
        self.is_doubtful = true;
        self.prove_loaded(&facts.involved(self.mutant, request, &ran), request, ran, facts)
    }

    /// The shared runs of the suite have all passed.
    pub fn confirm(&mut self, facts: &Facts) -> Progress {
        self.end_unnoticed(Verdict::Missed, Tier::Fresh, Grounds::Suite, None, facts)
    }

    pub fn prove_in_the_suite(&mut self) -> Progress {
        self.round = Round::Suite;
        self.go_on_proving(Proof::new(self.trial(Start::Suite, Vec::new())))
    }

    fn go_on(&mut self, work: Work) -> Progress {
        self.work = Some(work);
        Progress::Pending
    }

    fn go_on_proving(&mut self, proof: Proof) -> Progress {
        self.go_on(Work::Prove(Box::new(proof)))
    }

    /// Nothing but the clock stops plain code.
    fn trial(&self, start: Start, tests: Vec<usize>) -> Request {
        let patience = if self.is_plain { Patience::Full } else { Patience::Usual };
        Request { is_plain: self.is_plain, patience, ..Request::new(vec![self.mutant], start, tests) }
    }

    fn search(&mut self, start: Start, tests: Vec<usize>, facts: &Facts) -> Progress {
        if tests.is_empty() {
            return self.next_round(facts);
        }
        // A search of plain code would run the only test once more than its proof needs to.
        if self.is_plain && facts.coverage.tests.len() == 1 {
            return self.prove_in_the_suite();
        }
        self.go_on(Work::Search(Request {
            is_search: true,
            patience: Patience::Little,
            ..self.trial(start, tests)
        }))
    }

    fn next_round(&mut self, facts: &Facts) -> Progress {
        let next = match self.round {
            Round::Warm if facts.needs_loading(self.mutant) => Round::Likeliest,
            Round::Warm if self.set_aside.is_none() => Round::Check,
            Round::Likeliest if self.set_aside.is_none() && facts.needs_loading(self.mutant) => Round::Check,
            Round::Warm | Round::Check | Round::Likeliest if !self.unsearched.is_empty() => Round::Rest,
            _ => Round::Suite,
        };
        self.enter(next, facts)
    }

    /// For a round that has no trial. `spent` is the time of the round before it.
    fn pass_over(&mut self, spent: Duration, facts: &Facts) -> Progress {
        self.spent = spent;
        self.next_round(facts)
    }

    /// The site's hits, once all tests in which the mutant changes a value have passed in a warm process.
    fn warm_hits(&self, facts: &Facts) -> Option<u64> {
        let (hits, tests) = self.searched;
        (hits > 0 && tests == facts.coverage.changing(self.mutant).len()).then_some(hits)
    }

    fn enter(&mut self, round: Round, facts: &Facts) -> Progress {
        let (mutant, coverage) = (self.mutant, facts.coverage);
        let spent = std::mem::take(&mut self.spent);
        self.round = round;
        match round {
            Round::Warm if coverage.is_imitated(mutant) => {
                let time = facts.search_time(mutant, round);
                self.search(Start::Anywhere, facts.within(time, facts.suspects(mutant)), facts)
            }
            Round::Warm => {
                let mut tests = facts.search_order(mutant, coverage.changing(mutant).to_vec());
                let time = (coverage.time(&tests) / SEARCH_SHARE).max(TRIAL_OVERHEAD * 2);
                let will_check = || {
                    facts.confirm == Confirm::Suite
                        && !facts.may_affect_any_test(mutant)
                        && Check::new(mutant, facts).is_some()
                };
                if coverage.time(&tests) > time && will_check() {
                    let quick: HashSet<usize> = facts.within(time, tests.clone()).into_iter().collect();
                    (tests, self.unsearched) = tests.into_iter().partition(|test| quick.contains(test));
                }
                self.search(Start::Anywhere, tests, facts)
            }
            Round::Rest if self.is_plain || facts.needs_loading(mutant) => {
                let (tests, time) = (std::mem::take(&mut self.unsearched), facts.search_time(mutant, round));
                // The search must be worth loading the code once more.
                let tests = if time > spent { facts.within(time, tests) } else { Vec::new() };
                self.search(Start::Loading, tests, facts)
            }
            Round::Rest => {
                let tests = std::mem::take(&mut self.unsearched);
                self.search(Start::Anywhere, tests, facts)
            }
            Round::Check if coverage.is_read(mutant) => self.pass_over(spent, facts),
            Round::Check if facts.confirm == Confirm::Covering && self.has_passed_its_tests(facts) => {
                self.end_unnoticed(Verdict::Missed, Tier::Warm, Grounds::Covering, None, facts)
            }
            Round::Check => match Check::new(mutant, facts) {
                Some(check) => {
                    if facts.needs_loading(mutant) {
                        self.unsearched.clear();
                    }
                    self.go_on(Work::Check(check))
                }
                None => self.pass_over(spent, facts),
            },
            Round::Likeliest => {
                let (suspects, mut families) = (facts.suspects(mutant), HashSet::new());
                let is_first =
                    |test: &usize| families.len() < LIKELIEST && families.insert(facts.family(*test));
                let (mut tests, others): (Vec<usize>, Vec<usize>) = suspects.into_iter().partition(is_first);
                let (cases, rest) =
                    others.into_iter().partition(|&test| families.contains(facts.family(test)));
                tests.extend(facts.within(facts.search_time(mutant, round), cases));
                self.unsearched = rest;
                self.search(Start::Loading, tests, facts)
            }
            Round::Suite => match self.set_aside.take() {
                Some((tests, outcome)) => self.race_the_clock(&tests, &outcome, facts),
                None if self.is_plain || self.is_doubtful => self.prove_in_the_suite(),
                None => {
                    Progress::Survived(match self.warm_hits(facts).filter(|_| !facts.needs_loading(mutant)) {
                        Some(hits) => coverage.mutated_hits(mutant, hits),
                        None => coverage.hits(mutant),
                    })
                }
            },
        }
    }

    /// Switches slow a program down, so only plain code can run out of time.
    fn race_the_clock(&mut self, culprits: &[usize], outcome: &Outcome, facts: &Facts) -> Progress {
        (self.is_plain, self.round) = (true, Round::Suite);
        let runs_apart =
            !culprits.is_empty() && culprits.iter().all(|&test| facts.learnt.trust.runs_apart(test));
        let Some(tests) = facts.loading_proof(self.mutant, culprits).filter(|_| runs_apart) else {
            return self.prove_in_the_suite();
        };
        // If the only test passes, its slow run need not be repeated as the suite.
        let mut proof = Proof::new(match facts.coverage.tests.len() {
            1 => self.trial(Start::Suite, Vec::new()),
            _ => self.trial(Start::Loading, tests),
        });
        proof.only_waits = *outcome == Outcome::Stalled;
        proof.was_set_aside = true;
        self.go_on_proving(proof)
    }

    fn tier(&self, ran: &Ran) -> Tier {
        match ran.setting.isolation {
            _ if self.is_plain => Tier::Compiled,
            Isolation::Warm => Tier::Warm,
            Isolation::Reloaded => Tier::Reloaded,
            Isolation::Fresh => Tier::Fresh,
        }
    }

    fn end_noticed(&mut self, request: &Request, ran: Ran, facts: &mut Facts) -> Progress {
        let tier =
            if request.start == Start::Suite && !self.is_plain { Tier::Fresh } else { self.tier(&ran) };
        let killer = facts.culprits(request, &ran).pop();
        let is_its_own =
            |failure: &Failure| failure.key.is_some() && (facts.runtime.is_the_tests_own)(failure);
        let grounds = Grounds::Failure {
            killer,
            first: killer.and_then(|killer| facts.start_of_run(self.mutant, killer, request, &ran)),
            is_the_tests_own: killer.is_some() && ran.outcome.failure().is_none_or(is_its_own),
        };
        let entered = Footprint::joined(self.approached.as_ref(), ran.entered.as_ref());
        let judgement = match ran.outcome {
            Outcome::Failed(failure) => {
                killer
                    .into_iter()
                    .for_each(|test| facts.learnt.killers.record(facts.mutants[self.mutant], test));
                Judgement::caught(Some(failure.name), tier)
            }
            Outcome::Crashed(failure) => Judgement::caught(Some(failure.name), tier)
                .because("the test process ended or ran out of memory"),
            _ => Judgement::new(Verdict::Timeout, tier),
        };
        Progress::Ended(Ending::Judged(judgement, grounds, entered))
    }

    /// A mutant that the workers' tests do not notice may still be caught by a test that only the build can run.
    fn end_unnoticed(
        &self,
        verdict: Verdict,
        tier: Tier,
        grounds: Grounds<usize>,
        entered: Option<Footprint>,
        facts: &Facts,
    ) -> Progress {
        let gap = facts.gap_for(self.mutant, grounds == Grounds::Suite);
        let (grounds, gap) = match facts.confirm {
            Confirm::Covering if gap.is_some() => (Grounds::Covering, facts.gap_for(self.mutant, false)),
            _ => (grounds, gap),
        };
        Progress::Ended(
            gap.map_or(Ending::Judged(Judgement::new(verdict, tier), grounds, entered), Ending::Fallback),
        )
    }
}
