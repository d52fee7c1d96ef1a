use std::sync::atomic::{AtomicUsize, Ordering};

use mutandis_core::report::Confirm;
use mutandis_core::worker::{Isolation, Outcome};
use mutandis_core::{Error, Verdict};

use super::fake::{COVERING, DISTANT, failed, judge};
use crate::Judgements;

fn with(verdict: Verdict, judgements: &Judgements) -> Vec<usize> {
    let verdicts = judgements.of_mutants.iter().flatten().map(|judgement| judgement.verdict);
    verdicts.enumerate().filter(|&(_, own)| own == verdict).map(|(index, _)| index).collect()
}

#[test]
fn a_slow_suite_confirms_its_misses_in_far_fewer_runs_than_there_are_misses() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let judgements = judge(400, Confirm::Suite, &|test, trial| {
        RUNS.fetch_add(usize::from(test == DISTANT), Ordering::Relaxed);
        Ok((test == DISTANT && trial.mutants.contains(&7)).then(|| failed(test)))
    });
    assert_eq!(with(Verdict::Caught, &judgements), [7]);
    assert_eq!(with(Verdict::Missed, &judgements).len(), 399);
    assert!(RUNS.load(Ordering::Relaxed) < 100, "{RUNS:?}");
}

#[test]
fn a_mutant_that_another_masks_in_a_batch_is_still_caught() {
    let judgements = judge(6, Confirm::Suite, &|test, trial| {
        Ok((test == DISTANT && trial.mutants.contains(&0) && !trial.mutants.contains(&1))
            .then(|| failed(test)))
    });
    assert_eq!(with(Verdict::Caught, &judgements), [0]);
}

#[test]
fn mutants_that_fail_only_together_are_both_missed() {
    let judgements =
        judge(2, Confirm::Suite, &|test, trial| Ok((trial.mutants.len() == 2).then(|| failed(test))));
    assert_eq!(with(Verdict::Missed, &judgements), [0, 1]);
}

#[test]
fn confirm_covering_never_runs_the_other_tests() {
    let judgements = judge(1, Confirm::Covering, &|test, _| Ok((test == DISTANT).then(|| failed(test))));
    assert_eq!(with(Verdict::Missed, &judgements), [0]);
}

#[test]
fn a_trial_that_runs_out_of_time_only_under_load_is_no_timeout() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let judgements = judge(2, Confirm::Suite, &|_, trial| {
        let is_slow =
            trial.mutants == [1] || (trial.mutants == [0] && RUNS.fetch_add(1, Ordering::Relaxed) < 2);
        Ok(is_slow.then_some(Outcome::OutOfTime { busy: false }))
    });
    assert_eq!((with(Verdict::Missed, &judgements), with(Verdict::Timeout, &judgements)), (vec![0], vec![1]));
}

#[test]
fn a_crash_that_does_not_recur_is_no_catch() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let judgements = judge(1, Confirm::Suite, &|test, _| {
        let Outcome::Failed(failure) = failed(test) else { unreachable!() };
        Ok((RUNS.fetch_add(1, Ordering::Relaxed) == 0).then_some(Outcome::Crashed(failure)))
    });
    assert_eq!(with(Verdict::Missed, &judgements), [0]);
}

#[test]
fn a_suite_that_fails_under_ever_new_names_ends_in_an_error() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let judgements =
        judge(1, Confirm::Suite, &|_, _| Ok(Some(failed(&RUNS.fetch_add(1, Ordering::Relaxed).to_string()))));
    assert_eq!(with(Verdict::Error, &judgements), [0]);
}

#[test]
fn a_test_that_fails_apart_from_its_suite_catches_nothing_there() {
    let judgements = judge(5, Confirm::Suite, &|test, trial| {
        Ok((test == COVERING && (trial.isolation != Isolation::Fresh || trial.mutants == [4]))
            .then(|| failed(test)))
    });
    assert_eq!(with(Verdict::Caught, &judgements), [4]);
    assert!(judgements.flaky_tests.is_empty());
}

#[test]
fn the_earlier_catches_of_a_test_that_proves_flaky_are_taken_back() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let judgements = judge(3, Confirm::Suite, &|test, _| {
        Ok((test == COVERING && [0, 2, 4].contains(&(RUNS.fetch_add(1, Ordering::Relaxed) % 5)))
            .then(|| failed(test)))
    });
    assert_eq!(with(Verdict::Missed, &judgements), [0, 1, 2]);
    assert_eq!(judgements.flaky_tests, [COVERING]);
}

#[test]
fn our_own_failure_is_an_error_and_never_a_catch() {
    let judgements = judge(2, Confirm::Suite, &|_, trial| {
        if trial.mutants.contains(&1) { Err(Error::internal("broken")) } else { Ok(None) }
    });
    assert_eq!((with(Verdict::Missed, &judgements), with(Verdict::Error, &judgements)), (vec![0], vec![1]));
}
