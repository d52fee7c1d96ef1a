//! Explaining a miss: watch the site under the tests, then search for a test that catches the mutant.

mod replay;
mod script;
mod search;
mod shrink;
mod stock;
mod vary;
mod watch;

use std::time::{Duration, Instant};

use mutandis_core::backend::{FindJob, Logs, Reading};
use mutandis_core::evidence::call::{Call, Catalogue, Check, Effect, Form, Value};
use mutandis_core::evidence::draft::{Draft, rank};
use mutandis_core::evidence::lab::{Lab, LabJob, Side, Tested};
use mutandis_core::evidence::probe::Probe;
use mutandis_core::evidence::{Diagnosis, Explanation, Suggestion};
use mutandis_core::mutant::excerpt;
use mutandis_core::{Error, ErrorKind, Mutant, Operator, Result, SourceFile, Verdict};

use self::replay::Replayers;
use self::search::Search;
use self::stock::Stock;
use self::watch::Watch;
use crate::{Job, limits, reference};

/// How many checks may fail their proof, and in how many files each is tried.
const ROUNDS: usize = 3;
const HOSTS: usize = 2;

/// Gives `take` the explanation of each of the job's mutants, as soon as it is ready.
pub fn explain(job: Job, find: FindJob, mut take: impl FnMut(Explanation) -> Result<()>) -> Result<()> {
    let mut lab =
        job.backend.lab(LabJob { find, cache: job.cache, flaky_tests: job.flaky_tests, copies: &job });
    for mutant in job.mutants {
        let explained = lab
            .as_mut()
            .map_err(|error| error.clone())
            .and_then(|lab| Inquiry::explain(job, lab.as_mut(), mutant));
        take(explained.or_else(|error| without_evidence(mutant, error))?)?;
    }
    Ok(())
}

fn without_evidence(mutant: &Mutant, error: Error) -> Result<Explanation> {
    if error.kind != ErrorKind::Unsupported {
        return Err(error);
    }
    let mut explanation = Explanation::new(mutant, Diagnosis::Unknown);
    explanation.needed = Some(format!("{} Mutandis cannot look for one: {error}", needed(&explanation)));
    Ok(explanation)
}

struct Inquiry<'a> {
    job: Job<'a>,
    lab: &'a mut dyn Lab,
    mutant: &'a Mutant,
    source: &'a SourceFile,
    /// The file with a probe, without the mutant and with it.
    probed: [SourceFile; 2],
    clock: Duration,
}

impl<'a> Inquiry<'a> {
    fn explain(job: Job<'a>, lab: &'a mut dyn Lab, mutant: &'a Mutant) -> Result<Explanation> {
        let source = job.source_of(mutant)?;
        job.observer.step(&format!("watching {}:{} while the tests run", mutant.file, mutant.line));
        // A probe that does not compile, or that any test notices, gives way to a plainer one.
        for probe in lab.focus(source, mutant)?.into_iter().chain([Probe::default()]) {
            let probed = [None, Some(mutant)].map(|mutant| probe.render(source, mutant));
            let started = Instant::now();
            let original = lab.test(Side::Original, &probed[..1], None)?;
            let is_plain = probe.wraps.is_empty();
            if is_plain {
                reference::require_a_pass(job, &original)?;
            }
            let clock = limits::clock(started.elapsed());
            let mut inquiry = Inquiry { job, lab: &mut *lab, mutant, source, probed, clock };
            if inquiry.verdict(&original).0 != Verdict::Missed {
                continue;
            }
            let mut explanation = inquiry.diagnose(probe.watches.then(|| Watch::read(&original.log)))?;
            match explanation.diagnosis {
                Diagnosis::Unviable if !is_plain => continue,
                Diagnosis::Unviable | Diagnosis::Caught => {}
                _ => inquiry.suggest(&mut explanation)?,
            }
            return Ok(explanation);
        }
        Err(Error::internal("the plain project was not tried"))
    }

    fn verdict(&self, tested: &Tested) -> (Verdict, Option<String>) {
        let is_flaky = |test: &String| self.job.flaky_tests.contains(test);
        let judgement = reference::judgement(tested.reading.clone(), &tested.output, is_flaky);
        (judgement.verdict, judgement.caught_by)
    }

    fn diagnose(&mut self, original: Option<Watch>) -> Result<Explanation> {
        let mut explanation = Explanation::new(self.mutant, Diagnosis::Unreached);
        if let Some(watch) = &original {
            if watch.is_empty() {
                return Ok(explanation);
            }
            explanation.tests = self.lab.reaching_tests(self.clock)?.unwrap_or_else(|| watch.tests());
            (explanation.inputs, explanation.is_sampled) = (watch.inputs(), watch.is_sampled);
        }
        let mutated = self.lab.test(Side::Mutated, &self.probed[1..], Some(self.clock))?;
        let verdict;
        (verdict, explanation.caught_by) = self.verdict(&mutated);
        explanation.diagnosis = match (verdict, original) {
            (Verdict::Caught | Verdict::Timeout, _) => Diagnosis::Caught,
            (Verdict::Unviable | Verdict::Error, _) => Diagnosis::Unviable,
            (_, None) if self.mutant.operator == Operator::Literal => Diagnosis::Unchecked,
            (_, None) => Diagnosis::Unknown,
            _ if self.mutant.changes_an_effect() => Diagnosis::Unchecked,
            (_, Some(original)) => {
                let mutated = Watch::read(&mutated.log);
                if original.is_surely_like(&mutated) {
                    Diagnosis::SameValue
                } else {
                    // A value that differs between two unmutated runs says nothing about the mutant.
                    let again =
                        Watch::read(&self.lab.test(Side::Original, &self.probed[..1], Some(self.clock))?.log);
                    explanation.difference = original.difference(&mutated, &again);
                    if explanation.difference.is_some() { Diagnosis::Unchecked } else { Diagnosis::Unknown }
                }
            }
        };
        Ok(explanation)
    }

    fn suggest(&mut self, explanation: &mut Explanation) -> Result<()> {
        self.job.observer.step("looking for an input that tells the mutant from the original");
        let mut catalogue = Catalogue::default();
        let recording = self.lab.recording(&mut catalogue, self.clock * 4)?;
        let stock = Stock::new(self.source, self.mutant, &explanation.inputs);
        let seeds = script::recorded(&recording, &mut catalogue, &explanation.tests);
        let mut search = Search::new(self.mutant, catalogue, stock, seeds, self.job.cache);
        let mut hosts = self.lab.hosts();
        rank(&mut hosts, self.mutant, &explanation.tests);

        let mut unproven = None;
        for _ in 0..ROUNDS {
            let Some(replayers) = Replayers::prepare(self.lab, &self.probed)? else { break };
            let Some(check) = search.next(self.lab, replayers)? else { break };
            let drafts = hosts
                .iter()
                .filter_map(|host| Some((host, self.lab.draft(&check, &search.catalogue, host)?)));
            let [today, mutated] = [&check.today, &check.mutated].map(|effect| self.tell(effect));
            for (host, draft) in drafts.take(HOSTS).collect::<Vec<_>>() {
                if self.prove(host, &draft)? {
                    explanation.suggestion = Some(Suggestion { draft, today, mutated, applied: false });
                    return Ok(());
                }
            }
            let call = self.describe(&check, &search.catalogue);
            unproven.get_or_insert(format!(
                "A test that calls {call} and checks that it {today}; with the mutant it {mutated}. \
                 Mutandis could not write one that works in this project's test files."
            ));
            if hosts.is_empty() {
                break;
            }
        }
        explanation.needed = Some(unproven.unwrap_or_else(|| needed(explanation)));
        Ok(())
    }

    /// The suite passes with the mutant, so a failure with the new test is that test's.
    fn prove(&mut self, host: &SourceFile, draft: &Draft) -> Result<bool> {
        self.job.observer.step(&format!("proving a test in {}", host.path));
        let Some(text) = (draft.place)(&host.text) else { return Ok(false) };
        let files = [self.job.edited(self.mutant)?, host.with_text(text)];
        let original = self.lab.test(Side::Original, &files[1..], Some(self.clock))?;
        if self.verdict(&original).0 != Verdict::Missed {
            let failures = if let Some(Reading::TestsFailed(failures)) = &original.reading {
                &failures[..]
            } else {
                &[]
            };
            let reasons: String =
                failures.iter().map(|own| format!("{}\n{}\n", own.name, own.output)).collect();
            let log = format!("{}\n{}\n{reasons}{}", draft.file, draft.code, original.output);
            return self.job.logs.write(Logs::REJECTED, &log).map(|_| false);
        }
        let mutated = self.lab.test(Side::Mutated, &files, Some(self.clock))?;
        Ok(self.verdict(&mutated).0 == Verdict::Caught)
    }

    fn tell(&self, effect: &Effect) -> String {
        match effect {
            Effect::Returned(Value { form: Form::Object, .. }) => "returns an object".into(),
            Effect::Returned(value) => format!("returns {}", excerpt(&self.lab.show(value))),
            Effect::Ended => "returns".into(),
            Effect::Threw { kind, message, .. } => {
                let class = self.lab.show(&Value::new("", Form::Named(kind.clone())));
                if message.is_empty() {
                    format!("throws {class}")
                } else {
                    format!("throws {class} ({})", excerpt(message))
                }
            }
            Effect::Crashed | Effect::Invalid => "crashes".into(),
        }
    }

    /// Such as `Cart(), then add(5, 2)`.
    fn describe(&self, check: &Check, catalogue: &Catalogue) -> String {
        let describe = |call: &Call| {
            let signature = catalogue.get(&call.callee)?;
            let given = call
                .arguments
                .iter()
                .skip(signature.has_receiver().into())
                .filter(|own| own.form != Form::Omitted);
            let show =
                |value: &Value| match value.parts().iter().any(|part| matches!(part.form, Form::Made(_))) {
                    true => "…".to_owned(),
                    false => excerpt(&self.lab.show(value)),
                };
            Some(format!("{}({})", signature.name, given.map(show).collect::<Vec<_>>().join(", ")))
        };
        check.calls.iter().filter_map(describe).collect::<Vec<_>>().join(", then ")
    }
}

/// What a person must supply.
fn needed(explanation: &Explanation) -> String {
    let Explanation { mutant, difference, .. } = explanation;
    let place = format!("line {} of {}", mutant.line, mutant.file);
    match (explanation.diagnosis, difference) {
        (Diagnosis::Unreached, _) => {
            format!("A test whose input makes {place} run, and that checks the outcome.")
        }
        (Diagnosis::SameValue, _) => format!(
            "An input for which the value at {place} is not the same when {}. If there is none, ignore the mutant.",
            mutant.description
        ),
        (_, Some(difference)) => format!(
            "An assertion{} on something that depends on this value being {}, and not {}. \
             If nothing does, ignore the mutant.",
            if difference.test.is_empty() { String::new() } else { format!(" in {}", difference.test) },
            difference.today,
            difference.mutated
        ),
        _ => format!("An assertion on something that changes when {}.", mutant.description),
    }
}
