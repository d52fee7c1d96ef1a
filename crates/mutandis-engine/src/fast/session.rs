//! The fast engine's session: stored verdicts first, then trials, and the reference engine for the rest.

use std::collections::HashMap;

use mutandis_core::backend::Placement;
use mutandis_core::{Judgement, Mutant, Result, Tier, Verdict};

use super::plan::facts::Facts;
use super::plan::position::{Host, Reset};
use super::plan::{Ending, Event, Planner};
use super::{Traced, run, with_trace};
use crate::reach::Reach;
use crate::reference::Reference;
use crate::reuse::Grounds;
use crate::reuse::verdict_cache::{Proof, VerdictCache};
use crate::{Job, Judgements, Session, limits};

/// Waiting takes no processor, so each worker may have this many tests that only wait beside it.
const WAITS_PER_WORKER: usize = 5;

struct Fast<'a> {
    traced: Traced<'a>,
    /// It is opened on first use.
    reference: Option<Result<Reference<'a>>>,
}

pub fn with_session<T>(job: Job, work: &mut dyn FnMut(&mut dyn Session) -> Result<T>) -> Result<T> {
    with_trace(job, |traced| work(&mut Fast { traced, reference: None }))
}

impl Session for Fast<'_> {
    fn judge(&mut self, chosen: &[usize], flaky_tests: &[String]) -> Result<Judgements> {
        let Traced { facts, verdict_cache, failed_warm, .. } = &mut self.traced;
        let trust = &mut facts.learnt.trust;
        let known = verdict_cache.iter().flat_map(VerdictCache::flaky_tests).chain(flaky_tests.to_vec());
        known.for_each(|test| trust.saw_flaky(&test));
        if let Some(verdict_cache) = verdict_cache {
            verdict_cache.distrust(
                failed_warm.iter().filter(|test| !trust.is_cleared(test)).cloned().collect(),
                trust.flaky(),
            )?;
            verdict_cache.set_fallback(None)?;
        }
        let mut verdicts = HashMap::new();
        for &mutant in chosen {
            verdicts.extend(self.recall(mutant)?.map(|judgement| (mutant, Ok(judgement))));
        }
        self.run_trials(chosen, &mut verdicts)?;
        self.fall_back(chosen, &mut verdicts)?;

        let Traced { facts, verdict_cache, failed_warm, .. } = &self.traced;
        let cleared: Vec<&String> =
            failed_warm.iter().filter(|test| facts.learnt.trust.is_cleared(test)).collect();
        verdict_cache.iter().try_for_each(|verdict_cache| verdict_cache.set_cleared(&cleared))?;
        let of_mutants = chosen.iter().map(|mutant| verdicts.remove(mutant)?.ok()).collect();
        Ok(Judgements { of_mutants, flaky_tests: facts.learnt.trust.flaky(), fallback: None })
    }

    fn reach(&self) -> Option<Reach> {
        let facts @ Facts { mutants, coverage, .. } = &self.traced.facts;
        let all = || 0..mutants.len();
        let is_lasting = |&mutant: &usize| {
            facts.placements[mutant] != Placement::Outside
                && (facts.may_affect_any_test(mutant) || facts.gap_for(mutant, false).is_some())
        };
        let mut reach = Reach {
            mutants: mutants.iter().map(|mutant| mutant.id.clone()).collect(),
            files: all()
                .filter(|&at| at == 0 || mutants[at].file != mutants[at - 1].file)
                .map(|at| (mutants[at].file.clone(), at))
                .collect(),
            lasting: all().filter(is_lasting).collect(),
            tests: coverage.tests.iter().map(|test| (test.key.clone(), Vec::new())).collect(),
        };
        all().for_each(|mutant| coverage.covering(mutant).iter().for_each(|&test| reach.add(test, mutant)));
        Some(reach)
    }
}

/// Each mutant's verdict, or the reason why the reference engine must give it.
type Verdicts = HashMap<usize, std::result::Result<Judgement, String>>;

impl Fast<'_> {
    /// The stored verdict, if it holds. If not, the test that gave it goes first.
    fn recall(&mut self, index: usize) -> Result<Option<Judgement>> {
        let Traced { job, shared, facts, verdict_cache: Some(verdict_cache), fingerprints, .. } =
            &mut self.traced
        else {
            return Ok(None);
        };
        let (mutant, placement) = (job.mutants[index], facts.placements[index]);
        if placement == Placement::Outside {
            return verdict_cache.keep(mutant, None, Proof::default()).map(|()| None);
        }
        let Some(entry) = verdict_cache.entry(mutant)? else { return Ok(None) };
        let grounds = entry.grounds.renamed(|test| fingerprints.index(test));
        let has_run = shared.program.has_run(index);
        let mut context =
            fingerprints.context(index, grounds.as_ref().unwrap_or(&Grounds::Suite), has_run, facts);
        // Only the woven program shows that a mutant still compiles after an edit to other code.
        context.tests.take_if(|_| placement != Placement::Woven && entry.entered.is_some());
        let held = verdict_cache.recall(mutant, &entry, &context)?;
        let killer = entry.grounds.killer().and_then(|killer| fingerprints.index(killer));
        if let Some(killer) = killer {
            facts.learnt.killers.record(mutant, killer);
            facts.learnt.killers.record_earlier(index, killer);
        }
        let held = held.map(|judgement| with_coverage(index, judgement, facts));
        held.iter().for_each(|judgement| job.observer.judged(mutant, judgement));
        Ok(held)
    }

    /// Adds the verdicts that `verdicts` lacks, unless the build has no such file.
    fn run_trials(&mut self, chosen: &[usize], verdicts: &mut Verdicts) -> Result<()> {
        let Traced { job, shared, workers, facts, verdict_cache, fingerprints, .. } = &mut self.traced;
        let is_open = |mutant: &usize| {
            !verdicts.contains_key(mutant) && facts.placements[*mutant] != Placement::Outside
        };
        let pending: Vec<usize> = chosen.iter().copied().filter(is_open).collect();
        // A user who asks for one worker may have tests that cannot run side by side.
        let waiting_workers = match workers.len() {
            1 => 0,
            count => limits::workers(count * WAITS_PER_WORKER, facts.runtime.worker_memory),
        };
        let mut planner = Planner::new(facts, &pending, workers.len(), waiting_workers);
        for (&mutant, verdict) in &*verdicts {
            verdict
                .iter()
                .flat_map(|judgement| &judgement.caught_by)
                .for_each(|test| planner.remember_catch(mutant, test));
        }
        job.observer.planned(pending.len(), planner.time_left());
        run::run(planner, *shared, workers, waiting_workers, &mut |event, planner| {
            let facts = &*planner.facts;
            match event {
                None => job.observer.time_left(planner.time_left()),
                Some(Event::Provisional(mutant)) => job.observer.provisional(job.mutants[mutant]),
                // A run that is killed must not leave the catches of a test that it had begun to doubt.
                Some(Event::Doubted(test)) => verdict_cache.iter().try_for_each(|verdict_cache| {
                    verdict_cache.distrust(vec![test.clone()], facts.learnt.trust.flaky())
                })?,
                Some(Event::Ended(mutant, Ending::Fallback(reason))) => {
                    drop(verdicts.insert(mutant, Err(reason)))
                }
                Some(Event::Ended(mutant, Ending::Judged(mut judgement, grounds, entered))) => {
                    let (is_woven, has_run) =
                        (facts.placements[mutant] == Placement::Woven, shared.program.has_run(mutant));
                    if judgement.verdict == Verdict::Missed && is_woven && !has_run {
                        judgement.verdict = Verdict::Uncovered;
                    }
                    let judgement = with_coverage(mutant, judgement, facts);
                    if let Some(verdict_cache) = verdict_cache {
                        let mut context = fingerprints.context(mutant, &grounds, has_run, facts);
                        context.tests.take_if(|_| shared.strays.lock().unwrap().contains(&mutant));
                        let proof = Proof {
                            context,
                            grounds: grounds
                                .renamed(|&test| Some(fingerprints.key(test)))
                                .unwrap_or_default(),
                            entered: entered.filter(|_| is_woven),
                        };
                        verdict_cache.keep(job.mutants[mutant], Some(&judgement), proof)?;
                    }
                    job.observer.judged(job.mutants[mutant], &judgement);
                    verdicts.insert(mutant, Ok(judgement));
                }
            }
            Ok(())
        })
    }

    /// Has the reference engine judge the mutants that the fast one could not.
    fn fall_back(&mut self, chosen: &[usize], verdicts: &mut Verdicts) -> Result<()> {
        let Traced { job, workers, facts, verdict_cache, .. } = &mut self.traced;
        let reason_for = |&mutant: &usize| Some((mutant, verdicts.get(&mutant)?.as_ref().err()?));
        let (indices, reasons): (Vec<usize>, Vec<&String>) = chosen.iter().filter_map(reason_for).unzip();
        let Some(reason) = reasons.first() else { return Ok(()) };
        let mutants: Vec<&Mutant> = indices.iter().map(|&mutant| job.mutants[mutant]).collect();
        job.observer.note(&format!(
            "the reference engine takes {} of the mutants, the first because {reason}",
            mutants.len()
        ));
        workers.iter_mut().try_for_each(|worker| worker.reset(Reset::Recycle))?;
        let flaky_tests = facts.learnt.trust.flaky();
        let reference =
            self.reference.get_or_insert_with(|| Reference::open(*job, mutants.len(), &flaky_tests));
        let judged = reference.as_mut().map_err(|error| error.clone()).and_then(|reference| {
            reference.distrust(flaky_tests);
            reference.judge(&mutants, verdict_cache.as_ref())
        });
        let judged = match judged {
            Err(error) if !error.is_final() => {
                vec![Judgement::new(Verdict::Error, Tier::Reference).because(error.message); mutants.len()]
            }
            judged => judged?,
        };
        verdicts.extend(indices.into_iter().zip(judged.into_iter().map(Ok)));
        Ok(())
    }
}

/// Whoever is to fix a miss needs more of its tests.
fn with_coverage(mutant: usize, judgement: Judgement, facts: &Facts) -> Judgement {
    if facts.placements[mutant] != Placement::Woven {
        return judgement;
    }
    if judgement.verdict == Verdict::Uncovered {
        return Judgement { covering_tests: Some(0), ..judgement };
    }
    let (covering, most) =
        (facts.coverage.covering(mutant), if judgement.verdict == Verdict::Missed { 20 } else { 3 });
    let names = covering.iter().take(most).map(|&test| (facts.runtime.name)(&facts.coverage.tests[test].key));
    Judgement { covering_tests: Some(covering.len()), covered_by: names.collect(), ..judgement }
}
