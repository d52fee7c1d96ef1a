//! What a case makes of the result of each kind of trial.

use std::collections::HashSet;

use mutandis_core::report::Confirm;
use mutandis_core::worker::{Hits, Outcome, Ran, State};
use mutandis_core::{Judgement, Tier, Verdict};

use super::{Approach, Case, Ending, Progress, Round, Work};
use crate::fast::plan::check::{Check, Checked};
use crate::fast::plan::facts::Facts;
use crate::fast::plan::proof::{Finding, Proof};
use crate::fast::plan::request::{Answer, Reply, Request, Start};
use crate::fast::plan::search::SEARCH_SHARE;
use crate::reuse::Grounds;

/// After this many hints that prove nothing, a search is given up.
const MOST_HINTS: usize = 3;

impl Case {
    pub fn record(&mut self, request: &Request, answer: Answer, facts: &mut Facts) -> Progress {
        self.spent += answer.duration - answer.preparation;
        self.fills_memory |= matches!(&answer.reply, Reply::Ran(ran) if ran.state.has_filled_memory);
        match (self.work.take().expect("a pending case has work"), answer.reply) {
            (_, Reply::Unviable) => {
                let grounds = Grounds::Failure { killer: None, first: None, is_the_tests_own: false };
                Progress::Ended(Ending::Judged(
                    Judgement::new(Verdict::Unviable, Tier::Compiled),
                    grounds,
                    None,
                ))
            }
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
            (Work::Approach(approach), Reply::Declined(_)) => self.go_on_proving(approach.long_proof),
            (Work::Approach(approach), Reply::Ran(ran)) => {
                self.record_approach(approach, request, ran, facts)
            }
            (Work::Search(_) | Work::Check(_), Reply::Declined(_)) => self.next_round(facts),
            (Work::Search(_), Reply::Ran(ran)) => self.record_search(request, ran, facts),
            (Work::Check(check), Reply::Ran(ran)) => self.record_check(check, request, ran, facts),
        }
    }

    /// For a case whose proof has waited for a control of the whole suite, which another trial may now have given.
    pub fn reconsider(&mut self, facts: &mut Facts) -> Progress {
        let Some(Work::Prove(mut proof)) = self.work.take() else {
            unreachable!("only a proof has controls")
        };
        let finding = proof.reconsider(facts);
        self.record_finding(*proof, finding, facts)
    }

    fn record_search(&mut self, request: &Request, mut ran: Ran, facts: &mut Facts) -> Progress {
        let has_no_effect = ran.outcome == Outcome::Passed(Vec::new());
        let is_imitated =
            self.round == Round::Warm && facts.coverage.is_imitated(self.mutant) && !has_no_effect;
        if is_imitated || request.start == Start::Loading {
            facts.record_search(self.mutant, self.round, ran.outcome.has_passed());
        }
        // A test that fails here and passes once the mutant is on at load time too is not flaky.
        ran.state.is_exact &= self.round != Round::Warm || !facts.needs_loading(self.mutant);
        match &ran.outcome {
            Outcome::Passed(hits) => {
                if request.start == Start::Anywhere {
                    self.searched = (self.searched.0 + total(hits), self.searched.1 + request.tests.len());
                }
                self.next_round(facts)
            }
            Outcome::Failed(_) | Outcome::Crashed(_) => {
                self.hints += 1;
                // The proof may wait for a sweep, and the mutant's neighbours are searched meanwhile.
                if let [killer] = facts.culprits(request, &ran)[..] {
                    facts.learnt.killers.record(facts.mutants[self.mutant], killer);
                }
                let tests = untried(request, &ran, facts);
                self.untried = (self.hints < MOST_HINTS).then(|| Request { tests, ..request.clone() });
                self.prove_hint(request, ran, facts)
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
                    if (check.hits > 0 || self.is_plain)
                        && self.spent + facts.suite_time()
                            < facts.clock.limit(facts.suite_time())
                                + facts.coverage.time(facts.noticing(self.mutant)) =>
                {
                    let grounds = Grounds::Check { is_uncompared_at_the_end: check.is_uncompared_at_the_end };
                    self.end_unnoticed(Verdict::Missed, self.tier(&ran), grounds, check.entered, facts)
                }
                Checked::LeavesNothing => self.prove_in_the_suite(),
                // The check was the search too.
                Checked::MayLeaveState if self.round == Round::Warm => {
                    self.searched = (check.hits, facts.coverage.changing(self.mutant).len());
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
                    || request.start == Start::Loading
                    || facts.coverage.depth(culprits[0]) != facts.coverage.depth(request.tests[0])
                {
                    let state = State { is_exact: is_first_to_leave, ..ran.state };
                    return self.prove_hint(request, Ran { state, ..ran }, facts);
                }
                let start = Start::Roughly(facts.coverage.depth(culprits[0]));
                let mut proof = Proof::new(self.trial(start, culprits));
                let finding = proof.record(ran, facts);
                self.record_finding(proof, finding, facts)
            }
            _ => self.put_aside(request, ran, facts),
        }
    }

    fn record_approach(
        &mut self,
        mut approach: Box<Approach>,
        request: &Request,
        ran: Ran,
        facts: &mut Facts,
    ) -> Progress {
        // A worker may run more tests than it was asked for, and so get to the same failure again.
        let is_earlier = facts.culprits(request, &ran).iter().all(|&test| test < approach.failed);
        match &ran.outcome {
            Outcome::Passed(hits) => match approach.check.record_pass(&ran, total(hits), facts) {
                Checked::Unfinished => self.go_on(Work::Approach(approach)),
                Checked::LeavesNothing => {
                    self.approached = approach.check.entered;
                    self.go_on_proving(approach.short_proof)
                }
                Checked::MayLeaveState => self.go_on_proving(approach.long_proof),
            },
            Outcome::Failed(_) | Outcome::Crashed(_) if is_earlier && !approach.check.is_control_next() => {
                self.record_check(approach.check, request, ran, facts)
            }
            _ => self.go_on_proving(approach.long_proof),
        }
    }

    /// Proves a failure that came from some other state than the suite's.
    fn prove_hint(&mut self, request: &Request, hint: Ran, facts: &mut Facts) -> Progress {
        let (coverage, culprits) = (facts.coverage, facts.involved(self.mutant, request, &hint));
        if facts.is_proved_loaded(self.mutant) || self.is_plain || request.start == Start::Loading {
            return self.prove_loaded(&culprits, request, hint, facts);
        }
        let proof_of = |first: usize, tests: Vec<usize>| {
            Proof::after(self.trial(Start::Roughly(coverage.depth(first)), tests), &hint)
        };
        let (first, failed) = (facts.first_of_proof(self.mutant, culprits[0]), culprits[culprits.len() - 1]);
        let long_proof = proof_of(first, facts.leading_up_to(first, &culprits));
        let is_worth_it = |check: &Check| {
            facts.culprits(request, &hint) == [failed]
                && (check.time(facts) + coverage.time(&[failed])) * SEARCH_SHARE
                    < coverage.time(&long_proof.mutated().tests)
        };
        match Check::before(failed, self.mutant, facts).filter(is_worth_it) {
            Some(check) => {
                let short_proof = proof_of(failed, vec![failed]);
                self.go_on(Work::Approach(Box::new(Approach { failed, check, short_proof, long_proof })))
            }
            None => self.go_on_proving(long_proof),
        }
    }

    /// The hint is the proof's first trial if it has run the same tests with the same start.
    pub(super) fn prove_loaded(
        &mut self,
        culprits: &[usize],
        request: &Request,
        hint: Ran,
        facts: &mut Facts,
    ) -> Progress {
        let Some(tests) = facts.loading_proof(self.mutant, culprits) else {
            return self.prove_in_the_suite();
        };
        let is_the_same =
            request.start == Start::Loading && !request.is_search && request.tests.starts_with(&tests);
        let trial = self.trial(Start::Loading, tests);
        if !is_the_same {
            return self.go_on_proving(Proof::after(trial, &hint));
        }
        let mut proof = Proof::new(trial);
        let finding = proof.record(hint, facts);
        self.record_finding(proof, finding, facts)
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

    fn record_finding(&mut self, proof: Proof, finding: Option<Finding>, facts: &mut Facts) -> Progress {
        let Some(finding) = finding else { return self.go_on_proving(proof) };
        let request = proof.mutated();
        let is_false_hint = matches!(finding, Finding::Passed(_)) && !proof.has_failed();
        if is_false_hint && self.round == Round::Warm && facts.coverage.is_imitated(self.mutant) {
            // The imitation is a poor one, so its other failures would mean no more.
            facts.record_search(self.mutant, Round::Warm, true);
        } else if let Some(search) = self.untried.take().filter(|_| is_false_hint) {
            request
                .tests
                .last()
                .into_iter()
                .for_each(|&test| facts.learnt.trust.saw_false_hint(test, search.start));
            return self.search(search.start, search.tests, facts);
        }
        self.untried = None;
        self.is_doubtful |= !is_false_hint || self.round == Round::Suite;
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
            self.end_unnoticed(Verdict::Missed, tier, Grounds::Suite, None, facts)
        } else if facts.coverage.hits(self.mutant) == 0 {
            self.end_unnoticed(Verdict::Uncovered, tier, Grounds::Suite, None, facts)
        } else {
            let reason = facts.gap_for(self.mutant, false);
            Progress::Ended(Ending::Fallback(
                reason.unwrap_or("its site ran in the trace, but not in its trial".into()),
            ))
        }
    }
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
