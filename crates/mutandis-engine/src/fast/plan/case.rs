//! One mutant's way to its verdict. Every verdict of the fast engine comes from here.
//!
//! A mutant goes through rounds, from the quickest kind of trial to the slowest. A failure in any round leads to a
//! [`Proof`], and if that shows nothing, the mutant goes on to its next round.

use std::collections::HashSet;
use std::time::Duration;

use mutandis_core::backend::Placement;
use mutandis_core::footprint::Footprint;
use mutandis_core::report::Confirm;
use mutandis_core::worker::{Hits, Isolation, Outcome, Ran, State};
use mutandis_core::{Judgement, Tier, Verdict};

use super::check::{Check, Checked};
use super::facts::Facts;
use super::proof::{Finding, Proof};
use super::request::{Answer, Patience, Reply, Request, Start};

/// How many families of tests the first search with newly loaded code tries.
const LIKELIEST: usize = 4;
/// A search that may fail to settle anything gets this part of the time that the next round would take.
const SEARCH_SHARE: u32 = 4;
/// After this many hints that prove nothing, a search is given up.
const MOST_HINTS: usize = 3;

#[derive(Clone, Debug)]
pub enum Ending {
    /// With the test that noticed the mutant and the functions that this rests on, where they are known.
    Judged(Judgement, Option<usize>, Option<Footprint>),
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    /// A search among the tests in which the mutant changes a value.
    Warm,
    Check,
    /// Searches with the project's code loaded anew: a few tests, and then many.
    Likeliest,
    Likely,
    Suite,
}

enum Work {
    Search(Request),
    Check(Check),
    Prove(Box<Proof>),
}

pub struct Case {
    mutant: usize,
    round: Round,
    /// It is absent before the first trial, and while the mutant waits for shared runs of the suite.
    work: Option<Work>,
    is_plain: bool,
    /// The site's hits in the warm search, if all its tests ran and passed.
    warm_hits: Option<u64>,
    /// Some trial has shown something that a shared run of the suite would be disturbed by.
    is_doubtful: bool,
    /// The first trial that did not end soon, with the tests that it had reached.
    set_aside: Option<(Vec<usize>, Outcome)>,
    /// What a search had not yet tried when it gave its last hint, and how many hints there have been.
    untried: Option<Request>,
    hints: usize,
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
            warm_hits: None,
            is_doubtful: false,
            set_aside: None,
            untried: None,
            hints: 0,
            spent,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn is_in_its_last_round(&self) -> bool {
        self.round == Round::Suite
    }

    pub fn only_waits(&self) -> bool {
        matches!(&self.work, Some(Work::Prove(proof)) if proof.only_waits)
    }

    /// `is_at_the_beginning` says that the worker can start from the suite's first state at little cost.
    pub fn begin(&mut self, is_at_the_beginning: bool, facts: &Facts) -> Progress {
        let (mutant, coverage) = (self.mutant, facts.coverage);
        self.is_plain |= facts.placements[mutant] != Placement::Woven;
        if facts.is_uncovered(mutant) {
            return self.end_unnoticed(Verdict::Uncovered, Tier::Trace, false, facts);
        }
        if self.is_plain {
            return self.enter(Round::Likeliest, facts);
        }
        if coverage.hits(mutant) == 0 {
            // A test reads its file, or only the warm pass reached it: through a cache that was full, or by chance.
            return self.prove_in_the_suite();
        }
        if !coverage.changes_a_value(mutant) && !coverage.is_read(mutant) {
            return self.end_unnoticed(Verdict::Missed, Tier::Trace, false, facts);
        }
        let may_check = is_at_the_beginning && !facts.may_affect_any_test(mutant);
        match may_check.then(|| Check::new(mutant, facts)?.into_search(facts)).flatten() {
            Some(check) => self.go_on(Work::Check(check)),
            None => self.enter(Round::Warm, facts),
        }
    }

    pub fn request(&self, facts: &Facts) -> Request {
        match self.work.as_ref().expect("a pending case has work") {
            Work::Search(request) => request.clone(),
            Work::Check(check) => check.request(facts),
            Work::Prove(proof) => proof.request(),
        }
    }

    pub fn record(&mut self, request: &Request, answer: Answer, facts: &mut Facts) -> Progress {
        self.spent += answer.duration - answer.preparation;
        match (self.work.take().expect("a pending case has work"), answer.reply) {
            (_, Reply::Unviable) => judged(Verdict::Unviable, Tier::Compiled),
            (_, Reply::NeedsBuild) => {
                Progress::Ended(Ending::Fallback("its change needs a full build".into()))
            }
            (Work::Prove(mut proof), Reply::Declined(reason)) => {
                let finding = proof.record_decline(reason, facts);
                self.record_finding(*proof, finding, facts)
            }
            (Work::Prove(mut proof), Reply::Ran(ran)) => {
                let finding = proof.record(ran, facts);
                self.record_finding(*proof, finding, facts)
            }
            (Work::Search(_) | Work::Check(_), Reply::Declined(_)) => self.next_round(facts),
            (Work::Search(_), Reply::Ran(ran)) => self.record_search(request, ran, facts),
            (Work::Check(check), Reply::Ran(ran)) => self.record_check(check, request, ran, facts),
        }
    }

    /// A test has failed with this mutant alone, while a shared run of the suite was searched for the cause.
    pub fn blame(&mut self, request: &Request, ran: &Ran, facts: &Facts) -> Progress {
        self.is_doubtful = true;
        self.prove(Start::Loading, facts.leading_up_to(0, &facts.culprits(request, ran)), ran)
    }

    /// The shared runs of the suite have all passed.
    pub fn confirm(&mut self, facts: &Facts) -> Progress {
        self.end_unnoticed(Verdict::Missed, Tier::Fresh, true, facts)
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
            Round::Likeliest if self.set_aside.is_none() => Round::Likely,
            _ => Round::Suite,
        };
        self.enter(next, facts)
    }

    fn enter(&mut self, round: Round, facts: &Facts) -> Progress {
        let (mutant, coverage, spent) = (self.mutant, facts.coverage, std::mem::take(&mut self.spent));
        self.round = round;
        let all = || facts.likeliest_first(mutant, 0..coverage.tests.len());
        match round {
            Round::Warm if coverage.is_imitated(mutant) => {
                // Where most mutants are missed, as in a long table, shared runs of the suite find the few others sooner.
                let tally = facts.learnt.imitations.get(&facts.mutants[mutant].file);
                let [failed, passed] = tally.copied().unwrap_or_default().map(f64::from);
                let odds = (failed + 2.0) / (failed + passed + 2.0);
                let time = (facts.suite_time() / SEARCH_SHARE).mul_f64(odds * odds);
                self.search(Start::Anywhere, facts.within(time, all()), facts)
            }
            Round::Warm => self.search(Start::Anywhere, facts.warm_order(mutant), facts),
            Round::Check if coverage.is_read(mutant) => self.next_round(facts),
            Round::Check if facts.confirm == Confirm::Covering && self.warm_hits.is_some() => {
                self.end_unnoticed(Verdict::Missed, Tier::Warm, false, facts)
            }
            Round::Check => match Check::new(mutant, facts) {
                Some(check) => self.go_on(Work::Check(check)),
                None => self.next_round(facts),
            },
            Round::Likeliest => {
                let (mut tests, mut families) = (all(), HashSet::new());
                let family = |test: usize| (facts.runtime.family)(&coverage.tests[test].key);
                tests.retain(|&test| families.len() < LIKELIEST && families.insert(family(test)));
                self.search(Start::Loading, tests, facts)
            }
            Round::Likely => {
                let share = facts.suite_time() / SEARCH_SHARE;
                // Where loading takes about as long as that share, the whole suite costs little more.
                let tests = if share > spent * 2 { facts.within(share, all()) } else { Vec::new() };
                self.search(Start::Loading, tests, facts)
            }
            Round::Suite => match self.set_aside.take() {
                Some((tests, outcome)) => self.race_the_clock(&tests, &outcome, facts),
                None if self.is_plain || self.is_doubtful => self.prove_in_the_suite(),
                None => Progress::Survived(match self.warm_hits.filter(|_| !facts.needs_loading(mutant)) {
                    Some(hits) => coverage.mutated_hits(mutant, hits),
                    None => coverage.hits(mutant),
                }),
            },
        }
    }

    fn record_search(&mut self, request: &Request, mut ran: Ran, facts: &mut Facts) -> Progress {
        let has_no_effect = ran.outcome == Outcome::Passed(Vec::new());
        if self.round == Round::Warm && facts.coverage.is_imitated(self.mutant) && !has_no_effect {
            let tally = facts.learnt.imitations.entry(facts.mutants[self.mutant].file.clone()).or_default();
            tally[usize::from(ran.outcome.has_passed())] += 1;
            if ran.outcome.has_passed() {
                return self.enter(Round::Suite, facts);
            }
            // A test that fails here and passes with the real mutant shows a poor imitation, and is not flaky.
            ran.state.is_exact = false;
        }
        match &ran.outcome {
            Outcome::Passed(hits) => {
                let is_whole = self.round == Round::Warm
                    && request.tests.len() == facts.coverage.changing(self.mutant).len();
                self.warm_hits = self.warm_hits.or(Some(total(hits)).filter(|&hits| is_whole && hits > 0));
                self.next_round(facts)
            }
            Outcome::Failed(_) | Outcome::Crashed(_) => {
                self.hints += 1;
                let tests = untried(request, &ran, facts);
                self.untried = (self.hints < MOST_HINTS).then(|| Request { tests, ..request.clone() });
                self.prove_hint(request, &ran, facts)
            }
            _ => self.put_aside(request, ran, facts),
        }
    }

    fn record_check(&mut self, mut check: Check, request: &Request, ran: Ran, facts: &mut Facts) -> Progress {
        match &ran.outcome {
            Outcome::Passed(hits) => match check.record_pass(&ran, total(hits), facts) {
                Checked::Unfinished => self.go_on(Work::Check(check)),
                // The suite as a whole might run out of time, though no one of these trials has.
                Checked::LeavesNothing
                    if check.hits > 0
                        && self.spent + facts.suite_time()
                            < facts.clock.limit(facts.suite_time())
                                + facts.coverage.time(facts.coverage.changing(self.mutant)) =>
                {
                    self.end_unnoticed(Verdict::Missed, self.tier(&ran), false, facts)
                }
                Checked::LeavesNothing => self.prove_in_the_suite(),
                // The check was the search too.
                Checked::MayLeaveState if self.round == Round::Warm => {
                    self.warm_hits = Some(check.hits).filter(|&hits| hits > 0);
                    self.enter(
                        if facts.confirm == Confirm::Covering { Round::Check } else { Round::Suite },
                        facts,
                    )
                }
                Checked::MayLeaveState => self.next_round(facts),
            },
            _ if check.is_control_next() => self.next_round(facts),
            Outcome::Failed(_) | Outcome::Crashed(_) => {
                let culprits = facts.culprits(request, &ran);
                // The failure is already one from the suite's state, unless an earlier test of this trial has changed that.
                let is_first_to_leave = ran.state.is_exact
                    && ran.state.left.iter().all(|(test, _)| ran.tests.last() == Some(test));
                if !is_first_to_leave
                    || facts.coverage.depth(culprits[0]) != facts.coverage.depth(request.tests[0])
                {
                    let state = State { is_exact: is_first_to_leave, ..ran.state };
                    return self.prove_hint(request, &Ran { state, ..ran }, facts);
                }
                let start = Start::Roughly(facts.coverage.depth(culprits[0]));
                let mut proof = Proof::new(self.trial(start, culprits));
                let finding = proof.record(ran, facts);
                self.record_finding(proof, finding, facts)
            }
            _ => self.put_aside(request, ran, facts),
        }
    }

    /// Proves a failure that came from some other state than the suite's.
    fn prove_hint(&mut self, request: &Request, hint: &Ran, facts: &Facts) -> Progress {
        let (coverage, mut culprits) = (facts.coverage, facts.culprits(request, hint));
        // The failure may rest on what the mutant has made an earlier test leave.
        let (failed, left) =
            (culprits[0], hint.state.left.iter().filter_map(|(test, _)| coverage.index(test)));
        culprits.extend(left.filter(|&test| test < failed && !coverage.is_leaver(test)));
        culprits.sort_unstable();
        if facts.needs_loading(self.mutant) || self.is_plain {
            return self.prove(Start::Loading, facts.leading_up_to(0, &culprits), hint);
        }
        let first = facts.first_of_proof(self.mutant, culprits[0]);
        self.prove(Start::Roughly(coverage.depth(first)), facts.leading_up_to(first, &culprits), hint)
    }

    fn prove(&mut self, start: Start, tests: Vec<usize>, hint: &Ran) -> Progress {
        self.go_on_proving(Proof::after(self.trial(start, tests), hint))
    }

    /// A test that does not end soon waits for the others, since one of them often fails at once.
    fn put_aside(&mut self, request: &Request, ran: Ran, facts: &Facts) -> Progress {
        let mut rest = untried(request, &ran, facts);
        self.set_aside.get_or_insert((facts.culprits(request, &ran), ran.outcome));
        rest.retain(|_| self.spent < facts.clock.limit(facts.suite_time()) / SEARCH_SHARE);
        self.search(
            if request.start == Start::Loading { Start::Loading } else { Start::Anywhere },
            rest,
            facts,
        )
    }

    /// Switches slow a program down, so only plain code can run out of time.
    fn race_the_clock(&mut self, culprits: &[usize], outcome: &Outcome, facts: &Facts) -> Progress {
        (self.is_plain, self.round) = (true, Round::Suite);
        if culprits.is_empty() || !culprits.iter().all(|&test| facts.learnt.trust.runs_apart(test)) {
            return self.prove_in_the_suite();
        }
        let mut proof = Proof::new(self.trial(Start::Loading, facts.leading_up_to(0, culprits)));
        proof.only_waits = *outcome == Outcome::Stalled;
        self.go_on_proving(proof)
    }

    fn record_finding(&mut self, proof: Proof, finding: Option<Finding>, facts: &mut Facts) -> Progress {
        let Some(finding) = finding else { return self.go_on_proving(proof) };
        let request = proof.mutated();
        if let Some(search) = self.untried.take()
            && matches!(finding, Finding::Passed(_))
            && !proof.has_failed()
        {
            request.tests.last().into_iter().for_each(|&test| facts.learnt.trust.saw_false_hint(test));
            return self.search(search.start, search.tests, facts);
        }
        self.is_doubtful = true;
        match (finding, request.start) {
            (Finding::Noticed(ran), _) => self.end_noticed(request, ran, facts),
            (Finding::Passed(hits), Start::Suite) => self.record_suite_pass(&hits, facts),
            (Finding::Unproven(reason), Start::Suite) => Progress::Ended(Ending::Fallback(reason)),
            (Finding::Unfinished(ran), _) => {
                self.race_the_clock(&facts.culprits(request, &ran), &ran.outcome, facts)
            }
            // The warm process may have been poisoned, or the test may pass only once in it.
            (Finding::Unproven(_), Start::Roughly(_)) => {
                let tests = facts.leading_up_to(0, &request.tests);
                self.go_on_proving(Proof::new(self.trial(Start::Loading, tests)))
            }
            (Finding::Passed(_) | Finding::Unproven(_), _) => self.next_round(facts),
        }
    }

    fn record_suite_pass(&mut self, hits: &Hits, facts: &Facts) -> Progress {
        let tier = if self.is_plain { Tier::Compiled } else { Tier::Fresh };
        if self.is_plain || !hits.is_empty() {
            self.end_unnoticed(Verdict::Missed, tier, true, facts)
        } else if facts.coverage.hits(self.mutant) == 0 {
            self.end_unnoticed(Verdict::Uncovered, tier, true, facts)
        } else {
            let reason = facts.gap_for(self.mutant, false);
            Progress::Ended(Ending::Fallback(
                reason.unwrap_or("its site ran in the trace, but not in its trial".into()),
            ))
        }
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
        Progress::Ended(Ending::Judged(judgement, killer, ran.entered))
    }

    /// A mutant that the workers' tests do not notice may still be caught by a test that only the build can run.
    fn end_unnoticed(&self, verdict: Verdict, tier: Tier, may_leave_state: bool, facts: &Facts) -> Progress {
        match facts.gap_for(self.mutant, may_leave_state && facts.confirm == Confirm::Suite) {
            Some(reason) => Progress::Ended(Ending::Fallback(reason)),
            None => judged(verdict, tier),
        }
    }
}

fn judged(verdict: Verdict, tier: Tier) -> Progress {
    Progress::Ended(Ending::Judged(Judgement::new(verdict, tier), None, None))
}

/// The tests of a trial that it did not get to.
fn untried(request: &Request, ran: &Ran, facts: &Facts) -> Vec<usize> {
    let begun = ran.tests.iter().flat_map(|test| facts.coverage.index(test));
    let tried: HashSet<usize> = begun.chain(facts.culprits(request, ran)).collect();
    request.tests.iter().copied().filter(|test| !tried.contains(test)).collect()
}

fn total(hits: &Hits) -> u64 {
    hits.iter().map(|&(_, count)| count).sum()
}
