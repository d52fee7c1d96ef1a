//! The stored verdicts of one back end's mutants: which still hold, and keeping new ones.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Mutex;

use mutandis_core::backend::{Backend, Program};
use mutandis_core::footprint::{Footprint, SLOTS, slot};
use mutandis_core::worker::TestKey;
use mutandis_core::{Judgement, Mutant, MutantId, Result, SourceFile, Verdict};
use serde::{Deserialize, Serialize};

use super::{Digest, Entry, Reuse, Store};
use crate::{Job, Judgements};

/// What the trials that noticed a mutant have shown.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub killer: Option<TestKey>,
    pub entered: Option<Footprint>,
    /// What the baseline has shown about the killer and the tests before it.
    pub context: Digest,
}

/// What runs have learnt about the project in one state, apart from verdicts.
#[derive(Default, Serialize, Deserialize)]
struct Findings {
    whole: Digest,
    flaky_tests: Vec<String>,
    fallback: Option<String>,
}

pub struct VerdictCache<'a> {
    job: Job<'a>,
    store: &'a Store,
    whole: Digest,
    overlooked: Digest,
    /// What this run's baseline has shown about each mutant's tests. A mutant has none if there is nothing to compare.
    baselines: HashMap<&'a MutantId, Digest>,
    /// Of everything but the bodies of functions.
    frame: Digest,
    /// The parts of `frame`, by name.
    inputs: Vec<(String, Digest)>,
    /// Nothing but those bodies has changed since the last run.
    pub has_the_last_frame: bool,
    /// For each slot, a hash of its bodies.
    slots: Vec<u128>,
    unmarked: Footprint,
    bodies: HashMap<&'a str, (&'a SourceFile, Vec<Range<usize>>)>,
    findings: Mutex<Findings>,
}

fn findings(backend: &dyn Backend, store: &Store, whole: &Digest) -> Result<Findings> {
    let last = store.note(&format!("findings {}", backend.name()))?;
    Ok(last
        .filter(|own: &Findings| own.whole == *whole)
        .unwrap_or(Findings { whole: whole.clone(), ..Findings::default() }))
}

/// Every verdict, if all are stored and nothing at all has changed. Then nothing need be built.
pub fn recall_all(reuse: &Reuse, backend: &dyn Backend, mutants: &[&Mutant]) -> Result<Option<Judgements>> {
    let entries = || mutants.iter().map(|mutant| reuse.store().entry(&mutant.id));
    if entries().any(|entry| matches!(entry, Ok(None))) {
        return Ok(None);
    }
    let Some(whole) = reuse.foreseen(backend)? else { return Ok(None) };
    let mut of_mutants = Vec::new();
    for entry in entries() {
        let Some(entry) = entry?.filter(|entry| entry.whole == whole && entry.overlooked == reuse.overlooked)
        else {
            return Ok(None);
        };
        of_mutants.push(entry.judgement.map(|own| Judgement { reused: true, ..own }));
    }
    let Findings { flaky_tests, fallback, .. } = findings(backend, reuse.store(), &whole)?;
    Ok(Some(Judgements { of_mutants, flaky_tests, fallback }))
}

impl<'a> VerdictCache<'a> {
    /// Call this once the project has been copied. There is none if nothing can be reused or kept.
    pub fn open(job: Job<'a>, program: Option<&dyn Program>) -> Result<Option<Self>> {
        let Some(reuse) = job.reuse else { return Ok(None) };
        let (store, name) = (reuse.store(), job.backend.name());
        let dependencies = job.backend.dependencies(reuse.job.root);
        store.set_note(&format!("dependencies {name}"), &dependencies)?;
        let Some(surroundings) = reuse.surroundings(job.backend, &dependencies)? else {
            job.observer.note("no verdict is reused or kept, since what the project depends on is not known");
            return Ok(None);
        };
        if !reuse.is_current()? {
            job.observer.note("no verdict is reused or kept, since the project changed while it was copied");
            return Ok(None);
        }
        let whole = Digest::of(&(&surroundings, &reuse.files));
        let mut verdict_cache = Self {
            job,
            store,
            findings: Mutex::new(findings(job.backend, store, &whole)?),
            whole,
            overlooked: reuse.overlooked.clone(),
            baselines: HashMap::new(),
            frame: Digest::default(),
            inputs: Vec::new(),
            has_the_last_frame: false,
            slots: vec![0; SLOTS],
            unmarked: Footprint::default(),
            bodies: HashMap::new(),
        };
        let mut frames = reuse.files.clone();
        frames.extend(program.map(|program| verdict_cache.take_out_bodies(program)).into_iter().flatten());
        verdict_cache.frame = Digest::of(&(&surroundings, &frames));
        verdict_cache.inputs = surroundings.into_iter().chain(frames).collect();
        Ok(Some(verdict_cache))
    }

    /// Hashes the bodies into their slots, and gives what is left of each source.
    fn take_out_bodies(&mut self, program: &dyn Program) -> Vec<(String, Digest)> {
        let mut frames = Vec::new();
        for (number, source) in self.job.sources.iter().enumerate() {
            let (bodies, mut frame, mut copied) = (program.bodies(number), Vec::new(), 0);
            for (index, body) in bodies.iter().enumerate() {
                let slot = slot(&source.path, index);
                let own = Digest::of(&(&source.path, index, &source.text[body.range.clone()]));
                self.slots[slot] ^= own.number();
                frame.push(&source.text[copied..body.range.start]);
                copied = body.range.end;
            }
            frames.push((source.path.clone(), Digest::of(&(frame, &source.text[copied..]))));
            self.bodies.insert(&source.path, (source, bodies.into_iter().map(|body| body.range).collect()));
        }
        frames
    }

    /// Call this after the trace, which can show that marks do not tell all.
    pub fn find_unmarked(&mut self, program: &dyn Program) {
        for (number, source) in self.job.sources.iter().enumerate() {
            let unmarked = program.bodies(number).into_iter().enumerate().filter(|(_, body)| !body.is_marked);
            self.unmarked.extend(unmarked.map(|(index, _)| slot(&source.path, index)));
        }
    }

    /// `of_mutant` gives a digest of what the baseline has shown about the tests of the mutant with that index.
    pub fn set_baseline(&mut self, of_mutant: impl Fn(usize) -> Digest) {
        self.baselines =
            self.job.mutants.iter().enumerate().map(|(at, mutant)| (&mutant.id, of_mutant(at))).collect();
    }

    /// Tests that fail when they run again in one process, and that many new processes have shown not to be flaky.
    pub fn cleared(&self) -> Result<Vec<String>> {
        let last: Option<(Digest, Vec<String>)> =
            self.store.note(&format!("cleared {}", self.job.backend.name()))?;
        Ok(last.filter(|(frame, _)| *frame == self.frame).unwrap_or_default().1)
    }

    pub fn set_cleared(&self, tests: &[&String]) -> Result<()> {
        self.store.set_note(&format!("cleared {}", self.job.backend.name()), &(&self.frame, tests))
    }

    /// Tells the user why no verdict of the last run holds. Call it once the unmutated tests have passed.
    /// Only a few digits are kept, since some inputs are private.
    pub fn name_the_change(&mut self) -> Result<()> {
        let name = format!("inputs {}", self.job.backend.name());
        let now: BTreeMap<String, String> =
            self.inputs.drain(..).map(|(name, own)| (name, own.0.chars().take(3).collect())).collect();
        let before: BTreeMap<String, String> = self.store.note(&name)?.unwrap_or_else(|| now.clone());
        if let Some(input) =
            now.keys().chain(before.keys()).find(|input| now.get(*input) != before.get(*input))
        {
            let how = match input {
                _ if self.bodies.contains_key(input.as_str()) => " outside the bodies of its functions",
                _ if input.starts_with("the environment variable") => {
                    "; if no test reads it, name it in `ignore-env`"
                }
                _ => "",
            };
            self.job
                .observer
                .note(&format!("the last run's verdicts do not hold, since {input} has changed{how}"));
        }
        self.has_the_last_frame = now == before;
        self.store.set_note(&name, &now)
    }

    fn part(&self, entered: &Footprint, context: &Digest) -> Digest {
        Digest::of(&(&self.frame, context, entered.slots().fold(0, |sum, slot| sum ^ self.slots[slot])))
    }

    pub fn entry(&self, mutant: &Mutant) -> Result<Option<Entry>> {
        self.store.entry(&mutant.id)
    }

    /// The stored verdict if it holds. `context` is that of its killer in this run's baseline. It is absent unless the
    /// mutant is sure to compile as the code is now.
    pub fn recall(
        &self,
        mutant: &Mutant,
        entry: &Entry,
        context: Option<&Digest>,
    ) -> Result<Option<Judgement>> {
        let baseline = self.baselines.get(&mutant.id);
        let has_its_code = entry.whole == self.whole
            || entry
                .entered
                .as_ref()
                .zip(context)
                .is_some_and(|(entered, context)| self.part(entered, context) == entry.part);
        let has_its_tests = entry.overlooked == self.overlooked || baseline == Some(&entry.baseline);
        if !(has_its_code && has_its_tests) {
            return Ok(None);
        }
        if entry.whole != self.whole || entry.overlooked != self.overlooked {
            let (whole, overlooked) = (self.whole.clone(), self.overlooked.clone());
            let baseline = baseline.cloned().unwrap_or_default();
            self.store.keep(&mutant.id, Entry { whole, overlooked, baseline, ..entry.clone() })?;
        }
        Ok(entry.judgement.clone().map(|own| Judgement { reused: true, ..own }))
    }

    /// A miss stands for the whole suite, so it rests on everything. An error is no verdict to keep.
    pub fn keep(&self, mutant: &Mutant, judgement: Option<&Judgement>, proof: Option<Proof>) -> Result<()> {
        if judgement.is_some_and(|own| own.verdict == Verdict::Error) {
            return Ok(());
        }
        let proof = proof.filter(|_| judgement.is_some_and(|own| own.verdict.is_noticed()));
        let Proof { killer, mut entered, context } = proof.unwrap_or_default();
        entered.iter_mut().for_each(|own| own.extend(self.unmarked.slots().chain(self.slot_of(mutant))));
        let part = entered.as_ref().map(|own| self.part(own, &context)).unwrap_or_default();
        let judgement = judgement.map(|own| Judgement { reused: false, ..own.clone() });
        let (whole, overlooked) = (self.whole.clone(), self.overlooked.clone());
        let baseline = self.baselines.get(&mutant.id).cloned().unwrap_or_default();
        self.store.keep(&mutant.id, Entry { judgement, killer, whole, part, entered, overlooked, baseline })
    }

    fn slot_of(&self, mutant: &Mutant) -> Option<usize> {
        let (source, bodies) = self.bodies.get(mutant.file.as_str())?;
        let start = source.span_of(mutant)?.start;
        let index = bodies.partition_point(|body| body.end < start);
        bodies.get(index).filter(|body| body.start <= start).map(|_| slot(&mutant.file, index))
    }

    pub fn flaky_tests(&self) -> Vec<String> {
        self.findings.lock().unwrap().flaky_tests.clone()
    }

    /// Forgets what `suspects` have caught so far, and notes which tests are flaky.
    pub fn distrust(&self, suspects: Vec<String>, flaky_tests: Vec<String>) -> Result<()> {
        suspects.iter().try_for_each(|test| self.store.forget_catches_of(test))?;
        if flaky_tests == self.flaky_tests() {
            return Ok(());
        }
        flaky_tests.iter().try_for_each(|test| self.store.forget_catches_of(test))?;
        self.change_findings(|findings| findings.flaky_tests = flaky_tests)
    }

    pub fn set_fallback(&self, fallback: Option<String>) -> Result<()> {
        self.change_findings(|findings| findings.fallback = fallback)
    }

    fn change_findings(&self, change: impl FnOnce(&mut Findings)) -> Result<()> {
        let mut findings = self.findings.lock().unwrap();
        change(&mut findings);
        self.store.set_note(&format!("findings {}", self.job.backend.name()), &*findings)
    }
}
