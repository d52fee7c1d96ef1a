//! The search for calls that do one thing on the original and another on the mutant.
//!
//! It starts with the tests' own calls, and then varies those that came nearest to the mutant.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::time::{Duration, Instant};

use mutandis_core::evidence::call::{Call, Check, Effect};
use mutandis_core::evidence::catalogue::Catalogue;
use mutandis_core::evidence::lab::{Lab, Side};
use mutandis_core::evidence::probe::AT_THE_SITE;
use mutandis_core::evidence::value::{Form, Value};
use mutandis_core::{Mutant, Result};

use super::confirm::poorness;
use super::corpus::{Corpus, INFECTED, LONGEST_SCRIPT};
use super::replay::{Did, Replayers};
use super::script::{self, Script};
use super::stock::Stock;
use super::vary::Varier;

const BOTH: [Side; 2] = [Side::Original, Side::Mutated];
const TRIES: usize = 12_000;
/// For the tests' own calls, and then as long again for their variations.
pub const PATIENCE: Duration = Duration::from_secs(8);
/// How much longer it looks for a better check, once it has a poor one.
const TRIES_FOR_BETTER: usize = 1500;
const STRIKES: usize = 12;

pub struct Search<'a> {
    mutant: &'a Mutant,
    pub catalogue: Catalogue,
    varier: Varier,
    seeds: VecDeque<Script>,
    corpus: Corpus,
    /// For each callee, how often a difference in its result could not be repeated or proven.
    pub strikes: HashMap<String, usize>,
    /// A result that holds this path would not be the same in the user's project.
    pub cache: String,
    tries: usize,
}

/// One round of the search.
pub struct Round<'r, 'a> {
    pub search: &'r mut Search<'a>,
    pub lab: &'r dyn Lab,
    pub replayers: Replayers,
    pub best: Option<Check>,
}

impl<'a> Search<'a> {
    pub fn new(
        mutant: &'a Mutant,
        catalogue: Catalogue,
        stock: Stock,
        seeds: Vec<Script>,
        cache: &Path,
    ) -> Self {
        let (corpus, strikes) = Default::default();
        let (varier, cache) = (Varier::new(stock), cache.to_string_lossy().into_owned());
        Self { mutant, catalogue, varier, seeds: seeds.into(), corpus, strikes, cache, tries: 0 }
    }

    /// A later search avoids what this one ends with.
    pub fn next(&mut self, lab: &dyn Lab, mut replayers: Replayers) -> Result<Option<Check>> {
        if !replayers.start(&BOTH, &mut self.catalogue)? {
            return Ok(None);
        }
        let signatures = &self.catalogue.signatures;
        let near: Vec<usize> = (0..signatures.len()).filter(|&own| lab.is_near(&signatures[own])).collect();
        let named = |function: &str| {
            let is_it = |name: String| {
                ["", "get", "set"].iter().any(|start| name.strip_prefix(start) == Some(function))
            };
            near.iter().copied().filter(|&own| is_it(signatures[own].name.to_lowercase())).collect::<Vec<_>>()
        };
        // The function, or else the nearest function or class around it that a test can call.
        let own = self.mutant.function.to_lowercase().rsplit('.').map(named).find(|own| !own.is_empty());
        (self.varier.own, self.varier.near) = (own.unwrap_or_default(), near);

        let check = Round { search: self, lab, replayers, best: None }.run()?;
        self.strikes.extend(
            check.iter().flat_map(|check| check.calls.last()).map(|last| (last.callee.clone(), STRIKES)),
        );
        Ok(check)
    }

    pub fn allows(&self, last: &Call) -> bool {
        self.strikes.get(&last.callee).is_none_or(|&strikes| strikes < STRIKES)
    }

    fn invent(&mut self) -> Option<Script> {
        let is_there = self.corpus.has_reached_the_site();
        let parent = self
            .corpus
            .parent(&mut self.varier.rng)
            .filter(|_| self.varier.rng.u8(0..10) >= if is_there { 1 } else { 3 });
        let Some(mut script) = parent else { return self.varier.aimed(Script::new(), &self.catalogue) };
        for _ in 0..[1, 1, 1, 2, 2, 3][self.varier.rng.usize(..6)] {
            script = self.varier.varied(&script, &self.catalogue).unwrap_or(script);
        }
        Some(script).filter(|own| own.len() <= LONGEST_SCRIPT)
    }
}

impl Round<'_, '_> {
    fn is_done(&self) -> bool {
        self.best.as_ref().is_some_and(|best| poorness(best) == 0)
    }

    fn run(mut self) -> Result<Option<Check>> {
        let started = Instant::now();
        while !self.is_done() && started.elapsed() < PATIENCE {
            let Some(seed) = self.search.seeds.pop_front() else { break };
            self.try_script(seed, true)?;
        }
        let (started, mut last) = (Instant::now(), TRIES);
        while !self.is_done() && self.search.tries < last && started.elapsed() < PATIENCE {
            self.search.tries += 1;
            if let Some(script) = self.search.invent() {
                self.try_script(script, false)?;
            }
            if self.best.is_some() {
                last = last.min(self.search.tries + TRIES_FOR_BETTER);
            }
        }
        Ok(self.best)
    }

    pub fn replay(&mut self, script: &mut [Call]) -> Result<Option<[Vec<Did>; 2]>> {
        let both = self.replayers.run(BOTH, script, self.lab, &mut self.search.catalogue)?;
        for (call, did) in script.iter_mut().zip(both.iter().flat_map(|[today, _]| today)) {
            call.made = match &did.effect {
                Effect::Returned(Value { kind, form: Form::Object }) => Some(kind.clone()),
                _ => None,
            };
        }
        Ok(both)
    }

    fn try_script(&mut self, mut script: Script, is_seed: bool) -> Result<()> {
        let Some([today, mutated]) = self.replay(&mut script)? else { return Ok(()) };
        self.compare(&script, &today, &mutated)?;
        let search = &mut *self.search;
        if is_seed {
            let sound = script::keeping(&script, |number| today[number].effect.is_success());
            search.varier.learn(&sound, &search.catalogue);
        }
        let level = |number: usize| match today[number].nearness {
            AT_THE_SITE if today[number].digest != mutated[number].digest => INFECTED,
            nearness => nearness,
        };
        // Code that runs once, as a constant's does, shows no call to be nearer than another.
        let is_near =
            |call: &Call| search.catalogue.get(&call.callee).is_some_and(|own| self.lab.is_near(own));
        let mut ranked: Vec<(u32, usize)> = (0..script.len())
            .filter(|&number| today[number].effect != Effect::Invalid)
            .map(|number| (level(number).max(is_near(&script[number]).into()), number))
            .collect();
        ranked.sort_unstable_by(|first, second| second.cmp(first));
        for &(level, number) in ranked.iter().take(if is_seed { 3 } else { 1 }) {
            // What follows the nearest call may be what shows its result.
            let whole = (level >= AT_THE_SITE && number + 1 < script.len()).then(|| script.clone());
            for kept in [script::slice(&script, number)].into_iter().chain(whole) {
                search.corpus.offer(&mut search.varier.rng, kept, level, &today[number], is_seed);
            }
            // So may an object that a later call makes.
            if let Some(last) = today.last().filter(|_| !is_seed && script[script.len() - 1].made.is_some()) {
                search.corpus.offer(&mut search.varier.rng, script.clone(), level, last, false);
            }
        }

        let Some(&(level, about)) = ranked.first() else { return Ok(()) };
        let has_no_value = today[about].digest.is_empty() || search.mutant.changes_an_effect();
        let may_show =
            level == INFECTED || level == AT_THE_SITE && has_no_value || search.varier.rng.u8(0..8) == 0;
        if !self.is_done() && (may_show || is_seed && level > 0) {
            self.observe(script, about)?;
        }
        Ok(())
    }

    /// Asks the objects around a call for their state, and then one of the objects that they give.
    fn observe(&mut self, mut script: Script, mut about: usize) -> Result<()> {
        for _ in 0..2 {
            let mut observed = self.search.varier.observed(&script, about, &self.search.catalogue);
            let added = script.len()..observed.len();
            if added.is_empty() || self.is_done() {
                break;
            }
            let Some([today, mutated]) = self.replay(&mut observed)? else { break };
            self.compare(&observed, &today, &mutated)?;
            let objects: Vec<usize> = added.clone().filter(|&own| observed[own].made.is_some()).collect();
            let Some(next) = self.search.varier.rng.choice(objects) else { break };
            script = script::keeping(&observed, |number| number < added.start || number == next);
            about = script.len() - 1;
        }
        Ok(())
    }
}
