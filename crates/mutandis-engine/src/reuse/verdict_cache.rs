//! The stored verdicts of one back end's mutants: which still hold, and keeping new ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use mutandis_core::backend::{Backend, Program};
use mutandis_core::footprint::{Footprint, SLOTS, slot};
use mutandis_core::report::Confirm;
use mutandis_core::worker::TestKey;
use mutandis_core::{Judgement, Mutant, Result, SourceFile, Tier, Verdict};
use serde::{Deserialize, Serialize};

use super::test_code::TestCode;
use super::{Digest, Entry, Grounds, Reuse, Store, in_order};
use crate::{Job, Judgements};

/// What a run's baseline shows about the tests that a verdict rests on.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// A digest of their code, and of their part in the grounds. It is absent if the verdict rests on everything.
    pub tests: Option<Digest>,
    /// A digest of what they did, which shows whether something that is overlooked has mattered. It is absent if there is
    /// no trace.
    pub baseline: Option<Digest>,
}

/// Why a verdict is right.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub grounds: Grounds<TestKey>,
    /// The functions that it rests on. If they are absent, it rests on all.
    pub entered: Option<Footprint>,
    pub context: Context,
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
    /// Of everything but the bodies of functions.
    frame_with_tests: Digest,
    /// The same without the code that only some tests run.
    frame: Digest,
    /// The parts of `frame`, by name.
    inputs: BTreeMap<String, Digest>,
    /// The paths of the files that `frame` does not hold whole, since they have tests.
    test_files: Vec<String>,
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

/// Whether a stored verdict is as certain as the command asks. The store does not say whether the reference engine has proved a catch.
fn is_confirmed(entry: &Entry, confirm: Confirm, proves_catches: bool) -> bool {
    let is_unproved =
        |judgement: &Judgement| judgement.tier == Some(Tier::Reference) && judgement.verdict.is_noticed();
    (entry.grounds != Grounds::Covering || confirm == Confirm::Covering)
        && !(proves_catches && entry.judgement.as_ref().is_some_and(is_unproved))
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
        let holds = |entry: &Entry| {
            entry.whole == whole
                && entry.overlooked == reuse.overlooked
                && is_confirmed(entry, reuse.job.confirm, reuse.job.proves_catches)
        };
        let Some(entry) = entry?.filter(holds) else { return Ok(None) };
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
            frame_with_tests: Digest::default(),
            frame: Digest::default(),
            inputs: surroundings,
            test_files: Vec::new(),
            slots: vec![0; SLOTS],
            unmarked: Footprint::default(),
            bodies: HashMap::new(),
        };
        let mut frames = reuse.files.clone();
        frames.extend(program.map(|program| verdict_cache.take_out_bodies(program)).into_iter().flatten());
        verdict_cache.inputs.extend(frames);
        verdict_cache.frame = Digest::of(&verdict_cache.inputs);
        verdict_cache.frame_with_tests = verdict_cache.frame.clone();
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

    /// Takes the code that only some tests run out of the frame. Gives a hash of that code for each of `tests`, and a digest
    /// that stays the same only while tests are added and none is changed. `copy` is the project as it was built.
    pub fn take_out_tests(
        &mut self,
        program: &dyn Program,
        copy: &Path,
        test_files: &[String],
        tests: &[&TestKey],
    ) -> Result<(Vec<u128>, Digest)> {
        let backend = self.job.backend;
        let files = Vec::from_iter(test_files.iter().flat_map(|path| backend.read(copy, path)));
        let code = TestCode::of(&program.outlines(&files, tests), &files, tests.len());
        code.files.iter().for_each(|path| drop(self.inputs.remove(path)));
        self.inputs.extend(code.shared);
        (self.frame, self.test_files) = (Digest::of(&self.inputs), code.files);

        let name = format!("test code {}", backend.name());
        let last: Option<(Digest, BTreeSet<u64>)> = self.store.note(&name)?;
        let epoch = match last.filter(|(_, pieces)| pieces.is_subset(&code.pieces)) {
            Some((epoch, _)) => epoch,
            None => Digest::of(&(SystemTime::now(), std::process::id())),
        };
        self.store.set_note(&name, &(&epoch, code.pieces))?;
        Ok((code.of_tests, epoch))
    }

    /// Tests that fail when they run again in one process, and that many new processes have shown not to be flaky.
    pub fn cleared(&self) -> Result<Vec<String>> {
        let last: Option<(Digest, Vec<String>)> =
            self.store.note(&format!("cleared {}", self.job.backend.name()))?;
        Ok(last.filter(|(frame, _)| *frame == self.frame_with_tests).unwrap_or_default().1)
    }

    pub fn set_cleared(&self, tests: &[&String]) -> Result<()> {
        self.store.set_note(&format!("cleared {}", self.job.backend.name()), &(&self.frame_with_tests, tests))
    }

    /// Tells the user why no verdict of the last run holds. Call it once the unmutated tests have passed.
    /// Only a few digits are kept, since some inputs are private.
    pub fn name_the_change(&mut self) -> Result<()> {
        let name = format!("inputs {}", self.job.backend.name());
        let digits = |(name, digest): (String, Digest)| (name, digest.0.chars().take(3).collect());
        let now: BTreeMap<String, String> =
            std::mem::take(&mut self.inputs).into_iter().map(digits).collect();
        let before: BTreeMap<String, String> = self.store.note(&name)?.unwrap_or_else(|| now.clone());
        let changed: BTreeSet<&String> =
            now.keys().chain(before.keys()).filter(|input| now.get(*input) != before.get(*input)).collect();
        if let Some(&input) = changed.first() {
            let inner = changed.iter().find_map(|other| other.strip_prefix(input)?.strip_prefix(": "));
            let how = match inner {
                Some(name) => format!(": {name}"),
                None if self.bodies.contains_key(input.as_str()) => {
                    " outside the bodies of its functions".into()
                }
                None if self.test_files.contains(input) => " in code that may affect any test".into(),
                None if input.starts_with("the environment variable") => {
                    "; if no test reads it, name it in `ignore-env`".into()
                }
                None => String::new(),
            };
            self.job
                .observer
                .note(&format!("the last run's verdicts do not hold, since {input} has changed{how}"));
        }
        self.store.set_note(&name, &now)
    }

    fn part(&self, entered: Option<&Footprint>, tests: &Digest) -> Digest {
        let bodies = match entered {
            Some(entered) => in_order(entered.slots().map(|slot| self.slots[slot])),
            None => in_order(self.slots.iter().copied()),
        };
        Digest::of(&(&self.frame, tests, bodies))
    }

    pub fn entry(&self, mutant: &Mutant) -> Result<Option<Entry>> {
        self.store.entry(&mutant.id)
    }

    /// The stored verdict if it holds. `context` is that of its grounds in this run's baseline.
    pub fn recall(&self, mutant: &Mutant, entry: &Entry, context: &Context) -> Result<Option<Judgement>> {
        let has_its_code = entry.whole == self.whole
            || context
                .tests
                .as_ref()
                .is_some_and(|tests| self.part(entry.entered.as_ref(), tests) == entry.part);
        let has_its_tests =
            entry.overlooked == self.overlooked || context.baseline.as_ref() == Some(&entry.baseline);
        if !(has_its_code && has_its_tests && is_confirmed(entry, self.job.confirm, self.job.proves_catches))
        {
            return Ok(None);
        }
        if entry.whole != self.whole || entry.overlooked != self.overlooked {
            let (whole, overlooked) = (self.whole.clone(), self.overlooked.clone());
            let baseline = context.baseline.clone().unwrap_or_default();
            self.store.keep(&mutant.id, Entry { whole, overlooked, baseline, ..entry.clone() })?;
        }
        Ok(entry.judgement.clone().map(|judgement| Judgement { reused: true, ..judgement }))
    }

    /// An error is no verdict to keep, and it casts doubt on the one that is stored.
    pub fn keep(&self, mutant: &Mutant, judgement: Option<&Judgement>, proof: Proof) -> Result<()> {
        if judgement.is_some_and(|judgement| judgement.verdict == Verdict::Error) {
            return self.store.forget(&mutant.id);
        }
        let Proof { grounds, mut entered, context } = proof;
        entered
            .iter_mut()
            .for_each(|entered| entered.extend(self.unmarked.slots().chain(self.slot_of(mutant))));
        let part = context.tests.map(|tests| self.part(entered.as_ref(), &tests)).unwrap_or_default();
        let judgement = judgement.map(|judgement| Judgement { reused: false, ..judgement.clone() });
        let (whole, overlooked) = (self.whole.clone(), self.overlooked.clone());
        let baseline = context.baseline.unwrap_or_default();
        self.store.keep(&mutant.id, Entry { judgement, grounds, whole, part, entered, overlooked, baseline })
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
