use std::cell::Cell;
use std::time::Duration;

use fastrand::Rng;
use mutandis_core::report::Confirm;
use mutandis_core::worker::{Failure, Isolation, Outcome, Purpose, TestKey, Tests, Trial};
use mutandis_core::{Error, Verdict};

use super::Ending;
use super::simulator::program::Program;
use super::simulator::program::Step::{self, *};
use super::simulator::{Results, Setup, Sight, judge};

const SIGHTS: [Sight; 3] = [Sight::Undoes, Sight::Sees, Sight::Blind];
const BLIND: Setup = Setup { sight: Sight::Blind, ..Setup::USUAL };

fn program(sites: usize, tests: &[&[Step]]) -> Program {
    let tests = tests.iter().map(|steps| steps.to_vec()).collect();
    Program { sites, tests, suite_time: Duration::from_secs(60), ..Program::default() }
}

/// Each site has a test of its own that checks nothing, and the last test fails if a mutant has leaked.
fn unchecked(sites: usize) -> Program {
    let mut program = program(sites, &[]);
    program.tests.extend((0..sites).map(|site| vec![Unchecked(site)]));
    program.tests.push(vec![Expect { site: None, cell: 6, value: 0 }]);
    program
}

fn with(verdict: Verdict, results: &Results) -> Vec<usize> {
    let has_it =
        |ending: &Ending| matches!(ending, Ending::Judged(judgement, ..) if judgement.verdict == verdict);
    results.endings.iter().filter(|(_, ending)| has_it(ending)).map(|(&mutant, _)| mutant).collect()
}

fn failure(name: &str) -> Failure {
    Failure { key: Some(TestKey("0".into())), name: name.into(), output: String::new() }
}

fn wrong_verdicts(program: &Program, results: &Results) -> Vec<usize> {
    let is_right = |mutant: usize| matches!(&results.endings[&mutant], Ending::Judged(judgement, ..) if judgement.verdict.is_noticed() == program.notices(mutant));
    (0..program.sites).filter(|&mutant| !is_right(mutant)).collect()
}

#[test]
fn every_verdict_of_a_quick_random_program_is_that_of_its_whole_suite() {
    for seed in 0..1000 {
        let program =
            Program { suite_time: Duration::from_millis(10), ..Program::random(&mut Rng::with_seed(seed)) };
        let results = judge(&program, Setup { seed, workers: 1 + seed as usize % 3, ..Setup::USUAL });
        assert_eq!(
            (wrong_verdicts(&program, &results), results.flaky),
            (vec![], vec![]),
            "{seed}: {program:?}"
        );
    }
}

/// The proof of a catch then passes over tests that leave nothing, or starts among what other trials have left. These
/// programs depend on both far more than real ones do.
#[test]
fn a_slow_suite_or_a_worker_that_cannot_undo_gives_no_wrong_miss_and_hardly_a_wrong_catch() {
    let (mut catches, mut wrong_catches) = (0, 0);
    for (seed, sight) in (0..1500).zip(SIGHTS.into_iter().cycle()) {
        let program = Program::random(&mut Rng::with_seed(seed));
        let results = judge(&program, Setup { sight, seed, workers: 1 + seed as usize % 3, ..Setup::USUAL });
        let (caught, wrong) = (with(Verdict::Caught, &results), wrong_verdicts(&program, &results));
        assert!(
            wrong.iter().all(|mutant| caught.contains(mutant)) && results.flaky.is_empty(),
            "{seed}: {program:?}"
        );
        (catches, wrong_catches) = (catches + caught.len(), wrong_catches + wrong.len());
    }
    assert!(wrong_catches * 1000 < catches, "{wrong_catches} of {catches}");
}

#[test]
fn a_flaky_test_keeps_none_of_its_catches_and_is_nearly_always_named() {
    let (mut program, mut named) = (unchecked(30), 0);
    program.tests.insert(0, (0..30).map(Unchecked).chain([Flake]).collect());
    for seed in 0..50 {
        let results = judge(&program, Setup { seed, workers: 2, ..Setup::USUAL });
        assert_eq!(with(Verdict::Missed, &results).len(), 30, "{seed}");
        named += usize::from(results.flaky == ["0"]);
    }
    assert!(named >= 45, "{named}");
}

#[test]
fn a_miss_that_leaves_nothing_needs_no_whole_suite() {
    let results = judge(&unchecked(50), Setup { sight: Sight::Sees, ..Setup::USUAL });
    assert_eq!((with(Verdict::Missed, &results).len(), results.suites, results.trials), (50, 0, 50));
}

#[test]
fn a_miss_that_leaves_what_its_test_always_leaves_needs_no_whole_suite() {
    let program = program(1, &[&[Unchecked(0), Store { site: None, cell: 0 }], &[]]);
    let results = judge(&program, Setup::USUAL);
    assert_eq!((with(Verdict::Missed, &results), results.suites), (vec![0], 0));
}

#[test]
fn a_miss_runs_most_of_its_slow_tests_only_once() {
    let mut tests: Vec<&[Step]> = vec![&[Store { site: None, cell: 0 }]];
    tests.extend([&[Unchecked(0)][..]; 40]);
    tests.push(&[]);
    let results = judge(&program(1, &tests), Setup::USUAL);
    assert_eq!((with(Verdict::Missed, &results), results.tests_run), (vec![0], 1 + 10 + 40));
}

#[test]
fn a_mutant_that_changes_no_value_needs_no_trial() {
    let results = judge(&program(2, &[&[Same(0)]]), BLIND);
    assert_eq!((with(Verdict::Missed, &results), with(Verdict::Uncovered, &results)), (vec![0], vec![1]));
    assert_eq!(results.trials, 0);
}

#[test]
fn a_test_is_judged_in_the_state_that_the_tests_before_it_leave() {
    let lazy = |site, is_empty| CheckedIf { site, cell: 0, is_empty };
    let tests: [&[Step]; 3] = [
        &[Store { site: None, cell: 0 }, Store { site: Some(2), cell: 1 }],
        &[lazy(0, true), lazy(1, false)],
        &[Expect { site: Some(2), cell: 1, value: 1 }],
    ];
    for sight in SIGHTS {
        let results = judge(&program(3, &tests), Setup { sight, ..Setup::USUAL });
        assert_eq!((with(Verdict::Caught, &results), with(Verdict::Missed, &results)), (vec![1], vec![0, 2]));
    }
}

#[test]
fn the_leavers_of_a_suite_run_only_a_few_times_however_many_catches_follow_them() {
    let mut program = program(300, &[]);
    program.tests.extend((0..300).map(|site| vec![Checked(site)]));
    let results = judge(&program, BLIND);
    assert_eq!(with(Verdict::Caught, &results).len(), 300);
    assert!(results.tests_run < 300 * 7, "{}", results.tests_run);
}

#[test]
fn the_shared_runs_of_a_slow_suite_grow_far_slower_than_its_misses() {
    for (misses, most) in [(100, 11), (400, 16), (1000, 21)] {
        let results = judge(&unchecked(misses), Setup { workers: 2, ..BLIND });
        assert_eq!(with(Verdict::Missed, &results).len(), misses);
        assert!(results.suites <= most, "{misses}: {}", results.suites);
    }
}

#[test]
fn a_load_time_mutant_first_meets_the_tests_that_use_its_value() {
    let mut tests: Vec<&[Step]> = vec![&[]; 300];
    // The simulator imitates the first load-time site, which has another way to its killer.
    tests.push(&[Same(2), UseConstant(1)]);
    let program = Program { load_time_sites: vec![0, 1], users: vec![(1, 300)], ..program(3, &tests) };
    let results = judge(&program, Setup::USUAL);
    assert_eq!((with(Verdict::Caught, &results), results.suites), (vec![1], 1));
    // The imitated site's search and its one whole suite take up to 377 of these.
    assert!(results.tests_run < 377 + 100, "{}", results.tests_run);
}

#[test]
fn a_load_time_miss_needs_a_whole_suite_only_if_its_audience_leaves_something_new() {
    let mut tests: Vec<&[Step]> = vec![&[]; 100];
    tests.extend([&[LeakConstant(1)][..], &[Expect { site: None, cell: 6, value: 0 }]]);
    let sites = Vec::from_iter(0..9);
    let program = Program { load_time_sites: sites.clone(), with_audience: sites, ..program(9, &tests) };
    let results = judge(&program, Setup::USUAL);
    assert_eq!((with(Verdict::Caught, &results), with(Verdict::Missed, &results).len()), (vec![1], 8));
    // The catch takes two failures and a control.
    assert_eq!(results.suites, 3);
}

#[test]
fn a_load_time_mutant_that_an_earlier_test_undoes_is_missed() {
    for (early, with_audience) in [0, 1].into_iter().flat_map(|early| [(early, vec![]), (early, vec![0, 1])])
    {
        let late = 1 - early;
        let tests: [&[Step]; 3] =
            [&[ResetConstant(early)], &[UseConstant(1), UseConstant(0)], &[ResetConstant(late)]];
        let program = Program { load_time_sites: vec![0, 1], with_audience, ..program(2, &tests) };
        let results = judge(&program, Setup::USUAL);
        assert_eq!(
            (with(Verdict::Caught, &results), with(Verdict::Missed, &results)),
            (vec![late], vec![early])
        );
    }
}

#[test]
fn a_control_with_newly_loaded_code_serves_only_for_the_same_tests() {
    let fault = |trial: &Trial| {
        let Tests::Listed(tests) = trial.tests else { return Ok(None) };
        let has =
            |test: &str| trial.isolation == Isolation::Reloaded && tests.contains(&TestKey(test.into()));
        let fails = has("1") && (!has("0") || trial.mutants == [0]);
        Ok(fails.then(|| Outcome::Failed(Failure { key: Some(TestKey("1".into())), ..failure("1") })))
    };
    let tests: [&[Step]; 2] = [&[ResetConstant(0)], &[]];
    let program = Program { load_time_sites: vec![0, 2], users: vec![(0, 1), (2, 1)], ..program(3, &tests) };
    let results = judge(&program, Setup { fault: &fault, ..Setup::USUAL });
    assert_eq!((with(Verdict::Caught, &results), with(Verdict::Missed, &results)), (vec![0], vec![2]));
}

#[test]
fn a_test_that_catches_many_survivors_costs_one_failed_suite() {
    let mut tests: Vec<&[Step]> = vec![&[]; 100];
    let uses = Vec::from_iter((0..60).step_by(2).map(UseConstant));
    tests.push(&uses);
    let users = (0..60).map(|site| (site, 0)).collect();
    let program = Program { load_time_sites: (0..60).collect(), users, ..program(60, &tests) };
    let results = judge(&program, Setup::USUAL);
    assert_eq!((with(Verdict::Caught, &results).len(), with(Verdict::Missed, &results).len()), (30, 30));
    assert!(results.suites <= 18, "{}", results.suites);
}

#[test]
fn a_test_that_has_failed_in_the_whole_suite_fails_again_by_itself() {
    let mut tests: Vec<&[Step]> = vec![&[]; 100];
    tests.push(&[UseConstant(1)]);
    let program = Program { load_time_sites: vec![1], users: vec![(1, 0)], ..program(2, &tests) };
    let results = judge(&program, Setup::USUAL);
    // The other suite is the control.
    assert_eq!((with(Verdict::Caught, &results), results.suites), (vec![1], 2));
}

#[test]
fn a_leak_is_found_in_a_shared_run() {
    let mut program = unchecked(200);
    program.tests[7] = vec![Leak(7)];
    let results = judge(&program, BLIND);
    assert_eq!((with(Verdict::Caught, &results), with(Verdict::Missed, &results).len()), (vec![7], 199));
    assert!(results.suites < 30, "{}", results.suites);
}

#[test]
fn a_mutant_is_caught_whichever_other_one_hides_it() {
    for hider in 1..24 {
        let fault = |trial: &Trial| {
            let is_noticed = trial.mutants.contains(&0) && !trial.mutants.contains(&hider);
            Ok((is_noticed && matches!(trial.tests, Tests::Suite)).then(|| Outcome::Failed(failure("far"))))
        };
        assert_eq!(
            with(Verdict::Caught, &judge(&unchecked(24), Setup { fault: &fault, ..BLIND })),
            [0],
            "{hider}"
        );
    }
}

#[test]
fn mutants_that_fail_only_together_are_all_missed() {
    let fault = |trial: &Trial| Ok((trial.mutants.len() > 1).then(|| Outcome::Failed(failure("0"))));
    assert_eq!(with(Verdict::Missed, &judge(&unchecked(20), Setup { fault: &fault, ..BLIND })).len(), 20);
}

#[test]
fn confirm_covering_never_runs_the_other_tests() {
    let mut program = unchecked(1);
    program.tests[0] = vec![Leak(0)];
    for sight in SIGHTS {
        let results = judge(&program, Setup { confirm: Confirm::Covering, sight, ..Setup::USUAL });
        assert_eq!((with(Verdict::Missed, &results), results.suites), (vec![0], 0));
    }
}

#[test]
fn only_the_clock_gives_a_timeout_and_only_if_no_other_test_fails() {
    let endless = |site| Loop { site, is_endless: true };
    let program =
        program(3, &[&[Loop { site: 0, is_endless: false }, endless(1), endless(2)], &[Checked(2)]]);
    let results = judge(&Program { suite_time: Duration::from_millis(10), ..program }, Setup::USUAL);
    let verdicts =
        [Verdict::Missed, Verdict::Timeout, Verdict::Caught].map(|verdict| with(verdict, &results));
    assert_eq!(verdicts, [[0], [1], [2]]);
}

#[test]
fn the_only_test_of_a_suite_runs_to_its_slow_end_only_once() {
    let results = judge(&program(1, &[&[Loop { site: 0, is_endless: false }]]), Setup::USUAL);
    assert_eq!((with(Verdict::Missed, &results), results.trials), (vec![0], 2));
}

#[test]
fn a_trial_that_runs_out_of_time_only_under_load_is_no_timeout() {
    let slow = Cell::new(2);
    let fault = |trial: &Trial| {
        let is_slow = trial.mutants == [1] || trial.mutants == [0] && slow.replace(slow.get() - 1) > 0;
        Ok(is_slow.then_some(Outcome::OutOfTime { busy: false }))
    };
    let results = judge(&unchecked(2), Setup { fault: &fault, ..Setup::USUAL });
    assert_eq!((with(Verdict::Missed, &results), with(Verdict::Timeout, &results)), (vec![0], vec![1]));
}

#[test]
fn a_crash_that_does_not_recur_is_no_catch() {
    let is_first = Cell::new(true);
    let fault = |_: &Trial| Ok(is_first.replace(false).then(|| Outcome::Crashed(failure("0"))));
    assert_eq!(with(Verdict::Missed, &judge(&unchecked(1), Setup { fault: &fault, ..Setup::USUAL })), [0]);
}

#[test]
fn tests_that_were_set_aside_need_to_crash_only_once() {
    let crashes = Cell::new(0);
    let fault = |trial: &Trial| {
        let is_racing = trial.mutants == [0] && trial.most_iterations.is_none();
        crashes.set(crashes.get() + usize::from(is_racing));
        Ok(is_racing.then(|| Outcome::Crashed(failure("0"))))
    };
    let program = program(1, &[&[Loop { site: 0, is_endless: true }]]);
    let results = judge(&program, Setup { fault: &fault, ..Setup::USUAL });
    assert_eq!((with(Verdict::Caught, &results), crashes.get()), (vec![0], 1));
}

#[test]
fn a_test_that_fails_only_while_a_load_time_mutant_is_half_on_is_not_suspected() {
    let program = Program { load_time_sites: vec![1, 0], ..program(2, &[&[Unchecked(0), Checked(1)]]) };
    let failures = Cell::new(0);
    let fault = |trial: &Trial| {
        failures.set(failures.get() + usize::from(trial.mutants == [1]));
        Ok((trial.mutants == [0] && trial.isolation == Isolation::Warm)
            .then(|| Outcome::Failed(failure("0"))))
    };
    let results = judge(&program, Setup { fault: &fault, ..Setup::USUAL });
    assert_eq!((with(Verdict::Caught, &results), failures.get()), (vec![1], 2));
}

#[test]
fn a_test_that_fails_apart_from_its_suite_catches_nothing_there() {
    let fault =
        |trial: &Trial| Ok((trial.isolation != Isolation::Fresh).then(|| Outcome::Failed(failure("0"))));
    let program = program(5, &[&[Unchecked(0), Unchecked(1), Unchecked(2), Unchecked(3), Checked(4)]]);
    let results = judge(&program, Setup { fault: &fault, ..Setup::USUAL });
    assert_eq!((with(Verdict::Caught, &results), results.flaky.len()), (vec![4], 0));
}

#[test]
fn a_suite_that_fails_under_ever_new_names_or_our_own_failure_leaves_the_mutant_to_the_reference_engine() {
    let runs = Cell::new(0);
    let renames = |_: &Trial| Ok(Some(Outcome::Failed(failure(&runs.replace(runs.get() + 1).to_string()))));
    let breaks = |_: &Trial| Err(Error::internal("broken"));
    for fault in [&renames as &dyn Fn(&Trial) -> _, &breaks] {
        let results = judge(&unchecked(1), Setup { fault, ..Setup::USUAL });
        assert!(matches!(results.endings[&0], Ending::Fallback(_)), "{results:?}");
    }
}

#[test]
fn no_time_is_left_at_the_end_though_the_suite_has_proved_quicker_than_its_trace() {
    let mut program = program(3, &[&[Loop { site: 0, is_endless: true }], &[UseConstant(1), UseConstant(2)]]);
    (program.load_time_sites, program.suite_time) = (vec![1, 2], Duration::from_secs(1));
    let estimates = judge(&program, Setup { trace_factor: 3, ..Setup::USUAL }).estimates;
    assert!(estimates.last().unwrap().1 < Duration::from_millis(1), "{estimates:?}");
}

#[test]
fn the_time_left_is_within_a_factor_of_two_for_most_of_a_run() {
    let mut program = unchecked(240);
    (0..240).filter(|site| site % 4 > 0).for_each(|site| program.tests[site] = vec![Checked(site)]);
    for sight in SIGHTS {
        let estimates = judge(&program, Setup { sight, workers: 2, ..Setup::USUAL }).estimates;
        let whole = estimates.last().unwrap().0;
        for (now, left) in estimates.into_iter().filter(|&(now, _)| now > whole / 4 && now < whole * 3 / 4) {
            assert!(
                (0.5..2.0).contains(&left.div_duration_f64(whole - now)),
                "{sight:?}: {left:?} at {now:?} of {whole:?}"
            );
        }
    }
}

#[test]
fn a_test_that_fails_in_a_search_for_want_of_an_earlier_one_costs_no_whole_suite() {
    let needy = (0..40).map(Unchecked).chain([Expect { site: None, cell: 0, value: 1 }]).collect::<Vec<_>>();
    let checks = Vec::from_iter((0..40).map(Checked));
    let results = judge(&program(40, &[&[Store { site: None, cell: 0 }], &needy, &checks]), BLIND);
    assert_eq!((with(Verdict::Caught, &results).len(), results.suites), (40, 0));
}

#[test]
fn a_leaver_that_fails_once_still_prepares_the_later_tests() {
    let is_first = Cell::new(true);
    let fault = |trial: &Trial| {
        let fails = trial.purpose == Purpose::Prepare && is_first.replace(false);
        Ok(fails.then(|| Outcome::Failed(failure("0"))))
    };
    let lazy = Vec::from_iter((0..9).map(|site| CheckedIf { site, cell: 0, is_empty: true }));
    let program = program(9, &[&[Store { site: None, cell: 0 }], &lazy]);
    let results = judge(&program, Setup { fault: &fault, ..Setup::USUAL });
    assert_eq!((with(Verdict::Missed, &results).len(), results.suites), (9, 0));
}

#[test]
fn a_failure_that_rests_on_what_the_mutant_made_an_earlier_test_leave_needs_no_whole_suite() {
    let program = program(1, &[&[Leak(0)], &[], &[Unchecked(0), Expect { site: None, cell: 6, value: 0 }]]);
    let results = judge(&program, Setup::USUAL);
    assert_eq!((with(Verdict::Caught, &results), results.suites), (vec![0], 0));
}

#[test]
fn a_proof_passes_over_earlier_leavers_once_those_that_meet_the_mutant_have_left_nothing_new() {
    let mut program = program(21, &[]);
    program.tests.push((0..20).map(Unchecked).chain([Store { site: Some(20), cell: 0 }]).collect());
    program.tests.extend((0..100).map(|at| vec![[Store { site: None, cell: 1 }, Clear(1)][at % 2]]));
    program.tests.push((0..21).map(Checked).collect());
    let results = judge(&program, Setup::USUAL);
    assert_eq!((with(Verdict::Caught, &results).len(), results.suites), (21, 0));
    assert!(results.tests_run < 5 * 100, "{}", results.tests_run);
}

#[test]
fn a_check_before_a_proof_ends_if_the_worker_runs_the_failed_test_with_an_earlier_one() {
    let mut program = program(1, &[&[Unchecked(0), Store { site: None, cell: 0 }]]);
    program.tests.extend((0..100).map(|at| vec![[Store { site: None, cell: 1 }, Clear(1)][at % 2]]));
    program.tests.extend([vec![Unchecked(0), Store { site: None, cell: 2 }], vec![Checked(0)]]);
    let (earlier, trials) = (TestKey("101".into()), Cell::new(0));
    let fault = |trial: &Trial| {
        assert!(trials.replace(trials.get() + 1) < 100);
        let has_both =
            trial.mutants == [0] && matches!(trial.tests, Tests::Listed(tests) if tests.contains(&earlier));
        Ok(has_both.then(|| Outcome::Failed(Failure { key: Some(TestKey("102".into())), ..failure("102") })))
    };
    assert_eq!(with(Verdict::Caught, &judge(&program, Setup { fault: &fault, ..Setup::USUAL })), [0]);
}

#[test]
fn workers_whose_proofs_need_the_whole_suite_share_one_control() {
    let controls = Cell::new(0);
    let fault = |trial: &Trial| {
        let is_whole = matches!(trial.tests, Tests::Suite);
        controls.set(controls.get() + usize::from(is_whole && trial.mutants.is_empty()));
        Ok((is_whole && !trial.mutants.is_empty()).then(|| Outcome::Failed(failure("0"))))
    };
    let program = Program { suite_time: Duration::from_secs(1), ..unchecked(4) };
    let results = judge(&program, Setup { fault: &fault, workers: 4, ..BLIND });
    assert_eq!((with(Verdict::Caught, &results).len(), controls.get()), (4, 1));
}

#[test]
fn tests_that_never_end_leave_half_of_the_workers_to_the_other_mutants() {
    let mut program = program(24, &[]);
    program.tests.extend((0..24).map(|site| vec![Checked(site)]));
    // The simulator's own loops fill the memory, and such races take turns in any case.
    let fault =
        |trial: &Trial| Ok(matches!(trial.mutants, [0..12]).then_some(Outcome::OutOfTime { busy: true }));
    let early_races = |seed| {
        let results = judge(&program, Setup { fault: &fault, seed, workers: 4, ..Setup::USUAL });
        assert_eq!(with(Verdict::Timeout, &results).len(), 12);
        results.early_races
    };
    assert_eq!((0..50).map(early_races).max(), Some(2));
}
